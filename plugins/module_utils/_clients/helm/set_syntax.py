# SPDX-License-Identifier: GPL-3.0-or-later
"""Helm's `--set` syntax. It is read here so that the values can go by standard input, off the command line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, Union

Step = Union[str, int]
ValuePath = tuple[Step, ...]

MAX_INDEX = 65_536  # Helm's own limit

_KEY = re.compile(r"((?:\\.|[^\\.\[=,])+)((?:\[[0-9]{1,9}\])*)([.=])", re.S)
_LIST = re.compile(r"\{((?:\\.|[^\\}])*)\}", re.S)
_SCALAR = re.compile(r"(?:\\.|[^\\,])*", re.S)
_WORDS = {"true": True, "false": False, "null": None}


def assignments(text: str, value_type: str = "raw") -> Iterator[tuple[ValuePath, Any]]:
    """The paths and values in `a.b=1,c[0]={x,y}`. Raises ValueError, which quotes no value."""
    position = 0
    while position < len(text):
        path, position = _read_path(text, position)
        value, position = _read_value(text, position, value_type)
        yield path, value
        if text[position : position + 1] == ",":
            position += 1


def format_path(path: ValuePath) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else "." + re.sub(r"([\\.,=\[])", r"\\\1", step) for step in path)
    return "".join(steps)[1:]


def assign(target: Any, path: ValuePath, value: Any) -> Any:
    """`target` with the value put in, and with the lists and mappings on the way made."""
    if not path:
        return value
    step = path[0]
    if isinstance(step, int):
        items = list(target) if isinstance(target, list) else []
        items += [None] * (step + 1 - len(items))
        items[step] = assign(items[step], path[1:], value)
        return items
    entries = target if isinstance(target, dict) else {}
    return {**entries, step: assign(entries.get(step), path[1:], value)}


def _read_path(text: str, position: int) -> tuple[ValuePath, int]:
    path: list[Step] = []
    while key := _KEY.match(text, position):
        indexes = [int(index) for index in re.findall("[0-9]+", key[2])]
        if max(indexes, default=0) > MAX_INDEX:
            raise ValueError(f"a list index is above {MAX_INDEX}")
        path += [_unescape(key[1]), *indexes]
        position = key.end()
        if key[3] == "=":
            return tuple(path), position
    raise ValueError(f"key=value is expected at character {position + 1}")


def _read_value(text: str, position: int, value_type: str) -> tuple[Any, int]:
    if value_type == "json":
        rest = text[position:].lstrip()
        if rest[:1] in ("", ","):
            return None, len(text) - len(rest)
        value, end = json.JSONDecoder().raw_decode(rest)
        return value, len(text) - len(rest[end:].lstrip())
    if text[position : position + 1] != "{":
        return _read_scalar(text, position, value_type)
    braces = _LIST.match(text, position)
    if not braces:
        raise ValueError("a list is not closed with }")
    items, inner = [], 0
    while inner <= len(braces[1]):
        item, inner = _read_scalar(braces[1], inner, value_type)
        items.append(item)
        inner += 1
    return items, braces.end()


def _read_scalar(text: str, position: int, value_type: str) -> tuple[Any, int]:
    found = _SCALAR.match(text, position)
    written = found[0] if found else ""
    word, end = _unescape(written), position + len(written)
    if value_type != "raw":
        return word, end
    if re.fullmatch(r"0|[-+][0-9]{1,19}|[1-9][0-9]{0,18}", word) and -(2**63) <= int(word) < 2**63:
        return int(word), end
    return _WORDS.get(word.lower(), word), end


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text, flags=re.S)
