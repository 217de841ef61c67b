# SPDX-License-Identifier: GPL-3.0-or-later
"""Declared values as Go expressions."""

from __future__ import annotations

import json
from typing import Any

from ..._base.durations import parse_duration
from .go_names import field_name, is_named, is_pointer, value_type
from .model import Field
from .names import pascal_case, quoted

_TIME_UNITS = {
    "Hour": 3600 * 10**9,
    "Minute": 60 * 10**9,
    "Second": 10**9,
    "Millisecond": 10**6,
    "Microsecond": 10**3,
    "Nanosecond": 1,
}


def literal(field: Field, value: Any, package: str = "") -> str:
    """An expression for `value`. A scalar is an untyped constant."""
    if field.type == "any":
        return f"runtime.RawExtension{{Raw: []byte({quoted(json.dumps(value))})}}"
    if field.type == "quantity":
        return quantity(value)
    if field.type == "int-or-string":
        return int_or_string(value)
    if field.type == "duration":
        return f"{value_type(field, package)}{{Duration: {_duration(value)}}}" if is_named(field) else _duration(value)
    if field.builtin:
        parts = [_builtin_member(field, name, item) for name, item in value.items()]
    elif field.type == "object":
        given = [child for child in field.fields if child.name in value]
        parts = [f"{field_name(child)}: {assignable(child, value[child.name], package)}" for child in given]
    elif field.element and field.type == "array":
        parts = [literal(field.element, item, package) for item in value]
    elif field.element:
        parts = [f"{quoted(key)}: {literal(field.element, item, package)}" for key, item in value.items()]
    else:
        return constant(value)
    return f"{value_type(field, package)}{{{', '.join(parts)}}}"


def assignable(field: Field, value: Any, package: str = "") -> str:
    """An expression that can be assigned to the struct's field."""
    expression = literal(field, value, package)
    if not is_pointer(field):
        return expression
    if field.type in ("object", "any", "duration"):
        return f"&{expression}"
    return f"new({value_type(field)}({expression}))" if field.type in ("integer", "number") else f"new({expression})"


def constant(value: Any) -> str:
    return quoted(value) if isinstance(value, str) else json.dumps(value)


def raw_string(text: str) -> str:
    return f"`{text}`" if text.isprintable() and "`" not in text else quoted(text)


def text_block(text: str) -> str:
    """A script or a file keeps its lines."""
    readable = all(line.isprintable() for line in text.split("\n")) and "`" not in text
    return f"`{text}`" if readable and "\n" in text.strip() else quoted(text)


def quantity(value: int | str) -> str:
    return f"resource.MustParse({quoted(str(value))})"


def int_or_string(value: int | str) -> str:
    return f"intstr.{'FromString' if isinstance(value, str) else 'FromInt32'}({constant(value)})"


def _duration(text: str) -> str:
    nanoseconds = round(parse_duration(text) * 10**9)
    unit = next(unit for unit, size in _TIME_UNITS.items() if nanoseconds % size == 0)
    return f"metav1.Duration{{Duration: {nanoseconds // _TIME_UNITS[unit]} * time.{unit}}}"


def _builtin_member(field: Field, name: str, value: Any) -> str:
    if name == "name" and field.builtin != "LocalObjectReference":
        return f"LocalObjectReference: corev1.LocalObjectReference{{Name: {quoted(value)}}}"
    if name in ("limits", "requests"):
        amounts = ", ".join(f"{quoted(key)}: {quantity(amount)}" for key, amount in value.items())
        expression = f"corev1.ResourceList{{{amounts}}}"
    elif name == "claims":
        claims = (", ".join(f"{key.title()}: {quoted(text)}" for key, text in claim.items()) for claim in value)
        expression = f"[]corev1.ResourceClaim{{{', '.join(f'{{{claim}}}' for claim in claims)}}}"
    else:
        pointers = {"optional": "new({})", "tolerationSeconds": "new(int64({}))"}
        expression = pointers.get(name, "{}").format(constant(value))
    return f"{pascal_case(name)}: {expression}"
