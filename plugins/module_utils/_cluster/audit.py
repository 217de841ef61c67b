# SPDX-License-Identifier: GPL-3.0-or-later
"""The API server's audit log on our clusters: which requests ServiceAccounts make, without any content.

It lies below /var/log, which a kubelet serves, so reading it takes nothing but a connection to the cluster.
"""

from __future__ import annotations

import json
import re
import threading
from collections import defaultdict
from dataclasses import dataclass, field

from .._base.objects import Object, dig, labels_of, name_of
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import NODES

_CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
_NAME, _FILE = "seatrial-audit", "audit.log"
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
        "audit-log-path": f"{FOLDER}/{_FILE}",
        "audit-log-maxsize": "10",
        "audit-log-maxbackup": "1",
    }


@dataclass
class _Position:
    """How far a node's log has been read."""

    size: int = 0
    last_line: bytes = b""  # shows whether a file is still the one that `size` is about
    rotated: set[str] = field(default_factory=set)


class AuditLog:
    """Each call downloads only what has been logged since the one before. Threads may share it."""

    def __init__(self, client: KubeClient) -> None:
        self._client, self._lock = client, threading.Lock()
        self._positions: dict[str, _Position] = defaultdict(_Position)
        self._lines: dict[bytes, None] = {}  # a rotation at the wrong moment has some lines read twice

    def requests_of(self, user: str) -> list[Object]:
        """The audit events of that user; none on a cluster that we did not start."""
        with self._lock:
            nodes = self._client.list(NODES, metadata_only=True)
            for node in (name_of(node) for node in nodes if len(nodes) == 1 or _CONTROL_PLANE in labels_of(node)):
                self._catch_up(node, self._positions[node])
            events = [json.loads(line) for line in self._lines if user.encode() in line]
        return [event for event in events if dig(event, "user", "username") == user]

    def _catch_up(self, node: str, position: _Position) -> None:
        """A full file is renamed to audit-TIME.log, which sorts first. So it is read on from where audit.log was."""
        for file in sorted({*re.findall(r'href="(audit[\w.-]*\.log)"', self._read(node).decode())} - position.rotated):
            start = position.size - len(position.last_line)
            text = self._read(node, file, start)
            if not text.startswith(position.last_line):
                start, text = 0, self._read(node, file)
            lines = [line + b"\n" for line in text.split(b"\n")[:-1]]  # the last one may be half written
            self._lines.update(dict.fromkeys(lines))
            if file == _FILE and lines:
                position.size, position.last_line = start + sum(map(len, lines)), lines[-1]
            elif file != _FILE:
                position.size, position.last_line = 0, b""
                position.rotated.add(file)

    def _read(self, node: str, file: str = "", start: int = 0) -> bytes:
        path, headers = f"{NODES.path(None, node, 'proxy')}/logs/{_NAME}/{file}", {"Range": f"bytes={start}-"}
        response = self._client.transport.send("GET", path, headers=headers, timeout=15, retry_seconds=0)
        return bytes({200: response.data[start:], 206: response.data}.get(response.status, b""))
