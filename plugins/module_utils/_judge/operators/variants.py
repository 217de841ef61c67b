# SPDX-License-Identifier: GPL-3.0-or-later
"""Other specs for a sample, chosen from its CRD's schema: the least one, changed fields, and bad values.

The API server has the last word on each, in a dry run, so CEL rules and webhooks need no reading here.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from ..._base.fields import FieldPath, format_field
from ..._base.objects import Object, mapping
from ..facts.crd_schemas import check_value, served_version
from ..health.vocabulary import words
from .samples import last_key

MISSING_IMAGE = "seatrial.invalid/no-such-image:0"  # no name server knows the top-level domain `invalid`
COUNT_WORDS = frozenset({"replicas", "replica", "size", "count", "instances", "nodes", "members", "workers", "servers"})

_NEW_KEY = "verify"
_DEEPEST_UNSET = 2
# A new value in these fields could send the operator to what belongs to others, or tell it to stop working.
_UNSAFE_TEXT = """
    address adopt all class cleanup delete deletion domain endpoint force host hostname hosts keep name names namespace
    namespaces path pause paused privileged prune reclaim ref refs retain retention secret secrets selector server stop
    stopped suspend suspended unmanaged uri url
"""
_UNSAFE_WORDS = frozenset(_UNSAFE_TEXT.split())
_SET_ONCE = re.compile(
    r"immutable|(cannot|can't|can not|not) be (changed|updated|modified)|(only|once) (\w+ ){0,4}(creat|first|initial)",
    re.IGNORECASE,
)


class Change(NamedTuple):
    path: FieldPath
    value: Any  # None removes the field

    def __str__(self) -> str:
        value = str(self.value).lower() if isinstance(self.value, bool) else self.value
        return f"{format_field(self.path)} " + ("removed" if self.value is None else f"set to {value}")


class _Field(NamedTuple):
    path: FieldPath
    schema: Object
    value: Any  # None when it is not set

    @property
    def words(self) -> set[str]:
        return set(words(last_key(self.path)))

    @property
    def is_image(self) -> bool:
        return self.schema.get("type") == "string" and words(last_key(self.path))[-1:] == ["image"]


def version_of(crd: Object, resource: Object) -> Object:
    return served_version(crd, resource["apiVersion"]) or {}


def spec_schema(crd: Object, resource: Object) -> Object:
    return mapping(version_of(crd, resource), "schema", "openAPIV3Schema", "properties", "spec")


def least(value: Any, schema: Object) -> Any:
    """Only the required fields of a value."""
    if isinstance(value, list):
        return [least(item, mapping(schema, "items")) for item in value]
    if not isinstance(value, dict) or "properties" not in schema:
        return value
    required = schema.get("required") or ()
    return {key: least(item, mapping(schema, "properties", key)) for key, item in value.items() if key in required}


def changes(spec: Object, schema: Object) -> list[Change]:
    """Valid changes of one field each. The fields that are set come first."""
    found: list[Change] = []
    for field in _safe_fields(spec, schema):
        fitting = (value for value in _other_values(field) if value != field.value and _fits(value, field))
        for value in list(fitting)[:1]:
            is_map = isinstance(value, dict)
            found.append(Change((*field.path, _NEW_KEY), value[_NEW_KEY]) if is_map else Change(field.path, value))
        if _is_map(field.schema) and field.value:
            found.append(Change((*field.path, list(field.value)[-1]), None))
    return found


def bad_values(spec: Object, schema: Object, references: Collection[str]) -> list[Change]:
    """Values that the schema allows and that are unlikely to work. `references` are the names of other objects."""
    fields = _safe_fields(spec, schema)
    found = [(field, MISSING_IMAGE) for field in fields if field.is_image]
    found += [
        (field, f"{field.value}-missing")
        for field in _fields(spec, schema, ("spec",), 0)
        if isinstance(field.value, str) and field.value in references
    ]
    numbers: list[tuple[_Field, Any]] = [(field, -1) for field in fields if field.schema.get("type") == "integer"]
    texts = [(field, "Not valid!") for field in fields if field.schema.get("type") == "string" and not field.is_image]
    ranked = [*found, *sorted([*numbers, *texts], key=lambda pair: pair[0].value is None)]
    return [Change(field.path, value) for field, value in ranked if _fits(value, field)]


def _fits(value: Any, field: _Field) -> bool:
    return not check_value(value, field.schema).problems


def _is_map(schema: Object) -> bool:
    return mapping(schema, "additionalProperties").get("type") == "string"


def _safe_fields(spec: Object, schema: Object) -> list[_Field]:
    safe = [
        field
        for field in _fields(spec, schema, ("spec",), 0)
        if not _UNSAFE_WORDS & field.words
        and not {"ref", "selector", "affinity", "security", "tolerations"} & set(words(field.path[:-1]))
        and not _SET_ONCE.search(str(field.schema.get("description")))
    ]
    return sorted(safe, key=lambda field: (field.value is None, len(field.path)))


def _fields(value: Any, schema: Object, path: FieldPath, unset_levels: int) -> Iterator[_Field]:
    if unset_levels > _DEEPEST_UNSET:
        return
    if "properties" in schema:
        for key, part in mapping(schema, "properties").items():
            item = mapping(value).get(key)
            if value is not None or set(schema.get("required") or ()) <= {key}:
                yield from _fields(item, part, (*path, key), unset_levels + (item is None))
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        yield from _fields(value[0], mapping(schema, "items"), (*path, 0), unset_levels)
    elif isinstance(value, dict) and not _is_map(schema):
        for key, item in value.items():
            kind = {bool: "boolean", int: "integer", str: "string"}.get(type(item))
            yield from _fields(item, mapping(schema, "additionalProperties") or {"type": kind}, (*path, key), 0)
    else:
        yield _Field(path, schema, value)


def _other_values(field: _Field) -> list[Any]:
    schema, value, kind = field.schema, field.value, field.schema.get("type")
    if "enum" in schema:
        return [choice for choice in schema["enum"] if choice and choice != "LoadBalancer"]
    if kind == "boolean":
        return [not value]
    if kind in ("integer", "number") or type(value) is int:
        start = value if value is not None else 8080 if "port" in field.words else max(schema.get("minimum", 1), 1)
        step = schema.get("multipleOf", 1)
        return [start + step, start - step]
    if _is_map(schema):
        return [{**(value or {}), _NEW_KEY: "changed"}]
    if kind == "array" and mapping(schema, "items").get("type") == "string" and not field.words & {"command", "args"}:
        return [[*(value or ()), "changed"]]
    return _other_texts(field) if isinstance(value, str) or kind == "string" else []


def _other_texts(field: _Field) -> list[str]:
    text = field.value or ""
    if field.is_image:
        # The long spelling of the same image keeps the pods running.
        return [f"docker.io/library/{text}" if text and "/" not in text else MISSING_IMAGE]
    if size := re.fullmatch(r"(\d+)([KMGT]i?)", text):
        return [f"{int(size[1]) * 2}{size[2]}"]
    counted = re.sub(r"\d+(?=\D*$)", lambda number: str(int(number[0]) + 1), text)
    return [counted, f"{text}-changed".lstrip("-"), f"{text}x"]
