# SPDX-License-Identifier: GPL-3.0-or-later
"""Helm releases that are left pending or failed, read from Helm's own records."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base.findings import Gap
from ..._base.helm_metadata import HOOK, RELEASE_NAME
from ..._base.objects import Object, annotations_of, dig, labels_of, namespace_of
from ..._base.secrets.sources import is_helm_record
from ..._snapshot.kinds import stub
from ..facts.standby import has_only_standbys_left
from ..facts.view import View
from ..facts.workloads import Workload
from ..rule import ON_CLUSTER, Cause, rule, still_starting
from ..wording import duration, evidence_of, quoted

CODES = {
    "helm-release-pending": "A Helm release is left pending, which blocks every upgrade.",
    "helm-release-failed": "The last revision of a Helm release failed.",
    "helm-waits-for-standby": "Helm's --wait timed out on replicas that stand by for a Lease, and are never Ready.",
}

_HELM_TIMEOUT = 300
_IDLE_SECONDS = 20
_TIMED_OUT = re.compile("deadline exceeded|timed out waiting|not ready")


@rule(ON_CLUSTER)
def stuck_releases(view: View) -> Iterator[Cause]:
    history: dict[tuple[str, str], list[Object]] = {}
    for record in filter(is_helm_record, view.judged("Secret")):
        history.setdefault((namespace_of(record), labels_of(record)["name"]), []).append(record)
    for (namespace, name), records in history.items():
        if cause := _judge(view, stub("HelmRelease", namespace, name), sorted(records, key=_revision)):
            yield cause
            yield from _waited_for_standbys(view, cause.at, max(records, key=_revision))
    scope = view.snapshot.scope
    known = scope.release_name in {name for _, name in history} or any(view.in_scope(w.obj) for w in view.workloads)
    if scope.release_name and not known and all(view.covers("Secret", place) for place in scope.places):
        view.gaps.append(
            Gap(f"release {scope.release_name}", "none of its objects was found; check the name and namespace")
        )


def _revision(record: Object) -> int:
    version = labels_of(record).get("version", "")
    return int(version) if version.isdigit() else 0


def _judge(view: View, release: Object, records: list[Object]) -> Cause | None:
    last, name = records[-1], release["metadata"]["name"]
    status, members = labels_of(last).get("status", ""), _members(view, release)
    deployed_revisions = [_revision(record) for record in records if labels_of(record).get("status") == "deployed"]
    subject = f"Helm release {name} is {status} at revision {_revision(last)}"
    recovery = (
        f"`helm rollback {name} {deployed_revisions[-1]}`"
        if deployed_revisions
        else f"`helm uninstall {name}`, then install it again"
    )
    evidence = [evidence_of(last, "helm", f"status={status} {dig(last, 'release', 'description') or ''}")]
    if status == "failed":
        return Cause(
            "helm-release-failed",
            release,
            f"{subject}: {quoted(dig(last, 'release', 'description') or 'no reason is recorded')}",
            f"Fix the cause and upgrade again, or run {recovery}.",
            affected=[release],
            evidence=evidence,
            caused_by=[member.key for member in members],
        )
    if not status.startswith("pending") and status != "uninstalling":
        return None
    began = dig(last, "release", "last_deployed")
    age = max(view.age(last), view.since(began) if began and not began.startswith("0001") else 0)
    busy = [member for member in members if member.desired_replicas and (member.is_batch or not member.is_serving)]
    if age < (_HELM_TIMEOUT if busy else _IDLE_SECONDS):
        return still_starting(
            release, f"it is {status}, and Helm may still be running", [member.key for member in busy]
        )
    return Cause(
        "helm-release-pending",
        release,
        f"{subject}, and has been for {duration(age)}: the operation was probably interrupted. "
        'Helm refuses every upgrade with "another operation is in progress".',
        f"If no Helm command is running for it, run {recovery}. Its record is Secret {last['metadata']['name']}.",
        affected=[release],
        evidence=evidence,
        confidence="likely",
    )


def _waited_for_standbys(view: View, release: Object, record: Object) -> Iterator[Cause]:
    said = dig(record, "release", "description") or ""
    if labels_of(record).get("status") != "failed" or not _TIMED_OUT.search(said):
        return
    unready = [member for member in _members(view, release) if not view.health(member.obj).ready]
    for member in unready if all(has_only_standbys_left(view, member) for member in unready) else ():
        yield Cause(
            "helm-waits-for-standby",
            member.obj,
            f"{member.title} works, but only its leader is Ready: the other replicas stand by for a Lease. "
            f"Helm's --wait counts Ready pods, so release {release['metadata']['name']} timed out.",
            "Install without waiting (wait: false), run one replica, or let a standby pass its readinessProbe.",
            affected=[member.obj],
            evidence=[evidence_of(record, "helm", said)],
            confidence="likely",
        )


def _members(view: View, release: Object) -> list[Workload]:
    name = release["metadata"]["name"]
    workloads = (
        workload for workload in view.workloads_in(namespace_of(release)) if not view.is_old_hook(workload.obj)
    )
    return [
        workload
        for workload in workloads
        if name in (annotations_of(workload.obj).get(RELEASE_NAME), *labels_of(workload.obj).values())
        or HOOK in annotations_of(workload.obj)
    ]
