# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether one object has reached what its spec asks for."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from ..._base.objects import Object, condition, dig, each, group_of, is_terminating, mapping

# `untouched`: a custom resource with no status. It is plain configuration, or its controller has not seen it;
# the caller knows which from the CRD.
State = Literal["ready", "progressing", "failed", "untouched"]

_READY_CONDITIONS = ("Ready", "Available", "Established", "Succeeded", "Complete", "Healthy", "Reconciled")
_FAILED_CONDITIONS = ("Failed", "Stalled")
_GOOD_PHASES = ("ready", "running", "active", "available", "succeeded", "completed", "healthy", "bound", "deployed")
_BAD_PHASES = ("failed", "error", "failure")
_WAITING_PHASES = ("pending", "creating", "initializing", "progressing", "provisioning", "updating", "degraded")


@dataclass(frozen=True)
class Health:
    state: State
    message: str

    @property
    def ready(self) -> bool:
        return self.state == "ready"


def assess(obj: Object) -> Health:
    if is_terminating(obj):
        return Health("progressing", "terminating")
    generation, observed = dig(obj, "metadata", "generation"), dig(obj, "status", "observedGeneration")
    if obj.get("kind") != "Pod" and _is_behind(observed, generation):
        return Health("progressing", f"its controller has not yet seen generation {generation}")
    group = group_of(obj.get("apiVersion"))
    judge = _JUDGES.get((group, str(obj.get("kind"))))
    if judge:
        return judge(obj)
    return Health("ready", "exists") if is_built_in_group(group) else _custom_resource(obj)


def is_built_in_group(group: str) -> bool:
    custom_homes = ("gateway.networking.k8s.io", "snapshot.storage.k8s.io", "autoscaling.k8s.io")
    return "." not in group or (group.endswith(".k8s.io") and group not in custom_homes)


def ready_endpoints(slices: Iterable[Object]) -> int:
    """An endpoint with no `ready` condition counts as ready, as the API defines."""
    return len(
        {
            dig(endpoint, "targetRef", "name") or str(endpoint.get("addresses"))
            for item in slices
            for endpoint in each(item, "endpoints")
            if dig(endpoint, "conditions", "ready") is not False
        }
    )


def _is_behind(observed: object, generation: object) -> bool:
    return isinstance(observed, int) and isinstance(generation, int) and observed < generation


def _count(obj: Object, field: str) -> int:
    value = dig(obj, "status", field)
    return value if isinstance(value, int) else 0


def _wanted(obj: Object) -> int:
    replicas = dig(obj, "spec", "replicas")
    return replicas if isinstance(replicas, int) else 1


def _explained(entry: Object) -> str:
    return ": ".join(str(entry[key]) for key in ("reason", "message") if entry.get(key)) or str(entry.get("type"))


def _replicas(obj: Object, wanted: int, *, ready: int, updated: int, total: int) -> Health:
    if not _count(obj, "observedGeneration"):
        return Health("progressing", "its controller has not yet seen it")
    if updated < wanted and total > updated:
        return Health("progressing", f"{updated} of {wanted} pods updated")
    if ready >= wanted and total > wanted:
        return Health("progressing", f"{total - wanted} surplus pods still running")
    return Health("ready" if ready >= wanted else "progressing", f"{ready} of {wanted} pods ready")


def _deployment(obj: Object) -> Health:
    wanted, total = _wanted(obj), _count(obj, "replicas")
    updated = total if dig(obj, "spec", "paused") else _count(obj, "updatedReplicas")
    health = _replicas(obj, wanted, ready=_count(obj, "availableReplicas"), updated=updated, total=total)
    progressing = condition(obj, "Progressing")
    if not health.ready and progressing.get("reason") == "ProgressDeadlineExceeded":
        return Health("failed", _explained(progressing))
    return health


def _replica_set(obj: Object) -> Health:
    total = _count(obj, "replicas")
    return _replicas(obj, _wanted(obj), ready=_count(obj, "availableReplicas"), updated=total, total=total)


def _updates_by_itself(obj: Object) -> bool:
    return bool(dig(obj, "spec", "updateStrategy", "type") != "OnDelete")


def _stateful_set(obj: Object) -> Health:
    total = _count(obj, "replicas")
    held_back = dig(obj, "spec", "updateStrategy", "rollingUpdate", "partition") or 0
    updated = _count(obj, "updatedReplicas") + held_back if _updates_by_itself(obj) else total
    return _replicas(obj, _wanted(obj), ready=_count(obj, "readyReplicas"), updated=updated, total=total)


def _daemon_set(obj: Object) -> Health:
    total = _count(obj, "currentNumberScheduled")
    updated = _count(obj, "updatedNumberScheduled") if _updates_by_itself(obj) else total
    wanted = _count(obj, "desiredNumberScheduled")
    return _replicas(obj, wanted, ready=_count(obj, "numberAvailable"), updated=updated, total=total)


def _job(obj: Object) -> Health:
    for name in ("Failed", "FailureTarget"):
        if condition(obj, name).get("status") == "True":
            return Health("failed", _explained(condition(obj, name)))
    if condition(obj, "Complete").get("status") == "True":
        return Health("ready", "complete")
    if dig(obj, "spec", "suspend"):
        return Health("ready", "suspended")
    return Health("progressing", f"{_count(obj, 'active')} pods active, {_count(obj, 'failed')} failed")


def _pod(obj: Object) -> Health:
    status = mapping(obj, "status")
    if status.get("phase") == "Succeeded":
        return Health("ready", "completed")
    if status.get("phase") == "Failed":
        return Health("failed", _explained({"type": "failed", **status}))
    if condition(obj, "Ready").get("status") == "True":
        return Health("ready", "ready")
    for container in each(status, "initContainerStatuses") + each(status, "containerStatuses"):
        if reason := dig(container, "state", "waiting", "reason"):
            return Health("progressing", f"container {container.get('name')}: {reason}")
    return Health("progressing", f"{str(status.get('phase', 'Pending')).lower()}, not ready")


def _by_condition(name: str) -> Callable[[Object], Health]:
    def judge(obj: Object) -> Health:
        entry = condition(obj, name)
        if entry.get("status") == "True":
            return Health("ready", name.lower())
        return Health("progressing", f"not {name.lower()}" + (f" ({_explained(entry)})" if entry else ""))

    return judge


def _crd(obj: Object) -> Health:
    names = condition(obj, "NamesAccepted")
    return Health("failed", _explained(names)) if names.get("status") == "False" else _by_condition("Established")(obj)


def _claim(obj: Object) -> Health:
    phase = str(dig(obj, "status", "phase") or "Pending")
    return Health("ready" if phase == "Bound" else "failed" if phase == "Lost" else "progressing", phase.lower())


def _custom_resource(obj: Object) -> Health:
    status = mapping(obj, "status")
    if not status:
        return Health("untouched", "has no status")
    return _by_conditions(obj) or _by_phase(status) or _by_counts(obj) or Health("ready", "has a status")


def _by_conditions(obj: Object) -> Health | None:
    generation = dig(obj, "metadata", "generation")
    for name in (*_FAILED_CONDITIONS, *_READY_CONDITIONS):
        entry = condition(obj, name)
        is_true = entry.get("status") == "True"
        if not entry or (name in _FAILED_CONDITIONS and not is_true):
            continue
        if _is_behind(entry.get("observedGeneration"), generation):
            return Health("progressing", f"its condition {name} is from before generation {generation}")
        if name in _FAILED_CONDITIONS:
            return Health("failed", _explained(entry))
        return _by_condition(name)(obj)
    return None


def _by_phase(status: Object) -> Health | None:
    phase = str(status.get("phase") or status.get("state")).lower()
    states: tuple[tuple[State, tuple[str, ...]], ...] = (
        ("ready", _GOOD_PHASES),
        ("failed", _BAD_PHASES),
        ("progressing", _WAITING_PHASES),
    )
    return next((Health(state, phase) for state, phases in states if phase in phases), None)


def _by_counts(obj: Object) -> Health | None:
    """A custom workload, such as a CloneSet, counts its pods as the built-in ones do."""
    status = mapping(obj, "status")
    if not isinstance(dig(obj, "spec", "replicas"), int) or not ({"readyReplicas", "replicas"} & set(status)):
        return None
    ready, wanted = _count(obj, "readyReplicas"), _wanted(obj)
    settled = ready == wanted == status.get("replicas", wanted)
    return Health("ready" if settled else "progressing", f"{ready} of {wanted} pods ready")


_JUDGES: dict[tuple[str, str], Callable[[Object], Health]] = {
    ("", "Pod"): _pod,
    ("", "Node"): _by_condition("Ready"),
    ("", "PersistentVolumeClaim"): _claim,
    ("", "ReplicationController"): _replica_set,
    ("apps", "Deployment"): _deployment,
    ("apps", "ReplicaSet"): _replica_set,
    ("apps", "StatefulSet"): _stateful_set,
    ("apps", "DaemonSet"): _daemon_set,
    ("apps.openshift.io", "DeploymentConfig"): _deployment,
    ("batch", "Job"): _job,
    ("apiextensions.k8s.io", "CustomResourceDefinition"): _crd,
    ("apiregistration.k8s.io", "APIService"): _by_condition("Available"),
}
