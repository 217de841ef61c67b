---
- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check the nodes
      ansible.builtin.import_tasks: ../common/tasks/on_kind.yml

    - name: Read the pods
      ansible.builtin.set_fact:
        agents: "{{ lookup('kubectl', 'get pods --namespace spread --selector app=agent') }}"
        servers: "{{ lookup('kubectl', 'get pods --namespace spread --selector app=server') }}"
        names: "{{ nodes | map(attribute='metadata.name') | list }}"

    - name: Assert that the nodes have their labels and taints
      ansible.builtin.assert:
        that:
          - nodes | map(attribute='metadata.labels.tier', default='') | list == ['', 'front', 'back']
          - nodes[1].spec.taints is undefined
          - nodes[2].spec.taints == [dict(key='dedicated', value='back', effect='NoSchedule')]

    - name: Assert that every node runs an agent, and each worker one server
      ansible.builtin.assert:
        that:
          - agents | map(attribute='spec.nodeName') | sort == names
          - servers | map(attribute='spec.nodeName') | sort == names[1:]
          - (agents + servers) | map(attribute='status.phase') | unique | list == ['Running']

    - name: Assert that every agent reaches every server, across the nodes
      vars:
        fetch: "exec --namespace spread {{ item.0.metadata.name }} -- wget -qO- {{ item.1.status.podIP }}:8080"
      ansible.builtin.assert:
        that: lookup('kubectl', fetch) | trim == item.1.metadata.name
        quiet: true
      loop: "{{ agents | product(servers) | list }}"
      loop_control:
        label: "{{ item.0.spec.nodeName }} to {{ item.1.spec.nodeName }}"

    - name: Ask for a third server
      ansible.builtin.debug:
        msg: "{{ lookup('kubectl', 'scale --namespace spread deployment/server --replicas 3') }}"

    - name: Wait until the scheduler has refused it a worker for the anti-affinity rule
      ansible.builtin.set_fact:
        refusals: "{{ lookup('kubectl', 'get events --namespace spread --field-selector reason=FailedScheduling') }}"
      register: events
      until: events.ansible_facts.refusals | selectattr('message', 'search', '2 node.*anti-affinity') | list != []
      retries: 60
      delay: 1
