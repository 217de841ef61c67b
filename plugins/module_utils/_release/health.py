# SPDX-License-Identifier: GPL-3.0-or-later
"""The health stage, and the count of restarts that runs on after it."""

from __future__ import annotations

import time
from dataclasses import replace

from .._base.findings import Finding, Fix, has_errors
from .._clients.helm.history import Revision
from .._clients.helm.rendered import RenderedObject, RenderedRelease
from .._clients.kube.watcher import Watches
from .readiness import wait_until_ready
from .record import ReleaseRecord
from .release import Release
from .restarts import Counts, Restarts
from .secrets import learn_secrets
from .stage import StageReport

_STEADY_SECONDS = 8  # a container without probes counts as ready between two crashes


class HealthCheck:
    def __init__(self, release: Release) -> None:
        self._release = release
        self._before: Counts | None = None  # before this run's install
        self._healthy: Counts | None = None

    def note_start(self) -> None:
        """Restarts from before an install are not held against it."""
        history = self._release.history()
        with Watches(self._release.client) as watches:
            self._before = Restarts(self._release, history[-1].content, watches).counts() if history else {}

    def check(self, crds: tuple[RenderedObject, ...] = (), settle: float = 0) -> StageReport:
        release, history = self._release, self._release.history()
        self._healthy = None
        if not history or history[-1].status != "deployed":
            return not_deployed(release, history)
        content = replace(history[-1].content, crds=crds)
        learn_secrets(content, release.context.redactor)
        with Watches(release.client) as watches:
            restarts = Restarts(release, content, watches)
            before = restarts.counts() if self._before is None else self._before
            report = self._wait_until_steady(content, restarts, before)
            if self._failed(report) or not release.cluster.runs_pods:
                return report
            self._remember(healthy := restarts.counts())
            report.findings += restarts.since(before, "warning")
            report.gaps += restarts.gaps
            if settle and restarts.watch_for(settle, healthy, "letting the release settle"):
                report.findings += self.restarts_since_healthy().findings
            elif settle:
                report = wait_until_ready(release, content).absorb(replace(report, details=[]))
        return report.absorb(self._diagnose(content))

    def restarts_since_healthy(self) -> StageReport:
        """Ends the count. A trial's earlier call may have begun it."""
        release, baseline = self._release, self._healthy
        if baseline is None and release.context.options.throwaway:
            record = ReleaseRecord.read(release)
            baseline = record.restarts if record else None
        history = release.history() if baseline is not None else []
        if baseline is None or not history:
            return StageReport()
        learn_secrets(history[-1].content, release.context.redactor)
        with Watches(release.client) as watches:
            restarts = Restarts(release, history[-1].content, watches)
            report = StageReport(findings=restarts.since(baseline, "error"), gaps=restarts.gaps)
            if report.findings:  # so that they are reported once
                self._remember(restarts.counts())
        return report

    def _wait_until_steady(self, content: RenderedRelease, restarts: Restarts, before: Counts) -> StageReport:
        deadline = time.monotonic() + self._release.timeout
        while True:
            report = wait_until_ready(self._release, content)
            counts = restarts.counts()
            shaky = any(count > before.get(key, 0) for key, count in counts.items())
            if has_errors(report.findings) or not shaky:
                return report
            if not restarts.watch_for(_STEADY_SECONDS, counts, "seeing whether a restarted container stays up"):
                return report
            if time.monotonic() > deadline:
                report.absorb(self._diagnose(content))
                report.findings += [] if self._failed(report) else restarts.since(before, "error")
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
        """What readiness does not show: an ignored custom resource, a dead Ingress, a denied request in a log."""
        release = self._release
        scope = release.scope(release.cluster.refs(content.resources, release.namespace))
        return release.causes(scope, ready=True)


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
    fix = Fix("Mend the cause and install again, or roll back.", (release.command("history"),))
    scope = release.scope(release.cluster.refs(last.content.objects, release.namespace))
    causes = release.causes(scope).findings
    findings = [*causes, Finding("release-not-deployed", "error", release.ref, summary, fix)]
    return StageReport.failure(f"the release is {last.status}", findings)
