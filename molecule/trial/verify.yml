---
- name: Verify
  hosts: localhost
  gather_facts: false
  vars:
    report: "{{ lookup('file', scratch ~ '/reports/report.json') | from_json }}"
  tasks:
    - name: Check the nodes
      ansible.builtin.import_tasks: ../common/tasks/on_kind.yml

    - name: Assert that the reports are there, and tell of these nodes
      ansible.builtin.assert:
        that:
          - report.format == 1
          - report.verdict == 'passed'
          - nodes[0].metadata.name in lookup('file', scratch ~ '/reports/report.md')
          - "'Scales and heals' in lookup('file', scratch ~ '/reports/report.html')"
          - "'<failure' not in lookup('file', scratch ~ '/reports/junit.xml')"

    - name: Assert that the kubelet's own count shows pods that were started and are gone again
      vars:
        metrics: "{{ lookup('kubectl', 'get --raw /api/v1/nodes/' ~ nodes[0].metadata.name ~ '/proxy/metrics') }}"
        started: "{{ metrics | regex_findall('(?m)^kubelet_started_pods_total ([0-9]+)') | first }}"
      ansible.builtin.assert:
        # Each trial runs one pod of the release, its test, and four of the scenario.
        that: started | int - lookup('kubectl', 'get pods --all-namespaces') | length >= 6

    - name: Check that the release is gone
      ansible.builtin.import_tasks: ../common/tasks/nothing_left.yml
      vars:
        emptied: trial
