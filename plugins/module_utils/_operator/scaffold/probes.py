# SPDX-License-Identifier: GPL-3.0-or-later
"""Inputs for a project's own tests and scenarios, chosen from what the declaration allows and forbids."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from .model import SCALARS, Api, Field
from .values import invalid_value, is_valid, valid_values


@dataclass(frozen=True)
class Probes:
    replicas: int  # of the sample
    other_replicas: int | None  # a second count that the resource accepts
    defaulted: list[Field]  # top-level scalars with a default
    invalid: list[tuple[Field, Any]]  # top-level scalars, each with a value outside its limits
    immutable: list[tuple[Field, Any, Any]]  # top-level scalars, each with two valid values


def probes_for(api: Api) -> Probes:
    scalars = [field for field in api.spec.fields if field.type in SCALARS]
    invalid = [(field, invalid_value(field)) for field in scalars]
    immutable = [(field, _two_values(api, field)) for field in scalars if field.immutable]
    counter = api.workload and api.workload.replicas_from
    replicas = api.workload.replicas if api.workload else 0
    other = None
    if counter:
        replicas = api.sample.get(counter.name, replicas)
        counts = (
            count for count in (2, 3, 1, replicas + 1, replicas - 1) if count != replicas and is_valid(counter, count)
        )
        other = None if counter.immutable or is_under_rule(api, counter) else next(counts, None)
    return Probes(
        replicas,
        other,
        [field for field in scalars if field.default is not None],
        [(field, value) for field, value in invalid if value is not None],
        [(field, *values) for field, values in immutable if values],
    )


def is_under_rule(api: Api, field: Field) -> bool:
    """CEL is not evaluated here, so no value of such a field is known to be valid but the sample's."""
    return bool(field.rules) or field.name in json.dumps(api.spec.rules).replace("__dash__", "-")


def _two_values(api: Api, field: Field) -> tuple[Any, Any] | None:
    values = valid_values(field)
    first = api.sample.get(field.name, next(values, None))
    second = next((value for value in values if value != first), None)
    return None if second is None else (first, second)
