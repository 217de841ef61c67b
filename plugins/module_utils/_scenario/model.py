# SPDX-License-Identifier: GPL-3.0-or-later
"""A validated scenario, and what a step observes when it runs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .._base.errors import SeatrialError
from .._base.findings import ObjectRef, Source
from .._base.objects import Object
from .parsing import Arguments
from .suites.discovery import Suite
from .variables import substitute


@dataclass(frozen=True)
class Step:
    action: str
    title: str
    source: Source
    written: dict[str, Any]  # read again when the step runs, with the values captured by then
    preview: Arguments  # as far as it is known before the run
    manifests: tuple[Object, ...]  # variables not filled in
    own_variables: dict[str, Any] = field(default_factory=dict)  # given by the `include` that it comes from
    folder: str = ""  # where `run` starts

    def variables(self, of_scenario: dict[str, Any]) -> dict[str, Any]:
        return {**of_scenario, **substitute(self.own_variables, of_scenario)}


@dataclass(frozen=True)
class Scenario:
    name: str
    goal: str
    not_covered: tuple[str, ...]  # what its author says that it leaves out
    file: str
    id: str
    namespace: str
    names_its_namespace: bool
    variables: dict[str, Any]
    timeout: float | None
    alone: bool
    keep: bool
    steps: tuple[Step, ...]
    suite: Suite | None = None  # another tool's tests, in place of steps

    @property
    def crosses_upgrade(self) -> bool:
        return any(step.action == "upgrade" for step in self.steps)


@dataclass(frozen=True)
class Observation:
    """The result of a step, or of one look at the cluster while the step waits."""

    holds: bool
    observed: str
    value: Any = None  # what `capture` reads
    expected: Any = None
    actual: Any = None
    nearest: ObjectRef | None = None
    final: bool = False  # waiting cannot change it


def passed(observed: str, value: Any = None) -> Observation:
    return Observation(True, observed, value)


def unmet(
    observed: str, expected: Any, actual: Any, nearest: ObjectRef | None = None, final: bool = False
) -> Observation:
    return Observation(False, observed, None, expected, actual, nearest, final)


class NotCheckable(SeatrialError):
    """The step can neither pass nor fail here. The message says why."""


class Stopped(Exception):
    """The run was interrupted."""
