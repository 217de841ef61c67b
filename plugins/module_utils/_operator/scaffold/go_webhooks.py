# SPDX-License-Identifier: GPL-3.0-or-later
"""The statements of a Go webhook, from the declared defaults and limits."""

from __future__ import annotations

from collections.abc import Iterator

from .go_literals import assignable, constant, raw_string
from .go_names import block, field_name, indented, is_pointer
from .model import Field
from .names import quoted
from .values import SIZE_KEYS

_SIZE_CHECKS = {"minLength": "MinLength", "maxLength": "MaxLength"}


def defaulting(spec: Field, package: str) -> str:
    return "\n".join(indented(_defaults(spec, "spec", f"{package}.", 0)))


def validation(spec: Field) -> str:
    return "\n".join(indented(_checks(spec, "spec", "path", 0)))


def immutability(spec: Field) -> str:
    return "\n".join(indented(_comparisons(spec, "spec", "old", "path")))


def _loop_names(depth: int) -> tuple[str, str]:
    suffix = str(depth + 1) if depth else ""
    return f"key{suffix}", f"item{suffix}"


def _defaults(field: Field, value: str, package: str, depth: int) -> list[str]:
    if field.builtin:
        return []
    if field.element:
        key, item = _loop_names(depth)
        # A map's values are not addressable, so each is changed as a copy and put back.
        body = _defaults(field.element, item, package, depth + 1)
        return block(f"for {key}, {item} := range {value}", body and [*body, f"{value}[{key}] = {item}"])
    lines = []
    for child in field.fields:
        member = f"{value}.{field_name(child)}"
        inner = _defaults(child, member, package, depth)
        if child.default is not None:
            lines += block(f"if {member} == nil", [f"{member} = {assignable(child, child.default, package)}"])
        lines += block(f"if {member} != nil", inner) if is_pointer(child) and child.default is None else inner
    return lines


def _checks(field: Field, value: str, path: str, depth: int) -> list[str]:
    if field.builtin or field.type == "duration":
        return []  # Their limits are those of the type, and decoding has checked them.
    lines = [f"check.Add({path}, rules.{call})" for call in _limit_calls(field, value)]
    if field.element:
        key, item = _loop_names(depth)
        step = f"{path}.{'Index' if field.type == 'array' else 'Key'}({key})"
        lines += block(f"for {key}, {item} := range {value}", _checks(field.element, item, step, depth + 1))
    for child in field.fields:
        member = f"{value}.{field_name(child)}"
        star = "*" if is_pointer(child) and child.type != "object" else ""
        inner = _checks(child, star + member, f"{path}.Child({quoted(child.name)})", depth)
        lines += block(f"if {member} != nil", inner) if child.may_be_unset else inner
    return lines


def _limit_calls(field: Field, value: str) -> Iterator[str]:
    limits = field.limits
    for key, flag, names in (
        ("minimum", "exclusiveMinimum", ("AtLeast", "Above")),
        ("maximum", "exclusiveMaximum", ("AtMost", "Below")),
    ):
        if key in limits:
            yield f"{names[flag in limits]}({value}, {constant(limits[key])})"
    if "multipleOf" in limits:
        yield f"MultipleOf({value}, {constant(limits['multipleOf'])})"
    if "enum" in limits:
        yield f"OneOf({value}, {', '.join(map(constant, limits['enum']))})"
    if "pattern" in limits:
        yield f"Matches({value}, {raw_string(limits['pattern'])})"
    for key, name in zip(SIZE_KEYS.get(field.type, ()), ("MinItems", "MaxItems")):
        if key in limits:
            yield f"{_SIZE_CHECKS.get(key, name)}({value if key in _SIZE_CHECKS else f'len({value})'}, {limits[key]})"


def _comparisons(field: Field, value: str, old: str, path: str) -> list[str]:
    lines = []
    for child in field.fields:
        now, before = f"{value}.{field_name(child)}", f"{old}.{field_name(child)}"
        child_path = f"{path}.Child({quoted(child.name)})"
        if child.immutable:
            inner, guard = [f"check.Add({child_path}, rules.Unchanged({now}, {before}))"], f"if {before} != nil"
        else:
            inner, guard = _comparisons(child, now, before, child_path), f"if {now} != nil && {before} != nil"
        lines += block(guard, inner) if child.may_be_unset else inner
    return lines
