# SPDX-License-Identifier: GPL-3.0-or-later
"""YAML documents that know the line of each of their parts."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .._base.errors import SeatrialError
from .._base.fields import FieldPath
from .._base.findings import Source
from .._base.yamlio import Node, Reader, parse, plain_value
from .errors import InvalidScenario, at

MAX_BYTES = 8 * 2**20
MAX_VALUES = 500_000
# The keys of a step whose values are text, and the keys below which field names are the user's own.
_TEXT_KEYS = frozenset(
    {
        "command",
        "run",
        "contains",
        "excludes",
        "not_contains",
        "stdout",
        "stderr",
        "message",
        "matches",
        "pattern",
        "regex",
    }
)
_DATA_KEYS = frozenset({"match", "json", "body", "patch", "merge", "with", "variables", "vars"})
# The plain scalars that are numbers or booleans both to kubectl and to Ansible, which reads inline scenarios.
_TYPED = re.compile(
    r"[A-Za-z]{2,5}|[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*)"
    r"|(([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?)"
)


class LocatedError(Exception):
    """A mistake whose message names its file and line. Not a SeatrialError, to which an outer file adds its name."""


@dataclass(frozen=True)
class Document:
    data: Any
    file: str  # or words for where an inline one stands
    node: Node | None = None

    def part(self, index: int) -> Document:
        return Document(self.data[index], self.file, self.node and self.node.children[index])

    def source(self, *path: str | int) -> Source:
        return Source(self.file, self._line(path))

    @contextlib.contextmanager
    def locating_errors(self) -> Iterator[None]:
        """Gives errors raised inside their place in this document."""
        try:
            with at():
                yield
        except InvalidScenario as error:
            raise LocatedError(f"{self._place(error.path)}: {error}") from error

    def _place(self, path: FieldPath) -> str:
        if self.node:
            return f"{self.file}, line {self._line(path)}"
        return f"{self.file}, step {int(path[1]) + 1}" if path[:1] == ("steps",) and path[1:] else self.file

    def _line(self, path: FieldPath) -> int | None:
        """The line of the deepest part of `path` that is written out; a short form has fewer parts than its keys."""
        if self.node is None:
            return None
        node, line = self.node, self.node.line
        for part in path:
            if found := _child(node, part):
                line, node = found
        return line


class _ScenarioReader(Reader):
    """Reads Kubernetes objects as kubectl does, wherever they stand.

    The scenario's own words are not sent through kubectl, and mean what they do in a playbook: a variable may be called
    `n`, and a step's keys win over a merge. What a step compares or runs is the text as typed, so `0755` is not 493.
    """

    def read_own(self, node: Node, role: str = "grammar") -> Any:
        if node.kind == "scalar":
            return self._own_scalar(node, role)
        if node.kind == "sequence":
            return [self.read_own(child, role) for child in node.children]
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        if role == "grammar" and {"apiVersion", "kind"} < self._keys(node) - {"name", "namespace"}:
            return self.read(node)
        for key, value in node.pairs:
            if key.is_merge_key:
                for source in reversed(self.merge_sources(value)):
                    merged.update(self.read_own(source, role))
                continue
            name = key.text if key.plain and not _TYPED.fullmatch(key.text) else self.key(key)
            if name in own:
                self.repeated_keys.append(key)
            is_helm_values = role == "grammar" and name == "values" and value.kind == "mapping"
            own[name] = self.read(value) if is_helm_values else self.read_own(value, _role_below(role, name, value))
        return {**merged, **own}

    def _own_scalar(self, node: Node, role: str) -> Any:
        if not node.plain or plain_value(node.text) is None:
            return self.scalar(node)
        return plain_value(node.text) if role != "text" and _TYPED.fullmatch(node.text) else node.text

    def _keys(self, node: Node) -> set[str]:
        merges = [source for key, value in node.pairs if key.is_merge_key for source in self.merge_sources(value)]
        return {key.text for key, _ in node.pairs}.union(*map(self._keys, merges))


def _role_below(role: str, key: str, value: Node) -> str:
    if role == "text":
        return role if key in ("$contains", "$regex") else "data"
    if role == "grammar" and key in _TEXT_KEYS and (key != "run" or value.kind != "mapping"):
        return "text"
    is_patch_step = key == "patch" and any(inner.text == "target" for inner, _ in value.pairs)
    return "data" if key in _DATA_KEYS and not is_patch_step else role


def read_documents(text: str, file: str) -> list[Document]:
    """The scenarios or the manifests of a file."""
    reader = _ScenarioReader(file)
    try:
        documents = [Document(reader.read_own(node), file, node) for node in parse(text, file, MAX_VALUES)]
    except SeatrialError as error:
        raise LocatedError(str(error)) from error
    for key in reader.repeated_keys:  # YAML keeps the last of two equal keys, which would silently drop a check
        raise LocatedError(f"{file}, line {key.line}: '{key.text}' is given twice; remove one.")
    return documents


def plain_document(data: Any, file: str) -> Document:
    """With text for keys and nothing that JSON lacks, as the API server needs it."""
    try:
        return Document(json.loads(json.dumps(data, allow_nan=False)), file)
    except (TypeError, ValueError) as error:
        raise LocatedError(
            f"{file} holds a value that JSON lacks (binary, a set, infinity); write it as text."
        ) from error


def _child(node: Node, part: str | int) -> tuple[int, Node] | None:
    """The line on which a part starts, and its value."""
    if node.kind == "sequence" and isinstance(part, int) and part < len(node.children):
        return node.children[part].line, node.children[part]
    pairs = node.pairs if node.kind == "mapping" else ()
    return next(((key.line, value) for key, value in pairs if key.text == part), None)
