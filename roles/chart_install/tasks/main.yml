---
- name: Verify the chart
  seatrial.k8s.helm_verify:
    _role: chart_install
    _fixed: "{{ _chart_install_fixed[chart_install_state] }}"
  register: chart_install_result
  failed_when: false # the last task fails, with the cause alone
  tags: [chart_install]

- name: Publish the chart's verdict
  ansible.builtin.set_stats:
    data: "{{ lookup('seatrial.k8s.role_state', 'verdicts', 'chart_install') }}"
    aggregate: false
  tags: [chart_install]

- name: Report on the chart
  seatrial.k8s.conclude:
    _role: chart_install
    result: "{{ chart_install_result }}"
  tags: [chart_install]
