---
- name: Build, install and prove the operator in {{ language }}
  ansible.builtin.include_role:
    name: seatrial.k8s.operator_build
  vars:
    operator_build_dest: "{{ project }}"
    operator_build_language: "{{ language }}"
    operator_build_name: "{{ operator_name }}"
    operator_build_domain: "{{ language }}.example.com"
    operator_build_apis: "{{ example.operator_build_apis }}"
    operator_build_report_dir: "{{ scratch }}/reports-{{ language }}"
    operator_build_run_tests: "{{ run_tests | default(true) }}"
    operator_build_verify: false # tests/integration/operator/test_planted_bugs.py runs those checks
    scenario_verify_timeout: 3m

- name: Assert that it was installed and its scenarios ran
  ansible.builtin.assert:
    quiet: true
    that: operator_build_result.scenarios | map(attribute='status') | list == ['passed', 'passed']
