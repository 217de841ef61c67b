---
- name: Converge
  hosts: localhost
  gather_facts: false
  roles:
    - role: seatrial.k8s.charts
      charts_repository: "{{ checkout }}"
      charts_only: [examples/web/chart, molecule/broken_chart/chart]
      charts_report_dir: "{{ scratch }}/reports"
      charts_fail: false
