---
# ansible-playbook seatrial.k8s.scaffold -e operator_build_dest=path/to/project, or -e @declaration.yml
- name: Write or update an operator's project, without building it
  hosts: "{{ operator_hosts | default('localhost') }}"
  gather_facts: false
  tasks:
    - name: Merge the declaration with the project
      seatrial.k8s.operator_scaffold:
        _role: operator_build
        _fixed: {dest: "{{ operator_build_dest | default(operator_build_name) | default('.') }}"}
      register: scaffold

    - name: Show what changed # noqa: no-handler
      ansible.builtin.debug:
        msg:
          created: "{{ scaffold.created }}"
          updated: "{{ scaffold.updated }}"
          removed: "{{ scaffold.removed }}"
      when: scaffold is changed
