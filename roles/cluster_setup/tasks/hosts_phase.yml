---
- name: Run phase {{ _cluster_setup_phase }}
  seatrial.k8s.hosts_node:
    phase: "{{ _cluster_setup_phase }}"
    run: "{{ _cluster_setup_begun.run }}"
    host: "{{ _cluster_setup_host }}"
  loop: "{{ _cluster_setup_begun.shares[inventory_hostname] }}"
  loop_control:
    loop_var: _cluster_setup_host
  delegate_to: "{{ _cluster_setup_host }}"
  become: true
  # etcd takes one new member at a time.
  throttle: "{{ 1 if _cluster_setup_phase == 'join_control_plane' else 0 }}"
  # The kubeconfig comes back in this phase, and -vvv prints what SSH carries.
  no_log: "{{ _cluster_setup_phase == 'prove' }}"
