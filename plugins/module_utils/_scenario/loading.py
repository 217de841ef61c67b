# SPDX-License-Identifier: GPL-3.0-or-later
"""From files, folders and inline maps to validated scenarios. Nothing here needs a cluster."""

from __future__ import annotations

import os
import re
import uuid
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._base.errors import SeatrialError
from .._base.objects import Object, dig
from .._base.suggest import nearest
from .documents import Document, LocatedError, plain_document, read_documents
from .errors import InvalidScenario, at, unknown
from .grammar import ACTION_SPELLINGS, FORMAT, RELEASE_ACTIONS, SCENARIO
from .model import Scenario, Step
from .parsing import Arguments, action_key, read_step, read_table, request_of
from .sources import DiskFiles, Files
from .variables import as_text, references, substitute

_SHOWN_MISTAKES = 10
_TITLE_WIDTH = 100
# Where `${HOME}` may be meant for a shell in a container.
_FREE_TEXT_KEYS = ("command", "body", "patch", "merge", "json", "with", "values")


def load_scenarios(
    entries: Sequence[Any], variables: Mapping[str, Any] | None = None, files: Files | None = None
) -> list[Scenario]:
    """Raises one SeatrialError with the first mistake of each scenario that has one."""
    files = files or DiskFiles()
    scenarios, mistakes = [], []
    for number, entry in enumerate(entries, 1):
        try:
            documents = list(_documents(entry, number, files))
        except (LocatedError, SeatrialError) as error:
            mistakes.append(str(error))
            continue
        for document in documents:
            try:
                with document.locating_errors():
                    scenarios.append(_scenario(document, variables or {}, files))
            except LocatedError as error:
                mistakes.append(str(error))
    if mistakes:
        raise SeatrialError("\n".join(list(dict.fromkeys(mistakes))[:_SHOWN_MISTAKES]))
    if not scenarios:
        raise SeatrialError("No scenario was given; name a file, a folder or an inline scenario.")
    return list(_distinctly_named(scenarios))


def _documents(entry: Any, number: int, files: Files) -> Iterator[Document]:
    if isinstance(entry, dict):
        yield plain_document(entry, f"Inline scenario {number}")
        return
    if not isinstance(entry, str) or not entry:
        raise SeatrialError(f"Entry {number} of scenarios is neither a path nor a scenario; correct it.")
    path = files.locate(entry, "")
    listing = files.listing(path)
    if listing is None:
        found = _scenario_documents(path, files)
    else:
        by_file = [_scenario_documents(file, files) for file in listing]
        found = [document for group in by_file if any(map(_is_meant_as_scenario, group)) for document in group]
    if not found:
        raise SeatrialError(f"{path} holds no scenario; add one, with a list of steps.")
    yield from found


def _scenario_documents(path: str, files: Files) -> list[Document]:
    found: list[Document] = []
    for document in read_documents(files.read(path), path):
        is_list = isinstance(document.data, list)
        found += map(document.part, range(len(document.data))) if is_list else [document]
    return found


def _is_meant_as_scenario(document: Document) -> bool:
    """Generous, as a scenario with a misspelt key must be an error and not be passed over like a values file."""
    data = document.data
    if not isinstance(data, dict) or ("kind" in data and "steps" not in data):
        return False
    steps = [data, *(item for value in data.values() if isinstance(value, list) for item in value)]
    actions = set(ACTION_SPELLINGS) - set(RELEASE_ACTIONS)  # a values file may well have the one key `upgrade`
    has_actions = any(isinstance(step, dict) and len(step) == 1 and set(step) & actions for step in steps)
    has_steps = any(key == "steps" or nearest(key, ["steps"], cutoff=0.8) for key in data)
    return has_actions or has_steps or (bool(data) and set(data) <= set(SCENARIO.spellings()) and "name" in data)


def _scenario(document: Document, given: Mapping[str, Any], files: Files) -> Scenario:
    written = document.data
    _check_outline(written)
    run_id = uuid.uuid4().hex[:8]
    outer = {**given, "id": run_id}
    defaults = read_table(SCENARIO, {key: written[key] for key in ("steps", "variables", "vars") if key in written})
    variables = {**substitute(defaults.get("variables", {}), outer), **outer}
    heading = {key: value for key, value in written.items() if key not in ("steps", "variables", "vars")}
    _check_references(heading, variables)
    values = read_table(SCENARIO, {**substitute(heading, variables), "steps": written["steps"]})

    inline = document.node is None
    name = values.get("name") or (document.file if inline else Path(document.file).stem)
    namespace = values.get("namespace") or _own_namespace(name, run_id)
    variables = {**substitute(variables, {"namespace": namespace}), "namespace": namespace}
    return Scenario(
        name=name,
        goal=values.get("goal", "").strip(),
        not_covered=tuple(values.get("not_covered", ())),
        file="" if inline else document.file,
        id=run_id,
        namespace=namespace,
        names_its_namespace="namespace" in values,
        variables=variables,
        timeout=values.get("timeout"),
        alone=values.get("alone", False),
        keep=values.get("keep", False),
        steps=tuple(_steps(document, variables, files)),
    )


def _check_outline(written: Any) -> None:
    if not isinstance(written, dict) or ("kind" in written and "apiVersion" in written):
        raise InvalidScenario("this is not a scenario; write a map with a list of steps.")
    if as_text(written.get("format", FORMAT)) != FORMAT:
        raise InvalidScenario(
            f"this collection reads format {FORMAT} only; correct the number or upgrade it.", "format"
        )
    for key in written:
        if key not in SCENARIO.spellings():
            raise unknown("key", key, SCENARIO.spellings(), key)
    if not isinstance(written.get("steps"), list) or not written["steps"]:
        raise InvalidScenario("a scenario needs a list of steps; add at least one.", "steps")


def _steps(document: Document, variables: Mapping[str, Any], files: Files) -> Iterator[Step]:
    folder = os.path.dirname(document.file) if document.node else ""
    captured: set[str] = set()
    upgrades = 0
    for index, written in enumerate(document.data["steps"]):
        with at("steps", index):
            key = action_key(written)
            known = {name: value for name, value in variables.items() if name not in captured}
            _check_references(written, {*known, *captured})
            action, preview = read_step(substitute(written, known), captured)
            upgrades += {"upgrade": 1, "rollback": -1}.get(action, 0)
            if upgrades < 0:
                raise InvalidScenario("this rollback has no upgrade to undo; put an upgrade step before it.", key)
            with at(key):
                manifests = collect_manifests(_manifest_entries(action, written, known, captured), folder, files)
        title = preview.get("name") or _title(action, preview)
        yield Step(action, title, document.source("steps", index), written, preview, tuple(manifests))
        captured.update(preview.get("capture") or ())


def _manifest_entries(action: str, written: Any, known: Mapping[str, Any], captured: Collection[str]) -> list[Any]:
    """Paths have their variables filled in now, and objects when they are applied."""
    if action not in ("apply", "refuse"):
        return []
    _, arguments = read_step(written, {*known, *captured})
    request = arguments if action == "apply" else arguments.get("apply", {})
    entries = request.get("file") or ()
    return [substitute(entry, known) if isinstance(entry, str) and "\n" not in entry else entry for entry in entries]


def _check_references(value: Any, known: Collection[str], key: str | int = "") -> None:
    """A misspelt variable must not become text that, say, an `absent` step then fails to find."""
    if isinstance(value, dict) and "apiVersion" not in value:
        for inner, item in value.items():
            if inner not in _FREE_TEXT_KEYS or (inner == "patch" and isinstance(item, dict) and "target" in item):
                with at(inner):
                    _check_references(item, known, inner)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            with at(index):
                _check_references(item, known, key)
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
    if action == "apply":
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


def _own_namespace(name: str, run_id: str) -> str:
    words = re.sub(r"[^a-z0-9]+", "-", name.lower())[:30].strip("-")
    return "-".join(filter(None, ("scenario", words, run_id)))


def _distinctly_named(scenarios: list[Scenario]) -> Iterator[Scenario]:
    seen: Counter[str] = Counter()
    for scenario in scenarios:
        seen[scenario.name] += 1
        yield (
            scenario if seen[scenario.name] == 1 else replace(scenario, name=f"{scenario.name} ({seen[scenario.name]})")
        )


def collect_manifests(entries: list[Any], folder: str, files: Files) -> list[Object]:
    objects: list[Object] = []
    for index, entry in enumerate(entries):
        with at(index):
            found = list(_objects_in(entry) if not isinstance(entry, str) else _objects_at(entry, folder, files))
            if not found:
                raise InvalidScenario(f"{entry if isinstance(entry, str) else 'the list'} holds no object; add one.")
            objects += found
    return objects


def _objects_at(entry: str, folder: str, files: Files) -> Iterator[Object]:
    for document in _documents_at(entry, folder, files):
        with document.locating_errors():
            objects = list(_objects_in(document.data))
        yield from objects


def _documents_at(entry: str, folder: str, files: Files) -> list[Document]:
    if "\n" in entry:
        return read_documents(entry, "The manifest given as text")
    if not entry or "://" in entry or "\0" in entry:
        raise InvalidScenario("a manifest is a file or folder beside the scenario, or an object; give one.")
    path = files.locate(entry, folder)
    listing = files.listing(path)
    paths = [path] if listing is None else listing
    return [document for path in paths for document in read_documents(files.read(path), path)]


def _objects_in(data: Any) -> Iterator[Object]:
    if isinstance(data, dict) and str(data.get("kind")).endswith("List") and isinstance(data.get("items"), list):
        with at("items"):
            yield from _objects_in(data["items"])
    elif isinstance(data, list):
        for index, item in enumerate(data):
            with at(index):
                yield from _objects_in(item)
    else:
        name = dig(data, "metadata", "name") or dig(data, "metadata", "generateName")
        fields = {"apiVersion": dig(data, "apiVersion"), "kind": dig(data, "kind"), "metadata.name": name}
        for field, value in fields.items():
            if not value or not isinstance(value, str):
                raise InvalidScenario(f"this is not a Kubernetes object, as it has no text for {field}; add it.")
        yield data
