---
# Runs the trial playbook as a user does, for trial_variables, and leaves the outcome in trial_run.
# A trial installs and removes, so it counts as a change only if it leaves something in the cluster.
- name: Run the trial
  vars:
    defaults:
      cluster_setup_name: "{{ cluster_setup_name }}"
      cluster_setup_provider: kind
      trial_report_dir: "{{ scratch }}/reports"
  ansible.builtin.command:
    argv: [ansible-playbook, seatrial.k8s.trial, --extra-vars, "{{ defaults | combine(trial_variables) | to_json }}"]
    chdir: "{{ playbook_dir }}"
  environment:
    ANSIBLE_STDOUT_CALLBACK: seatrial.k8s.brief
    ANSIBLE_FORCE_COLOR: "0"
  register: trial_run
  changed_when: lookup('kubectl', 'get all,secrets --namespace ' ~ trial_variables.chart_install_release_namespace) != []
  failed_when: false

- name: Show what it printed
  ansible.builtin.debug:
    msg: "{{ trial_run.stdout_lines + trial_run.stderr_lines }}"
