---
- name: Converge
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Finish the build on two machines
      ansible.builtin.import_tasks: tasks/run.yml
      vars:
        inventory: inventory-2.yml

    - name: Check the nodes
      ansible.builtin.import_tasks: tasks/nodes.yml
      vars:
        expected: [node1, node2]
