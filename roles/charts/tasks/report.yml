---
- name: Write one summary for all hosts # noqa: run-once[task]
  seatrial.k8s.charts_report:
    results: "{{ omit if charts_merge is defined else _charts_shares }}"
    sources: "{{ charts_merge | default(omit) }}"
    dest: "{{ charts_report_dir }}"
    language: "{{ charts_report_language }}"
    title: "{{ charts_report_title | default(omit) }}"
  register: _charts_summary
  run_once: true
  when: not charts_list_only | bool

- name: Keep the result
  ansible.builtin.set_fact:
    charts_result: "{{ _charts_share if charts_list_only | bool else _charts_summary }}"

- name: Publish the verdict
  ansible.builtin.set_stats:
    data:
      charts_verdict: "{{ charts_result.verdict }}"
    aggregate: false

- name: Give the verdict
  seatrial.k8s.conclude:
    result: "{{ charts_result }}"
    fail: "{{ charts_fail }}"
    fail_on: "{{ charts_fail_on | default(omit) }}"
    allow_incomplete: "{{ charts_allow_incomplete | bool or charts_list_only | bool }}"
  when: charts_list_only | bool or inventory_hostname == ansible_play_batch[0]
