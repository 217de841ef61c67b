---
- name: Test this host's share of the cases
  ansible.builtin.import_tasks: share.yml
  when: charts_merge is undefined
  tags: [always]

- name: Write the summary and give the verdict
  ansible.builtin.import_tasks: report.yml
  tags: [always]
