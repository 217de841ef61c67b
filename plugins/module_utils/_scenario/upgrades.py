# SPDX-License-Identifier: GPL-3.0-or-later
"""Which scenarios with `upgrade` and `rollback` steps can share one release. The upgrade stage runs them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .._base.objects import name_of
from .grammar import RELEASE_ACTIONS, REQUESTS
from .model import Scenario
from .variables import as_text, references, substitute


@dataclass(frozen=True)
class Transition:
    """An upgrade or a rollback. Two that are equal take the release to the same state."""

    action: str
    values: str = ""


@dataclass
class Round:
    """Starts with a new install of the earlier chart. Each scenario's transitions are the first of `transitions`."""

    transitions: list[Transition]
    scenarios: list[Scenario] = field(default_factory=list)


def plan_rounds(scenarios: Sequence[Scenario]) -> list[Round]:
    """The first round is the one that the upgrade stage runs also when there is no scenario."""
    rounds = [Round([Transition("upgrade"), Transition("rollback")])]
    for scenario in scenarios:
        wanted = list(_transitions(scenario))
        for shared in rounds:
            agrees = all(one == other for one, other in zip(wanted, shared.transitions))
            if agrees and not any(_interfere(scenario, other) for other in shared.scenarios):
                shared.transitions += wanted[len(shared.transitions) :]
                shared.scenarios.append(scenario)
                break
        else:
            rounds.append(Round(wanted, [scenario]))
    return rounds


def _transitions(scenario: Scenario) -> Iterator[Transition]:
    for step in (step for step in scenario.steps if step.action in RELEASE_ACTIONS):
        values = step.preview.get("values", {})
        text = as_text(values) if values != {} else ""
        is_captured = values is None or references(text)  # then nobody can tell yet whether it equals another's
        yield Transition(step.action, scenario.id if is_captured else text)


def _interfere(one: Scenario, other: Scenario) -> bool:
    """A scenario's changes last until it ends, so two that write an object of the same name cannot overlap."""
    return one.alone or other.alone or not set(_written(one)).isdisjoint(_written(other))


def _written(scenario: Scenario) -> Iterator[tuple[str, str]]:
    for step in (step for step in scenario.steps if step.action in REQUESTS):
        names = [substitute(name_of(manifest), step.variables(scenario.variables)) for manifest in step.manifests]
        names += [target.name for target in step.preview.get("target") or ()]
        yield from ((step.preview.get("namespace") or scenario.namespace, name) for name in names if name)
