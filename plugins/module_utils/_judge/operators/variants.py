# SPDX-License-Identifier: GPL-3.0-or-later
"""Other specs for a sample, chosen from its CRD's schema: the least one, changed fields, and bad values.

The API server has the last word on each, in a dry run, so CEL rules and webhooks need no reading here.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from ..._base.fields import FieldPath, format_field, value_at
from ..._base.objects import Object, mapping
from ..facts.crd_schemas import check_value, served_version
from ..health.vocabulary import words
from ..wording import counted
from .reach import Reach
from .samples import last_key, leaves

MISSING_IMAGE = "seatrial.invalid/no-such-image:0"  # no name server knows the top-level domain `invalid`
COUNT_WORDS = frozenset({"replicas", "replica", "size", "count", "instances", "nodes", "members", "workers", "servers"})

_NEW_KEY = "verify"
_DEEPEST_UNSET = 2
_NO_PORT = 70000
# A new value in these fields could send the operator to what belongs to others, or tell it to stop working.
_UNSAFE_TEXT = """
    address all class delete deletion domain endpoint host hostname hosts keep name names path privileged prune ref refs
    retain retention secret secrets server stop stopped uri url
"""
_UNSAFE_WORDS = frozenset(_UNSAFE_TEXT.split())
_CREDENTIAL = re.compile(
    r"(\bpass|pass(word|wd|phrase)|pwd|token|credentials?|(api|access|secret|private|license) key)$"
)
_SET_ONCE = re.compile(
    r"immutable|(cannot|can't|can not|not) be (changed|updated|modified)|(only|once) (\w+ ){0,4}(creat|first|initial)",
    re.IGNORECASE,
)


class Change(NamedTuple):
    path: FieldPath
    value: Any  # None removes the field

    def __str__(self) -> str:
        value = str(self.value).lower() if isinstance(self.value, bool) else self.value
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            value = counted(len(value), "element")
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


def least(value: Any, schema: Object, reach: Reach, path: FieldPath = ("spec",)) -> Any:
    """Only the required fields of a value, its guards, and the switches that keep off what is on by default."""
    if isinstance(value, list):
        return [least(item, mapping(schema, "items"), reach, (*path, index)) for index, item in enumerate(value)]
    if not isinstance(value, dict) or "properties" not in schema or reach.is_guard(path, schema, value):
        return value
    kept = {}
    for key, item in value.items():
        part = mapping(schema, "properties", key)
        if key in (schema.get("required") or ()):
            kept[key] = least(item, part, reach, (*path, key))
        elif _holds_guard(reach, item, part, (*path, key)) or (item is False and part.get("default") is True):
            kept[key] = item
    return kept


def changes(spec: Object, schema: Object, reach: Reach, is_secret: Callable[[str], bool]) -> list[Change]:
    """Valid changes of one field each. The fields that are set come first."""
    found: list[Change] = []
    for field in _safe_fields(spec, schema, reach):
        fitting = (value for value in _other_values(field) if value != field.value and _fits(value, field))
        for value in list(fitting)[:1]:
            is_map = isinstance(value, dict)
            found.append(Change((*field.path, _NEW_KEY), value[_NEW_KEY]) if is_map else Change(field.path, value))
        if _is_map(field.schema) and field.value:
            found.append(Change((*field.path, list(field.value)[-1]), None))
    return _without_secrets(found, spec, is_secret)


def bad_values(
    spec: Object, schema: Object, reach: Reach, references: Collection[str], is_secret: Callable[[str], bool]
) -> list[Change]:
    """Values that the schema allows and that are unlikely to work. `references` are the names of other objects."""
    fields = _safe_fields(spec, schema, reach)
    found = [(field, MISSING_IMAGE) for field in fields if field.is_image]
    found += [
        (field, f"{field.value}-missing")
        for field in _fields(spec, schema, ("spec",), 0)
        if isinstance(field.value, str) and field.value in references and not reach.is_guard(*field)
    ]
    numbers: list[tuple[_Field, Any]] = [(field, -1) for field in fields if field.schema.get("type") == "integer"]
    texts = [(field, "Not valid!") for field in fields if field.schema.get("type") == "string" and not field.is_image]
    ranked = [*found, *sorted([*numbers, *texts], key=lambda pair: pair[0].value is None)]
    # Where the schema has a minimum, the other edge is left. Zero is the edge that operators most often forget.
    bounded = [field for field, value in numbers if field.value and not _fits(value, field)]
    ranked += [(field, _NO_PORT if "port" in field.words else 0) for field in bounded]
    fitting = [Change(field.path, value) for field, value in ranked if _fits(value, field)]
    return _without_secrets(fitting, spec, is_secret)


def guards(spec: Object, schema: Object, reach: Reach) -> list[FieldPath]:
    """The fields that no variant changes."""
    return [field.path for field in _fields(spec, schema, ("spec",), 0) if reach.is_guard(*field)]


def credentials_of(resource: Object) -> list[str]:
    """The values whose key, or whose `name` beside a `value`, says that they are credentials."""
    found = []
    for path, value in leaves(resource.get("spec"), ("spec",)):
        name = value_at(resource, (*path[:-1], "name")) if path[-1] == "value" else last_key(path)
        if value and isinstance(value, str) and _is_credential((str(name),)) and not value.startswith(("/", "$(")):
            found.append(value)
    return found


def _is_credential(path: FieldPath) -> bool:
    named = words(last_key(path))
    return "existing" not in named and named != ["secret", "key"] and bool(_CREDENTIAL.search(" ".join(named)))


def _without_secrets(found: list[Change], spec: Object, is_secret: Callable[[str], bool]) -> list[Change]:
    """A value that is derived from a secret would give it away, and a new password could lock its real users out."""
    credentials = credentials_of({"spec": spec})
    return [
        change
        for change in found
        if words(last_key(change.path))[-1:] == ["image"]  # a user name in a Secret is often the image's name too
        or not any(
            isinstance(old, str) and (old in credentials or is_secret(old))
            for _, old in leaves(value_at({"spec": spec}, change.path))
        )
    ]


def _holds_guard(reach: Reach, value: Any, schema: Object, path: FieldPath) -> bool:
    if isinstance(value, list):
        parts = [(item, mapping(schema, "items"), (*path, index)) for index, item in enumerate(value)]
    else:
        parts = [(item, mapping(schema, "properties", key), (*path, key)) for key, item in mapping(value).items()]
    return reach.is_guard(path, schema, value) or any(_holds_guard(reach, *part) for part in parts)


def _fits(value: Any, field: _Field) -> bool:
    return not check_value(value, field.schema).problems


def _is_map(schema: Object) -> bool:
    return mapping(schema, "additionalProperties").get("type") == "string"


def _safe_fields(spec: Object, schema: Object, reach: Reach) -> list[_Field]:
    safe = [
        field
        for field in _fields(spec, schema, ("spec",), 0)
        if not _UNSAFE_WORDS & field.words
        and not {"ref", "affinity", "security", "tolerations"} & set(words(field.path[:-1]))
        and not _holds_guard(reach, field.value, field.schema, field.path)
        and not _is_credential(field.path)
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
        yield _Field(path, schema, value)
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
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [value[:-1]] if value[:-1] else []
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
    raised = re.sub(r"\d+(?=\D*$)", lambda number: str(int(number[0]) + 1), text)
    return [raised, f"{text}-changed".lstrip("-"), f"{text}x"]
