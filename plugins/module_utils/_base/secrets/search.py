# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding known values in text: whole, encoded, or cut short."""

from __future__ import annotations

import base64
import html
import json
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote, quote_plus

SHORTEST_ENCODING = 8
_ANCHOR = 6  # a value is looked up by pieces of this length, so no shorter part of it is found
_ANCHOR_DISTANCE = 12
_LONG_VALUE = 128
_ANCHOR_DISTANCE_IN_LONG_VALUES = 58  # each line of wrapped base64 still holds one
_MANY_ANCHORS = 150  # from here on, one pass over the text is faster than one search for each anchor
_LONG_PART = 16
_LONGER_THAN_A_WORD = 10
_WORDS = re.compile(r"[A-Z]?[-a-z._/: ]*|[\W\d]*")
_CUT_BEFORE = re.compile(r"(?:\A|[\n\0]|\.\.\.|…|\dZ )[ \t]*\Z")  # the kubelet puts a time before each log line
_CUT_AFTER = re.compile(r"\Z|[\r\n\0]|\.\.\.|…| ?[\[(<]truncated")


class Match(NamedTuple):
    start: int
    end: int
    whole: bool


class _Anchor(NamedTuple):
    value: str
    offset: int
    in_parts: bool


class ValueSearch:
    """Threads may add and search at the same time."""

    def __init__(self) -> None:
        self._anchors: dict[str, list[_Anchor]] = {}

    def add(self, value: str, in_parts: bool) -> None:
        """With `in_parts`, a long part of the value is a match too, and so is a short one where the text was cut."""
        last = len(value) - _ANCHOR
        distance = _ANCHOR_DISTANCE if len(value) <= _LONG_VALUE else _ANCHOR_DISTANCE_IN_LONG_VALUES
        for offset in (*range(0, last, distance), last) if in_parts else (0,):
            self._anchors.setdefault(value[offset : offset + _ANCHOR], []).append(_Anchor(value, offset, in_parts))

    def find(self, text: str) -> Iterator[Match]:
        """Matches may overlap, and come in no order."""
        if len(text) < _ANCHOR:
            return
        matched_up_to: dict[str, int] = {}
        for position, piece in sorted(self._anchors_in(text)):
            for anchor in self._anchors[piece]:
                if position + _ANCHOR > matched_up_to.get(anchor.value, 0) and (
                    match := _match(text, position, anchor)
                ):
                    matched_up_to[anchor.value] = match.end
                    yield match

    def _anchors_in(self, text: str) -> Iterator[tuple[int, str]]:
        anchors = self._anchors
        if len(anchors) > _MANY_ANCHORS:
            yield from [(i, text[i : i + _ANCHOR]) for i in range(len(text)) if text[i : i + _ANCHOR] in anchors]
            return
        for piece in list(anchors):
            position = text.find(piece)
            while position >= 0:
                yield position, piece
                position = text.find(piece, position + 1)


def _match(text: str, position: int, anchor: _Anchor) -> Match | None:
    value, offset = anchor.value, anchor.offset
    origin = position - offset
    if origin >= 0 and text.startswith(value, origin):
        return Match(origin, origin + len(value), whole=True)
    if not anchor.in_parts:
        return None
    start = position - _common_length(text[max(origin, 0) : position][::-1], value[:offset][::-1])
    end = position + _common_length(text[position : origin + len(value)], value[offset:])
    starts_well = start == origin or _CUT_BEFORE.search(text[max(start - 40, 0) : start])
    ends_well = end == origin + len(value) or _CUT_AFTER.match(text, end)
    could_be_a_word = end - start < _LONGER_THAN_A_WORD and _WORDS.fullmatch(text, start, end)
    if end - start >= _LONG_PART or (starts_well and ends_well and not could_be_a_word):
        return Match(start, end, whole=False)
    return None


def _common_length(one: str, other: str) -> int:
    return next((index for index, (a, b) in enumerate(zip(one, other)) if a != b), min(len(one), len(other)))


def quotings(value: str) -> set[str]:
    """The ways in which URLs, JSON, Go, Python, YAML, shells and HTML write a value."""
    if (value.isascii() and value.isalnum()) or len(value) > 8 * _LONG_VALUE:  # a long one is found by its lines
        return set()
    raw = value.encode("utf-8", "replace")
    in_json, in_ascii_json = json.dumps(value, ensure_ascii=False)[1:-1], json.dumps(value)[1:-1]
    return (
        {
            quote(raw),
            quote(raw, safe=""),
            quote(raw, safe="$&+,;="),  # as Go writes the password of a URL
            quote_plus(raw),
            in_json,
            in_ascii_json,
            json.dumps(in_json, ensure_ascii=False)[1:-1],  # a quoted message inside another
            re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", in_json),  # Go's JSON encoder
            repr(value)[1:-1],
            value.replace("'", "''"),
            value.replace("'", "'\"'\"'"),
            html.escape(value),
            " ".join(value.split()),
        }
        - {value}
    )


def base64_forms(value: str) -> set[str]:
    """The value in base64: alone, encoded twice, and at each of the three offsets inside longer data."""
    raw = value.encode("utf-8", "replace")
    alone = base64.b64encode(raw)
    forms = {alone, base64.b64encode(alone)}
    for offset in range(3):
        # The characters at both ends also depend on the neighbouring bytes, so they are left out.
        first, last = (offset * 8 + 5) // 6, (offset + len(raw)) * 8 // 6
        forms.add(base64.b64encode(bytes(offset) + raw)[first:last])
    standard = {form.decode() for form in forms}
    if len(raw) > _LONG_VALUE:
        return standard
    return standard | {form.replace("+", "-").replace("/", "_") for form in standard}
