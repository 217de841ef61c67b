# SPDX-License-Identifier: GPL-3.0-or-later
"""The API server's audit log on our clusters: which requests ServiceAccounts make, without any content.

It lies below /var/log, which a kubelet serves, so reading it takes nothing but a connection to the cluster.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from .._base.objects import Object, dig, labels_of, name_of
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import NODES

_CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
_NAME = "seatrial-audit"
FOLDER = f"/var/log/{_NAME}"
POLICY = json.dumps(
    {
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "omitStages": ["RequestReceived"],
        "rules": [
            {"level": "None", "userGroups": ["system:serviceaccounts:kube-system"]},
            {"level": "Metadata", "userGroups": ["system:serviceaccounts"]},
        ],
    }
)


def api_server_flags(policy_file: str) -> dict[str, str]:
    """The log takes 20 MB at most."""
    return {
        "audit-policy-file": policy_file,
        "audit-log-path": f"{FOLDER}/audit.log",
        "audit-log-maxsize": "10",
        "audit-log-maxbackup": "1",
    }


def requests_of(client: KubeClient, user: str) -> Iterator[Object]:
    """The audit events of that user; none on a cluster that we did not start."""

    def read(node: str, file: str = "") -> str:
        path = f"{NODES.path(None, node, 'proxy')}/logs/{_NAME}/{file}"
        response = client.transport.send("GET", path, timeout=15, retry_seconds=0)
        return str(response.data.decode(errors="replace")) if response.status == 200 else ""

    nodes = client.list(NODES, metadata_only=True)
    for node in (name_of(node) for node in nodes if len(nodes) == 1 or _CONTROL_PLANE in labels_of(node)):
        for file in re.findall(r'href="(audit[\w.-]*\.log)"', read(node)):
            lines = read(node, file).split("\n")[:-1]  # the last one may be half written
            events = (json.loads(line) for line in lines if user in line)
            yield from (event for event in events if dig(event, "user", "username") == user)
