# SPDX-License-Identifier: GPL-3.0-or-later
"""Putting images into the nodes' containerd. `kind load` fails on a containerd that is newer than that kind."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..._base.process import run
from .engine import Engine

# In every version of containerd's configuration, the first snapshotter that is named is the one that pods use.
SNAPSHOTTER = r"""containerd config dump | sed -nE "s/^ *snapshotter = ['\"](.+)['\"]$/\1/p" | head -n 1"""
_IMPORT = f'ctr --namespace=k8s.io images import --all-platforms --digests --snapshotter="$({SNAPSHOTTER})" -'


def load(engine: Engine, nodes: Sequence[str], archive: Path) -> None:
    def load_into(node: str) -> None:
        command = [engine.program, "exec", "--privileged", "-i", node, "sh", "-c", _IMPORT]
        from_archive = ["sh", "-c", 'exec "$@" < "$0"', str(archive)]
        run([*from_archive, *command], doing=f"Loading {archive.name} into {node}", env=engine.environment)

    with ThreadPoolExecutor(len(nodes)) as pool:
        list(pool.map(load_into, nodes))


def tag(engine: Engine, nodes: Sequence[str], loaded: str, name: str) -> None:
    for node in nodes:
        command = ["ctr", "--namespace=k8s.io", "images", "tag", "--force", loaded, name]
        engine.run("exec", node, *command, doing=f"Naming {name} on {node}")
