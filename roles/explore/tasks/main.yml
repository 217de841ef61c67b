---
# The decisions are in plugins/plugin_utils/_roles/explore.py.
- name: Explore the chart's values
  tags: [explore]
  block:
    - name: Check the input, and mark the report as unfinished
      seatrial.k8s.trial_step: {role: explore, step: begin}
      register: _trial_begun # noqa: var-naming[no-role-prefix]

    - name: Explore, and write the report
      ansible.builtin.import_role:
        name: seatrial.k8s.trial
        tasks_from: run
      vars:
        _trial_role: explore

    - name: Keep the result
      ansible.builtin.set_fact:
        explore_result: "{{ _trial_report.explore }}"

    - name: Show the findings, and give the verdict
      seatrial.k8s.trial_step: {role: explore, step: conclude}
