# SPDX-License-Identifier: GPL-3.0-or-later
"""What happens to every release in time: a pod is replaced, a workload is rolled, the chart is applied again."""

from __future__ import annotations

import contextlib
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from .._base.errors import SeatrialError
from .._base.findings import Finding, Fix, Gap, ObjectRef
from .._base.objects import (
    Object,
    dig,
    each,
    is_terminating,
    labels_of,
    mapping,
    name_of,
    namespace_of,
    pod_template,
    uid_of,
)
from .._base.progress import progress
from .._base.selectors import selects
from .._clients.kube.discovery import PODS, SERVICES
from .._clients.kube.streams import execute
from .._clients.kube.watcher import Watches
from .._diagnose.connections import start_dial
from .._judge.facts.workloads import is_ready
from .._judge.health.assess import assess
from .._judge.wording import counted, title
from .._snapshot.questions import ConnectAnswer
from .chart import Chart
from .deploy import deploy
from .health import HealthCheck
from .labels import Use
from .monitor import FaultMonitor
from .objects import pods_of, runs
from .release import Release
from .stage import StageReport

CODES = {
    "pod-not-replaced": "A workload did not replace a deleted pod, or did not finish a rollout.",
    "reapply-changes-secret": "Applying the same chart again changes a Secret.",
    "reapply-restarts-pods": "Applying the same chart again restarts a workload's pods.",
    "restart-loses-data": "What was written to a PersistentVolumeClaim is gone after the pod is replaced.",
    "rollout-drops-connections": "A Service refused connections while its workload was rolled.",
}

_REPLACE_THEIR_PODS = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController")
_SECONDS_BETWEEN_CONNECTIONS = 0.1
_SECONDS_FOR_EXEC = 30
_SECONDS_FOR_ENDPOINTS = 30
_FIRST_CONNECTIONS = 6


class _Mount(NamedTuple):
    container: str
    path: str
    claim: str


class ResilienceTrial:
    """The caller makes sure that the release is a throwaway."""

    def __init__(self, release: Release, chart: Chart, use: Use, health: HealthCheck) -> None:
        self._release, self._client, self._chart, self._use, self._health = release, release.client, chart, use, health
        self._marker = f".seatrial-{uuid.uuid4().hex[:8]}"

    def run(self) -> StageReport:
        report, rows = StageReport(), []
        steps: list[tuple[str, Callable[[Object], StageReport], Object]] = []
        for workload in self._live(report.gaps, *_REPLACE_THEIR_PODS, "Pod"):
            pods = self._ready_pods(workload)
            if workload["kind"] == "Pod" or not pods:
                why = "it has no ready pod" if not pods else "no controller would replace it"
                report.not_covered.append(Gap(f"replacing a pod of {title(workload)}", why))
                continue
            steps.append((f"replace a pod of {title(workload)}", self._replace_pod, workload))
            if len(pods) > 1:
                steps.append((f"roll {title(workload)}", self._roll, workload))
        for name, step, workload in [*steps, ("apply the chart again", lambda _: self._apply_again(), {})]:
            progress(name)
            self._health.note_start()
            result = step(workload)
            rows.append((name, result.status(self._release.context.options.waivers), result.summary))
            report.absorb(result)
            if rows[-1][1] == "failed":
                break
        passed = sum(status == "passed" for _, status, _ in rows)
        report.summary = f"{passed} of {counted(len(steps) + 1, 'step')} passed"
        report.details = []
        report.add_table("Steps", ("Step", "Result", "Observed"), rows)
        return report

    def _replace_pod(self, workload: Object) -> StageReport:
        report, before = StageReport(), pods_of(self._release.cluster, [workload], [])
        old = next(iter(self._ready_pods(workload)), None)
        if not old:
            return StageReport.unchecked(f"replacing a pod of {title(workload)}", "it has no ready pod any more")
        marked = []
        for mount in _claim_mounts(old):
            if self._shell(old, mount, 'echo > "$1"') == 0:
                marked.append(mount)
            else:
                why = f"no file could be written to {mount.path}, which needs pods/exec and sh in the image"
                report.not_covered.append(Gap(f"the data in PersistentVolumeClaim {mount.claim}", why))
        self._client.delete(PODS, name_of(old), namespace_of(old), uid=uid_of(old))

        def successors(pods: list[Object]) -> list[Object]:
            return [pod for pod in pods if uid_of(pod) not in map(uid_of, before) and is_ready(pod)]

        def is_back(pods: list[Object]) -> bool:
            return uid_of(old) not in map(uid_of, pods) and bool(successors(pods))

        report.absorb(self._wait(workload, is_back, f"replace its deleted pod {name_of(old)}"))
        if report.broken:
            return report
        report.summary = "it came back"
        report.absorb(self._health.check())
        for new in successors(self._ready_pods(workload))[:1]:
            for mount in marked:
                code = self._shell(new, mount, '[ -e "$1" ] || exit 44; rm -f "$1"')
                if code == 44:
                    report.findings.append(_lost_data(workload, mount))
                elif code is None:
                    report.gaps.append(Gap(f"the data in PersistentVolumeClaim {mount.claim}", "exec failed"))
                else:
                    report.summary += f", with its data in {mount.path}"
        return report

    def _roll(self, workload: Object) -> StageReport:
        what, namespace = f"connections while {title(workload)} rolls", namespace_of(workload)
        strategy = mapping(workload, "spec", "strategy") or mapping(workload, "spec", "updateStrategy")
        if strategy.get("type", "OnDelete") == "OnDelete" or dig(strategy, "rollingUpdate", "partition"):
            return StageReport(skipped=True, not_covered=[Gap(what, "it does not replace all its pods by itself")])
        target = self._serving_port(workload)
        if not target:
            return StageReport(skipped=True, not_covered=[Gap(what, "no Service in front of it accepts ours")])
        old = {uid_of(pod) for pod in self._ready_pods(workload)}
        resource = self._client.resource_of(workload)
        restart = {"metadata": {"annotations": {"seatrial.k8s/rolled": self._marker}}}
        self._client.patch(resource, name_of(workload), namespace, {"spec": {"template": restart}})
        dials: list[Future[ConnectAnswer]] = []

        def is_rolled(pods: list[Object]) -> bool:
            if old & set(map(uid_of, pods)):
                return False
            return assess(self._client.get(resource, name_of(workload), namespace) or {}).ready

        def connect() -> None:
            dials.append(start_dial(self._client, SERVICES, namespace, *target))

        report = self._wait(workload, is_rolled, "finish its rollout", connect)
        outcomes = [dial.result().outcome for dial in dials]
        accepted, refused = outcomes.count("accepted"), outcomes.count("refused")
        report.summary = (
            f"{counted(len(dials), 'connection')}: {refused} refused, {len(dials) - accepted - refused} unanswered"
        )
        if accepted < len(dials) and not report.broken:
            summary = f"While {title(workload)} rolled, Service {target[0]} got {report.summary}."
            fix = Fix("Use a RollingUpdate, a readinessProbe on that port, and a preStop sleep of a few seconds.")
            report.findings.append(
                Finding("rollout-drops-connections", "warning", ObjectRef.of(workload), summary, fix)
            )
        return report if report.broken else report.absorb(self._health.check())

    def _apply_again(self) -> StageReport:
        gaps: list[Gap] = []
        before = {ObjectRef.of(obj): obj for obj in self._live(gaps, *_REPLACE_THEIR_PODS, "Secret")}
        report = deploy(self._release, self._chart, self._use)
        after = self._release.cluster.find(before, gaps)
        changes = [finding for ref in after for finding in _changes(ref, before[ref], after[ref])]
        if not report.broken:
            report.summary = f"{counted(len(changes), 'object')} changed"
            report.absorb(self._health.check())
        return report.absorb(StageReport(findings=changes, gaps=gaps))

    def _wait(
        self,
        workload: Object,
        is_done: Callable[[list[Object]], bool],
        goal: str,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> StageReport:
        """The report is broken if the workload's pods did not get there."""
        release, ref = self._release, ObjectRef.of(workload)
        scope, deadline = release.scope([ref], whole=False), time.monotonic() + release.timeout
        monitor = FaultMonitor(release.context, release.cluster, scope)
        with Watches(self._client) as watches, contextlib.closing(monitor):
            pods = watches.of(PODS, ref.namespace)
            while not is_done([pod for pod in pods.objects() if runs(workload, pod)]):
                if monitor.faults() or time.monotonic() > deadline:
                    summary, fix = f"{title(workload)} did not {goal}.", Fix("Raise timeout if it is only slow.")
                    causes = monitor.faults() or release.causes(scope).findings
                    return StageReport.failure("", [*causes, Finding("pod-not-replaced", "error", ref, summary, fix)])
                meanwhile()
                time.sleep(_SECONDS_BETWEEN_CONNECTIONS)
        return StageReport()

    def _serving_port(self, workload: Object) -> tuple[str, int] | None:
        """A Service that publishes pods that are not ready is for peers, and refuses connections by design."""
        targets, namespace = [], namespace_of(workload)
        for service in self._live([], "Service"):
            spec = mapping(service, "spec")
            is_in_front = spec.get("selector") and selects(spec["selector"], labels_of(pod_template(workload)))
            if is_in_front and namespace_of(service) == namespace and not spec.get("publishNotReadyAddresses"):
                targets += [(name_of(service), p["port"]) for p in each(spec, "ports") if p["protocol"] == "TCP"]
        # The Service's endpoints may still hold the pod that the step before has replaced.
        deadline = time.monotonic() + _SECONDS_FOR_ENDPOINTS
        while targets and time.monotonic() < deadline:
            for target in targets:
                dials = [start_dial(self._client, SERVICES, namespace, *target) for _ in range(_FIRST_CONNECTIONS)]
                outcomes = {dial.result().outcome for dial in dials}
                if outcomes in ({"accepted"}, {"forbidden"}):
                    return target if "accepted" in outcomes else None
            time.sleep(0.5)
        return None

    def _live(self, gaps: list[Gap], *kinds: str) -> list[Object]:
        items = [item for item in self._release.history()[-1].content.resources if item.kind in kinds]
        return [obj for _, obj in self._release.cluster.live(items, self._release.namespace, gaps)]

    def _ready_pods(self, workload: Object) -> list[Object]:
        pods = pods_of(self._release.cluster, [workload], [])
        return [pod for pod in pods if is_ready(pod) and not is_terminating(pod)]

    def _shell(self, pod: Object, mount: _Mount, script: str) -> int | None:
        """Runs a script with the marker file's path as $1. None if it could not be run."""
        command = ["sh", "-c", script, "sh", f"{mount.path}/{self._marker}"]
        with contextlib.suppress(SeatrialError):
            ran = execute(self._client, namespace_of(pod), name_of(pod), mount.container, command, _SECONDS_FOR_EXEC)
            return ran.exit_code
        return None


def _claim_mounts(pod: Object) -> list[_Mount]:
    """Each writable place in a PersistentVolumeClaim, once."""
    claims = {v["name"]: dig(v, "persistentVolumeClaim", "claimName") for v in each(pod, "spec", "volumes")}
    mounts: dict[object, _Mount] = {}
    for container in each(pod, "spec", "containers"):
        for mount in each(container, "volumeMounts"):
            if (claim := claims.get(mount["name"])) and not mount.get("readOnly"):
                place = (claim, mount.get("subPath"), mount.get("subPathExpr"))
                mounts.setdefault(place, _Mount(container["name"], mount["mountPath"], claim))
    return list(mounts.values())


def _lost_data(workload: Object, mount: _Mount) -> Finding:
    summary = (
        f"A file that was written to {mount.path} (PersistentVolumeClaim {mount.claim}) was gone after a pod of "
        f"{title(workload)} was replaced."
    )
    fix = Fix("Make sure that nothing clears the folder at start, and that its subPath is the same for each new pod.")
    return Finding("restart-loses-data", "error", ObjectRef.of(workload), summary, fix)


def _changes(ref: ObjectRef, before: Object, after: Object) -> list[Finding]:
    fix = Fix("Remove random values and timestamps from its template, or keep the existing value with lookup.")
    lead = "Applying the same chart with the same values again"
    if pod_template(before) != pod_template(after):
        summary = f"{lead} changes the pod template of {ref.kind} {ref.name}, and so restarts its pods."
        return [Finding("reapply-restarts-pods", "error", ref, summary, fix)]
    old, new = mapping(before, "data"), mapping(after, "data")
    if keys := sorted(key for key in {*old, *new} if old.get(key) != new.get(key)):
        summary = f"{lead} changes {', '.join(keys)} in Secret {ref.name}."
        return [Finding("reapply-changes-secret", "error", ref, summary, fix)]
    return []
