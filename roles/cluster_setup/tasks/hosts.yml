---
- name: Read the settings and the inventory
  seatrial.k8s.hosts_cluster:
    step: begin
    _role: cluster_setup
    _fixed: "{{ _cluster_setup_fixed | default({}) }}"
  register: _cluster_setup_begun
  run_once: true # noqa: run-once[task]

- name: Work on the hosts
  when: _cluster_setup_begun.run is defined
  block:
    - name: Inspect the hosts and try their ports
      ansible.builtin.include_tasks: hosts_phase.yml
      loop: [inspect, probe]
      loop_control:
        loop_var: _cluster_setup_phase

    - name: Judge all hosts before any is changed
      seatrial.k8s.hosts_cluster:
        step: judge
        run: "{{ _cluster_setup_begun.run }}"
      run_once: true # noqa: run-once[task]

    - name: Build and prove the cluster, or remove it
      ansible.builtin.include_tasks: hosts_phase.yml
      loop: "{{ _cluster_setup_begun.phases }}"
      loop_control:
        loop_var: _cluster_setup_phase

    - name: Sum up the run
      seatrial.k8s.hosts_cluster:
        step: finish
        _role: cluster_setup
        _fixed: "{{ _cluster_setup_fixed | default({}) }}"
        run: "{{ _cluster_setup_begun.run }}"
      register: _cluster_setup_finished
      run_once: true # noqa: run-once[task]

- name: Keep the result
  ansible.builtin.set_fact:
    cluster_setup_result: "{{ _cluster_setup_begun.result | default(_cluster_setup_finished.result) }}"
