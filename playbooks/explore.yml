---
# ansible-playbook seatrial.k8s.explore -e explore_chart=path/to/chart
- name: Explore a chart's values
  hosts: "{{ explore_hosts | default('localhost') }}"
  gather_facts: false
  tasks:
    - name: Run the role
      ansible.builtin.import_role:
        name: seatrial.k8s.explore
        rolespec_validate: false # its first task checks the variables, and also replaces the last run's report
