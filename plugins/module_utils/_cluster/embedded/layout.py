# SPDX-License-Identifier: GPL-3.0-or-later
"""The addresses, ports and paths that the parts of an embedded cluster agree on."""

from __future__ import annotations

import contextlib
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..records import Record

NODE_IP = "10.250.0.2"
POD_NETWORK = "10.244.0.0/16"
SERVICE_NETWORK = "10.96.0.0/16"
API_SERVICE_IP = "10.96.0.1"
DNS_SERVICE_IP = "10.96.0.10"

CONFIG = "etc/kubernetes"
API_READY = "run/api-ready"
"""Made once the API server is ready. A client that starts before that backs off for seconds."""


@dataclass(frozen=True)
class Layout:
    name: str
    folder: Path
    isolated: bool
    api_port: int = 6443
    etcd_port: int = 2379
    etcd_peer_port: int = 2380

    @classmethod
    def of(cls, record: Record) -> Layout:
        return cls(record.name, record.folder, isolated=not record.no_pods_reason)

    @classmethod
    def on_host_network(cls, name: str, folder: Path) -> Layout:
        with contextlib.ExitStack() as stack:
            held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
            return cls(name, folder, False, *(listener.getsockname()[1] for listener in held))

    @property
    def node_name(self) -> str:
        return f"{self.name}-node"

    def outside(self, path: str) -> Path:
        """A path of the cluster, as the host sees it."""
        return self.folder / "root" / path

    def inside(self, path: str) -> str:
        """A path of the cluster, as its own programs see it."""
        return f"/{path}" if self.isolated else str(self.outside(path))

    def config(self, name: str) -> str:
        return self.inside(f"{CONFIG}/{name}")


def flags(values: Mapping[str, object]) -> list[str]:
    return [f"--{name}={str(value).lower() if isinstance(value, bool) else value}" for name, value in values.items()]
