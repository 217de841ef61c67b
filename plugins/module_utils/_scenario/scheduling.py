# SPDX-License-Identifier: GPL-3.0-or-later
"""Which scenarios must wait for which."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .._base.objects import name_of, namespace_of
from .._clients.kube.discovery import Discovery
from .grammar import REQUESTS
from .model import Scenario, Step
from .targets import Target
from .variables import substitute

# A namespace, or a cluster-scoped object, as a kind in lower case and a name.
Place = tuple[str, str]


@dataclass(frozen=True)
class Footprint:
    uses: frozenset[Place]
    changes: frozenset[Place]
    alone: bool

    def clashes_with(self, other: Footprint) -> bool:
        return self.alone or other.alone or bool(self.changes & other.uses or self.uses & other.changes)


def predecessors(scenarios: Sequence[Scenario], discovery: Discovery) -> list[tuple[int, list[int]]]:
    """Indexes in starting order, each with the earlier ones that must have ended. Those that run alone go last."""
    prints = [footprint_of(scenario, discovery) for scenario in scenarios]
    order = sorted(range(len(scenarios)), key=lambda index: scenarios[index].alone)
    return [
        (index, [other for other in order[:position] if prints[index].clashes_with(prints[other])])
        for position, index in enumerate(order)
    ]


def footprint_of(scenario: Scenario, discovery: Discovery) -> Footprint:
    # A scenario may create its namespace, and so remove it, even if its steps only read.
    uses, changes = {("namespace", scenario.namespace)}, {("namespace", scenario.namespace)}
    for step in scenario.steps:
        places = set(_places(scenario, step, discovery))
        uses |= places
        changes |= places if step.action in REQUESTS else set()
    return Footprint(frozenset(uses), frozenset(changes), scenario.alone)


def _places(scenario: Scenario, step: Step, discovery: Discovery) -> Iterator[Place]:
    namespace = step.preview.get("namespace") or scenario.namespace
    variables = step.variables(scenario.variables)
    for manifest in step.manifests:
        heading = substitute({key: manifest[key] for key in ("kind", "metadata") if key in manifest}, variables)
        resource = discovery.by_kind(manifest["apiVersion"], manifest["kind"])
        # A kind that is not served yet comes with a CRD, which is itself a place.
        if resource and not resource.namespaced:
            yield resource.kind.lower(), name_of(heading)
        else:
            yield "namespace", namespace_of(heading) or namespace
    for target in step.preview.get("target") or ():
        if isinstance(target, Target):
            resource = discovery.by_name(target.kind)
            is_global = resource and not resource.namespaced
            yield (
                (resource.kind.lower(), target.name)
                if resource and is_global
                else ("namespace", target.namespace or namespace)
            )
