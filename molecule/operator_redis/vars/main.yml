---
languages: "{{ [lookup('ansible.builtin.env', 'IN')] | select | list or ['go', 'python'] }}"
operator_name: redis-{{ language }}
domain: "{{ language }}.example.com"
project: "{{ scratch }}/{{ operator_name }}"
app_namespace: data-{{ language }}
kubectl_in_app: --namespace={{ app_namespace }}
redis_cli: exec {{ kubectl_in_app }} store-0 -- redis-cli
example_text: "{{ lookup('ansible.builtin.file', checkout ~ '/examples/redis/operator.yml') }}"
example_apis: "{{ (example_text | from_yaml).operator_build_apis }}"

# The example before its version v1: the same workload, from the field's old name.
first_workload: "{{ example_apis[1].workload | combine({'env': [{'name': 'MAX_MEMORY_MB', 'from_spec': 'memory'}]}) }}"
first_apis:
  - "{{ example_apis[0] | combine({'workload': first_workload}) }}"
  - "{{ example_apis[2] }}"
