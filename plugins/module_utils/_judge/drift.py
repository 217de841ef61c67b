# SPDX-License-Identifier: GPL-3.0-or-later
"""Drift: the fields in which a live object differs from what its release declares, and who changed them.

`managedFields` tells drift from what is normal. A field that Helm still owns was only defaulted, normalised or mutated
by admission when Helm wrote it. A field that the chart leaves out counts only if a person's tool wrote it.
"""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._base.fields import FieldPath, format_field, value_at
from .._base.objects import Object, dig, each, labels_of, mapping, name_of, namespace_of, pod_template
from .._base.quantities import parse_quantity
from .._base.selectors import selects
from .facts.pod_references import references_of

HELM = "helm"
_PERSONS_TOOL = re.compile(r"kubectl|oc$|k9s|Mozilla|node-fetch|dashboard|headlamp|OpenAPI-Generator|curl|Terraform")
_CONTROLLER = re.compile(
    r"controller|operator|manager$|inject|cert|keda|autoscal|pilot-disc|enforcer|reloader|kyverno", re.I
)
_DEPLOYER = re.compile(r"argocd|kustomize-controller|helm-controller")  # these apply what a person has written
_LIST_KEYS = ("mountPath", "name", "containerPort", "port")
_EMPTY: tuple[object, ...] = (None, "", 0, [], {})  # the API server leaves these out, and false too
_REPLICAS = ("spec", "replicas")

Ownership = list[tuple[Object, Object]]  # entries of managedFields, each with its part for the current field


@dataclass(frozen=True)
class Drift:
    path: FieldPath  # in the live object
    declared: Any  # None for a field that was added
    live: Any  # None for a field that was removed
    managers: tuple[str, ...] = ()  # Kubernetes records none for a removal, nor for `kubectl scale --replicas=0`
    time: str = ""

    @property
    def field(self) -> str:
        return format_field(self.path)


def drift_of(declared: Object, live: Object, autoscalers: Sequence[Object] = ()) -> list[Drift]:
    entries = (entry for entry in each(live, "metadata", "managedFields") if entry.get("subresource") != "status")
    ownership = [(entry, mapping(entry, "fieldsV1")) for entry in entries]
    found = list(_compare(_comparable(_as_stored(declared)), _comparable(live), (), ownership))
    if dig(live, *_REPLICAS) == 0 and dig(declared, *_REPLICAS) is None and live["apiVersion"] == "apps/v1":
        found = [Drift(_REPLICAS, 1, 0), *(drift for drift in found if drift.path != _REPLICAS)]
    return [drift for drift in found if not _is_expected(drift, live, autoscalers)]


def _as_stored(declared: Object) -> Object:
    if declared.get("kind") != "Secret":
        return declared
    encoded = {
        key: base64.b64encode(str(text or "").encode()).decode()
        for key, text in mapping(declared, "stringData").items()
    }
    rest = {key: value for key, value in declared.items() if key != "stringData"}
    return {**rest, "data": {**mapping(declared, "data"), **encoded}}


def repair_patch(drifts: Sequence[Drift], live: Object) -> list[Object]:
    """A JSON patch. Removals go last, and from the end, so that no operation moves the list item of a later one."""

    def operation(verb: str, path: FieldPath, value: Any) -> Object:
        steps = [str(step).replace("~", "~0").replace("/", "~1") for step in path]
        return {"op": verb, "path": "/" + "/".join(steps), "value": value}

    parents = dict.fromkeys(drift.path[:end] for drift in drifts for end in range(1, len(drift.path)))
    patch = [operation("add", path, {}) for path in parents if value_at(live, path) is None]
    for drift in (drift for drift in drifts if drift.declared is not None):
        patch.append(operation("add" if drift.live is None else "replace", drift.path, drift.declared))
    return patch + [operation("remove", drift.path, None) for drift in reversed(drifts) if drift.declared is None]


def is_undone(drift: Drift, live: Object, patched: Object) -> bool:
    """Whether the patch has had an effect. A list is compared whole, since its items move."""
    path = drift.path[:-1] if isinstance(drift.path[-1], int) else drift.path
    return bool(value_at(patched, path) != value_at(live, path))


def outage(drift: Drift, live: Object, release: Sequence[Object]) -> str:
    """How the drift stops the service, if it does. `release` has the declared objects."""
    kind, path, templates = live["kind"], drift.path, list(filter(None, map(pod_template, release)))
    if path == _REPLICAS and drift.live == 0:
        return "no pod runs"
    if path in (("spec", "suspend"), ("spec", "paused")) and drift.live is True:
        return "it starts no new pods"
    if kind == "Service" and path[:2] == ("spec", "selector"):
        selector = mapping(live, "spec", "selector")
        if not selector or not any(selects(selector, labels_of(template)) for template in templates):
            return "it selects none of the release's pods"
    is_lost_port = drift.declared is not None and (len(path) <= 3 or path[3] in ("port", "targetPort", "protocol"))
    if kind == "Service" and path[:2] == ("spec", "ports") and is_lost_port:
        return "clients no longer reach the declared port"
    if path[0] == "data" and drift.live is None:
        needed = (ref for template in templates for ref in references_of(mapping(template, "spec")) if not ref.optional)
        if any((ref.kind, ref.name) == (kind, name_of(live)) and path[1:] == (ref.key,) for ref in needed):
            return "a pod that needs the key cannot start"
    return ""


def _comparable(obj: Object) -> Object:
    metadata = {part: mapping(obj, "metadata", part) or None for part in ("labels", "annotations")}
    return {
        **{key: value for key, value in obj.items() if key not in ("apiVersion", "kind", "status")},
        "metadata": metadata,
    }


def _compare(declared: Any, live: Any, path: FieldPath, ownership: Ownership) -> Iterator[Drift]:
    if live is None and isinstance(declared, dict):
        live = {}  # so that each lost key is named
    if isinstance(live, dict) and (declared is None or isinstance(declared, dict)):
        if declared is None and not _has_other_parts(path, ownership):
            yield from _written(Drift(path, None, live), ownership)
            return
        for key in {**(declared or {}), **live}:
            yield from _compare(dig(declared, key), live.get(key), (*path, key), _below(ownership, key))
    elif isinstance(live, list) and isinstance(declared, list) and (key := _list_key(declared, live)):
        wanted = {item[key]: item for item in declared}
        for index, item in enumerate(live):
            yield from _compare(wanted.pop(item[key], None), item, (*path, index), _below(ownership, item))
        yield from (Drift((*path, index), item, None) for index, item in enumerate(wanted.values(), len(live)))
    elif live is None:
        if not _is_empty(declared):
            yield Drift(path, declared, None)
    elif declared is None or not _holds(declared, live, path):
        yield from _written(Drift(path, declared, live), ownership)


def _has_other_parts(path: FieldPath, ownership: Ownership) -> bool:
    """Whether a map that the chart leaves out also holds defaults, or fields of controllers."""
    return "metadata" in path[-2:] or len(ownership) > 1


def _written(drift: Drift, ownership: Ownership) -> Iterator[Drift]:
    managers = {str(entry.get("manager")): str(entry.get("time") or "") for entry, _ in ownership}
    if HELM not in managers or (len(managers) > 1 and isinstance(drift.live, list) and drift.declared is not None):
        managers.pop(HELM, None)
        yield replace(drift, managers=tuple(managers), time=max(managers.values(), default=""))


def _below(ownership: Ownership, step: str | Object) -> Ownership:
    """The owners of a key or of a list's item. An atomic map or list has no parts, so its owner owns them all."""

    def names_it(name: str) -> bool:
        if isinstance(step, str):
            return name == f"f:{step}"
        return name.startswith("k:") and json.loads(name[2:]).items() <= step.items()

    named = [(entry, part) for entry, fields in ownership for name, part in fields.items() if names_it(name)]
    return named or [(entry, fields) for entry, fields in ownership if not fields]


def _list_key(declared: list[Any], live: list[Any]) -> str | None:
    def identifies(key: str, items: list[Any]) -> bool:
        values = [dig(item, key) for item in items]
        return all(isinstance(value, (str, int)) for value in values) and len(set(values)) == len(items)

    return next((key for key in _LIST_KEYS if identifies(key, declared) and identifies(key, live)), None)


def _holds(declared: Any, live: Any, path: FieldPath) -> bool:
    """Whether the live value is the declared one, with defaults."""
    if isinstance(declared, dict) and isinstance(live, dict):
        return all(_holds(value, live.get(key), (*path, key)) for key, value in declared.items())
    if isinstance(declared, list) and isinstance(live, list):
        return len(declared) == len(live) and all(_holds(one, other, path) for one, other in zip(declared, live))
    if declared is None or live is None:
        return _is_empty(declared)
    amount = parse_quantity(declared) if {"resources", "hard", "sizeLimit"} & set(path) else None
    return bool(declared == live) or (amount is not None and amount == parse_quantity(live))


def _is_empty(value: Any) -> bool:
    return all(map(_is_empty, value.values())) if isinstance(value, dict) else value in _EMPTY


def _is_expected(drift: Drift, live: Object, autoscalers: Sequence[Object]) -> bool:
    if drift.path == _REPLICAS:
        scalers = [scaler for scaler in autoscalers if _scales(scaler, live)]
        # A HorizontalPodAutoscaler leaves a workload at 0 alone. KEDA, which owns its autoscalers, goes to 0 itself.
        to_zero = any(dig(s, "spec", "minReplicas") == 0 or dig(s, "metadata", "ownerReferences") for s in scalers)
        if drift.live == 0 and to_zero:
            return True
        if drift.live != 0 and (scalers or drift.declared is None):
            return True
    if "caBundle" in drift.path and drift.live is not None and not any(map(_PERSONS_TOOL.match, drift.managers)):
        return True
    if drift.declared is None:
        is_remark = "metadata" in drift.path  # such as the annotation of `kubectl rollout restart`
        return is_remark or not drift.managers or not all(map(_PERSONS_TOOL.match, drift.managers))
    if drift.path == ("rules",) and value_at(live, ("aggregationRule",)):
        return True
    return bool(drift.managers) and all(
        _CONTROLLER.search(name) and not _DEPLOYER.search(name) for name in drift.managers
    )


def _scales(scaler: Object, live: Object) -> bool:
    target = mapping(scaler, "spec", "scaleTargetRef")
    return (namespace_of(scaler), target.get("kind"), target.get("name")) == (
        namespace_of(live),
        live["kind"],
        name_of(live),
    )
