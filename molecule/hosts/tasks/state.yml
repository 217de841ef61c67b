---
# Writes the machines' state into the folder `into`.
- name: Take stock of the machines
  ansible.builtin.command:
    argv: "{{ write_to + [[scratch, into, item] | path_join] + on_machine + [item, lookup('file', 'state.sh')] }}"
  vars:
    write_to: [sh, -c, 'mkdir -p "${0%/*}" && "$@" > "$0"']
  loop: [node1, node2, node3]
  changed_when: false
