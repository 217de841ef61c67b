# SPDX-License-Identifier: GPL-3.0-or-later
"""The deep-copy functions of Go types, as controller-gen would write them."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._base.errors import present
from .go_names import block, field_name, imports_in, indented, is_pointer, value_type
from .go_types import named_types
from .model import SCALARS, Api, Field


class DeepCopy(NamedTuple):
    type_name: str
    shape: str  # root, struct or collection
    body: str


def deep_copies(apis: list[Api]) -> tuple[list[str], list[DeepCopy]]:
    """The imports of a package's file, and the functions of each type that needs them."""
    copies = [copy for api in sorted(apis, key=lambda api: f"{api.singular}_") for copy in _copies_of(api)]
    imports = imports_in("\n".join(["runtime.Object", *(copy.body for copy in copies)]))
    if apis[0].version != "v1":
        # Of the packages that are named v1, the first in use gets no alias.
        first = next(entry for entry in imports if entry.endswith('/v1"'))
        alias, path = first.split()
        imports[imports.index(first)] = path
        copies = [copy._replace(body=re.sub(rf"\b{alias}\.", "v1.", copy.body)) for copy in copies]
    return imports, sorted(copies)


def _copies_of(api: Api) -> list[DeepCopy]:
    bodies = {}
    for field in named_types(api):
        if field.type == "object":
            members = [line for child in field.fields for line in _copy_member(child)]
            bodies[field.type_name, "struct"] = ["*out = *in", *members]
        elif field.type == "duration":
            bodies[field.type_name, "struct"] = ["*out = *in", "out.Duration = in.Duration"]
        elif field.element:
            bodies[field.type_name, "collection"] = ["{", *indented(["in := &in", *_copy_collection(field)]), "}"]
    parts = [line for root in (api.spec, api.status) for line in _copy_value(root, root.name.title())]
    whole = ["*out = *in", "out.TypeMeta = in.TypeMeta"]
    items = Field("items", "", "array", element=Field("", "", "object", type_name=api.kind, fields=[api.status]))
    bodies[api.kind, "root"] = [*whole, "in.ObjectMeta.DeepCopyInto(&out.ObjectMeta)", *parts]
    bodies[f"{api.kind}List", "root"] = [*whole, "in.ListMeta.DeepCopyInto(&out.ListMeta)", *_copy_member(items)]
    return [DeepCopy(name, shape, "\n".join(indented(body))) for (name, shape), body in bodies.items()]


def _is_flat(field: Field) -> bool:
    if field.builtin:
        return field.builtin == "LocalObjectReference"
    if field.type == "object":
        return all(_is_flat(child) and not is_pointer(child) for child in field.fields)
    return field.type in (*SCALARS, "duration", "int-or-string")


def _copy_value(field: Field, name: str) -> list[str]:
    if field.type in SCALARS:
        return []
    if field.type == "quantity":
        return [f"out.{name} = in.{name}.DeepCopy()"]
    return [f"out.{name} = in.{name}" if _is_flat(field) else f"in.{name}.DeepCopyInto(&out.{name})"]


def _copy_member(field: Field) -> list[str]:
    name = field_name(field)
    if field.element:
        body = _copy_collection(field)
    elif is_pointer(field) and field.type == "quantity":
        body = ["x := (*in).DeepCopy()", "*out = &x"]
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
    copied = "val.DeepCopy()" if element.type == "quantity" else "*val.DeepCopy()"
    step = [f"(*out)[key] = {'val' if _is_flat(element) else copied}"]
    if element.element:
        inner = ["inVal := (*in)[key]", "in, out := &inVal, &outVal", *_copy_collection(element)]
        step = [f"var outVal {value_type(element)}", "if val == nil {", "\t(*out)[key] = nil"]
        step += [*block("} else", inner), "(*out)[key] = outVal"]
    return [make, *block("for key, val := range *in", step)]
