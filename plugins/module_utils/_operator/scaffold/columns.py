# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading what kubectl works with: the printer columns and the scale subresource."""

from __future__ import annotations

import re
from typing import Any

from .model import SCALARS, Field, Workload
from .section import Section, refuse

_COLUMN_TYPES = (*SCALARS, "date")
_SCALE_TYPES = {"specReplicasPath": "integer", "statusReplicasPath": "integer", "labelSelectorPath": "string"}


def _field_at(path: str, spec: Field, status: Field) -> Field | None:
    field: Field | None = Field("", "", "object", fields=[spec, status])
    for name in path.split(".")[1:]:
        if field and field.type in ("map", "any"):
            return field.element or field
        field = field.child(name) if field else None
    return field


def read_columns(api: Section, spec: Field, status: Field) -> list[dict[str, Any]]:
    columns = []
    for section in api.sections("printer_columns", ("name", "type", "jsonPath", "description", "priority")):
        path = section.name("jsonPath", r"\.\S.*", "a path such as .spec.size")
        field = _field_at(path, spec, status)
        if field is None and re.fullmatch(r"\.(spec|status)\.[\w.-]+", path):
            refuse(section.at("jsonPath"), f"is {path}, which is not a declared field: correct it")
        column = {
            "name": section.name("name", r"\S.*", "the column's heading"),
            "type": section.choice("type", _COLUMN_TYPES, field.type if field and field.type in SCALARS else "string"),
            "jsonPath": path,
            "description": section.get("description", str),
            "priority": section.integer("priority", 0, 2**31 - 1),
        }
        columns.append({key: value for key, value in column.items() if value})
    return columns


def default_columns(workload: Workload | None) -> list[dict[str, Any]]:
    columns = [
        ("Available", "string", '.status.conditions[?(@.type=="Available")].status'),
        ("Age", "date", ".metadata.creationTimestamp"),
    ]
    if workload and workload.kind == "Job":
        columns[0] = ("Phase", "string", ".status.phase")
    elif workload:
        columns.insert(0, ("Ready", "integer", ".status.readyReplicas"))
    if workload and workload.replicas_from:
        columns.insert(0, ("Desired", "integer", f".spec.{workload.replicas_from.name}"))
    return [{"name": name, "type": kind, "jsonPath": path} for name, kind, path in columns]


def read_scale(api: Section, spec: Field, status: Field, workload: Workload | None) -> dict[str, str]:
    declared = api.data.get("scale")
    if declared is None or isinstance(declared, bool):
        if declared is not False and workload and workload.replicas_from:
            return dict(
                zip(_SCALE_TYPES, (f".spec.{workload.replicas_from.name}", ".status.replicas", ".status.selector"))
            )
        if declared:
            refuse(
                api.at("scale"), "needs workload.replicas_from: add it, or give specReplicasPath and statusReplicasPath"
            )
        return {}
    section = Section(declared, api.at("scale"), _SCALE_TYPES)
    scale = {}
    for key, kind in _SCALE_TYPES.items():
        root = "spec" if key.startswith("spec") else "status"
        path = section.name(key, rf"\.{root}\.[\w.-]+", f"a path under .{root}", "" if kind == "string" else None)
        field = _field_at(path, spec, status)
        if path and not (field and field.type == kind):
            refuse(section.at(key), f"is {path}: name a declared field of type {kind}")
        scale[key] = path
    return {key: path for key, path in scale.items() if path}
