# SPDX-License-Identifier: GPL-3.0-or-later
"""What a scenario is about to create, on disk. A run holds its file's lock, so an unlocked file is a dead run's."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TextIO

from .._base.findings import ObjectRef
from .._clients.kube.discovery import Resource

FORMAT = 1
# Proof that an object is the one that we made, and not a later one of the same name.
OWNER_ANNOTATION = "seatrial.k8s/scenario-run"


@dataclass(frozen=True)
class Owned:
    api_version: str
    kind: str
    plural: str
    namespace: str
    name: str

    @classmethod
    def of(cls, resource: Resource, namespace: str, name: str) -> Owned:
        return cls(resource.api_version, resource.kind, resource.plural, namespace if resource.namespaced else "", name)

    @property
    def resource(self) -> Resource:
        return Resource(self.api_version, self.kind, self.plural, bool(self.namespace))

    @property
    def ref(self) -> ObjectRef:
        return ObjectRef(self.kind, self.name, self.namespace, self.api_version)


class Ledger:
    """With no folder it is in memory only: what is kept on purpose is never a leftover."""

    def __init__(self, run_id: str, folder: Path | None) -> None:
        self.run_id = run_id
        self.owned: list[Owned] = []
        self._path = folder and folder / f"{run_id}.jsonl"
        self._file: TextIO | None = None

    def record(self, entry: Owned) -> None:
        if entry in self.owned:
            return
        if self._path:
            self._file = self._file or _create_locked(self._path)
            self._file.write(json.dumps(asdict(entry)) + "\n")
            self._file.flush()
        self.owned.append(entry)

    def is_used_by_another(self, namespace: str) -> bool:
        """Whether another run has recorded an object in a namespace."""
        for path in self._path.parent.glob("*.jsonl") if self._path else ():
            with contextlib.suppress(OSError):
                entries = _entries(path.read_text("utf-8", "replace").splitlines()[1:])
                if path != self._path and any(entry.namespace == namespace for entry in entries):
                    return True
        return False

    def close(self, *, settled: bool) -> None:
        """Unless all is `settled`, the file stays for the next run."""
        if self._path and self._file:
            if settled:
                self._path.unlink(missing_ok=True)
            self._file.close()

    @classmethod
    def abandoned(cls, folder: Path) -> Iterator[Ledger]:
        """The ledgers of runs that have ended, each locked until it is closed."""
        for path in sorted(folder.glob("*.jsonl")):
            ledger = cls(path.stem, folder)
            try:
                ledger._file = path.open(encoding="utf-8", errors="replace")
                fcntl.flock(ledger._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                heading, *lines = ledger._file.read().splitlines()
                readable = json.loads(heading) == {"format": FORMAT} and path.exists()
            except (OSError, ValueError):
                readable = False
            if not readable:
                ledger.close(settled=False)
                continue
            ledger.owned = list(_entries(lines))
            yield ledger


def ledger_folder(cache: Path, server: str) -> Path:
    return cache / "scenarios" / hashlib.sha256(server.encode()).hexdigest()[:16]


def _entries(lines: list[str]) -> Iterator[Owned]:
    for line in lines:
        with contextlib.suppress(ValueError, TypeError):  # cut short by a kill, and so never created
            yield Owned(**json.loads(line))


def _create_locked(path: Path) -> TextIO:
    """Under another name until it is locked, or another run could take it for abandoned."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".new")
    file = draft.open("w", encoding="utf-8")
    fcntl.flock(file, fcntl.LOCK_EX)
    file.write(json.dumps({"format": FORMAT}) + "\n")
    file.flush()
    os.replace(draft, path)
    return file
