# SPDX-License-Identifier: GPL-3.0-or-later
"""What an operator made for one copy of a sample, and whether that works."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from ..._base.objects import (
    Object,
    annotations_of,
    condition,
    dig,
    each,
    is_terminating,
    labels_of,
    name_of,
    namespace_of,
    uid_of,
)
from ..facts.workloads import created, is_ready
from ..health.assess import assess
from ..health.state import Health
from ..health.vocabulary import words
from ..wording import title
from .samples import is_custom, last_key, leaves

PVC = "PersistentVolumeClaim"
_LONG_RUNNING = ("Deployment", "StatefulSet", "DaemonSet")
_FINISHED_WORDS = frozenset({"complete", "completed", "succeeded", "finished", "done"})
# Deleting an object of another kind may lose data or a credential, or run a task again.
_REPLACEABLE = (
    *_LONG_RUNNING,
    *("Service", "ConfigMap", "ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding", "Pod"),
    *("PodDisruptionBudget", "NetworkPolicy", "Ingress", "HorizontalPodAutoscaler", "CronJob"),
)


@dataclass(frozen=True)
class Family:
    resource: Object  # empty once it is gone
    children: list[Object] = field(default_factory=list)  # what the operator itself made
    descendants: list[Object] = field(default_factory=list)  # the children, and what they own
    adopted: list[Object] = field(default_factory=list)  # older than the resource, and now owned by it or a child

    @property
    def pods(self) -> list[Object]:
        """Those that are meant to keep running, terminating ones included."""
        return [obj for obj in self.descendants if obj["kind"] == "Pod" and not is_task(obj)]

    @property
    def ready_pods(self) -> list[Object]:
        return [pod for pod in self.pods if is_ready(pod)]

    @property
    def workloads(self) -> list[Object]:
        bare = [pod for pod in self.pods if pod in self.children]
        found = [*(obj for obj in self.descendants if obj["kind"] in _LONG_RUNNING), *bare]
        return [obj for obj in found if not is_terminating(obj)]

    @property
    def wants_pods(self) -> bool:
        return bool(self.pods) or any(dig(obj, "spec", "replicas") for obj in self.workloads)

    @property
    def is_unschedulable(self) -> bool:
        return any(condition(pod, "PodScheduled").get("reason") == "Unschedulable" for pod in self.pods)

    def unready_workload(self) -> str:
        states = ((obj, assess(obj)) for obj in self.workloads)
        return next((f"{title(obj)} is not ready: {health.message}" for obj, health in states if not health.ready), "")

    def runs_once(self, health: Health) -> bool:
        """Such as a backup, which rightly ignores whatever happens after its end."""
        has_tasks = any(map(is_task, self.children))
        says_so = bool(_FINISHED_WORDS.intersection(words(health.message))) and not self.children
        return not self.workloads and (has_tasks or says_so)

    def replaceable(self, generated: Collection[str]) -> list[Object]:
        """The children that hold no data. `generated` has the UIDs of those whose content differs between copies."""
        holders = {uid for obj in self.descendants if obj["kind"] in (PVC, "Secret") for uid in owner_uids(obj)}
        return [
            obj
            for obj in self.children
            if obj["kind"] in _REPLACEABLE
            and not is_task(obj)
            and uid_of(obj) not in holders
            and not (obj["kind"] == "ConfigMap" and uid_of(obj) in generated)
            and dig(obj, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") != "Delete"
        ]


def owner_uids(obj: Object) -> set[str]:
    return {str(owner.get("uid")) for owner in each(obj, "metadata", "ownerReferences")}


def is_task(obj: Object) -> bool:
    return bool(obj["kind"] == "Job" or (obj["kind"] == "Pod" and dig(obj, "spec", "restartPolicy") != "Always"))


def family_of(
    original: Object,
    token: str,
    companions: Collection[Object],
    objects: Iterable[Object],
    existing: Collection[str] = (),
    members: Collection[str] = (),
) -> Family:
    """`original` is the copy as it was created. `companions` are the objects that we created with it.

    An object belongs to it by owner references, by the random `token` of its name, or because its UID is in `members`.
    None does whose UID is in `existing`.
    """

    def is_older(obj: Object) -> bool:
        return uid_of(obj) in existing or created(obj) < created(original)

    # A kind may be watched in several versions.
    uid, version = uid_of(original), original["apiVersion"]
    by_uid = {key: obj for obj in objects if (key := uid_of(obj)) != uid or obj["apiVersion"] == version}
    known: dict[str, bool | None] = {uid: True, **dict.fromkeys(map(uid_of, companions), False)}

    def belongs(key: str) -> bool | None:
        """None when nothing says whose it is."""
        if key not in known and key in by_uid:
            known[key] = None  # owner references can form a loop
            obj = by_uid[key]
            owners = {belongs(owner) for owner in owner_uids(obj)}
            if is_older(obj):
                return None
            is_marked = key in members or any(uid in mark or (token and token in mark) for mark in _marks(obj))
            known[key] = True if True in owners else False if False in owners else is_marked or None
        return known.get(key)

    def is_for_companion(obj: Object) -> bool:
        """Such as the volume of the database that a backup names. It has the same token."""
        marks = " ".join(_marks(obj))
        is_own = uid in marks or name_of(original) in marks
        return not is_own and any(name_of(other) in marks for other in companions if is_custom(other))

    descendants = [obj for key, obj in by_uid.items() if key != uid and belongs(key)]
    descendants.sort(key=lambda obj: (obj["kind"], name_of(obj)))
    children = [obj for obj in descendants if uid in owner_uids(obj) or not (owner_uids(obj) or is_for_companion(obj))]
    adopted = [obj for obj in by_uid.values() if any(map(known.get, owner_uids(obj))) and is_older(obj)]
    return Family(by_uid.get(uid, {}), children, descendants, adopted)


def _marks(obj: Object) -> tuple[str, ...]:
    return name_of(obj), *labels_of(obj).values(), *annotations_of(obj).values()


def is_collected(child: Object, owner: Object) -> bool:
    """Whether the garbage collector deletes it. That ignores a namespaced owner of a cluster-scoped object."""
    return owner_uids(child) == {uid_of(owner)} and bool(namespace_of(child) or not namespace_of(owner))


def why_kept(child: Object, family: Family) -> str:
    """Why a child may outlive its resource on purpose; empty if nothing says so."""
    policies = (f"{last_key(path)} {value}" for path, value in leaves(family.resource.get("spec")) if value)
    marks = (f"{key} {value}" for key, value in annotations_of(child).items() if len(value) < 20)
    if child["kind"] in (PVC, "PersistentVolume", "VolumeSnapshot"):
        return "it holds data"
    if child["kind"] == "Secret" and any(obj["kind"] == PVC for obj in family.descendants):
        return "it may be needed to open the data that is kept"
    if any(re.search(r"(?i)policy (retain|orphan|keep)|(keep|retain)\w* true", text) for text in (*policies, *marks)):
        return "a setting asks for that"
    return ""
