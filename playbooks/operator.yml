---
# ansible-playbook seatrial.k8s.operator -e @declaration.yml, or -e operator_build_dest=path/to/project
- name: Build an operator and prove it on a cluster
  hosts: "{{ operator_hosts | default('localhost') }}"
  gather_facts: false
  tasks:
    - name: Run the role
      ansible.builtin.import_role:
        name: seatrial.k8s.operator_build
        rolespec_validate: false # its first task checks the variables, and also replaces the last run's report
