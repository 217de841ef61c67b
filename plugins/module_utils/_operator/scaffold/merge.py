# SPDX-License-Identifier: GPL-3.0-or-later
"""A three-way merge of text, line by line."""

from __future__ import annotations

import difflib
import re
from typing import NamedTuple


class Merged(NamedTuple):
    text: str  # with conflicts marked as git marks them
    conflicts: list[int]  # their line numbers in the user's text


class _Edit(NamedTuple):
    start: int
    end: int
    lines: list[str]
    by_user: bool


def merge(base: str, edited: str, generated: str) -> Merged:
    if edited in (base, generated):
        return Merged(generated, [])
    if generated == base:
        return Merged(edited, [])
    lines = _lines(base)
    edits = _edits(lines, _lines(edited), by_user=True) + _edits(lines, _lines(generated), by_user=False)
    result: list[str] = []
    conflicts = []
    position = user_shift = 0
    for group in _overlapping(edits):
        start, end = group[0].start, max(edit.end for edit in group)
        users, ours = ([edit for edit in group if edit.by_user is side] for side in (True, False))
        theirs, new = _applied(lines, start, end, users), _applied(lines, start, end, ours)
        result += lines[position:start]
        if users and ours and theirs != new:
            conflicts.append(start + user_shift + 1)
            result += ["<<<<<<< yours\n", _ended(theirs), "=======\n", _ended(new), ">>>>>>> generated\n"]
        else:
            result += theirs if users else new
        position, user_shift = end, user_shift + len(theirs) - (end - start)
    return Merged("".join(result + lines[position:]), conflicts)


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _ended(lines: list[str]) -> str:
    return "".join(line.removesuffix("\n") + "\n" for line in lines)


def _edits(base: list[str], changed: list[str], by_user: bool) -> list[_Edit]:
    opcodes = difflib.SequenceMatcher(None, base, changed, autojunk=False).get_opcodes()
    return [
        _Edit(start, end, changed[first:last], by_user) for tag, start, end, first, last in opcodes if tag != "equal"
    ]


def _overlapping(edits: list[_Edit]) -> list[list[_Edit]]:
    groups: list[list[_Edit]] = []
    for edit in sorted(edits):
        if groups and any(_collide(earlier, edit) for earlier in groups[-1]):
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return groups


def _collide(first: _Edit, second: _Edit) -> bool:
    """Edits of neighbouring lines are independent, unless their order is open or both add the same line."""
    if second.start != first.end:
        return second.start < first.end
    both_insert = first.start == second.end
    joins_lines = bool(first.lines) and not first.lines[-1].endswith("\n")
    return both_insert or joins_lines or any(line.strip() and line in first.lines for line in second.lines)


def _applied(base: list[str], start: int, end: int, edits: list[_Edit]) -> list[str]:
    result = []
    for edit in edits:
        result += base[start : edit.start] + edit.lines
        start = edit.end
    return result + base[start:end]
