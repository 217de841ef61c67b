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

    - name: Prove each operator
      ansible.builtin.include_tasks: "tasks/{{ proof.1 }}.yml"
      vars:
        language: "{{ proof.0 }}"
      loop: "{{ languages | product(['behaviour', 'redeploy', 'faults']) | list }}"
      loop_control: {loop_var: proof}
