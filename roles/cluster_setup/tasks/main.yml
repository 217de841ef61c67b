---
- name: Create, inspect or remove the cluster
  ansible.builtin.import_tasks: manage.yml
  tags: [cluster_setup]

- name: Publish the cluster's verdict
  ansible.builtin.set_stats:
    data: "{{ lookup('seatrial.k8s.role_state', 'verdicts', 'cluster_setup') }}"
    aggregate: false
  tags: [cluster_setup]

- name: Report on the cluster
  seatrial.k8s.conclude:
    _role: cluster_setup
    result: "{{ cluster_setup_result }}"
    # The hosts of one cluster share a result, which is shown once.
    show: "{{ cluster_setup_provider != 'hosts' or inventory_hostname == ansible_play_batch[0] }}"
  tags: [cluster_setup]
