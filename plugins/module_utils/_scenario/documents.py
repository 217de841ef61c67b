# SPDX-License-Identifier: GPL-3.0-or-later
"""YAML documents that know the line of each of their parts."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .._base.errors import SeatrialError
from .._base.findings import Source
from .._base.yamlio import load_documents, loader_class
from .problems import Invalid, KeyPath, at

MAX_VALUES = 500_000
_NULL, _MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"


class Misplaced(Exception):
    """A mistake whose message names its file and line. No SeatrialError, so that an outer file does not claim it."""


@dataclass(frozen=True)
class Document:
    data: Any
    file: str  # or words for where an inline one stands
    node: Any = None

    def part(self, index: int) -> Document:
        return Document(self.data[index], self.file, self.node and _child(self.node, index)[1])

    def source(self, *path: str | int) -> Source:
        return Source(self.file, self._line(path))

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        """Gives errors raised inside their place in this document."""
        try:
            with at():
                yield
        except Invalid as error:
            raise Misplaced(f"{self._place(error.path)}: {error}") from error

    def _place(self, path: KeyPath) -> str:
        if self.node:
            return f"{self.file}, line {self._line(path)}"
        return f"{self.file}, step {int(path[1]) + 1}" if path[:1] == ("steps",) and path[1:] else self.file

    def _line(self, path: KeyPath) -> int | None:
        """The line of the deepest part of `path` that is written out; a short form has fewer parts than its keys."""
        if self.node is None:
            return None
        node, line = self.node, self.node.start_mark.line
        for part in path:
            start, child = _child(node, part)
            if child is not None:
                node, line = child, start.start_mark.line
        return int(line) + 1


def read_documents(text: str, file: str) -> list[Document]:
    import yaml

    try:
        loaded = load_documents(text, file, MAX_VALUES)
    except SeatrialError as error:
        raise Misplaced(str(error)) from error
    nodes = [node for node in yaml.compose_all(text, loader_class()) if node.tag != _NULL]
    for node in nodes:
        _refuse_repeated_keys(node, file, set())
    return [plain_document(data, file, node) for data, node in zip(loaded, nodes)]


def plain_document(data: Any, file: str, node: Any = None) -> Document:
    """With text for keys and nothing that JSON lacks, as the API server needs it."""
    try:
        return Document(json.loads(json.dumps(data, allow_nan=False)), file, node)
    except (TypeError, ValueError) as error:
        raise Misplaced(f"{file} holds a value that JSON lacks (binary, a set, infinity); write it as text.") from error


def _child(node: Any, part: str | int) -> tuple[Any, Any]:
    """Where a part starts, and its value."""
    if node.id == "sequence" and isinstance(part, int) and part < len(node.value):
        return node.value[part], node.value[part]
    pairs = node.value if node.id == "mapping" else ()
    return next(((key, value) for key, value in pairs if key.value == part), (None, None))


def _refuse_repeated_keys(node: Any, file: str, visited: set[int]) -> None:
    """YAML keeps the last of two equal keys, which would drop a check without a word."""
    if node.id == "scalar" or id(node) in visited:
        return
    visited.add(id(node))
    seen = set()
    for entry in node.value:
        key, value = entry if node.id == "mapping" else (None, entry)
        if key is not None and key.id == "scalar" and key.tag != _MERGE:
            if key.value in seen:
                raise Misplaced(f"{file}, line {key.start_mark.line + 1}: '{key.value}' is given twice; remove one.")
            seen.add(key.value)
        _refuse_repeated_keys(value, file, visited)
