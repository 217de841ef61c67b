# SPDX-License-Identifier: GPL-3.0-or-later
"""The file in which a scenario notes what it is about to create or change, so that a later run can clean up.

The first line gives the format, and each further line is one entry. A running scenario holds the lock of its file, so
an unlocked file belongs to a run that has ended.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TextIO

from .._base.errors import SeatrialError
from .._base.findings import ObjectRef
from .._base.objects import Object, annotations_of, uid_of
from .._base.records import RecordFormat
from .._clients.kube.discovery import NAMESPACES, Resource
from .._judge.ownership import Origin, why_not_ours

_FORMAT = RecordFormat("scenario record", if_damaged="delete it")
# Shows that an object is the one that we created, and not a later one of the same name.
OWNER_ANNOTATION = "seatrial.k8s/scenario-run"


@dataclass(frozen=True)
class Address:
    """Enough to read or delete an object without discovery."""

    api_version: str
    kind: str
    plural: str
    namespace: str
    name: str

    @classmethod
    def of(cls, resource: Resource, namespace: str, name: str) -> Address:
        return cls(resource.api_version, resource.kind, resource.plural, namespace if resource.namespaced else "", name)

    @property
    def resource(self) -> Resource:
        return Resource(self.api_version, self.kind, self.plural, bool(self.namespace))

    @property
    def ref(self) -> ObjectRef:
        return ObjectRef(self.kind, self.name, self.namespace, self.api_version)


@dataclass
class Change:
    """What the steps did to an object that is not the scenario's own. See restore.py."""

    address: Address
    uid: str
    checksum: str  # of the backup
    backup_namespace: str = ""  # where the Secret with the backup is
    backup: str = ""  # the backup itself, only where no Secret may be created and it holds no secret
    fields: dict[str, str] = field(default_factory=dict)  # a path as JSON -> a salted hash of the value written there
    writing: bool = False  # a write was sent, and `fields` does not have its result
    deleted: bool = False
    done: bool = False


class Record:
    """With `keep`, created objects are not written to the file, so no later run removes them."""

    def __init__(self, run_id: str, folder: Path, keep: bool = False) -> None:
        self.run_id = run_id
        self.created: list[Address] = []
        self.adopted: dict[str, bool] = {}  # by UID: whether all that the object holds is ours too
        self.changes: dict[Address, Change] = {}
        self.backups: dict[Address, bytes] = {}  # in memory only
        self.keep = keep
        self.is_abandoned = False
        self._path = folder / f"{run_id}.jsonl"
        self._file: TextIO | None = None

    def will_create(self, address: Address) -> None:
        if address not in self.created:
            if not self.keep:
                self._append(asdict(address))
            self.created.append(address)

    def adopt(self, address: Address, uid: str, whole: bool) -> None:
        """For an object that Chainsaw or kuttl has just created. An annotation could change the outcome of a test."""
        if not self.keep:
            self._append({"adopted": uid, "whole": whole})
        self.adopted[uid] = whole
        self.will_create(address)

    def update(self, change: Change) -> None:
        """Of several lines about one object, the last counts."""
        self._append({"changed": asdict(change)})
        self.changes[change.address] = change

    def owns(self, obj: Object) -> bool:
        # The annotation is set only on objects that are already in the record.
        is_marked = annotations_of(obj).get(OWNER_ANNOTATION) == self.run_id
        return why_not_ours(Origin(recorded=is_marked or uid_of(obj) in self.adopted)) is None

    def made_namespace(self, name: str) -> bool:
        return Address.of(NAMESPACES, "", name) in self.created

    def is_used_by_another(self, namespace: str) -> bool:
        """Whether another run has recorded an object in a namespace."""
        for path in self._path.parent.glob("*.jsonl"):
            other = Record(path.stem, path.parent)
            with contextlib.suppress(OSError, SeatrialError):
                other._read(path.read_text("utf-8", "replace"))
            if path != self._path and any(address.namespace == namespace for address in other.created):
                return True
        return False

    def close(self, *, settled: bool) -> None:
        """Unless all is `settled`, the file stays for the next run."""
        if self._file:
            if settled:
                self._path.unlink(missing_ok=True)
            self._file.close()

    @classmethod
    def abandoned(cls, folder: Path) -> Iterator[Record]:
        """The records of runs that have ended, each locked until it is closed."""
        for path in sorted(folder.glob("*.jsonl")):
            record = cls(path.stem, folder)
            record.is_abandoned = True
            try:
                record._file = path.open("r+", encoding="utf-8", errors="replace")
                fcntl.flock(record._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.stat()  # another run may have cleaned up and deleted it just before we got the lock
                text = record._file.read()
                record._read(text)
                if not text.endswith("\n"):
                    record._file.write("\n")
            except (OSError, SeatrialError):
                record.close(settled=False)
            else:
                yield record

    def _read(self, text: str) -> None:
        heading, *lines = text.split("\n")
        _FORMAT.loads(heading, self._path, dict)
        for line in lines:
            with contextlib.suppress(ValueError, TypeError, KeyError):  # cut short by a kill, and so never acted on
                entry = json.loads(line)
                if "changed" in entry:
                    change = Change(**{**entry["changed"], "address": Address(**entry["changed"]["address"])})
                    self.changes[change.address] = change
                elif "adopted" in entry:
                    self.adopted[entry["adopted"]] = entry["whole"]
                else:
                    self.created.append(Address(**entry))

    def _append(self, entry: dict[str, Any]) -> None:
        try:
            self._file = self._file or _create_locked(self._path)
            self._file.write(json.dumps(entry) + "\n")
            self._file.flush()
        except OSError as error:
            raise SeatrialError(f"{self._path} cannot be written ({error.strerror}); set cache_dir.") from error


def record_folder(cache: Path, server: str) -> Path:
    return cache / "scenarios" / hashlib.sha256(server.encode()).hexdigest()[:16]


def _create_locked(path: Path) -> TextIO:
    """The file has another name until it is locked, or another run could take it for abandoned."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".new")
    file = os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8")
    fcntl.flock(file, fcntl.LOCK_EX)
    file.write(_FORMAT.dumps({}) + "\n")
    file.flush()
    os.replace(draft, path)
    return file
