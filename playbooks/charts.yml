---
# ansible-playbook seatrial.k8s.charts [-e charts_all=true] [-i matrix.yml]
- name: Test the charts of a repository
  hosts: "{{ charts_hosts | default('all' if _charts_has_inventory | bool else 'localhost') }}"
  gather_facts: false
  vars:
    # Only one given with -i: the configured inventory may hold production.
    _charts_has_inventory: >-
      {{ groups.all | length > 0 and ansible_inventory_sources | list != lookup('ansible.builtin.config', 'DEFAULT_HOST_LIST') }}
    # As a trial spells them. In another play they may be meant for chart_install itself.
    _charts_fallbacks: "{{ lookup('seatrial.k8s.options', 'chart_install_', 'chart_install_release_', names='stages namespace') }}"
  roles:
    - seatrial.k8s.charts
