---
# ansible-playbook seatrial.k8s.explore -e explore_chart=path/to/chart
- name: Explore a chart's values
  hosts: "{{ explore_hosts | default('localhost') }}"
  gather_facts: false
  roles:
    - seatrial.k8s.explore
