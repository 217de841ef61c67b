# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a cluster of ours is ready. After a restart, the statuses that the API server has stored are out of date."""

from __future__ import annotations

import time
from collections.abc import Mapping

from .._base.errors import SeatrialError
from .._base.objects import condition, dig, each, name_of
from .._base.progress import progress
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import NODES, PODS
from .records import Record

_POD_STATUS_SECONDS = 60


def client_for(record: Record) -> KubeClient:
    return KubeClient.from_params({"kubeconfig": str(record.kubeconfig)})


def answers(client: KubeClient, path: str, timeout: float = 5) -> bool:
    try:
        return bool(client.transport.send("GET", path, timeout=timeout, retry_seconds=0).status == 200)
    except SeatrialError:
        return False


def api_is_ready(record: Record) -> bool:
    return record.kubeconfig.exists() and answers(client_for(record), "/readyz", timeout=30)


def kubelet_answers(client: KubeClient, node: str) -> bool:
    return answers(client, f"/api/v1/nodes/{node}/proxy/healthz")


def node_is_ready(client: KubeClient, node: str, since: str) -> bool:
    """Whether the kubelet has reported Ready since the node started. Times are as in the API, by the node's clock."""
    ready = condition(client.get(NODES, node) or {}, "Ready")
    return ready.get("status") == "True" and str(ready.get("lastHeartbeatTime", "")) >= since


def await_fresh_pod_statuses(client: KubeClient, node_starts: Mapping[str, str]) -> None:
    """Waits until no pod still claims to run a container from before its node started.

    Otherwise the user's next command would see a Ready pod that does not run yet. A pod that stays out of date does
    not fail the cluster.
    """
    deadline = time.monotonic() + _POD_STATUS_SECONDS
    while time.monotonic() < deadline:
        stale = [
            name_of(pod)
            for pod in client.list(PODS)
            for status in each(pod, "status", "containerStatuses")
            if (started := dig(status, "state", "running", "startedAt"))
            and started < node_starts.get(dig(pod, "spec", "nodeName"), "")
        ]
        if not stale:
            return
        progress(f"waiting for the kubelet to report on pod {stale[0]}")
        time.sleep(0.5)
