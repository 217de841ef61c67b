# SPDX-License-Identifier: GPL-3.0-or-later
"""Paths to the fields of an object, such as `spec.ports[0].name`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, Union

from .objects import Object, dig

FieldPath = tuple[Union[str, int], ...]


def parse_field(text: str) -> FieldPath:
    """A field as the API server spells it: spec.ports[0].name, or metadata.labels[app]."""
    steps = (index or name for index, name in re.findall(r"\[([^\]]*)\]|([^.\[\]]+)", text))
    return tuple(int(step) if step.isdecimal() else step for step in steps)


def format_field(path: FieldPath) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)[1:]


def value_at(value: Any, path: FieldPath) -> Any:
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        else:
            value = value[step] if isinstance(value, list) and isinstance(step, int) and step < len(value) else None
    return value


def pod_spec_field(kind: str) -> FieldPath:
    parents = {"Pod": (), "CronJob": ("spec", "jobTemplate", "spec", "template")}
    return (*parents.get(kind, ("spec", "template")), "spec")


def numbered(value: object, *path: str) -> list[tuple[int, Object]]:
    """The mappings in the list at a path, each with its index."""
    found = dig(value, *path)
    return [pair for pair in enumerate(found) if isinstance(pair[1], dict)] if isinstance(found, list) else []


def differences(one: Any, other: Any, path: FieldPath = ()) -> Iterator[FieldPath]:
    """The deepest fields in which two values differ."""
    if one == other:
        return
    if isinstance(one, dict) and isinstance(other, dict):
        for key in {**one, **other}:
            yield from differences(one.get(key), other.get(key), (*path, key))
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for index, pair in enumerate(zip(one, other)):
            yield from differences(*pair, (*path, index))
    else:
        yield path
