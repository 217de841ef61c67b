# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading the declared fields, with the checks that the API server would make on their CRD."""

from __future__ import annotations

import dataclasses
import json
import re

from . import cel
from .kinds import KIND_PATTERN
from .kubernetes_types import BUILTIN_FIELDS, DURATION_PATTERN, PARSE_RULES
from .limits import read_limits
from .model import SCALARS, TEXT_LIKE, Field, Kind
from .names import DNS_NAME, FIELD_NAME, cel_name, sample_name, snake_case
from .section import Section, refuse
from .values import SIZE_KEYS, STRING_FORMATS, faults, spelt_out, valid_values

RULES_KEY = "x-kubernetes-validations"
MAX_DEPTH = 12

_JOINERS = "\u200c\u200d"  # invisible, but part of Persian words and of emoji
_COMMON_KEYS = ("type", "description", "required", "rules", RULES_KEY, "example")
_PROPERTY_KEYS = ("default", "immutable", "renamed_from")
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
    "reference": ("kind", "group"),
}
_FORMATS = {"string": tuple(STRING_FORMATS), "integer": ("int32", "int64"), "number": ("double", "float")}
_RULE_KEYS = ("rule", "message", "messageExpression", "reason", "fieldPath")
_RULE_REASONS = ("FieldValueInvalid", "FieldValueForbidden", "FieldValueRequired", "FieldValueDuplicate")
# Go writes 1024Mi back as 1Gi, and 1h as 1h0m0s, which is no change.
_UNCHANGED = {
    "quantity": "quantity(string(self)).compareTo(quantity(string(oldSelf))) == 0",
    "duration": "duration(self) == duration(oldSelf)",
}


def read_properties(properties: object, place: str, path: str, required: list[str]) -> list[Field]:
    section = Section(properties, place)
    fields: dict[str, Field] = {}
    for name, data in section.data.items():
        if not re.fullmatch(FIELD_NAME, name):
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
    # Inside a list or a map of any size, the API server refuses such a rule for its cost.
    if field.type in PARSE_RULES and "[" not in field.path:
        rules.append(PARSE_RULES[field.type])
    if field.immutable:
        rules.append({"rule": _UNCHANGED.get(field.type, "self == oldSelf"), "message": f"{field.name} is immutable"})
    for child in field.fields:
        # A rule on the field itself does not run when the field is added or removed.
        name = cel_name(child.name)
        if child.set_at_creation and not child.required and child.default is None:
            rules.append({"rule": f"has(oldSelf.{name}) == has(self.{name})", "message": f"{child.name} is immutable"})
        elif child.holds_immutable and not child.required:
            message = f"{child.name} is immutable" if child.immutable else f"{child.name} holds an immutable field"
            rules.append(
                {"rule": f"!has(oldSelf.{name}) || has(self.{name})", "message": f"{message}: it cannot be removed"}
            )
    return rules


def _read_field(section: Section, name: str, path: str, is_element: bool = False) -> Field:
    if len(re.findall(r"\.|\[", path)) > MAX_DEPTH:
        refuse(section.place, f"is nested more than {MAX_DEPTH} levels deep: flatten the fields")
    kind = _type_of(section)
    keys = {*_COMMON_KEYS, *_KEYS.get(kind, ())}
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
        renamed_from=section.name("renamed_from", FIELD_NAME, "the field's name in the version before", ""),
    )
    if kind in BUILTIN_FIELDS:
        field.type, field.builtin = "object", kind
        field.fields = read_properties(BUILTIN_FIELDS[kind], section.place, path, [])
    elif kind == "object":
        required = section.names("required", ".+", "names of fields") if lists_required else []
        field.fields = read_properties(section.data["properties"], section.at("properties"), path, required)
    elif kind in ("array", "map"):
        field.element = _read_element(section, field)
    field.rules = read_rules(section, field)
    read_limits(section, field)
    if kind == "duration":
        field.limits["pattern"] = DURATION_PATTERN
    elif kind == "reference":
        _read_reference(section, field)
    _check_values(section, field)
    if field.default is not None:
        field.default = spelt_out(field, field.default)
    return field


def _type_of(section: Section) -> str:
    kind = section.choice("type", (*SCALARS, "array", "object", *TEXT_LIKE, "reference", *BUILTIN_FIELDS))
    if kind != "object" or section.data.get("properties") is not None:
        return kind
    return "map" if isinstance(section.data.get("additionalProperties"), dict) else "any"


def _read_reference(section: Section, field: Field) -> None:
    """Its kind is looked up when all APIs have been read."""
    if field.path != f"spec.{field.name}":
        refuse(section.place, "is a reference, which must be a top-level field of spec: move it there")
    kind = section.name("kind", KIND_PATTERN, "the declared kind that it refers to")
    field.type, field.limits = "string", {"minLength": 1, "maxLength": 253}
    field.refers_to = Kind(section.name("group", DNS_NAME, "the group of that kind", ""), "", kind, "")
    field.description = field.description or f"The name of the {kind}."
    if field.required and field.example is None and field.default is None:
        field.example = sample_name(kind)


def _read_element(section: Section, field: Field) -> Field:
    key = "items" if field.type == "array" else "additionalProperties"
    if section.data.get(key) is None:
        refuse(section.at(key), "is missing: give the type of the list's items, such as {type: string}")
    element = _read_field(Section(section.data[key], section.at(key)), field.name, f"{field.path}[*]", is_element=True)
    if element.holds_immutable:
        refuse(section.at(key), f"holds an immutable field, which has no old value here: make {field.name} immutable")
    if element.rules or element.description:
        advice = f"so it takes no rules or description: put them on {field.name}"
        if element.type == "any":
            refuse(section.at(key), f"is free-form, {advice}")
        if element.builtin or element.type in PARSE_RULES:
            refuse(section.at(key), f"has a type of Kubernetes, {advice}")
    return element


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
