# SPDX-License-Identifier: GPL-3.0-or-later
"""From files, folders and inline maps to validated scenarios. Nothing here needs a cluster."""

from __future__ import annotations

import re
import uuid
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._base.errors import SeatrialError
from .._base.suggest import nearest
from .documents import Document, LocatedError, plain_document, read_documents
from .errors import InvalidScenario, unknown
from .grammar import ACTION_SPELLINGS, FORMAT, RELEASE_ACTIONS, SCENARIO
from .model import Scenario
from .parsing import read_table
from .sources import DiskFiles, Files
from .step_lists import StepList, check_references
from .suites.discovery import Suite
from .variables import as_text, substitute

_SHOWN_MISTAKES = 10


def load_scenarios(
    entries: Sequence[Any], variables: Mapping[str, Any] | None = None, files: Files | None = None
) -> list[Scenario]:
    """Raises one SeatrialError with the first mistake of each scenario that has one."""
    files = files or DiskFiles()
    scenarios, mistakes = [], []
    for number, entry in enumerate(entries, 1):
        try:
            documents, suites = _contents(entry, number, files)
        except (LocatedError, SeatrialError) as error:
            mistakes.append(str(error))
            continue
        for document in documents:
            try:
                with document.locating_errors():
                    scenarios.append(_scenario(document, variables or {}, files))
            except LocatedError as error:
                mistakes.append(str(error))
        scenarios += [_of_suite(suite, variables or {}) for suite in suites]
    if mistakes:
        raise SeatrialError("\n".join(list(dict.fromkeys(mistakes))[:_SHOWN_MISTAKES]))
    if not scenarios:
        raise SeatrialError("No scenario was given; name a file, a folder or an inline scenario.")
    return list(_distinctly_named(scenarios))


def _contents(entry: Any, number: int, files: Files) -> tuple[list[Document], list[Suite]]:
    if isinstance(entry, dict):
        return [plain_document(entry, f"Inline scenario {number}")], []
    if not isinstance(entry, str) or not entry:
        raise SeatrialError(f"Entry {number} of scenarios is neither a path nor a scenario; correct it.")
    path = files.locate(entry, "")
    listing, suites = files.listing(path), files.suites(path)
    if listing is None:
        found = [] if suites else _scenario_documents(path, files)
    else:
        own = (file for file in listing if all(suite.leaves_to_us(file) for suite in suites))
        by_file = [_scenario_documents(file, files) for file in own]
        found = [document for group in by_file if any(map(_is_meant_as_scenario, group)) for document in group]
    if not found and not suites:
        raise SeatrialError(f"{path} holds no scenario; add one, with a list of steps.")
    return found, suites


def _of_suite(suite: Suite, variables: Mapping[str, Any]) -> Scenario:
    """It runs alone, as nobody can tell what its scripts touch."""
    run_id = uuid.uuid4().hex[:8]
    folder = suite.path.parent if suite.path.suffix in (".yaml", ".yml") else suite.path
    return Scenario(
        name=suite.tool if folder.name.lower() == suite.tool.lower() else f"{suite.tool} {folder.name}",
        goal="",
        not_covered=(),
        file=str(suite.path),
        id=run_id,
        namespace="",
        names_its_namespace=False,
        variables=dict(variables),
        timeout=None,
        alone=True,
        keep=False,
        steps=(),
        suite=suite,
    )


def _scenario_documents(path: str, files: Files) -> list[Document]:
    found: list[Document] = []
    for document in read_documents(files.read(path), path):
        is_list = isinstance(document.data, list)
        found += map(document.part, range(len(document.data))) if is_list else [document]
    return found


def _is_meant_as_scenario(document: Document) -> bool:
    """Generous, as a scenario with a misspelt key must be an error and not be passed over like a values file."""
    data = document.data
    if not isinstance(data, dict) or ("steps" not in data and ("kind" in data or "shared_steps" in data)):
        return False
    steps = [data, *(item for value in data.values() if isinstance(value, list) for item in value)]
    actions = set(ACTION_SPELLINGS) - {*RELEASE_ACTIONS, "run", "include"}  # a values file may well have such a key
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
    check_references(heading, variables)
    values = read_table(SCENARIO, {**substitute(heading, variables), "steps": written["steps"]})

    inline = document.node is None
    name = values.get("name") or (document.file if inline else Path(document.file).stem)
    namespace = values.get("namespace") or _own_namespace(name, run_id)
    variables = {**substitute(variables, {"namespace": namespace}), "namespace": namespace}
    step_list = StepList(variables, files)
    step_list.read(document)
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
        steps=tuple(step_list.steps),
    )


def _check_outline(written: Any) -> None:
    if not isinstance(written, dict) or ("kind" in written and "apiVersion" in written):
        raise InvalidScenario("this is not a scenario; write a map with a list of steps.")
    if "shared_steps" in written:
        raise InvalidScenario("these steps are shared, and do not run by themselves; `include` them in a scenario.")
    if as_text(written.get("format", FORMAT)) != FORMAT:
        raise InvalidScenario(
            f"this collection reads format {FORMAT} only; correct the number or upgrade it.", "format"
        )
    for key in written:
        if key not in SCENARIO.spellings():
            raise unknown("key", key, SCENARIO.spellings(), key)
    if not isinstance(written.get("steps"), list) or not written["steps"]:
        raise InvalidScenario("a scenario needs a list of steps; add at least one.", "steps")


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
