---
- name: Clean up
  hosts: localhost
  gather_facts: false
  tasks:
    # The resources go first, while their conversion webhook still answers.
    - name: Leave nothing cluster-wide for the scenarios that share the cluster
      ansible.builtin.set_fact:
        said: "{{ lookup('kubectl', 'delete --ignore-not-found --timeout=3m ' ~ item) }}"
      loop:
        - namespace data-go data-python
        - crds,clusterrolebindings,clusterroles --selector='app.kubernetes.io/name in (redis-go,redis-python)'
        - namespace redis-go-system redis-python-system
      when: lookup('ansible.builtin.env', 'KUBECONFIG') is exists
