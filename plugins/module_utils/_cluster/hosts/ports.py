# SPDX-License-Identifier: GPL-3.0-or-later
"""Which ports a node uses, and who must reach them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .model import API_PORT, CONTROL_PLANE, Node, Settings

VXLAN_PORT = 8472

API, KUBELET, VXLAN = f"{API_PORT}/tcp", "10250/tcp", f"{VXLAN_PORT}/udp"
_ETCD = ("2379/tcp", "2380/tcp")
PURPOSES = {
    API: "the API server",
    KUBELET: "the kubelet",
    VXLAN: "the pod network",
    **dict.fromkeys((*_ETCD, "2381/tcp"), "etcd"),
    "10248/tcp": "the kubelet",
    "10249/tcp": "kube-proxy",
    "10256/tcp": "kube-proxy",
    "10257/tcp": "the controller manager",
    "10259/tcp": "the scheduler",
}
_CONTROL_PLANE_ONLY = (API, *_ETCD, "2381/tcp", "10257/tcp", "10259/tcp")


class Route(NamedTuple):
    source: Node
    target: Node
    port: str


def used_ports(node: Node, settings: Settings) -> list[str]:
    unused = [
        *(() if node.role == CONTROL_PLANE else _CONTROL_PLANE_ONLY),
        *(() if settings.has_built_in_network else [VXLAN]),
    ]
    return [port for port in PURPOSES if port not in unused]


def routes(nodes: Sequence[Node], settings: Settings) -> list[Route]:
    """Every connection between two hosts that the cluster needs."""
    pairs = ((source, target) for source in nodes for target in nodes if source.host != target.host)
    return [Route(source, target, port) for source, target in pairs for port in _between(source, target, settings)]


def open_ports(node: Node, nodes: Sequence[Node], settings: Settings) -> list[str]:
    """What a firewall on the node must let in. The controller needs the API server even of a host alone."""
    wanted = {port for other in nodes if other.host != node.host for port in _between(other, node, settings)}
    return [port for port in used_ports(node, settings) if port in wanted or port == API]


def _between(source: Node, target: Node, settings: Settings) -> list[str]:
    return [
        *([API] if target.role == CONTROL_PLANE else []),
        *([KUBELET] if source.role == CONTROL_PLANE else []),
        *(_ETCD if source.role == target.role == CONTROL_PLANE else ()),
        *([VXLAN] if settings.has_built_in_network else []),
    ]
