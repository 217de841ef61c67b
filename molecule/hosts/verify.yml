---
- name: Use the cluster, and remove it
  hosts: localhost
  gather_facts: false
  vars:
    inventory: inventory.yml
  tasks:
    - name: Ask the firewalls
      ansible.builtin.command:
        argv: "{{ on_machine + item }}"
      loop: [[node1, firewall-cmd --zone=public --list-ports], [node3, ufw status]]
      register: firewalls
      changed_when: false

    - name: Assert that they run, with just the cluster's ports added
      ansible.builtin.assert:
        that:
          - firewalls.results[0].stdout.split() | sort == ['6443/tcp', '8080/tcp', '8472/udp']
          - firewalls.results[1].stdout | regex_findall('[0-9]+/(?:tcp|udp)') | unique | sort == ['10250/tcp', '22/tcp', '8472/udp']

    - name: Trial the example chart
      ansible.builtin.import_tasks: tasks/run.yml
      vars:
        playbook: trial

    - name: Assert that it passed, on these nodes
      ansible.builtin.assert:
        that:
          - report.verdict == 'passed'
          - lookup('file', scratch ~ '/reports/report.md') is search('(?s)node3.*Scales and heals|Scales and heals.*node3')

    - name: Remove the cluster
      ansible.builtin.import_tasks: tasks/run.yml
      vars:
        options: {cluster_action: down}

    - name: Check that all is undone
      ansible.builtin.import_tasks: tasks/as_before.yml

- name: Build from an eggo file, by password and from packages
  hosts: localhost
  gather_facts: false
  vars:
    inventory: "{{ scratch }}/eggo-inventory.yml"
    login:
      cluster_setup_programs_dir: "{{ machines.MACHINES_PROGRAMS }}/unpackaged"
      ansible_ssh_common_args: -o UserKnownHostsFile={{ machines.MACHINES }}/known_hosts
  tasks:
    - name: Write the eggo file
      ansible.builtin.template:
        src: eggo.yaml.j2
        dest: "{{ scratch }}/eggo.yaml"
        mode: "0600"

    - name: Write the inventory that names it
      ansible.builtin.copy:
        content: "{{ {'plugin': 'seatrial.k8s.eggo', 'file': 'eggo.yaml'} | to_yaml }}"
        dest: "{{ inventory }}"
        mode: "0600"

    - name: Build on one machine
      ansible.builtin.import_tasks: tasks/run.yml
      vars:
        options: "{{ login }}"

    - name: Check the node
      ansible.builtin.import_tasks: tasks/nodes.yml
      vars:
        expected: [alone]

    - name: Assert that the warning names the key, and that the report lacks the password
      ansible.builtin.assert:
        that:
          - run.output is search('not\\s+honoured:\\s+dns-vip')
          - "'slack-Water' not in report | to_json"

    - name: Assert that the programs came as packages
      ansible.builtin.command:
        argv: "{{ on_machine + ['node2', 'dpkg --status containerd kubeadm kubelet socat'] }}"
      changed_when: false

    - name: Remove the cluster
      ansible.builtin.import_tasks: tasks/run.yml
      vars:
        options: "{{ login | combine({'cluster_action': 'down'}) }}"

    - name: Check that all is undone
      ansible.builtin.import_tasks: tasks/as_before.yml

- name: Look for secrets
  hosts: localhost
  gather_facts: false
  vars:
    # A join token, a certificate key, a private key both plain and in base64, and the password.
    secrets: '\b[a-z0-9]{6}\.[a-z0-9]{16}\b|[cC]ertificate.?[kK]ey\W+[0-9a-f]{64}|PRIVATE KEY-|LS0tLS1CRUdJTiBSU0Eg|slack-Water'
  tasks:
    - name: Assert that no run printed one, at -vvv
      ansible.builtin.assert:
        that: lookup('file', scratch ~ '/all.log') | regex_findall(secrets) == []

    - name: Assert that no machine's journal has one
      ansible.builtin.command:
        argv: "{{ on_machine + [item, 'journalctl --no-pager > /tmp/journal; ! grep -E ' ~ secrets | quote ~ ' /tmp/journal'] }}"
      loop: [node1, node2, node3]
      changed_when: false
