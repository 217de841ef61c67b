---
- name: Verify
  hosts: localhost
  gather_facts: false
  vars:
    summary: "{{ lookup('file', scratch ~ '/reports/report.json') | from_json }}"
    sound: "{{ lookup('file', scratch ~ '/reports/' ~ summary.cases[1].report ~ '/report.json') | from_json }}"
  tasks:
    - name: Check the nodes
      ansible.builtin.import_tasks: ../common/tasks/on_kind.yml

    - name: Assert that the broken chart failed with its cause, and the sound one passed on these nodes
      ansible.builtin.assert:
        that:
          - summary.cases | map(attribute='verdict') | list == ['failed', 'passed']
          - summary.findings[0].code == 'service-account-missing'
          - summary.findings[0].location.file == 'molecule/broken_chart/chart/templates/accounts.yaml'
          - sound.environment.nodes[0].name == nodes[0].metadata.name
          - sound.release.status == 'deployed'

    - name: Check that the release is gone
      ansible.builtin.import_tasks: ../common/tasks/nothing_left.yml
      vars:
        emptied: "{{ sound.release.namespace }}"
