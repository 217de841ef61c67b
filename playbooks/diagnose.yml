---
# ansible-playbook seatrial.k8s.diagnose -e diagnose_namespaces=shop
- name: Name the root causes of whatever is broken
  hosts: "{{ diagnose_hosts | default('localhost') }}"
  gather_facts: false
  tasks:
    - name: Diagnose
      seatrial.k8s.k8s_diagnose:
        _role: diagnose
      register: diagnose_result

    - name: Show the findings
      seatrial.k8s.conclude:
        result: "{{ diagnose_result }}"
        fail_on: "{{ diagnose_fail_on | default('never') }}"
        allow_incomplete: "{{ diagnose_allow_incomplete | default(false) }}"
