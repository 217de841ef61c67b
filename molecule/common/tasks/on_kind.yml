---
- name: Read the nodes
  ansible.builtin.set_fact:
    nodes: "{{ lookup('kubectl', 'get nodes') }}"

- name: Assert that every node is one of kind's, and show their provider IDs
  vars:
    provider_ids: "{{ nodes | map(attribute='spec.providerID') | list }}"
  ansible.builtin.assert:
    that:
      - provider_ids | length > 0
      - provider_ids | reject('match', 'kind://') | list == []
    success_msg: "{{ provider_ids | join(' ') }}"
