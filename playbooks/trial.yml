---
# ansible-playbook seatrial.k8s.trial -e trial_chart=path/to/chart
- name: Trial a chart
  hosts: "{{ trial_hosts | default('localhost') }}"
  gather_facts: false
  tasks:
    - name: Run the role
      ansible.builtin.import_role:
        name: seatrial.k8s.trial
        rolespec_validate: false # its first task checks the variables, and also replaces the last run's report
