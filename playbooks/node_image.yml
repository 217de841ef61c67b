---
# ansible-playbook seatrial.k8s.node_image [-e cluster_setup_kubernetes_version=1.34.3]
- name: Build a kind node image from packages
  hosts: "{{ cluster_hosts | default('localhost') }}"
  gather_facts: false
  tasks:
    - name: Build the image, unless it is cached
      seatrial.k8s.kind_node_image:
        _role: cluster_setup
      register: node_image

    - name: Say where it is
      seatrial.k8s.conclude:
        result:
          verdict: passed
          text: "{{ node_image.image }} {{ 'is in ' ~ node_image.archive if node_image.archive else 'would be built' }}"
