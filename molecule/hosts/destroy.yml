---
- name: Destroy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove the machines
      ansible.builtin.command:
        argv: "{{ machines_tool + ['stop', cluster_setup_name] }}"
      changed_when: true
