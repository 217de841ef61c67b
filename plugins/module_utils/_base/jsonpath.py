# SPDX-License-Identifier: GPL-3.0-or-later
"""The part of kubectl's JSONPath that picks one value: fields, indexes and equality filters."""

from __future__ import annotations

import re
from typing import Any, Union

from .errors import SeatrialError
from .quantities import same_scalar

# A field name, a list index, or a filter (the path inside an element, and the value that it must have).
Segment = Union[str, int, "tuple[list[Any], str]"]

_SEGMENT = re.compile(
    r"""\.?(?P<field>(?:\\.|[^.\[\]\\\s{}*])+)
      | \.?\[(?P<index>-?[0-9]{1,9})\]
      | \.?\[(?P<quote>['"])(?P<key>.*?)(?P=quote)\]
      | \[\?\(@(?P<inner>[^=]+?)\s*==\s*(?P<mark>['"]?)(?P<value>.*?)(?P=mark)\s*\)\]""",
    re.VERBOSE,
)


def parse_path(text: str) -> list[Segment]:
    path = text.strip()
    if path.startswith("{") and path.endswith("}"):
        path = path[1:-1].strip()
    path = path.removeprefix("$")
    segments: list[Segment] = []
    position = 0
    while position < len(path):
        found = _SEGMENT.match(path, position)
        if found is None:
            break
        segments.append(_segment(found))
        position = found.end()
    if position < len(path) or not segments:
        raise SeatrialError(f"{text!r} is not a path; write one such as .status.podIP or .spec.ports[0].port.")
    return segments


def _segment(found: re.Match[str]) -> Segment:
    if found["field"] is not None:
        return re.sub(r"\\(.)", r"\1", found["field"])
    if found["index"] is not None:
        return int(found["index"])
    if found["key"] is not None:
        return found["key"]
    return parse_path(found["inner"]), found["value"]


def follow(value: Any, segments: list[Segment]) -> Any:
    """The value at the path, or None."""
    for segment in segments:
        if isinstance(segment, str):
            value = value.get(segment) if isinstance(value, dict) else None
        elif not isinstance(value, list):
            return None
        elif isinstance(segment, int):
            value = value[segment] if -len(value) <= segment < len(value) else None
        else:
            inner, wanted = segment
            value = next((item for item in value if same_scalar(wanted, follow(item, inner))), None)
    return value
