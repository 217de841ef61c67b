# SPDX-License-Identifier: GPL-3.0-or-later
"""What the controller and the hosts tell each other."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..packaged_images import KUBEADM_REPOSITORY

Data = dict[str, Any]
CONTROL_PLANE, WORKER = "control-plane", "worker"
CONTAINERD = "containerd"
BUILT_IN_NETWORK = "vxlan"
API_PORT = 6443
ASSEMBLED, PULLED = "assembled", "pulled"

# The phases in their order, and the name under which the user sees each.
SHOWN_AS = {
    "inspect": "preflight",
    "probe": "preflight",
    "install": "install",
    "recheck": "install",
    "init": "init",
    "join_control_plane": "join",
    "join": "join",
    "prove": "prove",
    "remove": "remove",
}
PHASES = (*SHOWN_AS, "close")


@dataclass(frozen=True)
class Settings:
    name: str
    kubernetes_version: str = ""
    endpoint: str = ""
    runtime: str = CONTAINERD
    runtime_socket: str = ""
    cgroup_driver: str = ""
    pause_image: str = ""
    proof_image: str = "docker.io/library/busybox:1.36"
    image_repository: str = KUBEADM_REPOSITORY
    registry_mirrors: dict[str, list[str]] = field(default_factory=dict)
    insecure_registries: list[str] = field(default_factory=list)
    pod_network: str = "10.244.0.0/16"
    service_network: str = "10.96.0.0/12"
    network_plugin: str = BUILT_IN_NETWORK
    """Or `manifest`."""
    packages: list[str] = field(default_factory=list)
    open_firewall: bool = False
    timeout: float = 300

    @property
    def has_built_in_network(self) -> bool:
        return self.network_plugin == BUILT_IN_NETWORK


@dataclass(frozen=True)
class Node:
    host: str
    """Its name in the inventory."""
    role: str
    takes_pods: bool = True
    name: str = ""
    address: str = ""
    architecture: str = ""
    pods: str = ""
    """Its part of the pod network."""


@dataclass(frozen=True)
class InstallPlan:
    """What is still to be installed on a host. Paths are the controller's until the files are copied to the host."""

    files: dict[str, str] = field(default_factory=dict)
    """By program."""
    packages: list[str] = field(default_factory=list)
    archives: dict[str, dict[str, str]] = field(default_factory=dict)
    """The images, with their IDs, by archive."""
    assembled: list[str] = field(default_factory=list)
    """The components whose images are made from programs."""


@dataclass(frozen=True)
class HostTask:
    """One phase's work on one host."""

    settings: Settings
    node: Node
    nodes: list[Node]
    cluster_id: str = ""
    plan: InstallPlan = field(default_factory=InstallPlan)
    details: Data = field(default_factory=dict)
    """What only this phase needs."""

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> HostTask:
        return cls(
            Settings(**data["settings"]),
            Node(**data["node"]),
            [Node(**node) for node in data["nodes"]],
            data["cluster_id"],
            InstallPlan(**data["plan"]),
            data["details"],
        )
