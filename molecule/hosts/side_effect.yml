---
- name: Add a host
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run with the third machine in the inventory
      ansible.builtin.import_tasks: tasks/run.yml
      vars:
        inventory: inventory.yml

    - name: Check the nodes
      ansible.builtin.import_tasks: tasks/nodes.yml
      vars:
        expected: [node1, node2, node3]
