---
# Molecule's destroy step: removes what seatrial.k8s.create made.
- name: Destroy the scenario's cluster
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Choose the cluster
      ansible.builtin.import_tasks: tasks/molecule_cluster.yml

    - name: Remove it
      ansible.builtin.include_role:
        name: seatrial.k8s.cluster_setup
      vars:
        _cluster_setup_fixed: {state: absent}

    - name: Remove the link to its kubeconfig
      ansible.builtin.file:
        path: "{{ molecule_kubeconfig }}"
        state: absent
