---
- name: Read the settings and the inventory
  seatrial.k8s.hosts_cluster:
    step: begin
    name: "{{ _cluster_setup_overrides.name | default(cluster_setup_name) }}"
    state: "{{ _cluster_setup_overrides.state | default(cluster_setup_state) }}"
    lifetime: "{{ _cluster_setup_overrides.lifetime | default(cluster_setup_lifetime) }}"
    timeout: "{{ cluster_setup_timeout }}"
    control_plane_group: "{{ cluster_setup_control_plane_group }}"
    worker_group: "{{ cluster_setup_worker_group }}"
    kubernetes_version: "{{ cluster_setup_kubernetes_version | default(omit) }}"
    endpoint: "{{ cluster_setup_endpoint | default(omit) }}"
    runtime: "{{ cluster_setup_runtime | default(omit) }}"
    runtime_socket: "{{ cluster_setup_runtime_socket | default(omit) }}"
    cgroup_driver: "{{ cluster_setup_cgroup_driver | default(omit) }}"
    pause_image: "{{ cluster_setup_pause_image | default(omit) }}"
    proof_image: "{{ cluster_setup_proof_image | default(omit) }}"
    image_repository: "{{ cluster_setup_image_repository | default(omit) }}"
    registry_mirrors: "{{ cluster_setup_registry_mirrors | default(omit) }}"
    insecure_registries: "{{ cluster_setup_insecure_registries | default(omit) }}"
    pod_network: "{{ cluster_setup_pod_network | default(omit) }}"
    service_network: "{{ cluster_setup_service_network | default(omit) }}"
    network_plugin: "{{ cluster_setup_network_plugin | default(omit) }}"
    open_firewall: "{{ cluster_setup_open_firewall }}"
    programs_dir: "{{ cluster_setup_programs_dir | default(omit) }}"
    image_archives: "{{ _cluster_setup_overrides.image_archives | default(cluster_setup_image_archives) | default(omit) }}"
    cache_dir: "{{ cluster_setup_cache_dir | default(omit) }}"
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
        run: "{{ _cluster_setup_begun.run }}"
      register: _cluster_setup_finished
      run_once: true # noqa: run-once[task]

- name: Keep the result
  ansible.builtin.set_fact:
    cluster_setup_result: "{{ _cluster_setup_begun.result | default(_cluster_setup_finished.result) }}"
