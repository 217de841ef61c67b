---
# Asks the cluster of the last run, through the kubeconfig that it printed, whether just `expected` are Ready.
- name: Read the export line
  ansible.builtin.set_fact:
    kubectl_options: "--kubeconfig {{ run.output | regex_findall('export KUBECONFIG=([^\\s\\\\\"]+)') | last }}"

- name: Assert that the nodes are Ready
  vars:
    nodes: "{{ lookup('kubectl', 'get nodes ' ~ kubectl_options, through=in_network) }}"
    ready: "{{ nodes | map(attribute='status.conditions') | flatten | selectattr('type', 'eq', 'Ready') }}"
  ansible.builtin.assert:
    that:
      - report.verdict == 'passed'
      - nodes | map(attribute='metadata.name') == expected
      - ready | map(attribute='status') | unique == ['True']
