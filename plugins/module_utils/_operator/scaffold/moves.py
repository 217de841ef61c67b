# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding the earlier path of a generated file, so that the user's edits move with it.

Paths change when a Go project gets a second group, and when another version of a kind becomes the stored one. The
controller renders the project without seeing the earlier one, so it lists the possible earlier paths as `Candidates`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from .state import State

ANY_VERSION = "v0earlier0"  # stands for the earlier version in paths and patterns


@dataclass(frozen=True)
class Candidates:
    """For one declared version of a kind."""

    crd: str
    version: str
    paths: dict[str, list[str]]  # each of its files -> the paths that it may have had
    stored_marker: str  # a file that only the stored version has; empty if this version is not stored
    renames: dict[str, str]  # a pattern for how code names the earlier version -> how it names this one


@dataclass(frozen=True)
class Move:
    source: str  # the same as the new path where only names inside the file change
    renames: dict[str, str] = field(default_factory=dict)

    def renamed(self, text: str) -> str:
        for pattern, name in self.renames.items():
            text = re.sub(pattern, name, text)
        return text


def find_moves(old: State, new: State, all_candidates: Iterable[Candidates]) -> dict[str, Move]:
    """By the file's new path."""
    moves: dict[str, Move] = {}
    for candidates in all_candidates:
        for version in _earlier_versions(old, candidates):
            renames = {key.replace(ANY_VERSION, version): name for key, name in candidates.renames.items()}
            for path, patterns in candidates.paths.items():
                taken = {move.source for move in moves.values()}
                for source in (pattern.replace(ANY_VERSION, version) for pattern in patterns):
                    is_gone = path not in old.files and source not in new.files and source not in taken
                    if source in old.files and (is_gone or (source == path and version != candidates.version)):
                        moves.setdefault(path, Move(source, renames))
    return moves


def stored_version_before(old: State, candidates: Candidates) -> str | None:
    """None unless this version takes over from another."""
    for served in old.fields if candidates.stored_marker else ():
        crd, _, version = served.partition("/")
        was_stored = crd == candidates.crd and candidates.stored_marker.replace(ANY_VERSION, version) in old.files
        if was_stored and version != candidates.version:
            return version
    return None


def _earlier_versions(old: State, candidates: Candidates) -> Iterator[str]:
    group = candidates.crd.partition(".")[2]
    if any(served.partition(".")[2].startswith(f"{group}/") for served in old.fields):
        yield from filter(None, (stored_version_before(old, candidates), candidates.version))
