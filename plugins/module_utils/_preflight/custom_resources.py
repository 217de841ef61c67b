# SPDX-License-Identifier: GPL-3.0-or-later
"""Custom resources against the schema of a CRD that is not installed yet, in place of their dry run."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from .._base.findings import Finding
from .._base.objects import Object, mapping, name_of
from .._clients.helm.set_syntax import ValuePath, format_path
from .._judge.wording import listed
from .apis import served_version
from .plan import Entry, Plan
from .refusals import unknown_fields
from .timeline import moments_of, severity_at

UNKNOWN = "is unknown"
_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
}
_SIZES: dict[type, tuple[str, str]] = {
    str: ("minLength", "maxLength"),
    list: ("minItems", "maxItems"),
    dict: ("minProperties", "maxProperties"),
}
_OF_EVERY_OBJECT = ("apiVersion", "kind", "metadata")


def schema_of(plan: Plan, entry: Entry) -> Object:
    """Empty unless the entry's kind comes with the release or a prerequisite."""
    definition = None if entry.resource else plan.definition_of(entry.item)
    return mapping(definition and served_version(definition, entry.item.api_version), "schema", "openAPIV3Schema")


def invalid_custom_resources(plan: Plan) -> Iterator[Finding]:
    for entry in plan.entries:
        schema = schema_of(plan, entry)
        body = {key: value for key, value in entry.obj.items() if key != "status"}
        found = list(mismatches(body, {**schema, "x-kubernetes-embedded-resource": True})) if schema else []
        if unknown := [format_path(field) for field, problem in found if problem == UNKNOWN]:
            yield unknown_fields(plan, entry, unknown)
        if wrong := [(field, problem) for field, problem in found if problem != UNKNOWN]:
            problems = listed(f"{format_path(field)} {problem}" for field, problem in wrong)
            yield plan.finding(
                "object-invalid",
                severity_at(moments_of(plan, entry), plan.is_upgrade),
                entry,
                f"{entry.title} does not meet CRD {name_of(plan.definition_of(entry.item) or {})}: {problems}.",
                "Correct the field, or the CRD's schema.",
                field=wrong[0][0],
            )


def mismatches(value: Any, schema: Object, field: ValuePath = ()) -> Iterator[tuple[ValuePath, str]]:
    """The structural part of a schema. CEL rules, formats and the logical keywords are left to the server."""
    kind = str(schema.get("type"))
    whole = isinstance(value, float) and value.is_integer() and kind == "integer"
    types = (int, str) if schema.get("x-kubernetes-int-or-string") else _TYPES.get(kind)
    if types and type(value) not in types and not whole:
        yield field, f"must be of type {schema.get('type') or 'integer or string'}"
        return
    yield from ((field, problem) for problem in _out_of_bounds(value, schema))
    if isinstance(value, dict):
        yield from _members(value, schema, field)
    elif isinstance(value, list) and mapping(schema, "items"):
        for index, item in enumerate(value):
            yield from mismatches(item, mapping(schema, "items"), (*field, index)) if item is not None else ()


def _members(value: Object, schema: Object, field: ValuePath) -> Iterator[tuple[ValuePath, str]]:
    properties, others = mapping(schema, "properties"), schema.get("additionalProperties")
    required = schema.get("required")
    for name in map(str, required if isinstance(required, list) else ()):
        wanted = mapping(properties, name)
        if value.get(name) is None and "default" not in wanted and not (name in value and wanted.get("nullable")):
            yield (*field, name), "is required"
    for name, item in value.items():
        if item is None or (schema.get("x-kubernetes-embedded-resource") and name in _OF_EVERY_OBJECT):
            continue
        if name in properties or isinstance(others, dict):
            yield from mismatches(item, mapping(properties.get(name, others)), (*field, name))
        elif not others and not schema.get("x-kubernetes-preserve-unknown-fields") and schema.get("type"):
            yield (*field, name), UNKNOWN


def _out_of_bounds(value: Any, schema: Object) -> Iterator[str]:
    if isinstance(schema.get("enum"), list) and value not in schema["enum"]:
        yield f"must be one of {listed(schema['enum'])}"
    if isinstance(value, str) and not _matches(str(schema.get("pattern") or ""), value):
        yield f"must match {schema['pattern']}"
    least, most = _SIZES.get(type(value), ("minimum", "maximum"))
    size = len(value) if type(value) in _SIZES else value
    for bound, sign in ((least, -1), (most, 1)):
        if isinstance(size, (int, float)) and isinstance(schema.get(bound), (int, float)):
            excess = (size - schema[bound]) * sign
            if excess > 0 or (excess == 0 and schema.get(f"exclusive{bound.title()}")):
                yield f"is beyond its {bound} of {schema[bound]}"


def _matches(pattern: str, text: str) -> bool:
    """A pattern in syntax that only Go has is left to the server."""
    try:
        return "[:" in pattern or bool(re.search(pattern, text))
    except re.error:
        return True
