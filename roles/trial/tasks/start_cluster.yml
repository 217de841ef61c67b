---
- name: See whether the example finds a cluster that was kept
  seatrial.k8s.k8s_cluster:
    _role: cluster_setup
    _fixed: {state: status}
  register: _trial_found
  failed_when: false # the task that starts the cluster reports the same error
  when: _trial_begun.looks_for_cluster | default(false)

- name: Choose the cluster's options
  seatrial.k8s.trial_step: {role: "{{ _trial_role }}", step: plan_cluster}
  register: _trial_plan

- name: Start the cluster
  ansible.builtin.include_role:
    name: seatrial.k8s.cluster_setup
    tasks_from: manage
    apply: {tags: [always]}
  vars:
    _cluster_setup_fixed: "{{ _trial_plan.options }}"
  when: _trial_plan.options is truthy

- name: Note the cluster
  seatrial.k8s.trial_step: {role: "{{ _trial_role }}", step: note_cluster}
  register: _trial_cluster

- name: Load the image that was just built
  ansible.builtin.include_role:
    name: seatrial.k8s.cluster_setup
    tasks_from: manage
    apply: {tags: [always]}
  vars:
    _cluster_setup_fixed: "{{ _trial_cluster.image_loading }}"
  when: _trial_cluster.image_loading is truthy
