# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading the declared fields, with the checks that the API server would make on their CRD."""

from __future__ import annotations

import dataclasses
import json
import re
from typing import Any

from . import cel, patterns
from .model import SCALARS, Field
from .names import cel_name, snake_case
from .section import Section, refuse
from .values import SIZE_KEYS, STRING_FORMATS, faults, spelt_out, valid_values

RULES_KEY = "x-kubernetes-validations"
MAX_DEPTH = 12

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,99}")
_JOINERS = "\u200c\u200d"  # invisible, but part of Persian words and of emoji
_COMMON_KEYS = ("type", "description", "required", "rules", RULES_KEY, "example")
_PROPERTY_KEYS = ("default", "immutable")
_NUMBER_KEYS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "format", "webhook_only")
_KEYS = {
    "string": (*SIZE_KEYS["string"], "enum", "pattern", "format", "webhook_only"),
    "integer": (*_NUMBER_KEYS, "enum"),
    "number": _NUMBER_KEYS,
    "boolean": ("webhook_only",),
    "array": (*SIZE_KEYS["array"], "items", "uniqueItems", "x-kubernetes-list-type", "x-kubernetes-list-map-keys"),
    "map": (*SIZE_KEYS["map"], "additionalProperties"),
    "object": ("properties",),
    "any": ("x-kubernetes-preserve-unknown-fields", "additionalProperties"),
}
_FORMATS = {"string": tuple(STRING_FORMATS), "integer": ("int32", "int64"), "number": ("double", "float")}
_RULE_KEYS = ("rule", "message", "messageExpression", "reason", "fieldPath")
_RULE_REASONS = ("FieldValueInvalid", "FieldValueForbidden", "FieldValueRequired", "FieldValueDuplicate")
# Every JSON reader between here and the API server keeps whole numbers up to this exact.
_LARGEST_BOUND = 2**53


def read_properties(properties: object, place: str, path: str, required: list[str]) -> list[Field]:
    section = Section(properties, place)
    fields: dict[str, Field] = {}
    for name, data in section.data.items():
        if not _NAME.fullmatch(name):
            refuse(place, f"has the field {name!r}: start a name with a letter, then use letters, digits, _ and -")
        field = _read_field(Section(data, section.at(name)), name, f"{path}.{name}")
        field.required = field.required or name in required
        twin = fields.setdefault(snake_case(name).replace("_", ""), field)
        if twin is not field:
            refuse(place, f"has both {twin.name} and {name}, which would be one name in code: rename one")
    for name in required:
        if name not in section.data:
            refuse(place, f"lacks the field {name!r}, which is listed as required: declare it")
    return list(fields.values())


def read_rules(section: Section, field: Field) -> list[dict[str, str]]:
    """The rules on `field`, whose children are known by now."""
    rules = []
    for rule in (*section.sections("rules", _RULE_KEYS), *section.sections(RULES_KEY, _RULE_KEYS)):
        expression = rule.name("rule", r"(?s).*\bself\b.*|.*\boldSelf\b.*", "a CEL expression about self")
        fault = cel.fault_in(expression, field)
        if fault:
            refuse(rule.at("rule"), f"is {expression!r}: {fault}")
        for needed in cel.fields_needed(expression, field):
            needed.read_by_rule = True
        rule.name("message", r".*\S.*\n?", "one line of text", "")
        rule.choice("reason", _RULE_REASONS, "")
        rules.append({key: rule.get(key, str).strip() for key in _RULE_KEYS if rule.get(key, str)})
        if re.search("[\r\n]", expression.strip()):
            # The API server makes this message itself only for a rule of one line.
            rules[-1].setdefault("message", f"failed rule: {' '.join(expression.split())}")
    return rules


def read_description(section: Section, subject: str) -> str:
    """It becomes a Go comment, where controller-gen takes some beginnings of a line for instructions."""
    text = ""
    for raw in section.get("description", str, "").splitlines():
        line = " ".join("".join(one if one.isprintable() or one in _JOINERS else " " for one in raw).split())
        if line.startswith(("+", "TODO", "---")):
            text = f"{text or subject + ':'} {line}"
        elif line:
            text = f"{text}\n{line}" if text else line
    return text


def all_rules(field: Field) -> list[dict[str, str]]:
    """The declared CEL rules, and those that keep immutable fields as they are."""
    rules = list(field.rules)
    if field.immutable:
        rules.append({"rule": "self == oldSelf", "message": f"{field.name} is immutable"})
    for child in field.fields:
        # A rule on the field itself does not run when the field is removed.
        if child.holds_immutable and not child.required:
            name = cel_name(child.name)
            message = f"{child.name} is immutable" if child.immutable else f"{child.name} holds an immutable field"
            rules.append(
                {"rule": f"!has(oldSelf.{name}) || has(self.{name})", "message": f"{message}: it cannot be removed"}
            )
    return rules


def _read_field(section: Section, name: str, path: str, is_element: bool = False) -> Field:
    if len(re.findall(r"\.|\[", path)) > MAX_DEPTH:
        refuse(section.place, f"is nested more than {MAX_DEPTH} levels deep: flatten the fields")
    kind = _type_of(section)
    keys = {*_COMMON_KEYS, *_KEYS[kind]}
    section.allow(keys - {"webhook_only"} if is_element else keys.union(_PROPERTY_KEYS))
    lists_required = kind == "object" and isinstance(section.data.get("required"), list)
    field = Field(
        name,
        path,
        kind,
        description=read_description(section, name),
        format=section.choice("format", _FORMATS[kind], "") if kind in _FORMATS else "",
        required=not lists_required and section.get("required", bool, False),
        immutable=section.get("immutable", bool, False),
        webhook_only=section.get("webhook_only", bool, False),
        default=section.data.get("default"),
        example=section.data.get("example"),
    )
    if kind == "object":
        required = section.names("required", ".+", "names of fields") if lists_required else []
        field.fields = read_properties(section.data["properties"], section.at("properties"), path, required)
    elif kind in ("array", "map"):
        field.element = _read_element(section, field)
    field.rules = read_rules(section, field)
    _read_limits(section, field)
    _check_values(section, field)
    if field.default is not None:
        field.default = spelt_out(field, field.default)
    return field


def _type_of(section: Section) -> str:
    kind = section.choice("type", (*SCALARS, "array", "object"))
    if kind != "object" or section.data.get("properties") is not None:
        return kind
    return "map" if isinstance(section.data.get("additionalProperties"), dict) else "any"


def _read_element(section: Section, field: Field) -> Field:
    key = "items" if field.type == "array" else "additionalProperties"
    if section.data.get(key) is None:
        refuse(section.at(key), "is missing: give the type of the list's items, such as {type: string}")
    element = _read_field(Section(section.data[key], section.at(key)), field.name, f"{field.path}[*]", is_element=True)
    if element.holds_immutable:
        refuse(section.at(key), f"holds an immutable field, which has no old value here: make {field.name} immutable")
    if element.type == "any" and (element.rules or element.description):
        refuse(section.at(key), f"is free-form, so it takes no rules or description: put them on {field.name}")
    return element


def _read_limits(section: Section, field: Field) -> None:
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
    keys = section.names("x-kubernetes-list-map-keys", _NAME.pattern, "names of fields")
    if list_type == "set" and element.type not in SCALARS:
        refuse(section.place, "is a set of items that are not scalars: use x-kubernetes-list-type: map")
    if (list_type == "map") != bool(keys):
        refuse(section.place, "needs x-kubernetes-list-type: map and x-kubernetes-list-map-keys together")
    for key in keys:
        child = element.child(key)
        if not (child and child.type in SCALARS and child.required):
            refuse(section.at("x-kubernetes-list-map-keys"), f"names {key}: name required scalar fields of the items")
    return {"x-kubernetes-list-type": list_type or None, "x-kubernetes-list-map-keys": keys or None}


def _check_values(section: Section, field: Field) -> None:
    if field.limits.get("enum") == []:
        refuse(section.at("enum"), "is empty: list the allowed values")
    without_enum = dataclasses.replace(field, limits={k: v for k, v in field.limits.items() if k != "enum"})
    declared = [("enum", without_enum, value) for value in field.limits.get("enum", ())]
    declared += [(key, field, section.data[key]) for key in ("default", "example") if section.data.get(key) is not None]
    for key, schema, value in declared:
        for fault in faults(schema, value):
            refuse(section.at(key), f"is not valid for its own field: {fault}")
        try:
            json.dumps(value, allow_nan=False)
        except (TypeError, ValueError):
            refuse(section.at(key), "holds a value that JSON lacks: quote it")
    if field.required and next(valid_values(field), None) is None:
        refuse(section.place, "is required, and no value was found that meets its limits: give it an example")
