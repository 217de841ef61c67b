# SPDX-License-Identifier: GPL-3.0-or-later
"""Server-side dry runs of every object, and of one Pod for each template."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .._base.objects import Object, annotations_of, each, is_terminating, labels_of, mapping, name_of
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import PODS, Resource
from .._clients.kube.errors import ApiError
from .._snapshot.kinds import Key
from .plan import Entry, Plan, namespace_key
from .state import MANAGED_BY, ownership_marks
from .survey import in_parallel

# What the first refuses is tried in the second: only what both refuse would be refused in a new namespace too.
_STAND_INS = ("default", "kube-public")
_NOT_YET_THERE = {
    "PriorityClass": ("priorityClassName", "priority", "preemptionPolicy"),
    "RuntimeClass": ("runtimeClassName", "overhead"),
    "ServiceAccount": ("serviceAccountName", "serviceAccount"),
}


@dataclass
class DryRun:
    entry: Entry
    of_pod: bool = False  # a Pod made from its template
    as_update: bool = False
    elsewhere: bool = False  # in a stand-in for a namespace that is not there
    error: ApiError | None = None
    warnings: list[str] = field(default_factory=list)
    conflict: str = ""  # with another field manager


def dry_runs(client: KubeClient, plan: Plan) -> list[DryRun]:
    served = [entry for entry in plan.entries if entry.resource]
    runs = [DryRun(entry) for entry in served]
    runs += [DryRun(entry, of_pod=True) for entry in served if entry.template and entry.kind != "Pod"]
    if not plan.starts_afresh:
        runs += [DryRun(entry, as_update=True) for entry in served if entry.is_ordinary and plan.live.get(entry.key)]
    in_parallel(lambda run: _perform(client, plan, run), runs)
    return runs


def is_forbidden(error: ApiError | None) -> bool:
    """Refused for who we are, whatever the object holds."""
    return error is not None and error.status == 403 and " cannot " in error.message and "User " in error.message


def _perform(client: KubeClient, plan: Plan, run: DryRun) -> None:
    entry = run.entry
    key = namespace_key(entry.namespace)
    run.elsewhere = plan.is_absent(key) or is_terminating(plan.live.get(key) or {})
    obj = _pod_of(plan, entry) if run.of_pod or entry.kind == "Pod" else _as_sent(plan, entry)
    for namespace in _STAND_INS if run.elsewhere else (entry.namespace,):
        placed = {**obj, "metadata": {**obj["metadata"], **({"namespace": namespace} if namespace else {})}}
        run.warnings, earlier = [], run.error
        try:
            _send(client, plan, run, PODS if run.of_pod else entry.resource or PODS, placed)
            run.error = None
            return
        except ApiError as error:
            run.error = earlier if earlier and is_forbidden(error) and earlier.status != 403 else error


def _send(client: KubeClient, plan: Plan, run: DryRun, resource: Resource, obj: Object) -> None:
    def apply(force: bool) -> None:
        query = {"force": str(force).lower()}
        options: Object = {"style": "apply", "dry_run": True, "field_manager": "helm", "query": query}
        client.patch(resource, name_of(obj), obj["metadata"].get("namespace"), obj, warnings=run.warnings, **options)

    is_new = run.elsewhere or plan.is_absent(run.entry.key)
    if run.as_update:
        obj = obj if plan.applies_server_side else _without_nulls(obj)
        try:
            apply(force=not plan.applies_server_side)
        except ApiError as error:
            if error.status != 409:
                raise
            run.conflict = error.message
            apply(force=True)
    elif plan.applies_server_side and is_new and name_of(obj) and not run.of_pod and not _is_taken(client, run, obj):
        apply(force=True)
    else:
        # Validation and admission come before the check that the name is free.
        try:
            client.create(obj, dry_run=True, resource=resource, warnings=run.warnings)
        except ApiError as error:
            if error.reason != "AlreadyExists":
                raise


def _without_nulls(value: Any) -> Any:
    """To server-side apply a null is an order to remove what the server filled in."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _is_taken(client: KubeClient, run: DryRun, obj: Object) -> bool:
    """An apply to a namesake in the stand-in namespace would be judged as a change of that one."""
    resource = run.entry.resource
    return bool(run.elsewhere and resource and client.get(resource, name_of(obj), obj["metadata"]["namespace"]))


def _as_sent(plan: Plan, entry: Entry) -> Object:
    """Helm marks what it owns, and a policy may ask for those marks."""
    metadata = dict(entry.obj["metadata"])
    if plan.is_chart and entry.is_ordinary:
        for part, marks in (("labels", {MANAGED_BY: "Helm"}), ("annotations", ownership_marks(plan))):
            if isinstance(metadata.get(part) or {}, dict):
                metadata[part] = {**mapping(metadata, part), **marks}
    return {**entry.obj, "metadata": metadata}


def _pod_of(plan: Plan, entry: Entry) -> Object:
    """A Pod as its controller would make it, less the names that admission would not find yet and stop at."""
    spec = dict(entry.pod_spec)
    for kind, fields in _NOT_YET_THERE.items():
        name = entry.account if kind == "ServiceAccount" else str(spec.get(fields[0]) or "")
        key = Key(kind, entry.namespace if kind == "ServiceAccount" else "", name)
        if not plan.live.get(key) and (key in plan.live or plan.providers(key)):
            spec = {name: value for name, value in spec.items() if name not in fields}
    if entry.kind == "Pod":
        return {**entry.obj, "spec": spec} if spec else entry.obj
    if claims := [name_of(claim) for claim in each(entry.obj, "spec", "volumeClaimTemplates")]:
        spec["volumes"] = [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in claims] + [
            volume for volume in each(spec, "volumes") if volume.get("name") not in claims
        ]
    metadata = {"labels": labels_of(entry.template), "annotations": annotations_of(entry.template)}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": f"{entry.name}-", **metadata}, "spec": spec}
