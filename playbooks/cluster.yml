---
# ansible-playbook seatrial.k8s.cluster -e cluster_action=up|status|down
- name: Bring a cluster up, show it, or take it down
  hosts: "{{ cluster_hosts | default(cluster_members if cluster_on_hosts | bool and cluster_members else 'localhost') }}"
  gather_facts: false
  vars:
    cluster_states: {up: present, status: status, down: absent}
    cluster_on_hosts: "{{ cluster_setup_provider | default('') == 'hosts' }}"
    cluster_members: >-
      {{ groups[cluster_setup_control_plane_group | default('control_plane')] | default([])
         + groups[cluster_setup_worker_group | default('workers')] | default([]) }}
  tasks:
    - name: Refuse an unknown action
      ansible.builtin.fail:
        msg: "cluster_action is '{{ cluster_action }}'. It must be up, status or down."
      when: cluster_action is defined and cluster_action not in cluster_states
      tags: [always]

    - name: Manage the cluster, and report on one that is on hosts
      block:
        - name: Manage the cluster
          ansible.builtin.import_role:
            name: seatrial.k8s.cluster_setup
          vars:
            _cluster_setup_fixed: "{{ {'state': cluster_states[cluster_action]} if cluster_action is defined else {} }}"

      always:
        - name: Write the report
          seatrial.k8s.trial_report:
            results: ["{{ cluster_setup_result }}"]
            cluster: "{{ cluster_setup_result if cluster_setup_result.verdict != 'failed' else {} }}"
            dest: "{{ cluster_report_dir | default('reports') }}"
            title: Cluster {{ cluster_setup_result.name }}
          register: cluster_report
          changed_when: false
          run_once: true # noqa: run-once[task]
          when: cluster_on_hosts | bool and cluster_setup_result.verdict is defined
          tags: [cluster_setup]

        - name: Say where the report is
          ansible.builtin.debug:
            msg: "Report: {{ cluster_report.files.values() | join(', ') }}"
          run_once: true # noqa: run-once[task]
          when: cluster_report.files is defined and not ansible_check_mode
          tags: [cluster_setup]
