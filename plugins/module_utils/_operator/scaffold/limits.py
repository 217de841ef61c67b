# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading the limits of a field: its bounds, sizes, pattern, allowed values and kind of list."""

from __future__ import annotations

from typing import Any

from . import patterns
from .model import SCALARS, Field
from .names import FIELD_NAME
from .section import Section, refuse
from .values import SIZE_KEYS

# Every JSON reader between here and the API server keeps whole numbers up to this exact.
_LARGEST_BOUND = 2**53


def read_limits(section: Section, field: Field) -> None:
    if field.type in SIZE_KEYS:
        lower, upper = SIZE_KEYS[field.type]
        limits = {key: section.integer(key, 0, 2**31 - 1) for key in (lower, upper)}
    else:
        lower, upper = "minimum", "maximum"
        limits = _number_limits(section, int if field.type == "integer" else float)
    if None not in (limits[lower], limits[upper]) and limits[lower] > limits[upper]:
        refuse(section.place, f"has {lower} {limits[lower]} above {upper} {limits[upper]}: correct one")
    limits.update(enum=section.get("enum", list), pattern=section.get("pattern", str) or None)
    fault = limits["pattern"] and patterns.fault_in(limits["pattern"])
    if fault:
        refuse(section.at("pattern"), fault)
    if field.type == "array" and field.element:
        limits.update(_list_limits(section, field.element))
    field.limits = {key: value for key, value in limits.items() if value is not None}
    if field.type == "integer" and not field.format:
        bounded = all(abs(field.limits.get(key, 2**31)) < 2**31 for key in (lower, upper))
        field.format = "int32" if bounded else "int64"


def _number_limits(section: Section, kind: type) -> dict[str, Any]:
    limits = {key: section.get(key, kind) for key in ("minimum", "maximum", "multipleOf")}
    largest = 2**31 - 1 if section.data.get("format") == "int32" else _LARGEST_BOUND
    for key, value in limits.items():
        if value is not None and (abs(value) > largest or (key == "multipleOf" and value <= 0)):
            refuse(section.at(key), f"is {value}, which is out of range for this field: correct it")
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        limits[flag] = section.get(flag, bool) or None
        if limits[flag] and limits[bound] is None:
            refuse(section.at(flag), f"needs a {bound}: add one")
    return limits


def _list_limits(section: Section, element: Field) -> dict[str, Any]:
    # Kubernetes forbids uniqueItems, and has sets for it.
    implied = "set" if section.get("uniqueItems", bool) else ""
    list_type = section.choice("x-kubernetes-list-type", ("atomic", "set", "map"), implied)
    keys = section.names("x-kubernetes-list-map-keys", FIELD_NAME, "names of fields")
    if list_type == "set" and element.type not in SCALARS:
        refuse(section.place, "is a set of items that are not scalars: use x-kubernetes-list-type: map")
    if (list_type == "map") != bool(keys):
        refuse(section.place, "needs x-kubernetes-list-type: map and x-kubernetes-list-map-keys together")
    for key in keys:
        child = element.child(key)
        if not (child and child.type in SCALARS and child.required):
            refuse(section.at("x-kubernetes-list-map-keys"), f"names {key}: name required scalar fields of the items")
    return {"x-kubernetes-list-type": list_type or None, "x-kubernetes-list-map-keys": keys or None}
