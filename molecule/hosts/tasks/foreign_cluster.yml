---
- name: Give a machine the files of a node that we did not build
  ansible.builtin.command:
    argv: "{{ on_machine + ['node2', 'mkdir /etc/kubernetes; echo theirs > /etc/kubernetes/kubelet.conf'] }}"
  changed_when: true

- name: Build on it
  ansible.builtin.import_tasks: run.yml

- name: Assert that the build is refused
  ansible.builtin.assert:
    that: errors_by_host.node2 | map(attribute='code') == ['host-foreign-cluster']

- name: Remove it
  ansible.builtin.import_tasks: run.yml
  vars:
    options: {cluster_action: down}

- name: Assert that the removal is refused
  ansible.builtin.assert:
    that: "'host-foreign-cluster' in run.output"

- name: Take the files away, which must still be there
  ansible.builtin.command:
    argv: "{{ on_machine + ['node2', 'grep theirs /etc/kubernetes/kubelet.conf; rm -r /etc/kubernetes'] }}"
  changed_when: true
