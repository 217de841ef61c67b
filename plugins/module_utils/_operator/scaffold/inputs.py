# SPDX-License-Identifier: GPL-3.0-or-later
"""Inputs for a project's own tests and scenarios, chosen from what the declaration allows and forbids."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from . import cel
from .model import SCALARS, TEXT_LIKE, Api, Field
from .names import cel_name
from .values import invalid_value, is_valid, valid_values


@dataclass(frozen=True)
class Inputs:
    replicas: int  # of the sample
    other_replicas: int | None  # a second count that the resource accepts
    defaulted: list[Field]  # top-level scalars with a default
    invalid: list[tuple[Field, Any]]  # top-level scalars, each with a value outside its limits
    immutable: list[tuple[Field, Any, Any]]  # top-level single values, each with two valid values


def inputs_for(api: Api) -> Inputs:
    scalars = [field for field in api.spec.fields if field.type in SCALARS]
    invalid = [(field, invalid_value(field)) for field in scalars]
    single_values = [field for field in api.spec.fields if field.type in (*SCALARS, *TEXT_LIKE)]
    immutable = [(field, _two_values(api, field)) for field in single_values if field.immutable]
    counter = api.workload and api.workload.replicas_from
    replicas = api.workload.replicas if api.workload else 0
    other = None
    if counter:
        replicas = api.sample.get(counter.name, replicas)
        counts = (2, 3, 1, replicas + 1, replicas + 2, replicas - 1, replicas - 2)
        valid = [count for count in counts if count != replicas and count >= 0 and is_valid(counter, count)]
        allowed = [count for count in valid if rules_allow(api, counter, count, replicas) and not counter.immutable]
        # A count from which the scenario can scale back is better.
        other = min(allowed, key=lambda count: not rules_allow(api, counter, replicas, count), default=None)
    return Inputs(
        replicas,
        other,
        [field for field in scalars if field.default is not None],
        [(field, value) for field, value in invalid if value is not None],
        [(field, *values) for field, values in immutable if values],
    )


def rules_allow(api: Api, field: Field, value: Any, old: Any = None) -> bool:
    """Whether the CEL rules are known to accept the sample with this value in a field, on creation or after `old`."""
    if old is None and value == api.sample.get(field.name):
        return True
    defaults = {other.name: other.default for other in api.spec.fields if other.default is not None}
    spec = {cel_name(name): item for name, item in {**defaults, **api.sample}.items()}
    name = cel_name(field.name)
    before = None if old is None else {**spec, name: old}
    on_spec = [entry["rule"] for entry in api.spec.rules if cel.reads(entry["rule"], field)]
    return all(cel.holds(entry["rule"], value, old) for entry in field.rules) and all(
        cel.holds(rule, {**spec, name: value}, before) for rule in on_spec
    )


def _two_values(api: Api, field: Field) -> tuple[Any, Any] | None:
    values = valid_values(field)
    first = api.sample.get(field.name, next(values, None))
    second = next((value for value in values if value != first), None)
    return None if second is None else (first, second)
