# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading `workload`, and the status fields that the generated reconciler fills in."""

from __future__ import annotations

import re

from ..._base.suggest import did_you_mean
from .model import SCALARS, EnvVar, Field, Workload
from .names import snake_case
from .section import Section, is_a, refuse

_KEYS = (
    *("image", "image_from", "replicas", "replicas_from", "command", "args", "env", "resources"),
    *("port", "run_as_user", "pods_field"),
)
_IMAGE = r"(?![a-z]+://)[A-Za-z0-9][\w.:/@-]*"
_QUANTITY = r"(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?"
_SOURCES = {"secretKeyRef": ("name", "key"), "configMapKeyRef": ("name", "key"), "fieldRef": ("fieldPath",)}
_UNPRIVILEGED_USER = 65532


def read_workload(data: object, place: str, spec: Field) -> Workload:
    section = Section(data, place, _KEYS)
    image_from = _spec_field(section, "image_from", spec, ("string",))
    fallback = (image_from.default or ("" if image_from.required else None)) if image_from else None
    replicas_from = _spec_field(section, "replicas_from", spec, ("integer",))
    replicas = section.integer("replicas", 0, 2**31 - 1, 1)
    if replicas_from:
        _fit_to_replicas(replicas_from, section.at("replicas_from"))
    return Workload(
        image=section.name("image", _IMAGE, "an image such as memcached:1.6", fallback),
        image_from=image_from,
        replicas=replicas_from.default if replicas_from and replicas_from.default is not None else replicas,
        replicas_from=replicas_from,
        command=[_text(word, section.at("command")) for word in section.get("command", list, [])],
        args=[_text(word, section.at("args")) for word in section.get("args", list, [])],
        env=_read_env(section, spec),
        resources=_read_resources(Section(section.get("resources", dict, {}), section.at("resources"))),
        port=section.integer("port", 1, 65535),
        run_as_user=section.integer("run_as_user", 1, 2**31 - 1, _UNPRIVILEGED_USER),
        pods_field=section.name("pods_field", "[a-z][A-Za-z0-9]*", "the name of a status field", "nodes"),
    )


def add_kept_fields(status: Field, workload: Workload | None, place: str) -> None:
    """A declared field of the same name and type only lends its description."""
    kept = [
        _status("observedGeneration", "integer", "The generation of the spec that this status describes.", "int64"),
        _status("conditions", "array", "The Available, Progressing and Degraded conditions."),
    ]
    kept[1].element = Field("conditions", "status.conditions[*]", "condition")
    kept[1].limits = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]}
    if workload:
        pods = _status(workload.pods_field, "array", "The names of the pods, sorted.")
        pods.element = Field(pods.name, f"{pods.path}[*]", "string")
        kept += [
            _status("replicas", "integer", "The number of pods.", "int32"),
            _status("readyReplicas", "integer", "The number of pods that are ready.", "int32"),
            _status("selector", "string", "The label selector of the pods, for autoscalers."),
            pods,
        ]
    if len({field.name.lower() for field in kept}) < len(kept):
        refuse(place, "already has a field with the name in workload.pods_field: choose another")
    by_name = {field.name.lower(): field for field in kept}
    for declared in list(status.fields):
        ours = by_name.get(snake_case(declared.name).replace("_", ""))
        if ours is None:
            continue
        if _shape(declared) != _shape(ours):
            refuse(
                f"{place}.{declared.name}", f"clashes with {ours.path}, which the operator keeps: rename or remove it"
            )
        ours.description = declared.description or ours.description
        status.fields.remove(declared)
    status.fields[:0] = kept


def _shape(field: Field) -> list[str]:
    return [field.name, *(node.type for node in field.walk())]


def _status(name: str, kind: str, description: str, number_format: str = "") -> Field:
    return Field(name, f"status.{name}", kind, description, number_format, kept=True)


def _spec_field(section: Section, key: str, spec: Field, types: tuple[str, ...]) -> Field | None:
    name = section.get(key, str, "").removeprefix(".").removeprefix("spec.")
    if not name:
        return None
    field = spec.child(name)
    if field is None:
        hint = did_you_mean(name, [child.name for child in spec.fields]) or " Declare it"
        refuse(section.at(key), f"names {name!r}, which is not a top-level field of spec.{hint}")
    if field.type not in types:
        refuse(section.at(key), f"names {name}, of type {field.type}: name a field of type {' or '.join(types)}")
    return field


def _fit_to_replicas(field: Field, place: str) -> None:
    if field.webhook_only:
        refuse(place, f"names {field.name}, which is webhook_only, and scaling bypasses webhooks: remove webhook_only")
    field.limits.setdefault("minimum", 0)
    numbers = [field.limits["minimum"], field.limits.get("maximum"), field.default, *field.limits.get("enum", ())]
    if not all(0 <= number < 2**31 for number in numbers if number is not None):
        refuse(place, f"names {field.name}, whose range is not that of a count of pods: keep it from 0 to {2**31 - 1}")
    field.format = "int32"


def _text(value: object, place: str) -> str:
    if not (isinstance(value, str) or is_a(value, float)):
        refuse(place, f"holds {value!r}: give text, in quotes")
    return str(value)


def _read_env(workload: Section, spec: Field) -> list[EnvVar]:
    declared = workload.data.get("env")
    if isinstance(declared, dict):
        entries = [{"name": name, **(v if isinstance(v, dict) else {"value": v})} for name, v in declared.items()]
        workload = Section({"env": entries}, workload.place)
    variables: dict[str, EnvVar] = {}
    for entry in workload.sections("env", ("name", "value", "from_spec", "valueFrom")):
        name = entry.name("name", r"[A-Za-z_][A-Za-z0-9_.-]*", "the name of an environment variable")
        if sum(value is not None for value in entry.data.values()) != 2 or name in variables:
            refuse(entry.place, f"must set {name} once, with one of value, from_spec and valueFrom")
        variables[name] = EnvVar(
            name,
            None if entry.data.get("value") is None else _text(entry.data["value"], entry.at("value")),
            _spec_field(entry, "from_spec", spec, SCALARS),
            None if entry.data.get("valueFrom") is None else _read_source(entry),
        )
    return list(variables.values())


def _read_source(entry: Section) -> dict[str, dict[str, str]]:
    source = Section(entry.data["valueFrom"], entry.at("valueFrom"), _SOURCES)
    if len(source.data) != 1:
        refuse(source.place, f"must have one of {', '.join(_SOURCES)}")
    ((kind, data),) = source.data.items()
    reference = Section(data, source.at(kind), _SOURCES[kind])
    return {kind: {key: reference.name(key, r"\S+", f"the {key}") for key in _SOURCES[kind]}}


def _read_resources(section: Section) -> dict[str, dict[str, str]]:
    section.allow(("requests", "limits"))
    resources = {}
    for side in sorted(section.data):
        amounts = Section(section.data[side], section.at(side))
        for name, amount in amounts.data.items():
            if not re.fullmatch(r"cpu|memory|ephemeral-storage|hugepages-\w+|[a-z0-9.-]+/[\w.-]+", name):
                refuse(amounts.place, f"has {name!r}: give cpu, memory or another resource of a container")
            if not re.fullmatch(_QUANTITY, str(amount)):
                refuse(amounts.at(name), f"is {amount!r}: give a quantity such as 100m or 64Mi")
        resources[side] = {name: str(amount) for name, amount in amounts.data.items()}
    return {side: amounts for side, amounts in resources.items() if amounts}
