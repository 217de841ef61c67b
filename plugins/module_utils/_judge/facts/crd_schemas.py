# SPDX-License-Identifier: GPL-3.0-or-later
"""A custom resource against the OpenAPI schema of its CRD, as far as that can be checked without an API server."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ..._base.fields import FieldPath, format_field, value_at
from ..._base.objects import Object, dig, each, mapping
from ..._snapshot.questions import SchemaAnswer
from ..wording import listed

_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
}
_BOUNDS: dict[type, tuple[str, str]] = {
    str: ("minLength", "maxLength"),
    list: ("minItems", "maxItems"),
    dict: ("minProperties", "maxProperties"),
}
_WRONG_TYPE = "must be of type"
_OF_EVERY_OBJECT = ("apiVersion", "kind", "metadata")


def served_version(crd: Object | None, api_version: str) -> Object | None:
    versions = each(crd, "spec", "versions")
    return next((v for v in versions if v.get("name") == api_version.rpartition("/")[2] and v.get("served")), None)


def check_resource(resource: Object, crd: Object) -> SchemaAnswer:
    schema = mapping(served_version(crd, str(resource.get("apiVersion"))), "schema", "openAPIV3Schema")
    body = {key: value for key, value in resource.items() if key != "status"}
    return check_value(body, {**schema, "x-kubernetes-embedded-resource": True})


def schemas_of(crd: Object) -> dict[str, tuple[bool, Object]]:
    """For each version: whether it is the stored one, and its schema."""
    return {
        str(version.get("name")): (bool(version.get("storage")), mapping(version, "schema", "openAPIV3Schema"))
        for version in each(crd, "spec", "versions")
    }


def readable_version(crd: Object) -> str | None:
    """The stored version if it is served, as only that is sure to show every field."""
    served = [version for version in each(crd, "spec", "versions") if version.get("served")]
    return str(max(served, key=lambda version: bool(version.get("storage")))["name"]) if served else None


def fields_lost(resource: Object, old_crd: Object, new_crd: Object) -> set[str]:
    """What the API server would prune from a resource, or no longer accept. A controller writes the status again."""
    version = str(resource["apiVersion"]).rpartition("/")[2]
    body = {key: value for key, value in resource.items() if key != "status"}
    converts = dig(new_crd, "spec", "conversion", "strategy") == "Webhook"
    lost = []
    for name, (is_stored, schema) in schemas_of(new_crd).items():
        if name == version or (is_stored and not converts):
            answer = check_value(body, {**schema, "x-kubernetes-embedded-resource": True})
            fields = [
                *answer.unknown_fields,
                *(field for field, problem in answer.problems if problem.startswith(_WRONG_TYPE)),
            ]
            # A version may drop a field that nobody has set, although its default was filled in.
            old_schema = schemas_of(old_crd)[version][1]
            lost += [
                field for field in fields if name != version or value_at(body, field) != _default(old_schema, field)
            ]
    return {re.sub(r"\[\d+\]", "[*]", format_field(field)) for field in lost}


def _default(schema: Object, field: FieldPath) -> Any:
    for step in field:
        member = mapping(schema, "properties", str(step)) or mapping(schema, "additionalProperties")
        schema = mapping(schema, "items") if isinstance(step, int) else member
    return schema.get("default")


def check_value(value: Any, schema: Object) -> SchemaAnswer:
    answer = SchemaAnswer()
    _check(value, schema, (), answer)
    return answer


def _check(value: Any, schema: Object, field: FieldPath, answer: SchemaAnswer) -> None:
    kind = str(schema.get("type"))
    is_whole = isinstance(value, float) and value.is_integer() and kind == "integer"
    types = (int, str) if schema.get("x-kubernetes-int-or-string") else _TYPES.get(kind)
    if types and type(value) not in types and not is_whole:
        answer.problems.append((field, f"{_WRONG_TYPE} {schema.get('type') or 'integer or string'}"))
        return
    matches = _matches(str(schema.get("pattern") or ""), value) if isinstance(value, str) else True
    if matches is None or schema.get("x-kubernetes-validations") or (isinstance(value, str) and schema.get("format")):
        answer.left_to_server.append(field)
    if matches is False:
        answer.problems.append((field, f"must match {schema['pattern']}"))
    answer.problems.extend((field, problem) for problem in (*_out_of_bounds(value, schema), *_logic(value, schema)))
    if isinstance(value, dict):
        _check_members(value, schema, field, answer)
    for index, item in enumerate(value) if isinstance(value, list) else ():
        if item is not None:
            _check(item, mapping(schema, "items"), (*field, index), answer)


def _check_members(value: Object, schema: Object, field: FieldPath, answer: SchemaAnswer) -> None:
    properties, others = mapping(schema, "properties"), schema.get("additionalProperties")
    required = schema.get("required")
    for name in map(str, required if isinstance(required, list) else ()):
        wanted = mapping(properties, name)
        if value.get(name) is None and "default" not in wanted and not (name in value and wanted.get("nullable")):
            answer.problems.append(((*field, name), "is required"))
    for name, item in value.items():
        if item is None or (schema.get("x-kubernetes-embedded-resource") and name in _OF_EVERY_OBJECT):
            continue
        if name in properties or isinstance(others, dict):
            _check(item, mapping(properties.get(name, others)), (*field, name), answer)
        elif not others and not schema.get("x-kubernetes-preserve-unknown-fields") and schema.get("type"):
            answer.unknown_fields.append((*field, name))


def _logic(value: Any, schema: Object) -> Iterator[str]:
    """The server fills in defaults before it applies allOf, anyOf, oneOf and not."""
    if isinstance(value, dict):
        properties = mapping(schema, "properties").items()
        defaults = {name: part["default"] for name, part in properties if "default" in mapping(part)}
        value = {**defaults, **{name: item for name, item in value.items() if item is not None}}
    for keyword in ("allOf", "anyOf", "oneOf"):
        fits = [not check_value(value, choice).problems for choice in each(schema, keyword)]
        if fits and not {"allOf": all(fits), "anyOf": any(fits), "oneOf": sum(fits) == 1}[keyword]:
            yield f"fits {sum(fits)} of the {len(fits)} schemas under {keyword}"
    if mapping(schema, "not") and not check_value(value, schema["not"]).problems:
        yield "fits the schema under not"


def _out_of_bounds(value: Any, schema: Object) -> Iterator[str]:
    if isinstance(schema.get("enum"), list) and value not in schema["enum"]:
        yield f"must be one of {listed(schema['enum'])}"
    least, most = _BOUNDS.get(type(value), ("minimum", "maximum"))
    size = len(value) if type(value) in _BOUNDS else value
    for bound, sign in ((least, -1), (most, 1)):
        if isinstance(size, (int, float)) and isinstance(schema.get(bound), (int, float)):
            excess = (size - schema[bound]) * sign
            if excess > 0 or (excess == 0 and schema.get(f"exclusive{bound.title()}")):
                yield f"is beyond its {bound} of {schema[bound]}"


def _matches(pattern: str, text: str) -> bool | None:
    """None for a pattern in syntax that only Go has."""
    try:
        return None if "[:" in pattern else bool(re.search(pattern, text))
    except re.error:
        return None
