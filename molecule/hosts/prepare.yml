---
- name: Have faults refused before any machine is changed
  hosts: localhost
  gather_facts: false
  vars:
    inventory: inventory.yml
    fails: true
    errors: "{{ report.findings | selectattr('severity', 'eq', 'error') }}"
    errors_by_host: "{{ dict(errors | groupby('object.name')) }}"
  tasks:
    - name: Turn on firewalld and ufw, each with a rule of the user's own
      ansible.builtin.command:
        argv: "{{ on_machine + [item.key, item.value] }}"
      loop: "{{ scripts | dict2items }}"
      vars:
        scripts:
          node1: firewall-offline-cmd --add-port=8080/tcp; systemctl start firewalld
          node3: ufw allow 22/tcp; ufw --force enable
      changed_when: true

    - name: Take stock
      ansible.builtin.import_tasks: tasks/state.yml
      vars:
        into: before

    - name: Build without leave to open ports
      ansible.builtin.import_tasks: tasks/run.yml
      vars:
        options: {cluster_setup_open_firewall: false}

    - name: Assert that each firewall and its ports are named
      ansible.builtin.assert:
        that:
          - errors_by_host | sort == ['node1', 'node3']
          - errors_by_host.node1 | map(attribute='summary') | select('search', 'firewalld') | join is search('6443/tcp')
          - errors_by_host.node3 | map(attribute='summary') | select('search', 'ufw') | join is search('10250/tcp')

    - name: Write a pause image for another architecture
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", files/write_foreign_pause.py, "{{ scratch }}/pause.tar"]
      changed_when: true

    - name: Build with it
      ansible.builtin.import_tasks: tasks/run.yml
      vars:
        options:
          cluster_setup_pause_image: example.test/pause:s390x
          cluster_setup_image_archives: ["{{ scratch }}/pause.tar"]

    - name: Assert that the image and its architecture are named
      ansible.builtin.assert:
        that:
          - errors | map(attribute='code') | unique == ['host-image-wrong-architecture']
          - errors[0].summary is search('example.test/pause:s390x.* s390x')

    - name: Check that a cluster of someone else's is refused
      ansible.builtin.import_tasks: tasks/foreign_cluster.yml

    - name: Check that nothing was changed
      ansible.builtin.import_tasks: tasks/as_before.yml

- name: Leave half a cluster
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Kill a build while kubeadm runs
      ansible.builtin.import_tasks: tasks/run.yml
      vars:
        inventory: inventory-2.yml
        wrapper: ["{{ ansible_playbook_python }}", "{{ playbook_dir }}/files/kill_half_way.py", "{{ cluster_setup_name }}"]
