# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: hosts_cluster
short_description: Plan, judge and sum up a kubeadm cluster on inventory hosts (internal)
description:
  - The controller's part of the provider C(hosts). Use it through the role C(seatrial.k8s.cluster_setup), which runs
    M(seatrial.k8s.hosts_node) on the hosts between these steps.
  - A setting that is left out stays as the cluster was built.
author: seatrial.k8s contributors
version_added: 1.1.0
options:
  step:
    description: V(begin) reads the options and the inventory, V(judge) ends preflight, and V(finish) gives the result.
    type: str
    choices: [begin, judge, finish]
    required: true
  run:
    description: What V(begin) returned. Of the other options, only V(finish) reads some, for O(addons).
    type: str
  name:
    description: The cluster's name.
    type: str
    default: seatrial
  state:
    description: Whether the cluster should be there. V(status) only reports.
    type: str
    choices: [present, absent, status]
    default: present
  lifetime:
    description: With V(run), a cluster that this run creates is marked for the trial to remove.
    type: str
    choices: [kept, run]
    default: kept
  timeout:
    description: How long each run of kubeadm, each pull and the proof may take, in seconds or as a Go duration.
    type: raw
    default: 5m
  kubernetes_version:
    description: The Kubernetes version, in quotes, such as V("1.34"). By default that of the available kubeadm.
    type: raw
  registry_mirrors:
    description: For each registry, the URLs of mirrors to try before it.
    type: dict
  insecure_registries:
    description: Registries, as C(host:port), that speak plain HTTP.
    type: list
    elements: str
  image_archives:
    description: Image archives on the controller to load on every host.
    type: list
    elements: str
  addons:
    description: Add-ons to install from the controller, as in M(seatrial.k8s.k8s_cluster). The nodes pull their images.
    type: list
    elements: str
  allow_downloads:
    description: Whether the controller may download the manifests of O(addons). By default it may.
    type: bool
  cache_dir:
    description: Where the kubeconfig and the add-ons are kept on the controller.
    type: path
  control_plane_group:
    description: The inventory group of the control-plane hosts.
    type: str
    default: control_plane
  worker_group:
    description: The inventory group of the workers. A control-plane host takes pods if it is in it, or if it is empty.
    type: str
    default: workers
  endpoint:
    description: The C(HOST[:PORT]) that leads to every control-plane host. Several of those need it.
    type: str
  runtime:
    description: The CRI runtime. C(containerd), the default, is installed; any other must be on the hosts.
    type: str
  runtime_socket:
    description: The runtime's socket. Those of containerd, C(crio), C(isulad) and C(docker) are known.
    type: str
  cgroup_driver:
    description: The kubelet's cgroup driver, which must be that of a runtime that the hosts already have.
    type: str
    choices: [systemd, cgroupfs]
  pause_image:
    description: The image that holds a pod's namespaces. By default kubeadm's.
    type: str
  proof_image:
    description: A busybox image for the proof. By default one is assembled, or else C(busybox:1.36) is pulled.
    type: str
  image_repository:
    description: Where Kubernetes' own images are. By default C(registry.k8s.io).
    type: str
  pod_network:
    description: The IPv4 network of pods, of which each node gets a /24. By default C(10.244.0.0/16).
    type: str
  service_network:
    description: The IPv4 network of Services. By default C(10.96.0.0/12).
    type: str
  network_plugin:
    description: C(vxlan), which is built in and the default, or the path of another plugin's manifest.
    type: str
  open_firewall:
    description: Whether the ports that the cluster needs are opened in an active firewalld or ufw.
    type: bool
    default: false
  programs_dir:
    description: A folder on the controller with C(bin), C(cni) and C(images) under C(amd64), C(arm64) or C(riscv64).
    type: str
attributes:
  check_mode:
    description: Preflight runs in full, and nothing is changed.
    support: full
  diff_mode:
    description: Shows the nodes before and after.
    support: full
"""

EXAMPLES = r"""
- name: Build a cluster on the groups control_plane and workers
  ansible.builtin.import_role:
    name: seatrial.k8s.cluster_setup
  vars:
    cluster_setup_provider: hosts
    cluster_setup_programs_dir: offline
"""

RETURN = r"""
run:
  description: The folder on the controller that holds the run's state until V(finish).
  returned: from V(begin), unless the input is bad
  type: str
shares:
  description: For each host of the play, the hosts of the cluster that it works on.
  returned: with RV(run)
  type: dict
phases:
  description: The phases that follow preflight.
  returned: with RV(run)
  type: list
  elements: str
result:
  description:
    - What M(seatrial.k8s.k8s_cluster) returns, with C(findings), C(not_checked) and C(stages).
    - Its C(hosts) each have C(name), C(node), C(role), C(address), C(architecture), C(status), C(changed), and the
      seconds of their C(phases).
  returned: from V(finish), and from V(begin) for bad input
  type: dict
"""
