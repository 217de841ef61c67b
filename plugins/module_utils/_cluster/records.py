# SPDX-License-Identifier: GPL-3.0-or-later
"""The record of a cluster that we own. It is written before anything is created, and removed last."""

from __future__ import annotations

import json
import re
import uuid
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .._base.errors import SeatrialError
from .._base.files import write_atomically
from .._base.records import RecordFormat
from .._clients.programs.cache import ProgramSettings, cache_roots, locked, writable_cache
from .sandbox.reaper import RECORD_FILE, lock_path, remove_folder
from .sandbox.supervisor import is_locked

_FORMAT = RecordFormat("cluster record", "stop what is left of that cluster and delete its folder")
_NAME = re.compile(r"[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?")


@dataclass
class Record:
    folder: Path
    """The cluster's own folder, private to the user. A provider keeps its files here."""
    provider: str
    provider_reason: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    owner: dict[str, Any] | None = None
    """The run that the cluster ends with; None for one that is kept."""
    ready: bool = False
    """False while the cluster is being created or removed. One that has only stopped is still `ready`."""
    no_pods_reason: str | None = None
    images: dict[str, str] = field(default_factory=dict)
    """The ID of each loaded image, by its full reference."""
    details: dict[str, Any] = field(default_factory=dict)
    """The provider's notes, and those of `lifecycle`: `users`, `former_owner`, `asked_name` and `starting`."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def kubeconfig(self) -> Path:
        return self.folder / "kubeconfig"

    def save(self) -> None:
        fields = {key: value for key, value in asdict(self).items() if key != "folder"}
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(self.folder / RECORD_FILE, _FORMAT.dumps(fields, indent=1), 0o600)

    def forget(self) -> None:
        remove_folder(self.folder)


class Records:
    """The records of one user's cache."""

    def __init__(self, programs: ProgramSettings) -> None:
        self._programs = programs

    def names(self) -> list[str]:
        return sorted({path.parent.name for home in self._homes() for path in home.glob(f"*/{RECORD_FILE}")})

    def find(self, name: str) -> Record | None:
        for home in self._homes():
            try:
                return _read(home / name)
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                continue
        return None

    def new_folder(self, name: str) -> Path:
        folder = writable_cache(self._programs) / "clusters" / name
        if folder.exists() and any(not entry.name.startswith(f".{RECORD_FILE}") for entry in folder.iterdir()):
            raise SeatrialError(f"{folder} holds files that are not a cluster of ours; move them or use another name.")
        return folder

    def likely_folder(self, name: str) -> Path:
        """Where a new cluster would be, for check mode, which may not find out by writing."""
        return next(iter(self._homes()), Path("clusters")) / name

    def lock(self, name: str, wait: bool = True) -> AbstractContextManager[None]:
        """Without `wait`, entering raises BlockingIOError while another run has the lock."""
        path = lock_path(writable_cache(self._programs) / "clusters" / name)
        return locked(path, f"waiting for another run that is changing cluster {name}" if wait else None)

    def is_being_changed(self, name: str) -> bool:
        """Whether a run has the cluster's lock, for check mode, which may not take it."""
        return any(is_locked(lock_path(home / name)) for home in self._homes())

    def _homes(self) -> list[Path]:
        return [root / "clusters" for root in cache_roots(self._programs)]


def check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise SeatrialError(f"{name!r} is not a cluster name; use up to 40 lower-case letters, digits and hyphens.")
    return name


def save_kubeconfig(path: Path, name: str, cluster: Mapping[str, Any], user: Mapping[str, Any]) -> None:
    """Writes a kubeconfig with one context, which only this user can read."""
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": user}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
    }
    write_atomically(path, json.dumps(config, indent=2) + "\n", 0o600)


def _read(folder: Path) -> Record:
    path = folder / RECORD_FILE
    return _FORMAT.loads(path.read_bytes(), path, lambda fields: Record(folder, **fields))
