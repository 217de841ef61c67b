# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: hosts_node
short_description: Run one phase of a kubeadm cluster on one host (internal)
description:
  - The hosts' part of the provider C(hosts). Use it through the role C(seatrial.k8s.cluster_setup).
  - What the phase has to do follows from the run that M(seatrial.k8s.hosts_cluster) began. Its outcome, a failure
    included, goes to that run and not into the task's result.
author: seatrial.k8s contributors
version_added: 1.1.0
requirements:
  - Linux with systemd, Python 3.9 or newer, and root
options:
  phase:
    description: The phase.
    type: str
    choices: [inspect, probe, install, recheck, init, join_control_plane, join, prove, remove, close]
    required: true
  run:
    description: What M(seatrial.k8s.hosts_cluster) returned.
    type: str
    required: true
  host:
    description: The host's name in the inventory. The task must run on it, or be delegated to it.
    type: str
    required: true
  task:
    description: Internal. The action plugin sets it.
    type: dict
  redact:
    description: Internal. The action plugin sets it.
    type: list
    elements: str
attributes:
  check_mode:
    description: Only the phases that change nothing run.
    support: full
"""

EXAMPLES = r"""
- name: Inspect a host
  seatrial.k8s.hosts_node:
    phase: inspect
    run: "{{ begun.run }}"
    host: "{{ inventory_hostname }}"
  become: true
"""

RETURN = r""" # """

from ..module_utils._base.module import run_module
from ..module_utils._cluster.hosts.node.api import ARGUMENT_SPEC, perform


def main() -> None:
    run_module(ARGUMENT_SPEC, perform)


if __name__ == "__main__":
    main()
