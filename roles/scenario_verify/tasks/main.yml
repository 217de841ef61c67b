---
- name: Run the scenarios
  seatrial.k8s.k8s_scenario:
    _role: scenario_verify
  register: scenario_verify_result
  failed_when: false # the last task fails, with the cause alone
  tags: [scenario_verify]

- name: Publish the scenarios' verdict
  ansible.builtin.set_stats:
    data: "{{ lookup('seatrial.k8s.role_state', 'verdicts', 'scenario_verify') }}"
    aggregate: false
  tags: [scenario_verify]

- name: Report on the scenarios
  seatrial.k8s.conclude:
    _role: scenario_verify
    result: "{{ scenario_verify_result }}"
  tags: [scenario_verify]
