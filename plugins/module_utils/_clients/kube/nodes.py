# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a cluster has nodes, or will get them."""

from __future__ import annotations

from ..._base.node_autoscalers import STATUS_CONFIG_MAP, serves_autoscaler_api
from .client import KubeClient
from .discovery import CONFIG_MAPS, NODES
from .errors import ApiError

NO_NODES = "the cluster has no nodes, so no pod can run"
# ConfigMaps by which a cluster that we made is known, whichever kubeconfig leads to it.
IMAGE_LISTING = {"name": "seatrial-images", "namespace": "kube-public"}
CONTROL_PLANE_ONLY = {"name": "seatrial-control-plane-only", "namespace": "kube-public"}
LOAD_BALANCER = {"name": "seatrial-load-balancer", "namespace": "kube-public"}


def runs_pods(client: KubeClient) -> bool:
    """True also where we may not list the nodes."""
    try:
        nodes = client.request("GET", NODES.path(), query={"limit": 1}).get("items")
    except ApiError:
        return True
    return bool(nodes) or adds_nodes(client)


def adds_nodes(client: KubeClient) -> bool:
    return serves_autoscaler_api(client.discovery().api_versions()) or has_config_map(client, STATUS_CONFIG_MAP)


def has_config_map(client: KubeClient, metadata: dict[str, str]) -> bool:
    try:
        return client.get(CONFIG_MAPS, metadata["name"], metadata["namespace"]) is not None
    except ApiError:
        return False
