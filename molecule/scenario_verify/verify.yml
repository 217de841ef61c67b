---
- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check the nodes
      ansible.builtin.import_tasks: ../common/tasks/on_kind.yml

    - name: Assert that the steps ran, and that only what they created is gone
      vars:
        config_maps: "{{ lookup('kubectl', 'get configmaps --namespace resident') | map(attribute='metadata.name') }}"
      ansible.builtin.assert:
        that:
          - lookup('kubectl', 'exec --namespace resident deployment/resident -- cat /tmp/note') | trim == 'visited'
          - config_maps | list == ['kube-root-ca.crt']
          - lookup('kubectl', 'get deployments,pods --all-namespaces --selector app=worker') == []

    - name: Claim something false
      ansible.builtin.import_role:
        name: seatrial.k8s.scenario_verify
      vars:
        scenario_verify_fail: false
        scenario_verify_scenarios:
          - name: Has five replicas
            namespace: resident
            steps:
              - expect: {target: deployment/resident, match: {status: {readyReplicas: 5}}, timeout: 2s}

    - name: Assert that it failed, and says what differs
      ansible.builtin.assert:
        that:
          - scenario_verify_result.verdict == 'failed'
          - "'readyReplicas' in scenario_verify_result.text"

    - name: Remove the workload
      ansible.builtin.debug:
        msg: "{{ lookup('kubectl', 'delete namespace resident --wait=false') }}"
