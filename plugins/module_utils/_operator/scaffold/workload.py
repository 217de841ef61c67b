# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading `workload`, and the status fields that the generated reconciler fills in."""

from __future__ import annotations

import re

from .container import read_env, read_ports, read_probes, read_resources, read_words
from .model import Field, Workload
from .mounts import check_mounts, read_config, read_secrets, read_volumes
from .names import snake_case
from .section import Section, refuse
from .spec_fields import set_at_creation, spec_field

_COMMON_KEYS = (
    *("kind", "image", "image_from", "command", "args", "env", "resources", "resources_from", "run_as_user"),
    *("tolerations_from", "node_selector_from", "volumes", "config", "secrets"),
)
_SERVER_KEYS = ("replicas", "replicas_from", "port", "ports", "probes", "disruption_budget", "pods_field")
_KEYS = {
    "Deployment": _SERVER_KEYS,
    "StatefulSet": (*_SERVER_KEYS, "retention"),
    "Job": ("retention", "backoff_limit", "deadline_seconds"),
}
_IMAGE = r"(?![a-z]+://)[A-Za-z0-9][\w.:/@-]*"
_UNPRIVILEGED_USER = 65532


def read_workload(data: object, place: str, spec: Field) -> Workload:
    section = Section(data, place)
    kind = section.choice("kind", _KEYS, "Deployment")
    for key in section.data:
        others = [other for other, keys in _KEYS.items() if key in keys]
        if others and kind not in others:
            refuse(section.at(key), f"is for a {' or a '.join(others)}, and this is a {kind}: remove it, or set kind")
    section.allow((*_COMMON_KEYS, *_KEYS[kind]))
    image_from = spec_field(section, "image_from", spec, ("string",))
    fallback = (image_from.default or ("" if image_from.required else None)) if image_from else None
    replicas_from = spec_field(section, "replicas_from", spec, ("integer",))
    replicas = section.integer("replicas", 0, 2**31 - 1, 1)
    if replicas_from:
        _fit_to_replicas(replicas_from, section.at("replicas_from"))
    ports = read_ports(section)
    workload = Workload(
        kind=kind,
        image=section.name("image", _IMAGE, "an image such as memcached:1.6", fallback),
        image_from=image_from,
        replicas=replicas_from.default if replicas_from and replicas_from.default is not None else replicas,
        replicas_from=replicas_from,
        command=read_words(section, "command"),
        args=read_words(section, "args"),
        env=read_env(section, spec),
        resources=read_resources(Section(section.get("resources", dict, {}), section.at("resources"))),
        resources_from=spec_field(section, "resources_from", spec, ("ResourceRequirements",)),
        tolerations_from=spec_field(section, "tolerations_from", spec, ("array of Toleration",)),
        node_selector_from=spec_field(section, "node_selector_from", spec, ("map of string",)),
        ports=ports,
        probes=read_probes(section, ports),
        disruption_budget=_read_disruption_budget(section),
        volumes=read_volumes(section, spec, kind),
        retain=section.choice("retention", ("Retain", "Delete"), "Retain") == "Retain",
        config=read_config(section, spec),
        secrets=read_secrets(section),
        backoff_limit=section.integer("backoff_limit", 0, 2**31 - 1, 2),
        deadline_seconds=section.integer("deadline_seconds", 1, 2**31 - 1),
        run_as_user=section.integer("run_as_user", 1, 2**31 - 1, _UNPRIVILEGED_USER),
        pods_field=section.name("pods_field", "[a-z][A-Za-z0-9]*", "the name of a status field", "nodes"),
    )
    check_mounts(workload, place)
    if kind == "Job":
        # A Job runs once, so it cannot follow a change.
        for part in (workload, *workload.env, *workload.volumes, *workload.config):
            set_at_creation(*(value for value in vars(part).values() if isinstance(value, Field)))
    return workload


def _read_disruption_budget(workload: Section) -> dict[str, int | str]:
    if workload.data.get("disruption_budget") is None:
        return {}
    keys = ("maxUnavailable", "minAvailable")
    section = Section(workload.data["disruption_budget"], workload.at("disruption_budget"), keys)
    if len(section.data) != 1:
        refuse(section.place, f"must have one of {', '.join(keys)}")
    ((key, value),) = section.data.items()
    if not re.fullmatch(r"[0-9]{1,9}|([1-9]?[0-9]|100)%", str(value)):
        refuse(section.at(key), f"is {value!r}: give a number of pods, or a percentage such as 50%")
    return {key: value if str(value).endswith("%") else int(value)}


def add_kept_fields(status: Field, workload: Workload | None, place: str) -> None:
    """A declared field of the same name and type only lends its description."""
    kept = [
        _status("observedGeneration", "integer", "The generation of the spec that this status describes.", "int64"),
        _status("conditions", "array", "The Available, Progressing and Degraded conditions."),
    ]
    kept[1].element = Field("conditions", "status.conditions[*]", "condition")
    kept[1].limits = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]}
    if workload and workload.kind == "Job":
        kept += [
            _status("phase", "string", "Pending, Running, Succeeded or Failed. The last two are final."),
            _status("completionTime", "string", "When the Job ended.", "date-time"),
            _status("result", "string", "What the Job's last pod wrote to /dev/termination-log."),
        ]
    elif workload:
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


def _status(name: str, kind: str, description: str, value_format: str = "") -> Field:
    return Field(name, f"status.{name}", kind, description, value_format, kept=True)


def _fit_to_replicas(field: Field, place: str) -> None:
    if field.webhook_only:
        refuse(place, f"names {field.name}, which is webhook_only, and scaling bypasses webhooks: remove webhook_only")
    field.limits.setdefault("minimum", 0)
    numbers = [field.limits["minimum"], field.limits.get("maximum"), field.default, *field.limits.get("enum", ())]
    if not all(0 <= number < 2**31 for number in numbers if number is not None):
        refuse(place, f"names {field.name}, whose range is not that of a count of pods: keep it from 0 to {2**31 - 1}")
    field.format = "int32"
