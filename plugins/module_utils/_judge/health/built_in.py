# SPDX-License-Identifier: GPL-3.0-or-later
"""The health of Kubernetes' own kinds, by the rules of their controllers."""

from __future__ import annotations

from collections.abc import Callable

from ..._base.objects import Object, condition, dig, each, mapping
from .state import Health, explain


def _count(obj: Object, field: str) -> int:
    value = dig(obj, "status", field)
    return value if isinstance(value, int) else 0


def _wanted(obj: Object) -> int:
    replicas = dig(obj, "spec", "replicas")
    return replicas if isinstance(replicas, int) else 1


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
        return Health("failed", explain(progressing), terminal=True)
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
            return Health("failed", explain(condition(obj, name)), terminal=True)
    if condition(obj, "Complete").get("status") == "True":
        return Health("ready", "complete")
    if dig(obj, "spec", "suspend"):
        return Health("suspended", "suspended")
    return Health("progressing", f"{_count(obj, 'active')} pods active, {_count(obj, 'failed')} failed")


def _pod(obj: Object) -> Health:
    status = mapping(obj, "status")
    if status.get("phase") == "Succeeded":
        return Health("ready", "completed")
    if status.get("phase") == "Failed":
        return Health("failed", explain({"type": "failed", **status}), terminal=True)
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
        return Health("progressing", f"not {name.lower()}" + (f" ({explain(entry)})" if entry else ""))

    return judge


def _cron_job(obj: Object) -> Health:
    return Health("suspended", "suspended") if dig(obj, "spec", "suspend") else Health("ready", "scheduled")


def _definition(obj: Object) -> Health:
    for name, bad in (("NamesAccepted", "False"), ("NonStructuralSchema", "True")):
        if condition(obj, name).get("status") == bad:
            return Health("failed", explain(condition(obj, name)), terminal=True)
    return _by_condition("Established")(obj)


def _volume_or_claim(obj: Object) -> Health:
    phase = str(dig(obj, "status", "phase") or "Pending")
    if phase in ("Lost", "Failed"):
        return Health("failed", phase.lower(), terminal=True)
    return Health("ready" if phase in ("Bound", "Available") else "progressing", phase.lower())


def _load_balancer(obj: Object) -> Health:
    if obj.get("kind") == "Service" and dig(obj, "spec", "type") != "LoadBalancer":
        return Health("ready", "exists")
    if each(obj, "status", "loadBalancer", "ingress"):
        return Health("ready", "has an address")
    return Health("progressing", "no load balancer has given it an address")


def _autoscaler(obj: Object) -> Health:
    if dig(obj, "apiVersion") == "autoscaling/v1":
        return Health("unknown", "autoscaling/v1 shows no conditions; read it as autoscaling/v2")
    for name in ("AbleToScale", "ScalingActive"):
        entry = condition(obj, name)
        if entry.get("reason") == "ScalingDisabled":
            return Health("suspended", explain(entry))
        if entry.get("status") == "False":
            return Health("failed", explain(entry))
    return _by_condition("AbleToScale")(obj)


def _disruption_budget(obj: Object) -> Health:
    if not _count(obj, "observedGeneration"):
        return Health("progressing", "its controller has not yet seen it")
    if (entry := condition(obj, "DisruptionAllowed")).get("reason") == "SyncFailed":
        return Health("failed", explain(entry))
    healthy, wanted = _count(obj, "currentHealthy"), _count(obj, "desiredHealthy")
    return Health("ready" if healthy >= wanted else "progressing", f"{healthy} pods healthy, {wanted} required")


def _signing_request(obj: Object) -> Health:
    for name in ("Denied", "Failed"):
        if entry := condition(obj, name):
            return Health("failed", explain(entry), terminal=True)
    return Health("ready", "issued") if dig(obj, "status", "certificate") else Health("progressing", "not issued")


# The other built-in kinds are configuration: no controller reports on them, and they work once they exist.
READERS: dict[tuple[str, str], Callable[[Object], Health]] = {
    ("", "Pod"): _pod,
    ("", "Node"): _by_condition("Ready"),
    ("", "PersistentVolumeClaim"): _volume_or_claim,
    ("", "PersistentVolume"): _volume_or_claim,
    ("", "Service"): _load_balancer,
    ("", "ReplicationController"): _replica_set,
    ("apps", "Deployment"): _deployment,
    ("apps", "ReplicaSet"): _replica_set,
    ("apps", "StatefulSet"): _stateful_set,
    ("apps", "DaemonSet"): _daemon_set,
    ("apps.openshift.io", "DeploymentConfig"): _deployment,
    ("batch", "Job"): _job,
    ("batch", "CronJob"): _cron_job,
    ("autoscaling", "HorizontalPodAutoscaler"): _autoscaler,
    ("policy", "PodDisruptionBudget"): _disruption_budget,
    ("networking.k8s.io", "Ingress"): _load_balancer,
    ("certificates.k8s.io", "CertificateSigningRequest"): _signing_request,
    ("apiextensions.k8s.io", "CustomResourceDefinition"): _definition,
    ("apiregistration.k8s.io", "APIService"): _by_condition("Available"),
}
