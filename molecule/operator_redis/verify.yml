---
- name: Verify
  hosts: localhost
  gather_facts: false
  vars_files: [vars/main.yml]
  roles:
    - seatrial.k8s.cluster_setup
  tasks:
    - name: Check that this is kind
      ansible.builtin.import_tasks: ../common/tasks/on_kind.yml

    - name: Upgrade and prove each operator
      ansible.builtin.include_tasks: tasks/upgrade.yml
      loop: "{{ languages }}"
      loop_control: {loop_var: language}
