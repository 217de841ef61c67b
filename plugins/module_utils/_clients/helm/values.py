# SPDX-License-Identifier: GPL-3.0-or-later
"""The user's values, merged as Helm would merge them, and handed to it by standard input."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.files import read_text
from ..._base.redact import Redactor
from ..._base.yamlio import Reader, load_documents
from .set_syntax import ValuePath, assign, assignments, format_path

_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")  # valid in JSON, but not in YAML


@dataclass(frozen=True)
class Values:
    data: dict[str, Any] = field(default_factory=dict, repr=False)
    # Helm reads every number in a file as a float, so 1000000 would render as 1e+06 where --set keeps it whole.
    whole_numbers: tuple[str, ...] = ()

    @property
    def arguments(self) -> list[str]:
        return ["--values=-", *(f"--set={assignment}" for assignment in self.whole_numbers)]

    @property
    def stdin(self) -> str:
        return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(self.data, ensure_ascii=False))


def gather_values(
    files: Sequence[str | Mapping[str, Any]] = (),
    inline: Mapping[str, Any] | None = None,
    set_values: Sequence[Mapping[str, Any]] = (),
    redactor: Redactor | None = None,
) -> Values:
    """Later sources win. An entry of `files` is a path, or {name, content} for a file that was read elsewhere."""
    data: dict[str, Any] = {}
    for entry in files:
        name, text = (entry, read_text(entry, "values file")) if isinstance(entry, str) else _carried(entry)
        data = merged(data, parse_values(text, name))
    data = merged(data, json.loads(json.dumps(inline or {}, default=str)))
    was_set: list[ValuePath] = []
    for number, item in enumerate(set_values, 1):
        for path, value in read_set_entry(item, number):
            data = assign(data, path, value)
            if (item.get("value_type") or "raw") == "raw":
                was_set.append(path)
    redactor = redactor or Redactor()
    redactor.learn_values(data)  # before Helm can repeat one in an error
    return Values(data, tuple(_whole_numbers(data, was_set, redactor)))


def parse_values(text: str, name: str, decrypt: Callable[[str], str] | None = None) -> dict[str, Any]:
    if text.startswith("$ANSIBLE_VAULT;"):
        raise SeatrialError(f"{name} is encrypted: keep it on the controller, without remote_src, to have it read.")
    data: dict[str, Any] = {}
    for document in load_documents(text, name, Reader(name, decrypt)):
        if not isinstance(document, dict):
            raise SeatrialError(f"{name} must hold a YAML mapping of keys to values: correct the file.")
        data = merged(data, document)
    return data


def merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both else value
    return result


def overrides(values: Mapping[str, Any], assignment: str) -> bool:
    """Whether `values` replace what a --set assignment sets."""
    path, _ = next(iter(assignments(assignment, "raw")))
    return any(path[: len(other)] == other[: len(path)] for other, _ in leaves(values))


def leaves(value: Any, path: ValuePath = (), *, into_lists: bool = False) -> Iterator[tuple[ValuePath, Any]]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from leaves(item, (*path, key), into_lists=into_lists)
    elif into_lists and isinstance(value, list):
        for index, item in enumerate(value):
            yield from leaves(item, (*path, index), into_lists=True)
    elif path:
        yield path, value


def _carried(entry: Mapping[str, Any]) -> tuple[str, str]:
    if not isinstance(entry, Mapping) or not isinstance(entry.get("content"), str):
        raise SeatrialError("An entry of values_files is not a path: give paths there, and values in release_values.")
    return str(entry.get("name")), entry["content"]


def read_set_entry(
    item: Mapping[str, Any], number: int, read_file: Callable[[str], str] = read_text
) -> list[tuple[ValuePath, Any]]:
    value_type = item.get("value_type") or "raw"
    try:
        pairs = list(assignments(str(item["value"]), value_type))
    except ValueError as error:
        raise SeatrialError(f"Entry {number} of set_values cannot be read ({error}): write it as a.b=c.") from error
    if value_type == "file":
        return [(path, read_file(str(name))) for path, name in pairs]
    return pairs


def _whole_numbers(data: dict[str, Any], was_set: list[ValuePath], redactor: Redactor) -> Iterator[str]:
    for path, value in leaves(data, into_lists=True):
        if type(value) is int and any(path[: len(start)] == start for start in was_set):
            assignment = f"{format_path(path)}={value}"
            if not redactor.knows(assignment):
                yield assignment
