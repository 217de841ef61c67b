# SPDX-License-Identifier: GPL-3.0-or-later
"""Pods grouped under the object that a person would edit."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from ..._base.objects import (
    Object,
    annotations_of,
    condition,
    controller_of,
    dig,
    each,
    epoch,
    is_terminating,
    labels_of,
    mapping,
    name_of,
    namespace_of,
    pod_template,
)
from ..._snapshot.kinds import DEPLOYMENT_CONFIG, Key, key_of, kind_name, kind_of
from ..._snapshot.snapshot import Snapshot
from ..wording import patch, title

WORKLOAD_KINDS = ("Deployment", "StatefulSet", "DaemonSet", "CronJob", DEPLOYMENT_CONFIG)
POD_OWNER_KINDS = ("ReplicaSet", "ReplicationController", "Job")
IMAGE_REASONS = frozenset(
    {
        "ErrImagePull",
        "ImagePullBackOff",
        "InvalidImageName",
        "ErrImageNeverPull",
        "ImageInspectError",
        "RegistryUnavailable",
        "SignatureValidationFailed",
    }
)
_LONGEST_CRASH_CYCLE = 600


@dataclass(eq=False)
class Workload:
    obj: Object
    now: float
    pods: list[Object] = field(default_factory=list)
    pod_owners: list[Object] = field(default_factory=list)  # its ReplicaSets or Jobs
    identical_pods: list[Object] = field(default_factory=list)  # other bare pods with the same spec and state

    def __post_init__(self) -> None:
        self.key = key_of(self.obj)
        self.kind, self.namespace, self.name = self.key
        self.title = title(self.obj)

    @cached_property
    def template(self) -> Object:
        return pod_template(self.obj) or (self.pods[0] if self.pods else {})

    @cached_property
    def spec(self) -> Object:
        return mapping(self.template, "spec")

    @cached_property
    def labels(self) -> dict[str, str]:
        return labels_of(self.template)

    @property
    def account(self) -> str:
        return str(self.spec.get("serviceAccountName") or self.spec.get("serviceAccount") or "default")

    @property
    def is_batch(self) -> bool:
        return self.kind in ("Job", "CronJob") or self.spec.get("restartPolicy") in ("Never", "OnFailure")

    @cached_property
    def desired_replicas(self) -> int:
        """How many pods should run; none when it is finished, or idle on purpose."""
        if is_terminating(self.obj) or dig(self.obj, "spec", "suspend") or job_is(self.obj, "Complete"):
            return 0
        if self.kind == "Pod":
            return int(dig(self.obj, "status", "phase") != "Succeeded")
        count = dig(self.obj, "status", "desiredNumberScheduled")
        count = count if self.kind == "DaemonSet" else dig(self.obj, "spec", "replicas")
        return count if isinstance(count, int) else 1

    @cached_property
    def current_owners(self) -> list[Object]:
        """What creates its pods now: the newest ReplicaSet, the Jobs that still count, or the object itself."""
        if self.kind == "CronJob":
            return self._jobs_that_count()
        if self.pod_owners:
            return [max(self.pod_owners, key=revision_of)]
        return [self.obj]

    def _jobs_that_count(self) -> list[Object]:
        success = max((created(job) for job in self.pod_owners if job_is(job, "Complete")), default=0.0)
        success = max(success, epoch(dig(self.obj, "status", "lastSuccessfulTime")) or 0.0)
        return [
            job
            for job in sorted(self.pod_owners, key=created, reverse=True)
            if self.has_template_of(job)
            and not job_is(job, "Complete")
            and not (job_is(job, "Failed") and created(job) <= success)
        ]

    def has_template_of(self, other: Object) -> bool:
        never_changed = self.obj["metadata"].get("generation") == 1  # a webhook may have changed the other's template
        return never_changed or mapping(pod_template(other), "spec") == self.spec

    def pods_of(self, owner: Object) -> list[Object]:
        if owner is self.obj:
            return self.pods
        return [pod for pod in self.pods if controller_of(pod).get("name") == name_of(owner)]

    @cached_property
    def ready_pods(self) -> list[Object]:
        return [pod for pod in self.pods if is_ready(pod) and not is_flapping(pod, self.now)]

    @cached_property
    def unready_pods(self) -> list[Object]:
        """The pods of the current revision that should be running well and are not."""
        if not self.desired_replicas or len(self.ready_pods) == len(self.pods):
            return []
        observed = dig(self.obj, "status", "observedGeneration") if self.kind in WORKLOAD_KINDS else None
        if observed and observed < self.obj["metadata"].get("generation", 0):
            return []  # its pods are from before a change that its controller has yet to see
        fine = {id(pod) for pod in self.ready_pods}
        pods = [pod for owner in self.current_owners for pod in self.pods_of(owner) if id(pod) not in fine]
        pods = [pod for pod in pods if not is_terminating(pod) and not self.is_outdated(pod)]
        over = ("Succeeded",) if self.is_batch or self.kind == "Pod" else ("Succeeded", "Failed")
        return [pod for pod in pods if dig(pod, "status", "phase") not in over]

    def is_outdated(self, pod: Object) -> bool:
        """Whether the pod is from an earlier template, and its controller will not replace it while it is broken."""
        if self.kind == "DaemonSet" and dig(self.obj, "spec", "updateStrategy", "type") == "OnDelete":
            present = annotations_of(self.obj).get("deprecated.daemonset.template.generation")
            return bool(present) and labels_of(pod).get("pod-template-generation", present) != present
        update = dig(self.obj, "status", "updateRevision")
        if self.kind != "StatefulSet" or not update:
            return False
        ordinal = name_of(pod).rpartition("-")[2]
        held_back = ordinal.isdigit() and int(ordinal) < self.partition
        return not held_back and labels_of(pod).get("controller-revision-hash", update) != update

    @property
    def is_surging(self) -> bool:
        """A Deployment in the middle of a rollout."""
        return self.kind == "Deployment" and len(self.pods_of(self.current_owners[0])) < len(self.pods)

    @property
    def partition(self) -> int:
        return int(dig(self.obj, "spec", "updateStrategy", "rollingUpdate", "partition") or 0)

    @cached_property
    def pod_groups(self) -> list[list[Object]]:
        """Unready pods grouped by state, so that a thousand replicas are judged once. Most restarts come first."""
        groups: dict[object, list[Object]] = {}
        for pod in self.unready_pods:
            states = tuple(_coarse_state(status) for status in statuses_of(pod))
            groups.setdefault((bool(dig(pod, "spec", "nodeName")), states), []).append(pod)
        return [sorted(pods, key=self._rank) for pods in groups.values()]

    def _rank(self, pod: Object) -> tuple[int, float]:
        restarts = sum(status.get("restartCount", 0) for status in statuses_of(pod))
        return -restarts, -created(pod) if self.is_batch else created(pod)

    @cached_property
    def owners_missing_pods(self) -> list[Object]:
        """The owners that have fewer pods than they should."""
        return [owner for owner in self.current_owners if self.desired_replicas and self._lacks_pods(owner)]

    def _lacks_pods(self, owner: Object) -> bool:
        if owner["kind"] == "Pod":
            return False
        alive = [pod for pod in self.pods_of(owner) if dig(pod, "status", "phase") not in ("Succeeded", "Failed")]
        if owner.get("kind") == "Job":
            return not alive and not job_is(owner, "Failed")
        if kind_of(owner) not in (*WORKLOAD_KINDS, *POD_OWNER_KINDS):
            return False
        wanted = self.desired_replicas if owner is self.obj else dig(owner, "spec", "replicas") or 0
        return len(alive) < wanted

    @cached_property
    def is_serving(self) -> bool:
        """Whether all of its pods run well. A fault in its template then shows only when the next pod is created."""
        return bool(self.ready_pods) and not self.unready_pods and not self.owners_missing_pods

    def patch_pods(self, change: Object) -> list[str]:
        """The command for a change to its pod spec, unless that is immutable or an operator would undo it."""
        if self.kind not in ("Deployment", "StatefulSet", "DaemonSet") or controller_of(self.obj):
            return []
        return [patch(self.obj, {"spec": {"template": {"spec": change}}})]


def group_workloads(snapshot: Snapshot) -> list[Workload]:
    found = {key_of(obj): Workload(obj, snapshot.taken_at) for kind in WORKLOAD_KINDS for obj in snapshot.of_kind(kind)}
    by_member = dict(found)
    for obj in (obj for kind in (*POD_OWNER_KINDS, "Pod") for obj in snapshot.of_kind(kind)):
        is_pod, owner = obj["kind"] == "Pod", owner_key(obj)
        workload = by_member.get(owner) if owner else None
        if owner and not workload and obj["kind"] != "Job" and (parent := snapshot.get(owner)):
            workload = found[owner] = by_member[owner] = Workload(parent, snapshot.taken_at)
        if workload is None:
            workload = found[key_of(obj)] = Workload(obj, snapshot.taken_at)
        if is_pod:
            workload.pods.append(obj)
        else:
            by_member[key_of(obj)] = workload
            workload.pod_owners += [] if workload.obj is obj else [obj]
    return list(found.values())


def without_identical_pods(workloads: list[Workload]) -> list[Workload]:
    """Bare pods with one spec that all run well, or all wait for a node, are judged once, as replicas are."""
    first: dict[object, Workload] = {}
    for workload in workloads:
        likeness: object = workload.key
        if workload.kind == "Pod" and (workload.ready_pods or not workload.spec.get("nodeName")):
            spec = {**workload.spec, "nodeName": None}
            likeness = (workload.namespace, bool(workload.ready_pods), repr(spec))
        if first.setdefault(likeness, workload) is not workload:
            first[likeness].identical_pods.append(workload.obj)
    return list(first.values())


def owner_key(obj: Object) -> Key | None:
    owner = controller_of(obj)
    if not owner or owner.get("kind") == "Node":
        return None
    return Key(kind_name(owner.get("apiVersion"), owner.get("kind", "")), namespace_of(obj), owner.get("name", ""))


def created(obj: Object) -> float:
    return epoch(dig(obj, "metadata", "creationTimestamp")) or 0.0


def job_is(job: Object, state: str) -> bool:
    early = {"Complete": "SuccessCriteriaMet", "Failed": "FailureTarget"}[state]
    return job["kind"] == "Job" and any(condition(job, name).get("status") == "True" for name in (state, early))


def is_ready(pod: Object) -> bool:
    return condition(pod, "Ready").get("status") == "True" and not is_terminating(pod)


def statuses_of(pod: Object) -> list[Object]:
    status = pod.get("status") or {}
    return [*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())]


def is_flapping(pod: Object, now: float) -> bool:
    return any(status.get("restartCount") and is_between_crashes(status, now) for status in statuses_of(pod))


def is_between_crashes(status: Object, now: float) -> bool:
    """A container without probes is Ready between crashes. It has recovered once it runs clearly longer than before."""
    last = mapping(status, "lastState", "terminated")
    started = epoch(dig(status, "state", "running", "startedAt"))
    if not last or started is None:
        return False
    began, ended = epoch(last.get("startedAt")), epoch(last.get("finishedAt"))
    lasted = ended - began if began and ended else 0.0
    repeated = status.get("restartCount", 0) >= 2 or last.get("reason") == "OOMKilled" or not status.get("ready")
    margin = 30 if last.get("exitCode") in (137, 143) else 8  # a kill by a probe includes the grace period
    return repeated and lasted < _LONGEST_CRASH_CYCLE and now - started < 1.5 * lasted + margin


def _coarse_state(status: Object) -> object:
    reason = dig(status, "state", "waiting", "reason")
    if reason in IMAGE_REASONS:
        return "image"
    return "ended" if status.get("restartCount") else (reason, tuple(mapping(status, "state")), status.get("ready"))


def revision_of(owner: Object) -> tuple[int, float]:
    """Of a ReplicaSet or a ControllerRevision: its number, and its creation time to break a tie."""
    revision = str(owner.get("revision") or annotations_of(owner).get("deployment.kubernetes.io/revision", ""))
    return int(revision) if revision.isdigit() else 0, created(owner)


def allowed_startup_seconds(workload: Workload) -> float:
    """The start-up time that the spec itself allows."""
    probes = [
        mapping(c, name) for c in each(workload.spec, "containers") for name in ("startupProbe", "readinessProbe")
    ]
    budgets = (
        p.get("initialDelaySeconds", 0) + p.get("periodSeconds", 0) * p.get("failureThreshold", 0) for p in probes
    )
    return float(max(budgets, default=0) + (dig(workload.obj, "spec", "minReadySeconds") or 0))
