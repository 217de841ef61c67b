# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubernetes_version:
    description:
      - The version to run, in quotes, such as V("1.34") or V("1.34.3"). Without it, 1.34.3.
      - With kind, 1.32 to 1.37 stand for official node images that are pinned by digest, and any other version with a
        patch number for the C(kindest/node) image with that tag. The embedded provider has one version.
    type: raw
  node_image:
    description:
      - The image of kind's nodes. V(packages) is one that is built from Debian and conda-forge packages, and cached.
      - Without it, the official image if the engine has it, else one that was built from packages earlier,
        else the official one is pulled. Where that cannot be pulled, one is built.
    type: str
  nodes:
    description: The nodes of a kind cluster, in groups. Without it, one control plane that also runs pods.
    type: list
    elements: dict
    suboptions:
      role:
        description: What the nodes of this group are.
        type: str
        choices: [control-plane, worker]
        default: worker
      count:
        description: How many nodes the group has.
        type: int
        default: 1
      labels:
        description: Labels for each node of the group.
        type: dict
      taints:
        description: Taints for each node, as C(key=value:Effect) or as mappings with C(key), C(value) and C(effect).
        type: list
        elements: raw
  port_mappings:
    description: Ports of the host that lead to the first control plane of a kind cluster, for a NodePort or a hostPort.
    type: list
    elements: dict
    suboptions:
      host_port:
        description: The port on the host.
        type: int
        required: true
      container_port:
        description: The port on the node.
        type: int
        required: true
      protocol:
        description: The port's protocol.
        type: str
        choices: [TCP, UDP, SCTP]
        default: TCP
      listen_address:
        description: The host's address to listen on.
        type: str
        default: 127.0.0.1
  kind_config:
    description:
      - Your own kind configuration, as a mapping or a file. The other options are merged into it, and its C(name) is
        ignored. It cannot list nodes if O(nodes) does.
    type: raw
  private_engine:
    description:
      - Where no engine answers, start Docker for this kind cluster alone, and remove it with the cluster.
      - That needs root on Linux. The engine has no route out, so its nodes run the image that is built from packages.
    type: bool
    default: false
"""
