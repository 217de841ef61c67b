---
- name: Find the rule for Deployments
  ansible.builtin.set_fact:
    rules: "{{ lookup('kubectl', 'get clusterrole ' ~ operator_name ~ '-manager-role').rules }}"

- name: Take it away, and create a Memcached
  ansible.builtin.set_fact:
    said: "{{ lookup('kubectl', item) }}"
  loop:
    - >-
      patch clusterrole {{ operator_name }}-manager-role
      --patch={{ {'rules': rules | rejectattr('resources', 'eq', ['deployments']) | list} | to_json | quote }}
    - create {{ kubectl_in_app }} --filename={{ (scratch ~ '/pool.yml') | quote }}
    - wait {{ kubectl_in_app }} --timeout=3m --for=condition=Degraded {{ resource }}/pool

- name: Diagnose the missing rule
  seatrial.k8s.k8s_diagnose:
    namespaces: ["app-{{ language }}"]
  register: diagnosis

- name: Assert that exactly that rule is named
  vars:
    errors: "{{ diagnosis.findings | selectattr('severity', 'eq', 'error') | list }}"
  ansible.builtin.assert:
    that:
      - errors | map(attribute='code') | list == ['permission-denied']
      - errors[0].summary is search('deployments') and errors[0].summary is search(operator_name)
    fail_msg: "{{ diagnosis.text }}"
    success_msg: "{{ errors | map(attribute='summary') | join }}"

- name: Put it back, and point the operator at its own namespace
  ansible.builtin.set_fact:
    said: "{{ lookup('kubectl', item) }}"
  loop:
    - delete {{ kubectl_in_app }} {{ resource }}/pool
    - patch clusterrole {{ operator_name }}-manager-role --patch={{ dict(rules=rules) | to_json | quote }}
    - scale --namespace={{ operator_namespace }} deployment/{{ operator_name }} --replicas=0
    - wait --namespace={{ operator_namespace }} --timeout=3m --for=delete pods --all
    - set env --namespace={{ operator_namespace }} deployment/{{ operator_name }} WATCH_NAMESPACE={{ operator_namespace }}
    - scale --namespace={{ operator_namespace }} deployment/{{ operator_name }} --replicas=1
    - rollout status --timeout=3m --namespace={{ operator_namespace }} deployment/{{ operator_name }}

# The webhooks' Service leads to the new pod a moment after it is ready.
- name: Create a Memcached that it does not see
  ansible.builtin.debug:
    msg: "{{ create }}"
  vars:
    create: create {{ kubectl_in_app }} --filename={{ (scratch ~ '/pool.yml') | quote }}
  until: lookup('kubectl', create, errors='warn') is truthy
  retries: 60
  delay: 1

# A resource that is only seconds old is not yet a fault.
- name: Diagnose the ignored resource
  seatrial.k8s.k8s_diagnose:
    namespaces: ["app-{{ language }}"]
  register: diagnosis
  until: diagnosis.healthy is false
  retries: 30
  delay: 3

- name: Assert that exactly the watched namespace is named
  vars:
    errors: "{{ diagnosis.findings | selectattr('severity', 'eq', 'error') | list }}"
  ansible.builtin.assert:
    that:
      - errors | map(attribute='code') | list == ['operator-watches-elsewhere']
      - errors | map(attribute='object.name') | list == [operator_name]
      - errors[0].summary is search('WATCH_NAMESPACE')
    fail_msg: "{{ diagnosis.text }}"
    success_msg: "{{ errors | map(attribute='summary') | join }}"
