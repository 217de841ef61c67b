---
- name: Verify
  hosts: localhost
  gather_facts: false
  vars:
    here: --namespace chart-install
    deployment: "{{ lookup('kubectl', 'get deployment web ' ~ here) }}"
    revisions: "{{ lookup('kubectl', 'get secrets --selector owner=helm ' ~ here) | map(attribute='metadata.labels') }}"
  tasks:
    - name: Check the nodes
      ansible.builtin.import_tasks: ../common/tasks/on_kind.yml

    - name: Assert that two runs made one revision, which serves its page
      ansible.builtin.assert:
        that:
          - revisions | map(attribute='status') | list == ['deployed']
          - deployment.status.readyReplicas == 1
          - "'Hello from seatrial.k8s' in lookup('kubectl', 'exec deployment/web ' ~ here ~ ' -- wget -qO- http://web')"

    - name: Remember the Deployment
      ansible.builtin.set_fact:
        first_uid: "{{ deployment.metadata.uid }}"

    - name: Upgrade the release
      ansible.builtin.import_role:
        name: seatrial.k8s.chart_install
      vars:
        chart_install_release_values: {replicas: 2}

    - name: Assert that it was upgraded in place
      ansible.builtin.assert:
        that:
          - chart_install_result.changed
          - revisions | map(attribute='status') | list == ['superseded', 'deployed']
          - deployment.metadata.uid == first_uid
          - deployment.status.readyReplicas == 2

    - name: Remove the release
      ansible.builtin.import_role:
        name: seatrial.k8s.chart_install
      vars:
        chart_install_state: absent

    - name: Assert that all of it is gone, its pods and Helm's records too
      ansible.builtin.assert:
        that: lookup('kubectl', 'get all,secrets ' ~ here) == []
