---
# The decisions are in plugins/plugin_utils/_roles/operator.py.
- name: Build the operator and prove it
  tags: [operator_build]
  block:
    - name: Check the input, and mark the report as unfinished
      seatrial.k8s.trial_step: {role: operator_build, step: begin}
      register: _trial_begun # noqa: var-naming[no-role-prefix]

    - name: Write or update the project
      seatrial.k8s.operator_scaffold:
        _role: operator_build
        _fixed: {dest: "{{ _trial_begun.project }}", only_if_edited: true}
      register: _operator_build_scaffold
      failed_when: false # the report comes first
      when: _trial_begun.project is defined

    - name: Compile, test and package it
      seatrial.k8s.operator_image:
        _role: operator_build
        _fixed: {dest: "{{ _trial_begun.project }}"}
      register: _operator_build_image
      failed_when: false
      when: _trial_begun.project is defined and _operator_build_scaffold.msg is undefined

    - name: Install the operator, run its scenarios, and write the report
      ansible.builtin.import_role:
        name: seatrial.k8s.trial
        tasks_from: run
      vars:
        _trial_role: operator_build

    - name: Keep the operator's result
      ansible.builtin.set_fact:
        operator_build_result: "{{ _trial_report.operator }}"

    - name: Publish the verdicts
      ansible.builtin.set_stats:
        data: >-
          {{ lookup('seatrial.k8s.role_state', 'verdicts',
                    'operator_build', 'trial', 'cluster_setup', 'chart_install', 'scenario_verify') }}
        aggregate: false

    - name: Show the findings, and give the verdict
      seatrial.k8s.trial_step: {role: operator_build, step: conclude}
