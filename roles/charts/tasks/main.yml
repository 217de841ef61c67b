---
# The decisions are in plugins/plugin_utils/_roles/charts.py.
- name: Test the charts
  tags: [always]
  ignore_unreachable: true # the summary names the host
  block:
    - name: Mark the summary as unfinished, and say which hosts divide their cases
      seatrial.k8s.charts_step: {step: begin}
      register: _charts_begun

    - name: See whether a case needs a cluster
      seatrial.k8s.charts_step: {step: plan_cluster}
      register: _charts_plan

    - name: Start the cluster
      ansible.builtin.include_role:
        name: seatrial.k8s.cluster_setup
        tasks_from: manage
        apply: {tags: [always]}
      vars:
        _cluster_setup_fixed: "{{ _charts_plan.options }}"
      when: _charts_plan.options is truthy

    - name: Verify this host's cases
      seatrial.k8s.charts_step: {step: verify}
      register: _charts_verified
      failed_when: false # the clean-up and the report come first

    - name: Remove a cluster that this run created
      ansible.builtin.include_role:
        name: seatrial.k8s.cluster_setup
        tasks_from: manage
        apply: {tags: [always]}
      vars:
        _cluster_setup_fixed: "{{ _charts_verified.removal }}"
      when: _charts_verified.removal | default(none) is truthy

    - name: Write one summary for all hosts # noqa: run-once[task]
      seatrial.k8s.charts_step: {step: report}
      register: _charts_report
      run_once: true

    - name: Keep the result
      ansible.builtin.set_fact:
        charts_result: "{{ _charts_report.result | default(_charts_verified.share) }}"

    - name: Publish the verdict
      ansible.builtin.set_stats:
        data: "{{ lookup('seatrial.k8s.role_state', 'verdicts', 'charts') }}"
        aggregate: false

    - name: Show the findings, and give the verdict
      seatrial.k8s.charts_step: {step: conclude}
