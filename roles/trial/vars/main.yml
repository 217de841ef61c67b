---
# operator_build puts its own chart, image and results in _trial_overrides.
_trial_given: "{{ _trial_overrides | default({}) }}"
_trial_example: "{{ role_path | dirname | dirname }}/examples/web"
_trial_is_example: "{{ trial_chart is undefined and chart_install_chart_ref is undefined }}"
# A cluster that was kept is taken as it is, way out included.
_trial_needs_no_way_out: "{{ _trial_is_example | bool and _trial_found.lifetime | default('') != 'kept' }}"
_trial_example_lacks_image: >-
  {{ _trial_is_example | bool and 'seatrial.local/busybox:1' not in _trial_cluster.images | default([]) }}
_trial_chart: "{{ trial_chart | default(chart_install_chart_ref) | default(_trial_example ~ '/chart') }}"
_trial_scenarios: >-
  {{ _trial_given.scenarios | default(trial_scenarios)
     | default(scenario_verify_scenarios or ([_trial_example ~ '/scenarios'] if _trial_is_example | bool else [])) }}
_trial_values_files: "{{ trial_values_files | default(chart_install_values_files) | default([]) }}"

# The three roles must reach one cluster, whichever of them the user gave a connection variable to.
_trial_connection: "{{ lookup('seatrial.k8s.options', 'chart_install_', 'cluster_setup_', 'scenario_verify_') }}"

_trial_cluster_is_up: "{{ _trial_cluster.verdict | default('') == 'passed' }}"
_trial_in_cluster: "{{ {} if _trial_cluster.provider == 'existing' else {'kubeconfig': _trial_cluster.kubeconfig} }}"
_trial_release:
  chart_ref: "{{ _trial_chart }}"
  values_files: >-
    {{ ([_trial_example ~ '/public-image.yaml'] if _trial_example_lacks_image | bool else [])
       + (_trial_values_files.split(',') if _trial_values_files is string else _trial_values_files) }}
  throwaway: true
  keep: "{{ trial_keep | bool }}"
_trial_stages: "{{ chart_install_stages.split(',') | map('trim') | list if chart_install_stages is string else chart_install_stages }}"
_trial_stages_run: "{{ _trial_installed.stages | default([]) | rejectattr('status', 'eq', 'skipped') | map(attribute='name') | list }}"
_trial_is_sound: "{{ _trial_installed.verdict | default('') != 'failed' }}"
# A run that stopped on an error names no stages, and may have installed before it did.
_trial_may_have_installed: >-
  {{ 'install' in _trial_stages_run or (not _trial_stages_run and not _trial_is_sound | bool and not _trial_cluster.throwaway) }}
_trial_tries_upgrade: "{{ _trial_is_sound | bool and (chart_install_upgrade_from is defined or 'upgrade' in _trial_stages) }}"
_trial_closing_stages: >-
  {{ (['upgrade'] if _trial_tries_upgrade | bool else [])
     + (['uninstall'] if (_trial_may_have_installed | bool or _trial_tries_upgrade | bool) and not trial_keep | bool else []) }}
