---
- name: Make the namespaces, under the restricted PodSecurity level
  ansible.builtin.set_fact:
    made: >-
      {{ lookup('kubectl', 'create namespace ' ~ item) }}
      {{ lookup('kubectl', 'label namespace ' ~ item ~ ' pod-security.kubernetes.io/enforce=restricted') }}
  loop: ["{{ operator_name }}-system", "{{ app_namespace }}"]

- name: Start from no project
  ansible.builtin.file:
    path: "{{ project }}"
    state: absent

- name: Build and install the first release in {{ language }}
  ansible.builtin.include_role:
    name: seatrial.k8s.operator_build
  vars:
    operator_build_dest: "{{ project }}"
    operator_build_language: "{{ language }}"
    operator_build_name: "{{ operator_name }}"
    operator_build_domain: "{{ domain }}"
    operator_build_apis: "{{ first_apis }}"
    operator_build_run_tests: false
    operator_build_verify: false
    operator_build_report_dir: "{{ scratch }}/reports-{{ language }}-first"
    scenario_verify_timeout: 3m

- name: Write a Redis of the old version
  ansible.builtin.copy:
    content: "{{ redis | to_json }}"
    dest: "{{ scratch }}/store.json"
    mode: "0644"
  vars:
    redis: {apiVersion: "db.{{ domain }}/v1alpha1", kind: Redis, metadata: {name: store}, spec: {memory: 48}}

- name: Create it, and store a key
  ansible.builtin.set_fact:
    said: "{{ lookup('kubectl', item) }}"
  loop:
    - create {{ kubectl_in_app }} --filename={{ (scratch ~ '/store.json') | quote }}
    - wait {{ kubectl_in_app }} --timeout=3m --for=condition=Available redises.db.{{ domain }}/store
    - "{{ redis_cli }} set order 42"
