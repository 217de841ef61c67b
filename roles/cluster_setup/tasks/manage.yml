---
# Sets cluster_setup_result. A role that writes its own report imports this file alone.
- name: Manage the cluster
  seatrial.k8s.k8s_cluster:
    _role: cluster_setup
    _fixed: "{{ _cluster_setup_fixed | default({}) }}"
  register: cluster_setup_result
  failed_when: false # the result's verdict says so
  when: cluster_setup_provider != 'hosts'

- name: Manage the cluster on the inventory's hosts
  ansible.builtin.include_tasks: hosts.yml
  when: cluster_setup_provider == 'hosts'

- name: Tell the other roles how to reach the cluster
  ansible.builtin.set_fact:
    _cluster_setup_connection: "{{ lookup('seatrial.k8s.role_state', 'connection') }}"
  no_log: true
