---
# The decisions are in plugins/plugin_utils/_roles/trial.py.
- name: Run the trial
  vars:
    _trial_role: trial
  tags: [always] # the step verify reads the tags chart_install and scenario_verify
  block:
    - name: Check the input, and mark the report as unfinished
      seatrial.k8s.trial_step: {role: trial, step: begin}
      register: _trial_begun

    - name: Verify the chart on a cluster, and write the report
      ansible.builtin.import_tasks: run.yml

    - name: Publish the verdicts
      ansible.builtin.set_stats:
        data: "{{ lookup('seatrial.k8s.role_state', 'verdicts', 'trial', 'cluster_setup', 'chart_install', 'scenario_verify') }}"
        aggregate: false

    - name: Show the findings, and give the verdict
      seatrial.k8s.trial_step: {role: trial, step: conclude}
