# SPDX-License-Identifier: GPL-3.0-or-later
"""Where scenario files and manifests come from: this host's disk, or what the action plugin read on the controller."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Protocol

from .._base.errors import SeatrialError
from .._base.files import decode_text
from .._base.suggest import nearest
from .documents import MAX_BYTES
from .suites.discovery import Suite, find_suites
from .suites.references import files_of, named_in, with_references, words_in

_SUFFIXES = (".yaml", ".yml")
_VAULT_HEADER = "$ANSIBLE_VAULT;"


class Files(Protocol):
    def locate(self, name: str, folder: str) -> str:
        """The full path of `name`, which starts in `folder`, or where the task's paths start if that is empty."""

    def listing(self, path: str) -> list[str] | None:
        """The YAML files below a folder; None for a file."""

    def read(self, path: str) -> str: ...

    def suites(self, path: str) -> list[Suite]:
        """The Chainsaw and kuttl suites that a path stands for."""

    def folder_for(self, command: list[str], folder: str) -> str:
        """Where on the task's host a command finds the files of `folder` that it names. Empty if it needs none."""


class DiskFiles:
    """Remembers its answers in `carried`, from which CarriedFiles gives them again on another host.

    `carry` copies paths to that host, makes further folders, and returns the folder there that stands for /.
    """

    def __init__(
        self,
        search: Callable[[str], str] = os.path.abspath,
        decrypt: Callable[[str], str] | None = None,
        carry: Callable[[list[Path], list[Path]], str] | None = None,
    ) -> None:
        self._search, self._decrypt, self._carry = search, decrypt, carry
        self.carried: dict[str, Any] = {"paths": {}, "listings": {}, "texts": {}, "suites": {}, "folders": {}}

    def locate(self, name: str, folder: str) -> str:
        expanded = os.path.expanduser(name)
        path = os.path.normpath(os.path.join(folder, expanded)) if folder else self._search(expanded)
        if not os.path.exists(path):
            parent, leaf = os.path.split(path)
            near = nearest(leaf, os.listdir(parent)) if os.path.isdir(parent) else None
            raise SeatrialError(f"{path} does not exist; " + (f"did you mean '{near}'?" if near else "check the path."))
        self.carried["paths"][os.path.join(folder, name)] = path
        return path

    def listing(self, path: str) -> list[str] | None:
        found = self.carried["listings"][path] = list(_yaml_files(path)) if os.path.isdir(path) else None
        return found

    def read(self, path: str) -> str:
        try:
            with open(path, "rb") as file:
                raw = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise SeatrialError(f"{path} cannot be read ({error.strerror}); check the file.") from error
        if len(raw) > MAX_BYTES:
            raise SeatrialError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MiB; split it.")
        text = decode_text(raw, path)
        if text.startswith(_VAULT_HEADER):
            if self._decrypt is None:
                raise SeatrialError(f"{path} is vaulted, which works only on the controller; drop remote_src.")
            text = self._decrypt(path)
        self.carried["texts"][path] = text
        return text

    def suites(self, path: str) -> list[Suite]:
        if found := find_suites(Path(path)):
            root = self._carry(files_of(found), [suite.folder for suite in found]) if self._carry else "/"
            self.carried["suites"][path] = {"root": root, "suites": [suite.to_dict() for suite in found]}
        return found

    def folder_for(self, command: list[str], folder: str) -> str:
        place = folder or self._start_of(command)
        if self._carry:
            needed = with_references(named_in(command, Path(place)), Path(place))
            place = self._carry(needed, [Path(place)]) + place if needed else ""
        self.carried["folders"][repr((folder, command))] = place
        return place

    def _start_of(self, command: list[str]) -> str:
        """For an inline scenario: the place in the task's search path that has the first file of the command."""
        for name in map(os.path.normpath, words_in(command)):
            if os.path.exists(found := self._search(name)) and found.endswith(f"/{name}"):
                return os.path.normpath(found.removesuffix(name))
        return os.getcwd()


class CarriedFiles:
    def __init__(self, carried: dict[str, Any]) -> None:
        self._paths: dict[str, str] = carried["paths"]
        self._listings: dict[str, list[str] | None] = carried["listings"]
        self._texts: dict[str, str] = carried["texts"]
        self._suites: dict[str, Any] = carried["suites"]
        self._folders: dict[str, str] = carried["folders"]

    def locate(self, name: str, folder: str) -> str:
        if os.path.join(folder, name) not in self._paths:
            raise SeatrialError(f"{name} was not carried from the controller; give a path that is the same every run.")
        return self._paths[os.path.join(folder, name)]

    def listing(self, path: str) -> list[str] | None:
        return self._listings[path]

    def read(self, path: str) -> str:
        return self._texts[path]

    def suites(self, path: str) -> list[Suite]:
        entry = self._suites.get(path)
        return [Suite.from_dict(data, entry["root"]) for data in entry["suites"]] if entry else []

    def folder_for(self, command: list[str], folder: str) -> str:
        return self._folders.get(repr((folder, command)), "")


def _yaml_files(top: str) -> Iterator[str]:
    for folder, folders, names in os.walk(top):
        # A chart's templates are not YAML until they are rendered.
        folders[:] = sorted(
            name for name in folders if name[0] != "." and not Path(folder, name, "Chart.yaml").exists()
        )
        for name in sorted(names):
            if name.lower().endswith(_SUFFIXES) and name[0] != ".":
                yield os.path.join(folder, name)
