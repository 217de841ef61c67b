# SPDX-License-Identifier: GPL-3.0-or-later
"""Values against a field: is this one valid, and what would be a valid or an invalid one?"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from ..._base.errors import present
from . import patterns
from .kubernetes_types import EXAMPLES, is_parsed
from .model import TEXT_LIKE, Field
from .section import is_a

# For each format of a string: an example, and the shape that a default must have.
STRING_FORMATS = {
    "byte": ("ZXhhbXBsZQ==", r"([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?"),
    "cidr": ("192.0.2.0/24", r"[0-9a-fA-F.:]+/\d+"),
    "date": ("2030-01-01", r"\d{4}-\d\d-\d\d"),
    "date-time": ("2030-01-01T00:00:00Z", r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)"),
    "duration": ("1m", r"([\d.]+ ?[a-zµ]+ ?)+"),
    "email": ("user@example.com", r".+@.+"),
    "hostname": ("example.com", r"[\w.-]+"),
    "ipv4": ("192.0.2.1", r"\d+(\.\d+){3}"),
    "ipv6": ("2001:db8::1", r"[0-9a-fA-F.]*:[0-9a-fA-F.:]+"),
    "password": ("example", r"(?s).*"),
    "uri": ("https://example.com/", r"(\w[\w+.-]*:|/).*"),
    "uuid": ("00000000-0000-4000-8000-000000000000", r"[0-9a-fA-F-]{32,36}"),
}
SIZE_KEYS = {
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
    "map": ("minProperties", "maxProperties"),
}
_PYTHON_TYPES: dict[str, type] = {"string": str, "integer": int, "number": float, "boolean": bool, "array": list}


def faults(field: Field, value: Any) -> Iterator[str]:
    """Why the API server would refuse `value`. CEL rules are not evaluated."""
    if field.type in TEXT_LIKE:
        if not is_parsed(field.type, value):
            yield f"{value!r} is not of type {field.type}, as {EXAMPLES[field.type][0]!r} is"
        return
    if not is_a(value, _PYTHON_TYPES.get(field.type, dict)):
        yield f"{value!r} is not of type {field.type if field.type in _PYTHON_TYPES else 'object'}"
        return
    if "enum" in field.limits and value not in field.limits["enum"]:
        yield f"{value!r} is not one of {field.limits['enum']}"
    if field.type in SIZE_KEYS:
        yield from _size_faults(field, value)
    if field.type == "string":
        yield from _text_faults(field, value)
    elif field.type in ("integer", "number"):
        yield from _number_faults(field, value)
    elif field.type == "object":
        yield from _object_faults(field, value)
    elif field.element:
        yield from _element_faults(field, field.element, value)


def is_valid(field: Field, value: Any) -> bool:
    return next(faults(field, value), None) is None


def valid_values(field: Field) -> Iterator[Any]:
    """The declared example and default first. It may yield nothing, where the limits are hard to meet."""
    declared = [value for value in (field.example, field.default) if value is not None]
    return (value for value in itertools.chain(declared, _candidates(field)) if is_valid(field, value))


def spelt_out(field: Field, value: Any) -> Any:
    """A valid value with the inner defaults that rules read, since a CRD's default is checked without those."""
    if field.type == "object":
        needed = {child.name: child.default for child in field.fields if child.read_by_rule}
        whole = {**{name: default for name, default in needed.items() if default is not None}, **value}
        return {name: spelt_out(present(field.child(name)), item) for name, item in whole.items()}
    if field.element and field.type == "map":
        return {key: spelt_out(field.element, item) for key, item in value.items()}
    return [spelt_out(field.element, item) for item in value] if field.element else value


def invalid_value(field: Field) -> Any:
    """A value of the right type that breaks one of a scalar's limits, or None."""
    limits = field.limits
    candidates: list[Any] = []
    if field.type in ("integer", "number"):
        candidates = [
            math.floor(limits[key]) + step for key, step in (("maximum", 1), ("minimum", -1)) if key in limits
        ]
        candidates += [max(limits["enum"]) + 1] if "enum" in limits else []
        candidates = [value for value in candidates if abs(value) < 2**31]
    elif field.type == "string" and not field.format:
        candidates = ["not valid!", "", "x" * (min(limits.get("maxLength", 0), 300) + 1)]
    return next((value for value in candidates if not is_valid(field, value)), None)


def _size_faults(field: Field, value: Any) -> Iterator[str]:
    lower, upper = SIZE_KEYS[field.type]
    if len(value) < field.limits.get(lower, 0):
        yield f"{value!r} is below {lower} {field.limits[lower]}"
    if len(value) > field.limits.get(upper, math.inf):
        yield f"{value!r} is above {upper} {field.limits[upper]}"


def _text_faults(field: Field, value: str) -> Iterator[str]:
    if "pattern" in field.limits and not patterns.matches(field.limits["pattern"], value):
        yield f"{value!r} does not match the pattern {field.limits['pattern']}"
    if field.format and not re.fullmatch(STRING_FORMATS[field.format][1], value):
        yield f"{value!r} is not in the format {field.format}"


def _number_faults(field: Field, value: float) -> Iterator[str]:
    limits = field.limits
    lowest, highest = limits.get("minimum", -math.inf), limits.get("maximum", math.inf)
    if value < lowest:
        yield f"{value} is below the minimum {lowest}"
    if value > highest:
        yield f"{value} is above the maximum {highest}"
    for flag, name in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if flag in limits and value == limits[name]:
            yield f"{value} is at the exclusive {name} {value}"
    if "multipleOf" in limits and Fraction(str(value)) % Fraction(str(limits["multipleOf"])):
        yield f"{value} is not a multiple of {limits['multipleOf']}"
    bound = 2**31 if field.format == "int32" else 2**63
    if field.type == "integer" and not -bound <= value < bound:
        yield f"{value} does not fit {field.format}"


def _object_faults(field: Field, value: dict[str, Any]) -> Iterator[str]:
    for key, item in value.items():
        child = field.child(key)
        yield from faults(child, item) if child else [f"{field.path} has no field {key!r}"]
    yield from (f"{child.path} is required" for child in field.fields if child.required and child.name not in value)


def _element_faults(field: Field, element: Field, value: Any) -> Iterator[str]:
    for item in value.values() if field.type == "map" else value:
        yield from faults(element, item)
    if field.type == "map" and not all(isinstance(key, str) for key in value):
        yield f"{value!r} has a key that is not text"
    if field.limits.get("x-kubernetes-list-type", "atomic") != "atomic":
        keys = field.limits.get("x-kubernetes-list-map-keys")
        identities = [repr([item.get(key) for key in keys] if keys else item) for item in value]
        if len(set(identities)) < len(identities):
            yield f"{value!r} holds an item twice"


def _candidates(field: Field) -> Iterator[Any]:
    limits = field.limits
    if "enum" in limits:
        yield from limits["enum"]
    elif field.type in TEXT_LIKE:
        yield from EXAMPLES[field.type]
    elif field.type == "string":
        yield from [STRING_FORMATS[field.format][0]] if field.format else []
        yield "example".ljust(limits.get("minLength", 0), "x")[: limits.get("maxLength")]
        yield from patterns.examples(limits.get("pattern", "[a-z]*"))
    elif field.type in ("integer", "number"):
        yield from _numbers(field)
    elif field.type == "boolean":
        yield from (True, False)
    elif field.element:
        count = min(max(limits.get(SIZE_KEYS[field.type][0], 1), 1), limits.get(SIZE_KEYS[field.type][1], 1000))
        items = list(itertools.islice(itertools.cycle(valid_values(field.element)), count))
        yield items if field.type == "array" else {f"key{number}": item for number, item in enumerate(items, 1)}
    else:
        shown = [child for child in field.fields if _belongs_in_sample(child)]
        yield {child.name: next(valid_values(child), None) for child in shown}


def _belongs_in_sample(field: Field) -> bool:
    if field.required or field.example is not None:
        return True
    return field.read_by_rule if field.default is None else not field.webhook_only


def _numbers(field: Field) -> Iterator[float]:
    step = field.limits.get("multipleOf", 1)
    bounds = [field.limits[key] for key in ("minimum", "maximum") if key in field.limits]
    for start in (1, *bounds):
        yield from ((math.ceil(start / step) + offset) * step for offset in (0, 1, 2, 3, 4, -1))
    if len(bounds) == 2:
        yield sum(bounds) / 2
