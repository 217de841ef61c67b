# SPDX-License-Identifier: GPL-3.0-or-later
"""What a pod asks for, counted as the scheduler and quotas count it."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from ..._base.objects import Object, each, mapping
from ..._base.quantities import parse_quantity

Amounts = dict[str, Fraction]


def amounts(quantities: Object) -> Amounts:
    parsed = {name: parse_quantity(value) for name, value in quantities.items()}
    return {name: amount for name, amount in parsed.items() if amount is not None}


def container_amounts(container: Object, side: str, ranges: Sequence[Object] = ()) -> Amounts:
    """`side` is requests or limits. A limit stands in for a missing request, and a LimitRange fills in the rest."""
    own = amounts(mapping(container, "resources", side))
    limits = amounts(mapping(container, "resources", "limits"))
    defaults: Amounts = {}
    for entry in container_limits(ranges):
        for field in ("max", "default", *(("defaultRequest",) if side == "requests" else ())):
            defaults.update(amounts(mapping(entry, field)))
    return {**defaults, **limits, **own}


def container_limits(ranges: Sequence[Object]) -> list[Object]:
    return [entry for item in ranges for entry in each(item, "spec", "limits") if entry.get("type") == "Container"]


def pod_amounts(spec: Object, side: str = "requests", ranges: Sequence[Object] = ()) -> Amounts:
    """Containers and sidecars add up; an init container runs alone with the sidecars before it."""
    running: Amounts = {}
    peak: Amounts = {}
    for container in each(spec, "initContainers"):
        during = _sum(running, container_amounts(container, side, ranges))
        peak = _larger(peak, during)
        if container.get("restartPolicy") == "Always":
            running = during
    for container in each(spec, "containers"):
        running = _sum(running, container_amounts(container, side, ranges))
    return _sum(
        {**_larger(peak, running), **amounts(mapping(spec, "resources", side))}, amounts(mapping(spec, "overhead"))
    )


def _sum(first: Amounts, second: Amounts) -> Amounts:
    return {name: first.get(name, Fraction()) + second.get(name, Fraction()) for name in {*first, *second}}


def _larger(first: Amounts, second: Amounts) -> Amounts:
    return {name: max(first.get(name, Fraction()), second.get(name, Fraction())) for name in {*first, *second}}
