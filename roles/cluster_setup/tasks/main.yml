---
# Our playbooks set _cluster_setup_overrides, because a user's extra variables would win over plain ones.
- name: Manage the cluster
  seatrial.k8s.k8s_cluster:
    name: "{{ _cluster_setup_overrides.name | default(cluster_setup_name) }}"
    state: "{{ _cluster_setup_overrides.state | default(cluster_setup_state) }}"
    provider: "{{ cluster_setup_provider }}"
    lifetime: "{{ _cluster_setup_overrides.lifetime | default(cluster_setup_lifetime) }}"
    replace: "{{ cluster_setup_replace }}"
    timeout: "{{ cluster_setup_timeout }}"
    egress: "{{ cluster_setup_egress | default(omit) }}"
    api_port: "{{ cluster_setup_api_port | default(omit) }}"
    kubernetes_version: "{{ cluster_setup_kubernetes_version | default(omit) }}"
    node_image: "{{ cluster_setup_node_image | default(omit) }}"
    nodes: "{{ cluster_setup_nodes | default(omit) }}"
    port_mappings: "{{ cluster_setup_port_mappings | default(omit) }}"
    kind_config: "{{ cluster_setup_kind_config | default(omit) }}"
    private_engine: "{{ cluster_setup_private_engine | default(omit) }}"
    registry_mirrors: "{{ cluster_setup_registry_mirrors | default(omit) }}"
    insecure_registries: "{{ cluster_setup_insecure_registries | default(omit) }}"
    images: "{{ cluster_setup_images | default(omit) }}"
    image_archives: "{{ cluster_setup_image_archives | default(omit) }}"
    remote_src: "{{ cluster_setup_remote_src }}"
    allow_downloads: "{{ cluster_setup_allow_downloads | default(omit) }}"
    cache_dir: "{{ cluster_setup_cache_dir | default(omit) }}"
    kubeconfig: "{{ cluster_setup_kubeconfig | default(omit) }}"
    context: "{{ cluster_setup_context | default(omit) }}"
    host: "{{ cluster_setup_host | default(omit) }}"
    api_key: "{{ cluster_setup_api_key | default(omit) }}"
    ca_cert: "{{ cluster_setup_ca_cert | default(omit) }}"
    client_cert: "{{ cluster_setup_client_cert | default(omit) }}"
    client_key: "{{ cluster_setup_client_key | default(omit) }}"
    validate_certs: "{{ cluster_setup_validate_certs | default(omit) }}"
    proxy: "{{ cluster_setup_proxy | default(omit) }}"
    no_proxy: "{{ cluster_setup_no_proxy | default(omit) }}"
    impersonate_user: "{{ cluster_setup_impersonate_user | default(omit) }}"
    impersonate_groups: "{{ cluster_setup_impersonate_groups | default(omit) }}"
    fail_on: never
  register: cluster_setup_result
  when: cluster_setup_provider != 'hosts'
  tags: [cluster_setup]

- name: Manage the cluster on the inventory's hosts
  when: cluster_setup_provider == 'hosts'
  tags: [cluster_setup]
  block:
    - name: Load the tasks for hosts
      ansible.builtin.include_tasks: hosts.yml

- name: Tell the other roles how to reach the cluster
  ansible.builtin.set_fact:
    _cluster_setup_connection: >-
      {{ _cluster_setup_connection_given if cluster_setup_provider == 'existing'
         else _cluster_setup_own_connection }}
  no_log: true
  tags: [cluster_setup]

- name: Publish the cluster's verdict
  ansible.builtin.set_stats:
    data:
      cluster_setup_verdict: "{{ cluster_setup_result.verdict }}"
    aggregate: false
  tags: [cluster_setup]

- name: Report on the cluster
  seatrial.k8s.conclude:
    result: "{{ cluster_setup_result }}"
    fail: "{{ cluster_setup_fail }}"
    fail_on: "{{ cluster_setup_fail_on | default(omit) }}"
    allow_incomplete: "{{ cluster_setup_allow_incomplete }}"
    # The hosts of one cluster share a result, which is shown once.
    show: "{{ cluster_setup_provider != 'hosts' or inventory_hostname == ansible_play_batch[0] }}"
  tags: [cluster_setup]
