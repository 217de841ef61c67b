---
- name: Verify
  hosts: localhost
  gather_facts: false
  vars:
    in_pod: exec --namespace cluster-setup probe --
  tasks:
    - name: Check the nodes
      ansible.builtin.import_tasks: ../common/tasks/on_kind.yml

    - name: Run a pod with the loaded image and a claim that names no class
      ansible.builtin.debug:
        msg:
          - "{{ lookup('kubectl', 'apply --filename ' ~ (playbook_dir ~ '/files/workload.yaml') | quote) }}"
          - "{{ lookup('kubectl', 'wait --namespace cluster-setup pod/probe --for condition=Ready --timeout 4m') }}"

    - name: Assert that it has cluster DNS and a volume that it can write
      ansible.builtin.assert:
        that:
          - "'10.96.0.1\n' in lookup('kubectl', in_pod ~ ' nslookup -type=a kubernetes.default.svc.cluster.local')"
          - lookup('kubectl', in_pod ~ ' sh -c "echo kept > /data/note; cat /data/note"') | trim == 'kept'
          - lookup('kubectl', 'get pvc data --namespace cluster-setup').status.phase == 'Bound'

    - name: Remove the pod and the claim
      ansible.builtin.debug:
        msg: "{{ lookup('kubectl', 'delete namespace cluster-setup --wait=false') }}"

    - name: Ask for the same cluster with other settings
      ansible.builtin.import_role:
        name: seatrial.k8s.cluster_setup
      vars:
        cluster_setup_nodes: [{role: control-plane}, {role: worker}]
        cluster_setup_fail: false

    - name: Assert that the difference is reported, and the cluster left as it was
      ansible.builtin.assert:
        that:
          - cluster_setup_result.verdict == 'failed'
          - "'exists with other settings (nodes is' in cluster_setup_result.msg"
          - lookup('kubectl', 'get nodes') | map(attribute='metadata.uid') | list == [nodes[0].metadata.uid]
