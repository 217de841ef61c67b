# SPDX-License-Identifier: GPL-3.0-or-later
"""The keys by which a workload names a field of the spec, such as `replicas_from`."""

from __future__ import annotations

from ..._base.suggest import did_you_mean
from .model import Field
from .section import Section, refuse


def spec_field(section: Section, key: str, spec: Field, types: tuple[str, ...]) -> Field | None:
    name = section.get(key, str, "").removeprefix(".").removeprefix("spec.")
    if not name:
        return None
    field = spec.child(name)
    if field is None:
        hint = did_you_mean(name, [child.name for child in spec.fields]) or " Declare it"
        refuse(section.at(key), f"names {name!r}, which is not a top-level field of spec.{hint}")
    if _type_of(field) not in types and not (field.refers_to and "reference" in types):
        refuse(section.at(key), f"names {name}, of type {_type_of(field)}: name a field of type {' or '.join(types)}")
    return field


def required_reference(section: Section, key: str, spec: Field) -> Field | None:
    field = spec_field(section, key, spec, ("reference",))
    if field and not field.required:
        refuse(section.at(key), f"names {field.name}, without which the pods cannot run: make it required")
    return field


def set_at_creation(*fields: Field | None) -> None:
    for field in filter(None, fields):
        field.immutable = field.set_at_creation = True


def _type_of(field: Field) -> str:
    return f"{field.type} of {_type_of(field.element)}" if field.element else field.builtin or field.type
