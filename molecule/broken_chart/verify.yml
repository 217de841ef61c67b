---
- name: Verify
  hosts: localhost
  gather_facts: false
  vars:
    report: "{{ lookup('file', scratch ~ '/reports/report.json') | from_json }}"
    errors: "{{ report.findings | selectattr('severity', 'eq', 'error') | list }}"
  tasks:
    - name: Check the nodes
      ansible.builtin.import_tasks: ../common/tasks/on_kind.yml

    - name: Assert that the one error is the root cause, found at install
      ansible.builtin.assert:
        that:
          - report.verdict == 'failed'
          - report.stages | selectattr('status', 'eq', 'failed') | map(attribute='name') | list == ['install']
          - errors | map(attribute='code') | list == ['service-account-missing']
          - errors[0].object.name == 'peer-lookup'

    - name: Check that the release is gone
      ansible.builtin.import_tasks: ../common/tasks/nothing_left.yml
      vars:
        emptied: broken
