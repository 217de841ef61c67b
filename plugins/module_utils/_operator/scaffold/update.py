# SPDX-License-Identifier: GPL-3.0-or-later
"""Bringing a project's folder up to date: decide everything first, then write."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from ..._base.errors import SeatrialError
from ..._base.files import decode_text, write_atomically
from .declaration_file import DECLARATION_FILE, declare_the_same
from .merge import merge
from .moves import Candidates, Move, find_moves
from .state import STATE_FILE, State

# The project's generator rewrites these from the types and markers.
_DERIVED = re.compile(
    r"config/crd/bases/.*|config/rbac/role\.yaml|config/webhook/manifests\.yaml|charts/[^/]+/generated/.*"
    r"|.*/zz_generated\.deepcopy\.go"
)
# `make bundle` rewrites these, with the version and the image of a release.
_BUNDLE = re.compile(r"bundle/.*|bundle\.Dockerfile")
# The operator works without these, so a file of the user's own in their place does not stop an update.
_OPTIONAL = re.compile(rf"{_BUNDLE.pattern}|config/manifests/.*|\.github/.*|{re.escape(DECLARATION_FILE)}")


@dataclass(frozen=True)
class Change:
    path: str
    before: str | None
    after: str | None


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    merged: list[str] = field(default_factory=list)
    conflicts: dict[str, str] = field(default_factory=dict)  # path -> what happened
    foreign: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def is_derived(path: str) -> bool:
    return _DERIVED.fullmatch(path) is not None


def plan_update(
    dest: Path, old: State | None, new: State, candidates: Sequence[Candidates], restore: bool = False
) -> Plan:
    if dest.exists() and not dest.is_dir():
        raise SeatrialError(f"{dest} is not a folder: choose another dest.")
    if old and old.language != new.language:
        raise SeatrialError(f"{dest} holds a {old.language} project: choose another dest for {new.language}.")
    planner = _Planner(dest, old.files if old else {}, restore)
    moves = {path: move for path, move in find_moves(old, new, candidates).items() if path in new.files} if old else {}
    moved_away = {move.source for path, move in moves.items() if move.source != path}
    # Derived files come last: whether one may be replaced depends on the sources.
    for path in sorted({*planner.bases, *new.files} - moved_away, key=lambda path: (is_derived(path), path)):
        if path not in new.files:
            planner.remove(path)
        elif path != DECLARATION_FILE or not _is_declared_in_file(planner, old, new):
            planner.update(path, moves.get(path, Move(path)), new.files[path])
    new = replace(new, files={path: text for path, text in new.files.items() if path not in planner.left_to_user})
    if old != new:
        planner.plan.changes.append(Change(STATE_FILE, planner.read(STATE_FILE), new.as_text()))
    return planner.plan


def _is_declared_in_file(planner: _Planner, old: State | None, new: State) -> bool:
    """Whether operator.yml says what `new` is made from. Raises if rewriting it would undo the user's edits."""
    present, base = planner.read(DECLARATION_FILE), planner.bases.get(DECLARATION_FILE)
    if present is None:
        return False
    present = decode_text(present.encode(errors="surrogateescape"), DECLARATION_FILE)
    if new.from_file or declare_the_same(present, new.files[DECLARATION_FILE], new.language):
        return True
    if old and base and (old.from_file or not declare_the_same(present, base, new.language)):
        raise SeatrialError(
            f"Nothing was changed in {planner.dest}: its {DECLARATION_FILE} was edited, and the playbook declares "
            "something else. To use the file, leave apis (operator_build_apis) out of the playbook. "
            "To use the playbook, delete the file and set restore_missing."
        )
    return False


def apply_plan(dest: Path, plan: Plan) -> None:
    """The state comes last, so a run that is cut short is completed by the next."""
    for change in plan.changes:
        target = _inside(dest, change.path)
        if change.after is None:
            target.unlink()
            with contextlib.suppress(OSError):
                for folder in list(PurePosixPath(change.path).parents)[:-1]:
                    (dest / folder).rmdir()
            continue
        mode = target.stat().st_mode & 0o7777 if change.before is not None else None
        write_atomically(target, change.after.encode(errors="surrogateescape"))
        if mode is not None:
            target.chmod(mode)


def _inside(dest: Path, path: str) -> Path:
    target = (dest / path).resolve()
    if dest.resolve() not in target.parents:
        raise SeatrialError(f"{path} leads outside {dest}, to {target}: remove the link or choose another dest.")
    return target


class _Planner:
    def __init__(self, dest: Path, bases: dict[str, str], restore: bool) -> None:
        self.dest, self.bases, self.restore = dest, bases, restore
        self.plan = Plan()
        self.sources_edited = False
        self.left_to_user: list[str] = []

    def read(self, path: str) -> str | None:
        try:
            return _inside(self.dest, path).read_bytes().decode(errors="surrogateescape")
        except FileNotFoundError:
            return None
        except (IsADirectoryError, NotADirectoryError) as error:
            raise SeatrialError(
                f"{self.dest / path} cannot be written ({error.strerror}): move what is in the way."
            ) from error

    def update(self, path: str, move: Move, generated: str) -> None:
        source = move.source
        present, base = self.read(path), self.bases.get(source)
        if path not in self.bases and present is not None and _plain(present) != generated:
            if _OPTIONAL.fullmatch(path):
                self.left_to_user.append(path)
                self.plan.warnings.append(f"{path} is your own and stays as it is: move it to get the scaffold's.")
            else:
                self.plan.foreign.append(path)
            return
        current = present if source == path else self.read(source)
        if current is not None:
            text = self._merged(
                path, generated if base is None else move.renamed(base), move.renamed(current), generated
            )
        elif base is None or self.restore or is_derived(path):
            text = generated
        else:
            if generated != base:
                self.plan.warnings.append(f"{path} was deleted and stays so: set restore_missing to get it back.")
            return
        if text != present:
            self.plan.changes.append(Change(path, present, text))
        if source != path and current is not None:
            self.plan.changes.append(Change(source, current, None))

    def remove(self, path: str) -> None:
        current = self.read(path)
        if current is None:
            return
        is_output = _BUNDLE.fullmatch(path) or (is_derived(path) and self.sources_edited)
        if is_output or _plain(current) == self.bases[path]:
            self.plan.changes.append(Change(path, current, None))
        else:
            self.plan.conflicts[path] = "edited, and no longer generated"

    def _merged(self, path: str, base: str, current: str, generated: str) -> str:
        edited = _plain(current)
        if edited != base and not is_derived(path) and path.endswith((".go", ".py")):
            self.sources_edited = True
        text, conflicts = merge(base, edited, generated)
        if conflicts and is_derived(path) and self.sources_edited:
            self.plan.warnings.append(
                f"{path} lacks the edits made to the code until the next build or `make manifests`."
            )
            text = generated
        elif conflicts and _BUNDLE.fullmatch(path):
            self.plan.warnings.append(f"{path} is out of date: run `make bundle`.")
            text = edited
        elif conflicts:
            self.plan.conflicts[path] = f"line {', '.join(map(str, conflicts))}"
        elif text not in (edited, generated):
            self.plan.merged.append(path)
        if text == edited:
            return current
        return text.replace("\n", "\r\n") if "\r\n" in current else text


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n")
