# SPDX-License-Identifier: GPL-3.0-or-later
"""Go types with the markers from which controller-gen makes our CRD, and their deep-copy functions."""

from __future__ import annotations

import json
from collections.abc import Iterator

from ..._base.errors import present
from .fields import all_rules
from .go_names import (
    block,
    constant,
    field_name,
    indented,
    is_named,
    is_pointer,
    raw_string,
    underlying_type,
    value_type,
)
from .model import SCALARS, Api, Field
from .names import quoted

_BY_HAND = "// Fields added by hand go below this line, where they stay clear of later merges."


def named_types(api: Api) -> list[Field]:
    return [field for root in (api.spec, api.status) for field in root.walk() if is_named(field)]


def comment(text: str) -> list[str]:
    return [f"// {line}" for line in text.splitlines()]


def type_declaration(field: Field) -> str:
    # A property's markers and description go on the property; roots and elements have only their type.
    is_property = "." in field.path and not field.path.endswith("]")
    markers = [] if is_property else [f"// +{marker}" for marker in _validation_markers(field)]
    lines = [*markers, ""] if markers else []
    lines += comment(field.type_summary if is_property else field.description)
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


def deep_copies(apis: list[Api]) -> list[dict[str, object]]:
    """For each type of a package that needs them, what its deep-copy functions are made of."""
    copies: list[dict[str, object]] = []
    for api in apis:
        parts = [line for root in (api.spec, api.status) for line in _copy_value(root, root.name.title())]
        whole = ["*out = *in", "out.TypeMeta = in.TypeMeta"]
        items = Field("items", "", "array", element=Field("", "", "object", type_name=api.kind, fields=[api.status]))
        bodies = {
            api.kind: [*whole, "in.ObjectMeta.DeepCopyInto(&out.ObjectMeta)", *parts],
            f"{api.kind}List": [*whole, "in.ListMeta.DeepCopyInto(&out.ListMeta)", *_copy_member(items)],
        }
        copies += [{"name": name, "body": indented(body), "shape": "root"} for name, body in bodies.items()]
        for field in named_types(api):
            if field.type == "object":
                body = ["*out = *in", *(line for child in field.fields for line in _copy_member(child))]
                copies.append({"name": field.type_name, "body": indented(body), "shape": "struct"})
            elif field.element:
                body = ["{", *indented(["in := &in", *_copy_collection(field)]), "}"]
                copies.append({"name": field.type_name, "body": indented(body), "shape": "collection"})
    return sorted(copies, key=lambda copy: str(copy["name"]))


def _is_flat(field: Field) -> bool:
    if field.type == "object":
        return all(_is_flat(child) and not is_pointer(child) for child in field.fields)
    return field.type in SCALARS


def _copy_value(field: Field, name: str) -> list[str]:
    if field.type in SCALARS:
        return []
    return [f"out.{name} = in.{name}" if _is_flat(field) else f"in.{name}.DeepCopyInto(&out.{name})"]


def _copy_member(field: Field) -> list[str]:
    name = field_name(field)
    if field.element:
        body = _copy_collection(field)
    elif is_pointer(field):
        body = [f"*out = new({value_type(field)})", "**out = **in" if _is_flat(field) else "(*in).DeepCopyInto(*out)"]
    else:
        return _copy_value(field, name)
    return block(f"if in.{name} != nil", [f"in, out := &in.{name}, &out.{name}", *body])


def _copy_collection(field: Field) -> list[str]:
    element = present(field.element)
    make = f"*out = make({value_type(field)}, len(*in))"
    if field.type == "array" and _is_flat(element):
        return [make, "copy(*out, *in)"]
    if field.type == "array":
        step = ["(*in)[i].DeepCopyInto(&(*out)[i])"]
        if element.element:
            step = block("if (*in)[i] != nil", ["in, out := &(*in)[i], &(*out)[i]", *_copy_collection(element)])
        return [make, *block("for i := range *in", step)]
    step = ["(*out)[key] = val" if _is_flat(element) else "(*out)[key] = *val.DeepCopy()"]
    if element.element:
        inner = ["inVal := (*in)[key]", "in, out := &inVal, &outVal", *_copy_collection(element)]
        step = [f"var outVal {value_type(element)}", "if val == nil {", "\t(*out)[key] = nil"]
        step += [*block("} else", inner), "(*out)[key] = outVal"]
    return [make, *block("for key, val := range *in", step)]
