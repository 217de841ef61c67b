---
# ansible-playbook seatrial.k8s.charts [-e charts_all=true] [-i matrix.yml]
- name: Test the charts of a repository
  hosts: "{{ charts_hosts | default('all' if _charts_has_inventory | bool else 'localhost') }}"
  gather_facts: false
  vars:
    # Only one given with -i: the configured inventory may hold production.
    _charts_has_inventory: >-
      {{ groups.all | length > 0 and ansible_inventory_sources | list != lookup('ansible.builtin.config', 'DEFAULT_HOST_LIST') }}
    _charts_is_playbook: true # so chart_install_stages and chart_install_release_namespace apply, as in a trial
  tasks:
    - name: Run the role
      ansible.builtin.import_role:
        name: seatrial.k8s.charts
        rolespec_validate: false # its first task checks the variables, and also replaces the last run's report
