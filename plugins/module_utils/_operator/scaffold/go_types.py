# SPDX-License-Identifier: GPL-3.0-or-later
"""Go types with the markers from which controller-gen makes our CRD."""

from __future__ import annotations

import json
from collections.abc import Iterator

from .fields import all_rules
from .go_literals import constant, raw_string
from .go_names import block, field_name, imports_in, is_named, is_pointer, underlying_type, value_type
from .model import Api, Field
from .names import quoted

_BY_HAND = "// Fields added by hand go below this line, where they stay clear of later merges."


def named_types(api: Api) -> list[Field]:
    fields = [*api.spec.walk(), *api.status.walk()]
    upstream = {inner.path for field in fields if field.builtin for inner in field.walk()}
    return [field for field in fields if is_named(field) and field.path not in upstream]


def imports(api: Api) -> list[str]:
    return imports_in("\n".join(["metav1.TypeMeta", "runtime.Scheme", *map(type_declaration, named_types(api))]))


def comment(text: str) -> list[str]:
    return [f"// {line}" for line in text.splitlines()]


def type_declaration(field: Field) -> str:
    # A property's markers and description go on the property; roots and elements have only their type.
    is_property = "." in field.path and not field.path.endswith("]")
    markers = [] if is_property else [f"// +{marker}" for marker in _validation_markers(field)]
    lines = [*markers, ""] if markers else []
    lines += comment(field.type_summary if is_property else field.description)
    if field.type == "duration":
        # Only an embedded type passes on its methods for JSON.
        return "\n".join(lines + block(f"type {field.type_name} struct", ['metav1.Duration `json:",inline"`']))
    if field.type != "object":
        return "\n".join([*lines, f"type {field.type_name} {underlying_type(field)}"])
    members = [_member(child) for child in field.fields] + ([] if "." in field.path else [[_BY_HAND]])
    body = [line for member in members for line in (*member, "")][:-1]
    header = f"type {field.type_name} struct"
    return "\n".join(lines + (block(header, body) or [f"{header}{{}}"]))


def resource_markers(api: Api) -> list[str]:
    resource = f"resource:path={api.resource.plural},scope={'Namespaced' if api.resource.namespaced else 'Cluster'}"
    for key, names in (("singular", [api.singular]), ("shortName", api.short_names), ("categories", api.categories)):
        resource += f",{key}={';'.join(names)}" if names else ""
    markers = ["object:root=true", resource, "subresource:status"]
    if api.scale:
        keys = {"specReplicasPath": "specpath", "statusReplicasPath": "statuspath", "labelSelectorPath": "selectorpath"}
        markers.append("subresource:scale:" + ",".join(f"{keys[key]}={path}" for key, path in api.scale.items()))
    for column in api.columns:
        arguments = [f"{key}={constant(value)}" for key, value in column.items() if key != "jsonPath"]
        markers.append(f"printcolumn:{','.join(arguments)},JSONPath={raw_string(column['jsonPath'])}")
    return [f"// +kubebuilder:{marker}" for marker in markers]


def _member(field: Field) -> list[str]:
    markers = [*_validation_markers(field), "required" if field.required else "optional"]
    if field.default is not None and not field.webhook_only:
        markers.insert(0, f"default={json.dumps(field.default)}")
    # omitzero, unlike omitempty, keeps an empty list apart from an absent one.
    omit = "" if not field.may_be_unset else ",omitzero" if field.element else ",omitempty"
    omit = "" if field.kept and field.name.lower().endswith("replicas") and field.type == "integer" else omit
    pointer = "*" if is_pointer(field) else ""
    declaration = f'{field_name(field)} {pointer}{value_type(field)} `json:"{field.name}{omit}"`'
    return [*comment(field.description), *(f"// +{marker}" for marker in markers), declaration]


def _validation_markers(field: Field) -> Iterator[str]:
    if field.type == "duration":
        yield "kubebuilder:validation:Type=string"
    if field.format and field.type != "integer":
        yield f"kubebuilder:validation:Format={field.format}"
    for key, value in ({} if field.webhook_only else field.limits).items():
        if key == "x-kubernetes-list-type":
            yield f"listType={value}"
        elif key == "x-kubernetes-list-map-keys":
            yield from (f"listMapKey={name}" for name in value)
        elif key == "enum":
            yield f"kubebuilder:validation:Enum={';'.join(map(constant, value))}"
        else:
            text = raw_string(value) if key == "pattern" else constant(value)
            yield f"kubebuilder:validation:{key[0].upper()}{key[1:]}={text}"
    for rule in all_rules(field):
        yield "kubebuilder:validation:XValidation:" + ",".join(f"{key}={quoted(text)}" for key, text in rule.items())
