# SPDX-License-Identifier: GPL-3.0-or-later
"""The health stage. A container restart is a warning while the release starts, and an error once it was healthy."""

from __future__ import annotations

import contextlib
import math
import threading
import time
from dataclasses import replace
from typing import NamedTuple

from .._base.errors import SeatrialError
from .._base.findings import Evidence, Finding, Fix, Gap, ObjectRef, Severity, has_errors
from .._base.objects import Object, dig, is_terminating, mapping, name_of, namespace_of, pod_template, uid_of
from .._base.progress import progress
from .._clients.helm.history import Revision
from .._clients.helm.rendered import RenderedObject, RenderedRelease
from .._clients.kube.discovery import PODS
from .._clients.kube.errors import ApiError
from .._clients.kube.watcher import Watches
from .._judge.facts.workloads import statuses_of
from .._judge.messages.log_lines import fatal_lines, is_fault, parse_log
from .._judge.wording import counted, kubectl, quoted
from .objects import runs
from .readiness import wait_until_ready
from .record import ReleaseRecord
from .release import Release
from .secrets import learn_secrets
from .serving import check_serving
from .stage import StageReport

Counts = dict[str, int]  # of restarts, by pod UID and container name
_STEADY_SECONDS = 8  # a container without probes counts as ready between two crashes
_RETRY_ON_PURPOSE = ("Job", "CronJob")


class HealthCheck:
    def __init__(self, release: Release) -> None:
        self._release = release
        self._before: Counts | None = None  # before this run's install
        self._healthy: Counts | None = None
        self._restarts: _Restarts | None = None  # goes on watching after the health stage
        self._ready_at: float | None = None
        self._seconds_watched: float | None = None  # the longest time for which ready pods were watched
        self._watching = release.context.stack.enter_context(contextlib.ExitStack())

    def note_start(self) -> None:
        """Call this before an install, so that earlier restarts do not count against it."""
        history = self._release.history()
        with Watches(self._release.client) as watches:
            self._before = _Restarts(self._release, history[-1].content, watches).counts() if history else {}

    def check(self, crds: tuple[RenderedObject, ...] = (), settle: float = 0) -> StageReport:
        release, history = self._release, self._release.history()
        self._watching.close()
        self._healthy = self._restarts = self._ready_at = None
        if not history or history[-1].status != "deployed":
            return not_deployed(release, history)
        content = replace(history[-1].content, crds=crds)
        learn_secrets(content, release.context.redactor)
        restarts = _Restarts(release, content, self._watching.enter_context(Watches(release.client)))
        before = restarts.counts() if self._before is None else self._before
        report = self._wait_until_steady(content, restarts, before)
        if self._failed(report) or not release.cluster.runs_pods:
            return report
        self._remember(healthy := restarts.counts())
        self._ready_at = time.monotonic() if healthy else None
        report.findings += restarts.since(before, "warning")
        report.gaps += restarts.gaps
        if settle and restarts.watch_for(settle, healthy, "letting the release settle"):
            report.findings += self.restarts_since_healthy().findings
        elif settle:
            report = wait_until_ready(release, content).absorb(replace(report, details=[]))
        self._watching.callback(restarts.watch_in_background().set)
        self._restarts = restarts
        self._note_time_watched()
        return report.absorb(self._diagnose(content))

    def restarts_since_healthy(self) -> StageReport:
        """For a throwaway release, the health stage may have been in an earlier call."""
        release, baseline = self._release, self._healthy
        if baseline is None and release.context.options.throwaway:
            record = ReleaseRecord.read(release)
            baseline = record.restarts if record else None
        history = release.history() if baseline is not None else []
        if baseline is None or not history:
            return StageReport()
        learn_secrets(history[-1].content, release.context.redactor)
        with Watches(release.client) as watches:
            restarts = _Restarts(release, history[-1].content, watches, earlier=self._restarts)
            report = StageReport(findings=restarts.since(baseline, "error"), gaps=restarts.gaps)
            if report.findings:  # so that each restart is reported once
                self._remember(restarts.counts())
        self._note_time_watched()
        return report

    def not_watched(self) -> list[Gap]:
        if self._seconds_watched is None:
            return []
        reason = f"the pods were watched for {self._seconds_watched:.0f} s after they became ready; settle adds time"
        return [Gap("faults that appear later", reason)]

    def _note_time_watched(self) -> None:
        if self._ready_at is not None:
            self._seconds_watched = max(self._seconds_watched or 0, time.monotonic() - self._ready_at)

    def _wait_until_steady(self, content: RenderedRelease, restarts: _Restarts, before: Counts) -> StageReport:
        deadline = time.monotonic() + self._release.timeout
        while True:
            report = wait_until_ready(self._release, content)
            counts = restarts.counts()
            if has_errors(report.findings) or all(count <= before.get(key, 0) for key, count in counts.items()):
                return report
            if not restarts.watch_for(_STEADY_SECONDS, counts, "seeing whether a restarted container stays up"):
                return report
            if time.monotonic() > deadline:
                report.absorb(self._diagnose(content))
                if not self._failed(report):
                    report.findings += restarts.since(before, "error")
                return report

    def _failed(self, report: StageReport) -> bool:
        return has_errors(self._release.context.options.waivers.standing(report.findings))

    def _remember(self, counts: Counts) -> None:
        self._healthy = counts
        record = ReleaseRecord.read(self._release) if self._release.context.options.throwaway else None
        if record and record.restarts != counts:
            record.restarts = counts
            record.write(self._release)

    def _diagnose(self, content: RenderedRelease) -> StageReport:
        """Finds what readiness does not show: a dead port, an ignored custom resource, a denied request in a log."""
        release = self._release
        scope = release.scope(release.cluster.refs(content.without_tests, release.namespace))
        return check_serving(release, scope)


def not_deployed(release: Release, history: list[Revision]) -> StageReport:
    if not history:
        summary = f"Release {release.name} does not exist in namespace {release.namespace}."
        fix = Fix("Add the install stage, or correct release_name and release_namespace.")
        finding = Finding("release-not-deployed", "error", release.ref, summary, fix)
        return StageReport.failure("no such release", [finding])
    last = history[-1]
    learn_secrets(last.content, release.context.redactor)
    said = release.context.redactor.text(last.description)[:300].rstrip(".")
    summary = f"Release {release.name} is {last.status} at revision {last.number}: {said}."
    fix = Fix("Correct the cause and install again, or roll back.", (release.command("history"),))
    scope = release.scope(release.cluster.refs(last.content.objects, release.namespace))
    findings = [*release.causes(scope).findings, Finding("release-not-deployed", "error", release.ref, summary, fix)]
    return StageReport.failure(f"the release is {last.status}", findings)


class _Container(NamedTuple):
    workload: Object
    pod: Object
    status: Object

    @property
    def ending(self) -> Object:
        return mapping(self.status, "state", "terminated") or mapping(self.status, "lastState", "terminated")

    @property
    def exits(self) -> int:
        """restartCount rises only when the container starts again, and a back-off delays that."""
        is_down = not self.status.get("ready") and not mapping(self.status, "state", "running")
        return int(self.status.get("restartCount", 0)) + (1 if is_down and self.ending else 0)


def _statuses_to_count(pod: Object) -> list[Object]:
    """A bare Pod that is never restarted counts as ready while it runs, and may fail afterwards."""
    statuses = statuses_of(pod)
    if pod["spec"].get("restartPolicy") == "Always":
        return statuses
    if dig(pod, "status", "phase") != "Failed":
        return []
    return [status for status in statuses if dig(status, "state", "terminated", "exitCode")] or statuses


class _Restarts:
    """The long-running containers of a release. Those whose pod has been deleted are remembered."""

    def __init__(
        self, release: Release, content: RenderedRelease, watches: Watches, earlier: _Restarts | None = None
    ) -> None:
        self.gaps: list[Gap] = []
        self._release, self._watches = release, watches
        self._seen: dict[str, _Container] = earlier._seen if earlier else {}
        items = [item for item in content.resources if pod_template(item.obj) and item.kind not in _RETRY_ON_PURPOSE]
        self._workloads = [obj for _, obj in release.cluster.live(items, release.namespace, self.gaps)]
        self._pods = []
        for namespace in set(map(namespace_of, self._workloads)):
            try:
                self._pods.append(watches.of(PODS, namespace))
            except ApiError as error:
                self.gaps.append(Gap(f"restarts in namespace {namespace}", error.message))

    def counts(self) -> Counts:
        return {key: container.exits for key, container in self._containers().items()}

    def watch_for(self, seconds: float, baseline: Counts, why: str) -> bool:
        """Whether a container restarted or ended in that time."""
        deadline = time.monotonic() + seconds

        def restarted() -> bool:
            progress(f"{why}, {max(0, deadline - time.monotonic()):.0f} s left")
            return any(count > baseline.get(key, 0) for key, count in self.counts().items())

        return self._watches.wait_until(restarted, seconds)

    def watch_in_background(self) -> threading.Event:
        """Until the event is set. A crash then counts even if a scenario or a rollout deletes the pod afterwards."""
        stop = threading.Event()

        def look() -> bool:
            self._containers()
            return stop.is_set()

        def watch() -> None:
            with contextlib.suppress(SeatrialError):
                self._watches.wait_until(look, math.inf)

        threading.Thread(target=watch, daemon=True).start()
        return stop

    def since(self, baseline: Counts, severity: Severity) -> list[Finding]:
        """One finding for each container of each workload."""
        findings = {}
        for key, container in self._containers().items():
            if (count := container.exits - baseline.get(key, 0)) > 0:
                name = name_of(container.workload), container.status["name"]
                findings[name] = self._finding(container, count, severity)
        return list(findings.values())

    def _containers(self) -> dict[str, _Container]:
        seen = dict(self._seen)
        for pod in (pod for watch in self._pods for pod in watch.objects() if not is_terminating(pod)):
            if workload := next((workload for workload in self._workloads if runs(workload, pod)), None):
                for status in _statuses_to_count(pod):
                    seen[f"{uid_of(pod)}/{status['name']}"] = _Container(workload, pod, status)
        self._seen = seen
        return seen

    def _finding(self, container: _Container, count: int, severity: Severity) -> Finding:
        (workload, pod, status), ending = container, container.ending
        how = f" (last: {ending.get('reason')}, exit code {ending.get('exitCode')})" if ending else ""
        when = "and so does not stay up" if severity == "error" else "while the release started"
        subject = f"Container {status['name']} of {workload['kind']} {name_of(workload)}"
        restarts = pod["spec"].get("restartPolicy") == "Always"
        what, flags = (f"restarted {counted(count, 'time')}", ["--previous"]) if restarts else ("ended", [])
        summary = f"{subject} {what}{how} {when}."
        command = kubectl(namespace_of(pod), "logs", name_of(pod), "-c", status["name"], *flags)
        fix = Fix("Find in its log why it ended.", (command,))
        log, previous = "", None if mapping(status, "state", "terminated") else "true"
        with contextlib.suppress(ApiError):
            log = self._release.client.logs(
                namespace_of(pod), name_of(pod), status["name"], previous=previous, tailLines=5
            ).strip()
        log = self._release.context.redactor.text(log)  # before it is cut
        if reason := next(filter(is_fault, fatal_lines(parse_log(log))), ""):
            summary += f" Before it ended, its log said {quoted(reason)}."
        ref, affected = ObjectRef.of(workload), (ObjectRef.of(pod),)
        evidence = (Evidence(affected[0], "log", log[-1000:]),) if log else ()
        return Finding("container-restarted", severity, ref, summary, fix, affected=affected, evidence=evidence)
