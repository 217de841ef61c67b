# SPDX-License-Identifier: GPL-3.0-or-later
"""Renders sets of values: many in one Helm process from the traced chart, or one with plain Helm."""

from __future__ import annotations

import base64
import json
import math
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from .._base.objects import Object, grouped
from .._clients.helm.chart_files import Files
from .._clients.helm.manifest import split_manifest
from .._clients.helm.render import RenderOptions, capability_arguments, template_arguments
from .._clients.helm.runner import Helm, Outcome
from .._clients.helm.values import Values, leaves
from .chart_model import ChartModel, write_files
from .settings import Setting, Settings, applied, as_values
from .tracing import DRIVER, INPUT_KEY, MOST_SETS, traced_chart

_REFUSAL = re.compile(r"execution error at \(|values don't meet the specifications")


class OutOfTime(Exception):
    """The budget is spent."""


@dataclass
class Budget:
    ends_at: float = math.inf  # on the monotonic clock; another thread may bring it forward

    def is_spent(self) -> bool:
        return time.monotonic() >= self.ends_at

    def check(self) -> None:
        if self.is_spent():
            raise OutOfTime


@dataclass
class Rendering:
    settings: Settings
    texts: dict[str, str] = field(default_factory=dict)  # by template
    ran: Sequence[str] = ()  # the ids of the branches
    refusals: Sequence[str] = ()  # the ids of the actions that refused the values, where they are known
    error: str = ""


class Renderer:
    """No render sees a cluster, so `lookup` finds nothing."""

    def __init__(self, helm: Helm, model: ChartModel, options: RenderOptions, scratch: Path, budget: Budget) -> None:
        self.options, self.budget = options, budget
        self._helm, self._model = helm, model
        self._traced, self._copy = scratch / "traced", scratch / "copy"
        write_files(traced_chart(model), self._traced)
        write_files(model.files, self._copy)
        self._files = [
            {
                "name": f"{model.name}/{item.name}",
                "base": f"{model.name}/{item.name.partition('templates/')[0]}templates",
                "scope": "".join(f"/{key}" for key in item.scope),
            }
            for item in model.rendered_files
        ]

    def plain(self, settings: Settings, changed_files: Files | None = None, with_own_values: bool = True) -> Rendering:
        options = self.options if with_own_values else replace(self.options, values=Values())
        write_files(changed_files or {}, self._copy)
        try:
            outcome = self._run(self._copy, applied(options, settings))
        finally:
            write_files({file: self._model.files[file] for file in changed_files or ()}, self._copy)
        if not outcome.ok:
            return _failed(settings, outcome.error)
        documents = grouped(split_manifest(outcome.stdout))
        return Rendering(settings, {name: "\n---\n".join(texts) for name, texts in documents.items() if name})

    def traced(self, sets: Sequence[Settings]) -> Iterator[Rendering]:
        """Not in the order given: Helm drops subcharts before it renders, so each choice of them needs its own run."""
        switches = set(self._model.conditions.values())
        by_subcharts = grouped((tuple(s for s in settings if s.path in switches), settings) for settings in sets)
        for subcharts, members in by_subcharts.items():
            for start in range(0, len(members), MOST_SETS):
                yield from self._batch(subcharts, members[start : start + MOST_SETS])

    def _batch(self, subcharts: Settings, sets: list[Settings]) -> Iterator[Rendering]:
        while sets:
            given = Setting.of((INPUT_KEY,), {"files": self._files, "sets": [self._input(one) for one in sets]})
            outcome = self._run(self._traced, applied(self.options, (*subcharts, given)))
            if outcome.ok:
                yield from map(_decoded, sets, re.findall(r"^# set (\S+)", outcome.stdout, re.M))
                return
            # An error ends Helm's whole run, so the sets before the failing one are rendered again.
            line = re.search(rf"{DRIVER}:(\d+)", outcome.error)
            failing = min(int(line[1]), len(sets)) - 1 if line else 0
            yield from self._batch(subcharts, sets[:failing])
            yield _failed(sets[failing], outcome.error)
            sets = sets[failing + 1 :]

    def _input(self, settings: Settings) -> Object:
        values = [
            {"path": [*scope, *path], "value": value}
            for path, value in leaves(as_values(settings))
            for scope in (self._model.scopes if path[0] == "global" else [()])
            if value != {}
        ]
        return {"values": values, "release": {s.path[-1]: s.value for s in settings if not s.is_value}}

    def _run(self, folder: Path, options: RenderOptions) -> Outcome:
        self.budget.check()
        arguments = [*template_arguments(folder, options), *capability_arguments(options)]
        outcome = self._helm.supervise(arguments, self.budget.is_spent, stdin=options.values.stdin)
        if outcome.stopped:
            raise OutOfTime
        return outcome


def _failed(settings: Settings, error: str) -> Rendering:
    return Rendering(settings, refusals=[""]) if _REFUSAL.search(error) else Rendering(settings, error=error)


def _decoded(settings: Settings, encoded: str) -> Rendering:
    result = json.loads(base64.b64decode(encoded))
    texts = {
        name.partition("/")[2]: text.replace("<no value>", "")  # as Helm does
        for name, text in result["texts"].items()
        if text.strip() and not name.endswith("NOTES.txt")
    }
    return Rendering(settings, texts, result["ran"], sorted(result["refusals"] or ()))
