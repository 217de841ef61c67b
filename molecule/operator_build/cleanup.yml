---
- name: Clean up
  hosts: localhost
  gather_facts: false
  vars_files: [vars/main.yml]
  tasks:
    - name: Leave nothing cluster-wide for the scenarios that share the cluster
      ansible.builtin.set_fact:
        said: "{{ lookup('kubectl', 'delete --ignore-not-found --timeout=3m ' ~ item) }}"
      loop:
        - >-
          mutatingwebhookconfigurations,validatingwebhookconfigurations,clusterrolebindings,clusterroles,crds
          --selector='app.kubernetes.io/name in (memcached-go,memcached-python)'
        - namespace memcached-go-system memcached-python-system app-go app-python
      when: lookup('ansible.builtin.env', 'KUBECONFIG') is exists
