---
- name: Take stock again
  ansible.builtin.import_tasks: state.yml
  vars:
    into: now

- name: Assert that the machines are as they were before the first run
  ansible.builtin.command:
    argv: [diff, --recursive, before, now]
    chdir: "{{ scratch }}"
  changed_when: false
