# SPDX-License-Identifier: GPL-3.0-or-later
"""A diagnosis that does not call a container without probes healthy only because it has had no time to crash."""

from __future__ import annotations

from dataclasses import replace

from .._base.findings import Gap, ObjectRef
from .._base.objects import Object, controller_of, is_terminating, name_of, namespace_of, uid_of
from .._base.redact import Redactor
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import PODS
from .._clients.kube.errors import ApiError
from .._clients.kube.watcher import Watches
from .._judge.facts.view import View
from .._snapshot.scope import Scope
from .._snapshot.snapshot import Snapshot
from .api import Diagnosis, diagnose
from .exits import MOST_LOGS, STATUS_SECONDS, UPTIME_SECONDS, Exits, seconds_short_of, start_of, unprobed_statuses

_MOST_DIAGNOSES = 4  # the kubelet's first restart is immediate, so only a later crash stays in the status


def diagnose_after_start_up(client: KubeClient, scope: Scope, redactor: Redactor) -> Diagnosis:
    for _ in range(_MOST_DIAGNOSES):
        diagnosis = diagnose(client, scope, redactor)
        young = [] if diagnosis.healthy is False else _young_pods(client, diagnosis.snapshot)
        try:
            if not (exited := _exiting_pods(client, young)):
                return diagnosis
        except ApiError as error:
            return _with_gaps(diagnosis, young, f"it has only just started, and cannot be watched ({error.message})")
    return _with_gaps(diagnosis, exited, "a container exited while it was diagnosed")


def _young_pods(client: KubeClient, snapshot: Snapshot) -> list[Object]:
    """Not those of Jobs, which are meant to end."""
    view, then = View(snapshot), snapshot.taken_at + client.transport.clock_skew
    return [
        pod
        for pod in snapshot.of_kind("Pod")
        if any(seconds_short_of(UPTIME_SECONDS, status, then) for status in unprobed_statuses(pod))
        and controller_of(pod).get("kind") != "Job"
        and view.in_scope(pod)
    ][:MOST_LOGS]


def _exiting_pods(client: KubeClient, young: list[Object]) -> list[Object]:
    """Those in which a container ends before it has reached its uptime. By the return, their statuses show that."""
    before, exits = {uid_of(pod): _starts(pod) for pod in young}, Exits(client)
    with Watches(client) as watches:
        each_pod = [
            watches.of(PODS, namespace_of(pod), field_selector=f"metadata.name={name_of(pod)}") for pod in young
        ]

        def live() -> list[Object]:
            pods = (pod for watch in each_pod for pod in watch.objects())
            return [pod for pod in pods if uid_of(pod) in before and not is_terminating(pod)]

        exits.follow_unprobed(live(), UPTIME_SECONDS)
        watches.wait_until(lambda: not any(map(exits.hidden_in, live())), STATUS_SECONDS)
        return [pod for pod in live() if _starts(pod) != before[uid_of(pod)]]


def _starts(pod: Object) -> list[object]:
    return [(status.get("restartCount"), start_of(status)) for status in unprobed_statuses(pod)]


def _with_gaps(diagnosis: Diagnosis, pods: list[Object], reason: str) -> Diagnosis:
    gaps = [Gap(str(ObjectRef.of(pod)), reason) for pod in pods]
    return replace(diagnosis, not_checked=[*diagnosis.not_checked, *gaps])
