# SPDX-License-Identifier: GPL-3.0-or-later
"""The cluster's kubeconfig on the controller."""

from __future__ import annotations

import contextlib
from pathlib import Path

from ..._base.yamlio import load_mapping
from ..._clients.programs.cache import ProgramSettings, cache_roots, writable_cache
from ..records import save_kubeconfig
from .layout import Layout
from .model import API_PORT
from .node.probes import probe


def kubeconfig_path(layout: Layout, to_write: bool = False) -> Path:
    """The ID keeps apart the clusters of two inventories that have one name."""
    settings = ProgramSettings(False, layout.run.cache_dir)
    root = writable_cache(settings) if to_write else next(iter(cache_roots(settings)), Path())
    return root / "hosts" / f"{layout.settings.name}-{layout.id}" / "kubeconfig"


def reachable_server(layout: Layout) -> tuple[str, str]:
    """Where the controller reaches the API server, and why it does not. Behind NAT that is the address for SSH."""
    by_ssh = layout.run.member(layout.leader.host).reached_at
    is_tunnel = by_ssh == "localhost" or by_ssh.startswith("127.") or ":" in by_ssh
    servers = dict.fromkeys([layout.server, *([] if is_tunnel else [f"{by_ssh}:{API_PORT}"])])
    faults: list[str] = []
    for server in servers:
        faults += probe([f"{server}/tcp"]).values()
        if not faults[-1]:
            return server, ""
    return layout.server, faults[0]


def save(path: Path, admin_config: str, name: str, server: str) -> None:
    admin = load_mapping(admin_config, "admin.conf")
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    cluster = {**admin["clusters"][0]["cluster"], "server": f"https://{server}"}
    save_kubeconfig(path, name, cluster, admin["users"][0]["user"])


def forget(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()
        path.parent.rmdir()
