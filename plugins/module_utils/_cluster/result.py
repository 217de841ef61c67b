# SPDX-License-Identifier: GPL-3.0-or-later
"""The result that every provider gives: its fields, what is read from the cluster for them, and its text."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from .._base.durations import format_duration
from .._base.objects import Object, condition, dig, name_of
from .._clients.kube.discovery import CONFIG_MAPS, NODES
from .._clients.kube.errors import ApiError
from .._clients.kube.nodes import IMAGE_LISTING, adds_nodes

if TYPE_CHECKING:
    from .._clients.kube.client import KubeClient

ClusterResult = dict[str, Any]
ASKED_FOR = "it was asked for"


def cluster_result(name: str, provider: str, **fields: Any) -> ClusterResult:
    """Fields that are not given describe a cluster that does not exist."""
    return {
        "name": name,
        "provider": provider,
        "verdict": "passed",
        "state": "absent",
        "nodes": [],
        "images": [],
        "addons": [],
        "text": "",
        **dict.fromkeys(("changed", "created", "removed", "throwaway", "runs_pods"), False),
        **dict.fromkeys(("provider_reason", "kubeconfig", "context", "server", "version")),
        **fields,
    }


def inspect_cluster(client: KubeClient) -> ClusterResult:
    """The fields that come from the API server."""
    facts = {"context": client.connection.context, "server": client.connection.server, "version": client.version()}
    try:
        nodes = [node_facts(node) for node in client.list(NODES)]
    except ApiError as error:
        if error.status != 403:
            raise
        # A user who is confined to namespaces may not see the nodes, which does not mean that there are none.
        return {**facts, "state": "present", "runs_pods": None}
    runs_pods = any(node["ready"] for node in nodes) or adds_nodes(client)
    return {**facts, "state": "present", "nodes": nodes, "runs_pods": runs_pods}


def node_facts(node: Object) -> dict[str, Any]:
    return {
        "name": name_of(node),
        "ready": condition(node, "Ready").get("status") == "True",
        "provider_id": dig(node, "spec", "providerID"),
        "kubelet_version": dig(node, "status", "nodeInfo", "kubeletVersion"),
        "runtime": dig(node, "status", "nodeInfo", "containerRuntimeVersion"),
        "architecture": dig(node, "status", "nodeInfo", "architecture"),
        "os_image": dig(node, "status", "nodeInfo", "osImage"),
    }


def image_listing(images: Iterable[str], pullable: bool) -> Object:
    """A ConfigMap of the loaded images. Image checks need it, as a Node lists only its 50 largest, and with a delay."""
    data = {"format": "1", "images.json": json.dumps(sorted(images)), "pullable": json.dumps(pullable)}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": IMAGE_LISTING, "data": data}


def listed_images(client: KubeClient) -> list[str]:
    """The images that were loaded, if the cluster is one that we made."""
    try:
        listing = client.get(CONFIG_MAPS, IMAGE_LISTING["name"], IMAGE_LISTING["namespace"])
        return [str(name) for name in json.loads(dig(listing, "data", "images.json") or "[]")]
    except (ApiError, ValueError):
        return []


def headline(result: ClusterResult, check_mode: bool) -> str:
    """One sentence on a cluster for which nothing failed."""
    existing = result["provider"] == "existing"
    subject = "The existing cluster" if existing else f"Cluster {result['name']}"
    if existing and not result["version"]:
        return f"{subject} is left as it is."
    action = next((key for key in ("removed", "created", "restarted") if result.get(key)), None)
    if check_mode and action:
        return f"{subject} would be {action}."
    if result["state"] == "absent":
        return f"{subject} {'is removed' if result['removed'] else 'does not exist'}."
    if result["state"] == "stopped":
        return f"{subject} is not running. Bring it up to start it again with its data, or take it down."
    if result["runs_pods"] is None:
        nodes = "nodes not visible"
    elif result["nodes"]:
        nodes = f"{sum(node['ready'] for node in result['nodes'])} of {len(result['nodes'])} nodes ready"
    else:
        nodes = "no nodes"
    state = "is up again, with its data," if action == "restarted" else "is up"
    took = f" after {format_duration(result['seconds'])}" if action else ""
    return (
        f"{subject} {state}{took}: {result['provider']}, Kubernetes {result['version']}, {nodes}, {result['server']}."
    )


def usage_hint(result: ClusterResult) -> str:
    return f"Use it with: export KUBECONFIG={shlex.quote(result['kubeconfig'])}"
