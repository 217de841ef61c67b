---
# Molecule's create step: a kind cluster, shaped by the cluster_setup variables in the scenario's inventory.
- name: Create the scenario's cluster
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Choose the cluster
      ansible.builtin.import_tasks: tasks/molecule_cluster.yml

    - name: Refuse to let the scenario reach another cluster
      ansible.builtin.fail:
        msg: >-
          KUBECONFIG does not name the scenario's own file, so converge could change a cluster of yours. In
          molecule.yml, set ansible.env.KUBECONFIG to ${MOLECULE_EPHEMERAL_DIRECTORY}/kubeconfig.
      when: lookup('ansible.builtin.env', 'KUBECONFIG') != molecule_kubeconfig

    - name: Refuse environment variables that win over KUBECONFIG
      ansible.builtin.fail:
        msg: >-
          {{ item }} is set and wins over KUBECONFIG, so converge could change a cluster of yours. Unset it, or set
          it to an empty text under ansible.env in molecule.yml.
      loop: [K8S_AUTH_KUBECONFIG, K8S_AUTH_HOST]
      when: lookup('ansible.builtin.env', item) not in ['', molecule_kubeconfig] and cluster_setup_provider != 'existing'

    - name: Create it
      ansible.builtin.include_role:
        name: seatrial.k8s.cluster_setup
      vars:
        _cluster_setup_fixed: {state: present, lifetime: kept}

    # A link, so that the credentials are in one place, and go with the cluster.
    - name: Point the scenario at it
      ansible.builtin.file:
        src: "{{ cluster_setup_result.kubeconfig }}"
        dest: "{{ molecule_kubeconfig }}"
        state: link
        force: true
        follow: false
