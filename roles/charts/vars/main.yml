---
_charts_options: >-
  {{ _charts_fallbacks | default({}) | combine(lookup('seatrial.k8s.options', 'charts_', names=_charts_own_names))
     | combine({'chart_options': lookup('seatrial.k8s.options', 'chart_install_', names=_charts_chart_names),
                'scenario_options': lookup('seatrial.k8s.options', 'scenario_verify_', names=_charts_scenario_names)}) }}
_charts_own_names: >-
  repository config all only dirs excluded remote target_branch since upgrade check_version_increment namespace keep
  stages parallel shard_number shard_count list_only report_dir report_language
_charts_chart_names: >-
  release_values values_files set_values binary_path timeout settle fail_fast kube_version api_versions prerequisites
  force_conflicts show_values waivers chart_ca_cert insecure_skip_tls_verify plain_http expected_images loaded_images
  docker_config registry_mirrors registry_ca_certs insecure_registries registry_timeout
_charts_scenario_names: variables timeout cleanup_timeout parallel fail_fast
_charts_programs: >-
  {{ lookup('seatrial.k8s.options', 'cluster_setup_', 'chart_install_', names='allow_downloads cache_dir redact') }}

_charts_is_matrix: "{{ ansible_play_batch | length > 1 }}"
_charts_uses_existing: "{{ cluster_setup_provider | default('') == 'existing' }}"
# Hosts that would run the same cases on the same kind of cluster deal them out instead.
_charts_default_leg: >-
  {{ inventory_hostname if _charts_uses_existing | bool
     else [_charts_options, lookup('seatrial.k8s.options', 'cluster_setup_', names=_charts_cluster_shape)] | string | hash }}
_charts_cluster_shape: provider kubernetes_version node_image nodes kind_config egress
_charts_shared_with: >-
  {{ ansible_play_batch | map('extract', hostvars) | selectattr('_charts_leg', 'eq', _charts_leg)
     | map(attribute='inventory_hostname') | list if _charts_is_matrix | bool else [] }}

_charts_starts_cluster: "{{ _charts_plan.needs_cluster | default(false) }}"
# Several hosts may be one machine.
_charts_cluster_name: >-
  {{ 'seatrial-' ~ (inventory_hostname | hash)[:6] if cluster_setup_name == 'seatrial' and _charts_is_matrix | bool
     else cluster_setup_name }}
# An empty kubeconfig keeps stages that need no cluster away from the user's own.
_charts_connection: >-
  {{ lookup('seatrial.k8s.options', 'chart_install_', 'cluster_setup_') if _charts_uses_existing | bool
     else _cluster_setup_connection if _charts_starts_cluster | bool else {'kubeconfig': {'kind': 'Config'}, 'context': ''} }}
_charts_shares: "{{ ansible_play_hosts_all | map('extract', hostvars) | map(attribute='_charts_share', default={}) | list }}"
