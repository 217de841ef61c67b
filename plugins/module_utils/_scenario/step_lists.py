# SPDX-License-Identifier: GPL-3.0-or-later
"""From a written list of steps to validated steps, with those of each `include` in its place."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping
from typing import Any

from .documents import Document, read_documents
from .errors import InvalidScenario, at, unknown
from .grammar import SHARED_STEPS
from .manifests import collect_manifests
from .model import Step
from .parsing import Arguments, action_key, read_step, read_table, request_of
from .sources import Files
from .variables import references, substitute

MAX_STEPS = 1000
_TITLE_WIDTH = 100
# Where `${HOME}` may be meant for a shell.
_FREE_TEXT_KEYS = ("command", "body", "patch", "merge", "json", "with", "values")


class StepList:
    """Reads the steps of one scenario."""

    def __init__(self, variables: Mapping[str, Any], files: Files) -> None:
        self.steps: list[Step] = []
        self._variables, self._files = variables, files
        self._captured: set[str] = set()
        self._upgrades = self._included = 0
        self._open_files: list[str] = []

    def read(self, document: Document, key: str = "steps", own: Mapping[str, Any] | None = None) -> None:
        """`own` has the variables that an `include` gives."""
        own = dict(own or {})
        for index, written in enumerate(document.data[key]):
            with at(key, index):
                before = len(self.steps)
                self._read_step(document, (key, index), written, own)
            for name in (name for step in self.steps[before:] for name in step.preview.get("capture") or ()):
                self._captured.add(name)
                own.pop(name, None)

    def _read_step(self, document: Document, path: tuple[str, int], written: Any, own: dict[str, Any]) -> None:
        folder = os.path.dirname(document.file) if document.node else ""
        key, captured = action_key(written), self._captured
        known = {name: value for name, value in self._variables.items() if name not in captured}
        known.update(substitute(own, known))
        check_references(written, {*known, *captured})
        action, preview = read_step(substitute(written, known), captured)
        self._upgrades += {"upgrade": 1, "rollback": -1}.get(action, 0)
        if self._upgrades < 0:
            raise InvalidScenario("this rollback has no upgrade to undo; put an upgrade step before it.", key)
        with at(key):
            if action == "include":
                self._include(self._files.locate(preview["file"], folder), {**own, **(preview.get("variables") or {})})
                return
            entries = _manifest_entries(action, written, known, captured)
            manifests = tuple(collect_manifests(entries, folder, self._files, as_patterns=action == "expect"))
        command = read_step(written, {*known, *captured})[1]["command"] if action == "run" else None
        place = self._files.folder_for(command, folder) if command else ""
        title = preview.get("name") or _title(action, preview)
        self.steps.append(Step(action, title, document.source(*path), written, preview, manifests, dict(own), place))

    def _include(self, path: str, given: dict[str, Any]) -> None:
        self._included += 1
        if path in self._open_files:
            raise InvalidScenario(f"{path} includes itself; remove this step.")
        if len(self.steps) + self._included > MAX_STEPS:
            raise InvalidScenario(f"with what it includes, the scenario has more than {MAX_STEPS} steps; split it.")
        documents = read_documents(self._files.read(path), path)
        if len(documents) != 1 or not isinstance(documents[0].data, dict) or "shared_steps" not in documents[0].data:
            raise InvalidScenario(f"{path} has no shared steps; give it one map, with a list under shared_steps.")
        with documents[0].locating_errors():
            values = read_table(SHARED_STEPS, documents[0].data)
            if not isinstance(values["shared_steps"], list) or not values["shared_steps"]:
                raise InvalidScenario("a list of steps is needed here; add at least one.", "shared_steps")
            taken = {*self._variables, *self._captured}
            defaults = {name: value for name, value in values.get("variables", {}).items() if name not in taken}
            self._open_files.append(path)
            self.read(documents[0], "shared_steps", {**substitute(defaults, given), **given})
            self._open_files.pop()


def _manifest_entries(action: str, written: Any, known: Mapping[str, Any], captured: Collection[str]) -> list[Any]:
    """Paths have their variables filled in now, and objects when they are applied."""
    if action not in ("apply", "expect", "refuse"):
        return []
    _, arguments = read_step(written, {*known, *captured})
    request = arguments.get("apply", {}) if action == "refuse" else arguments
    entries = request.get("file") or ()
    return [substitute(entry, known) if isinstance(entry, str) and "\n" not in entry else entry for entry in entries]


def check_references(value: Any, known: Collection[str], key: str | int = "") -> None:
    """A misspelt variable must not become text that, say, an `absent` step then fails to find."""
    if isinstance(value, dict) and "apiVersion" not in value:
        for inner, item in value.items():
            is_free = inner in _FREE_TEXT_KEYS or (inner == "run" and not isinstance(item, dict))
            if not is_free or (inner == "patch" and isinstance(item, dict) and "target" in item):
                with at(inner):
                    check_references(item, known, inner)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            with at(index):
                check_references(item, known, key)
    elif isinstance(value, str) and "\n" not in value.strip():
        text = value.partition(" -- ")[0] if key == "exec" else value
        for name in references(text):
            if name not in known:
                raise unknown("variable", name, known)
        for name in re.findall(r"\{\{\s*(\w+)\s*\}\}", text):
            if name in known:
                raise InvalidScenario(f"a scenario is not a Jinja template; write ${{{name}}}.")


def _title(action: str, preview: Arguments) -> str:
    title = f"{action} {_subject(action, preview)}".strip()
    return title if len(title) <= _TITLE_WIDTH else title[: _TITLE_WIDTH - 3] + "..."


def _subject(action: str, preview: Arguments) -> str:
    if action == "refuse":
        return _title(request_of(preview), preview[request_of(preview)])
    if action == "run":
        words = preview["command"] or []
        return " ".join(" ".join(words[2:] if words[:2] == ["sh", "-c"] else words).split())
    if "file" in preview:
        return ", ".join(_manifest_name(entry) for entry in preview["file"] or ())
    if action == "can_i":
        return f"{preview['verb']} {preview['target']}"
    targets = ", ".join(map(str, preview.get("target") or ()))
    if action == "scale" and preview["replicas"] is not None:
        return f"{targets} to {preview['replicas']}"
    return f"{targets} {preview.get('reason') or ''}"


def _manifest_name(entry: Any) -> str:
    if isinstance(entry, dict):
        return f"{str(entry['kind']).lower()}/{entry.get('metadata', {}).get('name', '')}".rstrip("/")
    return entry if isinstance(entry, str) and "\n" not in entry else "objects"
