---
- name: Say which hosts share their cases
  ansible.builtin.set_fact:
    _charts_leg: "{{ charts_leg | default(_charts_default_leg) }}"
  when: _charts_is_matrix | bool

- name: Run the cases
  ignore_unreachable: true # the summary names the host
  module_defaults:
    seatrial.k8s.charts_verify: "{{ _charts_options | combine({'shared_with': _charts_shared_with}) }}"
  block:
    - name: Choose the cases before a cluster is started
      seatrial.k8s.charts_verify:
        list_only: true
      register: _charts_plan
      when: not (charts_list_only | bool or _charts_uses_existing | bool)

    - name: Start the cluster
      ansible.builtin.include_role:
        name: seatrial.k8s.cluster_setup
        apply: {tags: [always]}
      vars:
        _cluster_setup_overrides:
          state: present
          name: "{{ _charts_cluster_name }}"
          lifetime: "{{ 'kept' if _charts_plan.keep else 'run' }}"
      when: _charts_starts_cluster | bool

    - name: Verify the cases
      seatrial.k8s.charts_verify:
      module_defaults:
        group/seatrial.k8s.k8s: "{{ _charts_connection | combine(_charts_programs) }}"
      register: _charts_share

  rescue:
    - name: Note why the cases did not run
      ansible.builtin.set_fact:
        _charts_share: "{{ _charts_plan | combine(_charts_cause, _charts_failure) }}"
      vars:
        _charts_failure: {failed: true, verdict: failed, text: "", host: "{{ inventory_hostname if _charts_is_matrix | bool else '' }}"}
        _charts_cause: "{{ cluster_setup_result if cluster_setup_result.unreachable | default(false) else ansible_failed_result }}"

  always:
    - name: Remove a cluster that this run created
      ansible.builtin.include_role:
        name: seatrial.k8s.cluster_setup
        apply: {tags: [always]}
      vars:
        cluster_setup_fail: false
        _cluster_setup_overrides:
          state: absent
          name: "{{ cluster_setup_result.name }}"
      when: _charts_starts_cluster | bool and cluster_setup_result.throwaway | default(false)
