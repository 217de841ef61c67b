---
# The role operator_build imports this file too.
- name: Start or find the cluster
  ansible.builtin.include_tasks:
    file: start_cluster.yml
    apply: {tags: [always]}
  when: _trial_begun.manages_cluster

- name: Run the stages
  seatrial.k8s.trial_step: {role: "{{ _trial_role }}", step: verify}
  register: _trial_verified
  failed_when: false # the clean-up and the report come first

- name: Remove a cluster that this run created
  ansible.builtin.include_role:
    name: seatrial.k8s.cluster_setup
    tasks_from: manage
    apply: {tags: [always]}
  vars:
    _cluster_setup_fixed: "{{ _trial_cluster.removal }}"
  when: _trial_begun.manages_cluster and _trial_cluster.removal is truthy

- name: Write the report
  seatrial.k8s.trial_step: {role: "{{ _trial_role }}", step: report}
  register: _trial_report

- name: Keep the results # noqa: var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    trial_result: "{{ _trial_report.trial }}"
    cluster_setup_result: "{{ _trial_report.cluster }}"
    chart_install_result: "{{ _trial_report.chart }}"
    scenario_verify_result: "{{ _trial_report.scenarios }}"
