# SPDX-License-Identifier: GPL-3.0-or-later
"""Names and pydantic models for a Python project."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable
from typing import Any

from .fields import RULES_KEY, all_rules
from .kubernetes_types import ATOMIC
from .model import Api, Field, Kind, Project
from .names import quoted, snake_case
from .values import valid_values

_SCALAR_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
_FIELD_TYPES = {"quantity": "Quantity", "duration": "Duration", "int-or-string": "IntOrString"}
# Types in annotations, attributes of every pydantic model, and a name that linters reject.
_TAKEN = re.compile(
    "str|int|float|bool|list|dict|copy|json|schema|schema_json|construct|validate|parse_(obj|raw|file)|from_orm"
    "|update_forward_refs|register|mro|model_.*|l"
)
_SIZE_ARGUMENTS = {"min": "min_length", "max": "max_length"}
_BY_HAND = "    # Fields added by hand go below this line, where they stay clear of later merges."
_LINE_LENGTH = 120


class Code(str):
    """An expression, which `literal` leaves as it is."""


def package_name(name: str) -> str:
    """The suffix keeps it apart from keywords, the standard library and the dependencies."""
    return name.replace("-", "_").removesuffix("_operator") + "_operator"


def module_name(project: Project, api: Api) -> str:
    name = f"{snake_case(api.kind)}_{api.version}"
    first = next(other for other in project.apis if f"{snake_case(other.kind)}_{other.version}" == name)
    return name if first is api else f"{name}_{re.sub('[-.]', '_', api.short_group)}"


def attribute(field: Field) -> str:
    name = snake_case(field.name)
    if name.startswith("model_"):
        return f"field_{name}"
    return f"{name}_" if keyword.iskeyword(name) or _TAKEN.fullmatch(name) else name


def literal(value: Any) -> str:
    if isinstance(value, Code):
        return value
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, str):
        text = quoted(value)
        # As formatters choose: the quotes that need fewer escapes.
        return "'" + text[1:-1].replace('\\"', '"') + "'" if '"' in value and "'" not in value else text
    return repr(value)


def kind_literal(kind: Kind) -> str:
    names = ", ".join(map(literal, (kind.group, kind.version, kind.kind, kind.plural)))
    return f"Kind({names}{'' if kind.namespaced else ', namespaced=False'})"


def exploded(value: Any, indent: str) -> str:
    """A literal with one entry on each line, where one line would be long. A script or a file keeps its lines."""
    inner = indent + "    "
    if len(indent + literal(value)) < 80:
        return literal(value)
    if isinstance(value, str) and not isinstance(value, Code) and "\n" in value.strip():
        return "(\n" + "".join(f"{inner}{literal(line)}\n" for line in re.findall(r".*\n|.+", value)) + indent + ")"
    if not isinstance(value, (dict, list)):
        return literal(value)
    if isinstance(value, list):
        return "[\n" + "".join(f"{inner}{exploded(item, inner)},\n" for item in value) + indent + "]"
    entries = (f"{inner}{literal(key)}: {exploded(item, inner)},\n" for key, item in value.items())
    return "{\n" + "".join(entries) + indent + "}"


def call(function: str, arguments: dict[str, Any], indent: str) -> Code:
    """On one line, if that is short enough."""
    line = f"{function}({', '.join(f'{key}={literal(value)}' for key, value in arguments.items())})"
    return Code(line if len(indent + line) < _LINE_LENGTH else _call(function, arguments, indent))


def import_lines(prefix: str, names: Iterable[tuple[str, str]]) -> str:
    """Imports of (module, name) pairs, as ruff orders and wraps them."""
    modules: dict[str, set[str]] = {}
    for module, name in names:
        modules.setdefault(module, set()).add(name)
    lines = []
    for module in sorted(modules, key=_naturally):
        ordered = sorted(modules[module], key=lambda name: (not name.isupper(), name[0].islower(), _naturally(name)))
        line = f"from {prefix}{module} import {', '.join(ordered)}"
        listed = "".join(f"    {name},\n" for name in ordered)
        lines.append(line if len(line) <= _LINE_LENGTH else f"from {prefix}{module} import (\n{listed})")
    return "\n".join(lines)


def _naturally(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.lower())


def watched_by_label(project: Project) -> dict[str, str]:
    """The kinds of which a cluster has many, and the operator watches only its own, with their plurals."""
    made = {kind for api in project.reconciled if api.workload for kind in ("Pod", *api.workload.children)}
    owned = {kind.kind for api in project.reconciled for kind in api.owns if not kind.group}
    chosen = (made - owned) | (owned & {"Secret"})
    return {kind: f"{kind.lower()}s" for kind in ("Pod", "ConfigMap", "Secret") if kind in chosen}


def full_value(field: Field) -> Any:
    """A value in which every field is set, as far as one is known."""
    if field.fields:
        values = {child.name: full_value(child) for child in field.fields}
        return {name: value for name, value in values.items() if value is not None}
    if field.element and (item := full_value(field.element)) is not None:
        return [item] if field.type == "array" else {"one": item}
    return next(valid_values(field), None)


def field_types(api: Api) -> list[str]:
    """What its models need of runtime/fields.py."""
    types = {field.type for root in (api.spec, api.status) for field in root.walk()}
    return sorted(name for kind, name in _FIELD_TYPES.items() if kind in types)


def models(api: Api) -> str:
    """Classes and aliases, each after those that it uses."""
    nodes = [field for root in (api.spec, api.status) for field in reversed(list(root.walk()))]
    return "\n\n\n".join(
        _class(field) if field.type == "object" else _alias(field)
        for field in nodes
        if field.type == "object" or _has_alias(field)
    )


def typing_names(api: Api) -> list[str]:
    nodes = [*api.spec.walk(), *api.status.walk()]
    used = {
        "Annotated": any(_has_alias(field) for field in nodes),
        "Any": any(field.type == "any" for field in nodes),
        "Literal": any("enum" in field.limits for field in nodes),
    }
    return [name for name, is_used in used.items() if is_used]


def _is_element(field: Field) -> bool:
    return field.path.endswith("]")


def _has_alias(field: Field) -> bool:
    return _is_element(field) and field.type not in ("object", "condition") and bool(_arguments(field))


def _class(field: Field) -> str:
    on_class = _is_element(field) or "." not in field.path
    summary = quoted(field.description if on_class else field.type_summary)[1:-1]
    heading = f'    """{summary}"""'
    if field.builtin:
        heading = f"    # The fields of Kubernetes' {field.builtin}."  # A docstring would go into the CRD.
    lines = [f"class {field.type_name}(Model):", heading]
    atomic = {"atomic": True} if on_class and field.builtin in ATOMIC else {}
    if on_class and (all_rules(field) or atomic):
        lines += ["", "    model_config = " + _call("with_rules", {"rules": all_rules(field), **atomic})]
    if field.fields:
        lines += ["", *map(_member, field.fields)]
    return "\n".join(lines + ([] if "." in field.path else ["", _BY_HAND]))


def _alias(field: Field) -> str:
    return f"{field.type_name} = Annotated[\n    {_bare_type(field)},\n    {_call('Field', _arguments(field))},\n]"


def _member(field: Field) -> str:
    annotation = _bare_type(field)
    arguments = _arguments(field)
    if field.default is not None:
        # Validation turns a default that is written as JSON into the field's type.
        converts = {"validate_default": True} if isinstance(field.default, (dict, list)) else {}
        arguments = {"default": field.default, **converts, **arguments}
    elif not field.required:
        annotation, arguments = f"{annotation} | None", {"default": None, **arguments}
    if not re.fullmatch("[a-z]+([A-Z][a-z]+)*", field.name) or attribute(field) != snake_case(field.name):
        arguments["alias"] = field.name
    if not arguments.keys() - {"default"}:
        return f"    {attribute(field)}: {annotation}" + (f" = {literal(field.default)}" if arguments else "")
    return f"    {attribute(field)}: {annotation} = {_call('Field', arguments)}"


def _call(function: str, arguments: dict[str, Any], indent: str = "    ") -> str:
    inner = indent + "    "
    entries = "".join(f"{inner}{key}={exploded(value, inner)},\n" for key, value in arguments.items())
    return f"{function}(\n{entries}{indent})"


def _bare_type(field: Field) -> str:
    if field.element:
        element = field.element.type_name if _has_alias(field.element) else _bare_type(field.element)
        return f"list[{element}]" if field.type == "array" else f"dict[str, {element}]"
    if "enum" in field.limits:
        return f"Literal{literal(field.limits['enum'])}"
    others = {"object": field.type_name, "any": "dict[str, Any]", "condition": "Condition"}
    return {**_SCALAR_TYPES, **_FIELD_TYPES, **others}[field.type]


def _arguments(field: Field) -> dict[str, Any]:
    limits = field.limits
    arguments: dict[str, Any] = {"description": field.description} if field.description else {}
    names = {
        "minimum": "gt" if "exclusiveMinimum" in limits else "ge",
        "maximum": "lt" if "exclusiveMaximum" in limits else "le",
        "multipleOf": "multiple_of",
        "pattern": "pattern",
    }
    extra: dict[str, Any] = {"format": field.format} if field.format else {}
    for key, value in limits.items():
        name = names.get(key) or _SIZE_ARGUMENTS.get(key[:3])
        # pydantic puts no limits on a Literal, whose values have already been checked against them.
        if key.startswith("x-") or ("enum" in limits and key != "enum"):
            extra[key] = value
        elif name and field.type != "duration":
            arguments[name] = value
    extra.update({RULES_KEY: all_rules(field)} if all_rules(field) else {})
    extra.update({"x-kubernetes-map-type": "atomic"} if field.builtin in ATOMIC else {})
    extra.update({"x-webhook-only": True} if field.webhook_only else {})
    if field.required and field.default is not None:
        extra["x-required"] = True
    return {**arguments, "json_schema_extra": extra} if extra else arguments
