---
cluster-id: harbour
username: sailor
password: "spring-Tide-{{ 6 * 7 }}#"
masters:
  - name: bow
    ip: 192.0.2.11
    port: 22
    arch: riscv64
workers:
  - name: bow
    ip: 192.0.2.11
    port: 22
    arch: riscv64
  - name: stern
    ip: 192.0.2.12
    port: 2222
    arch: arm64
runtime: iSulad
runtime-endpoint: unix:///var/run/isulad.sock
pause-image: registry.example.com/pause:3.9
network:
  podcidr: 10.200.0.0/16
  plugin: calico
open-ports:
  worker:
    - port: 179
      protocol: tcp
install:
  kubernetes-master:
    - name: kubernetes-kubeadm,kubernetes-master
      type: repo
  container:
    - name: iSulad
      type: repo
  addition:
    master:
      - name: network.yaml
        type: yaml
    worker:
      - name: nfs-utils
        type: repo
