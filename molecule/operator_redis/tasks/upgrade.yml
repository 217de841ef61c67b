---
- name: Note the pod and the password
  ansible.builtin.set_fact:
    pod_before: "{{ lookup('kubectl', 'get pod/store-0 ' ~ kubectl_in_app).metadata.uid }}"
    password_before: "{{ lookup('kubectl', redis_cli ~ ' config get requirepass') | hash('sha256') }}"

- name: Rename the field in the project's declaration, which makes it the example
  ansible.builtin.copy:
    content: >-
      {{ example_text | replace('_name: redis-operator', '_name: ' ~ operator_name)
                      | replace('_domain: example.com', '_domain: ' ~ domain) }}
    dest: "{{ project }}/operator.yml"
    mode: "0644"

- name: Upgrade the operator, and run the example's scenarios in {{ language }}
  ansible.builtin.include_role:
    name: seatrial.k8s.operator_build
  vars:
    operator_build_dest: "{{ project }}"
    operator_build_scenarios: ["{{ checkout }}/examples/redis/scenarios"]
    operator_build_report_dir: "{{ scratch }}/reports-{{ language }}"
    scenario_verify_variables: {domain: "{{ domain }}"}
    chart_install_operator_options: {timeout: 3m}
    scenario_verify_timeout: 3m

- name: Assert that the example's scenarios and the checks of operator_verify passed, and that nothing drew a warning
  vars:
    passed: "{{ operator_build_result.scenarios | selectattr('status', 'eq', 'passed') | map(attribute='name') }}"
  ansible.builtin.assert:
    quiet: true
    that:
      - operator_build_result.verdict == 'passed'
      - passed is superset(['Redis keeps its data', 'A Backup can be read'])
      - operator_build_result.checks | map(attribute='status') | reject('eq', 'skipped') | unique == ['passed']
      - operator_build_result.findings | rejectattr('severity', 'eq', 'info') | list == []
      - operator_build_result.scaffold.breaking_changes == []

- name: Wait until the stored objects have moved to the new version
  ansible.builtin.set_fact:
    said: "{{ lookup('kubectl', 'wait --timeout=3m --for=jsonpath={.status.storedVersions[0]}=v1 crd/redises.db.' ~ domain) }}"

- name: Assert that both versions show the value, and that the server ran on with its key
  vars:
    old: "{{ lookup('kubectl', 'get redises.v1alpha1.db.' ~ domain ~ '/store ' ~ kubectl_in_app).spec }}"
    new: "{{ lookup('kubectl', 'get redises.v1.db.' ~ domain ~ '/store ' ~ kubectl_in_app).spec }}"
  ansible.builtin.assert:
    quiet: true
    that:
      - "old == {'memory': 48, 'disk': '1Gi'} and new == {'maxMemoryMB': 48, 'disk': '1Gi'}"
      - lookup('kubectl', 'get crd/redises.db.' ~ domain).status.storedVersions == ['v1']
      - lookup('kubectl', 'get pod/store-0 ' ~ kubectl_in_app).metadata.uid == pod_before
      - lookup('kubectl', redis_cli ~ ' get order') | trim == '42'

- name: Change the field under its old name, and wait for the new pod
  ansible.builtin.set_fact:
    said: "{{ lookup('kubectl', item ~ ' ' ~ kubectl_in_app) }}"
  loop:
    - patch redises.v1alpha1.db.{{ domain }}/store --type=merge --patch='{"spec":{"memory":32}}'
    - wait --timeout=3m --for=jsonpath={.status.observedGeneration}=2 statefulset/store
    - rollout status --timeout=3m statefulset/store

- name: Assert that the new pod has the new limit, the key and the same password
  ansible.builtin.assert:
    quiet: true
    that:
      - lookup('kubectl', redis_cli ~ ' config get maxmemory').split() == ['maxmemory', (32 * 1024 * 1024) | string]
      - lookup('kubectl', redis_cli ~ ' get order') | trim == '42'
      - lookup('kubectl', redis_cli ~ ' config get requirepass') | hash('sha256') == password_before
