# SPDX-License-Identifier: GPL-3.0-or-later
"""The health stage. A container restart is a warning while the release starts, and an error once it was healthy."""

from __future__ import annotations

import contextlib
import time
from dataclasses import replace

from .._base.findings import Finding, Fix, Gap, has_errors
from .._clients.helm.history import Revision
from .._clients.helm.rendered import RenderedObject, RenderedRelease
from .._clients.kube.watcher import Watches
from .._judge.facts.service_ports import Endpoint
from .readiness import wait_until_ready
from .record import ReleaseRecord
from .release import Release
from .restarts import Counts, Restarts
from .secrets import learn_secrets
from .serving import check_serving
from .stage import StageReport

_STEADY_SECONDS = 8  # a container without probes counts as ready between two crashes


class HealthCheck:
    def __init__(self, release: Release) -> None:
        self._release = release
        self._before: Counts | None = None  # before this run's install
        self._healthy: Counts | None = None
        self._restarts: Restarts | None = None  # goes on watching after the health stage
        self._ready_at: float | None = None
        self._seconds_watched: float | None = None  # the longest time for which ready pods were watched
        self._watching = release.context.stack.enter_context(contextlib.ExitStack())

    def note_start(self) -> None:
        """Call this before an install, so that earlier restarts do not count against it."""
        history = self._release.history()
        with Watches(self._release.client) as watches:
            self._before = Restarts(self._release, history[-1].content, watches).counts() if history else {}

    def check(self, crds: tuple[RenderedObject, ...] = (), settle: float = 0) -> StageReport:
        release, history = self._release, self._release.history()
        self._watching.close()
        self._healthy = self._restarts = self._ready_at = None
        if not history or history[-1].status != "deployed":
            return not_deployed(release, history)
        content = replace(history[-1].content, crds=crds)
        learn_secrets(content, release.context.redactor)
        restarts = Restarts(release, content, self._watching.enter_context(Watches(release.client)))
        before = restarts.counts() if self._before is None else self._before
        deadline = time.monotonic() + release.timeout
        while True:
            report = self._wait_until_steady(content, restarts, before, deadline)
            if self._failed(report) or not release.cluster.runs_pods:
                return report
            healthy, ready_at = restarts.counts(), time.monotonic()
            diagnosis, accepting = self._diagnose(content)
            if not self._failed(diagnosis):
                restarts.watch_start_up(accepting, healthy)
            if not restarts.rose_above(healthy):
                break
            if time.monotonic() > deadline:
                return self._never_steady(report, content, restarts, before)
        self._remember(healthy)
        self._ready_at = ready_at if healthy else None
        report.findings += restarts.since(before, "warning")
        report.gaps += restarts.gaps
        if settle:
            if restarts.watch_for(settle, healthy, "letting the release settle"):
                report.findings += self.restarts_since_healthy().findings
            else:
                report = wait_until_ready(release, content).absorb(replace(report, details=[]))
            diagnosis, _ = self._diagnose(content)
        self._watching.callback(restarts.watch_in_background().set)
        self._restarts = restarts
        self._note_time_watched()
        return report.absorb(diagnosis)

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
            restarts = Restarts(release, history[-1].content, watches, earlier=self._restarts)
            restarts.catch_up()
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

    def _wait_until_steady(
        self, content: RenderedRelease, restarts: Restarts, before: Counts, deadline: float
    ) -> StageReport:
        """After a restart, the release must be ready before and after a time in which no container exits or starts."""
        watched = None
        while True:
            report = wait_until_ready(self._release, content)
            if has_errors(report.findings) or not restarts.rose_above(before) or restarts.states() == watched:
                return report
            if watched and time.monotonic() > deadline:
                return self._never_steady(report, content, restarts, before)
            watched = restarts.states()
            restarts.watch_for(_STEADY_SECONDS, restarts.counts(), "seeing whether a restarted container stays up")

    def _never_steady(
        self, report: StageReport, content: RenderedRelease, restarts: Restarts, before: Counts
    ) -> StageReport:
        report.absorb(self._diagnose(content)[0])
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

    def _diagnose(self, content: RenderedRelease) -> tuple[StageReport, list[Endpoint]]:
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
