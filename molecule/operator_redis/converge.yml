---
- name: Converge
  hosts: localhost
  gather_facts: false
  vars_files: [vars/main.yml]
  tasks:
    - name: Assemble a Redis image from packages
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -c, "from support.images import redis_image; print(redis_image())"]
      environment:
        PYTHONPATH: "{{ checkout }}/.build/collections:{{ checkout }}/tests"
      register: redis_image
      changed_when: false

    - name: Load it
      ansible.builtin.include_role:
        name: seatrial.k8s.cluster_setup
      vars:
        cluster_setup_image_archives: ["{{ redis_image.stdout }}"]

    - name: Install the first release of each operator
      ansible.builtin.include_tasks: tasks/first_release.yml
      loop: "{{ languages }}"
      loop_control: {loop_var: language}
