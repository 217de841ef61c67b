---
- name: Create
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start three machines
      ansible.builtin.command:
        argv: "{{ machines_tool + ['start', cluster_setup_name] }}"
      register: started
      changed_when: true

    - name: Note where their inventories and programs are
      ansible.builtin.copy:
        content: "{{ started.stdout_lines[-1] }}"
        dest: "{{ scratch }}/machines.json"
        mode: "0600"
