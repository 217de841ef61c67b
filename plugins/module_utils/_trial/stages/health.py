# SPDX-License-Identifier: GPL-3.0-or-later
"""The health stage: every object is ready, the Services serve, the CronJobs run, and no container restarts."""

from __future__ import annotations

from ..._clients.helm.history import Revision
from ..._judge.wording import listed
from ..._release.cron_jobs import run_cron_jobs
from ..._release.labels import CHART, HOST, UNTIL
from ..._release.pod_table import pod_table
from ..._release.stage import StageReport
from ..trial import Trial


def run(trial: Trial) -> StageReport:
    report = trial.health.check(trial.crds(), trial.options.settle).absorb(pod_table(trial.release))
    if report.status(trial.options.waivers) != "failed" and trial.release.cluster.runs_pods:
        report.absorb(run_cron_jobs(trial.release))
    errors = [finding for finding in trial.options.waivers.standing(report.findings) if finding.severity == "error"]
    # Every object can be ready while a Service or a CronJob does not work.
    if errors:
        report.summary += "; errors in " + listed(f"{error.object.kind} {error.object.name}" for error in errors)
    return report


def since_healthy(trial: Trial) -> StageReport:
    """What has happened to the release while the tests and the scenarios ran."""
    if _was_replaced(trial):
        trial.lost_release = True
        message = (
            f"Someone else changed release {trial.release.name} during this run, so the results may be of their "
            "chart: give each run its own release_name or release_namespace."
        )
        trial.results.stop(message)
        return StageReport.failure(message, [])
    trial.installed = None  # the later stages replace the release themselves
    report = trial.health.restarts_since_healthy()
    report.summary = report.summary or "a container restarted after the release was healthy"
    return report


def _was_replaced(trial: Trial) -> bool:
    """The lock does not stop a person with Helm, nor the run of a user who may not create Leases."""
    ours = trial.installed
    if not ours or not trial.options.throwaway:
        return False
    history = trial.release.history()
    return not history or _identity(history[-1]) != _identity(ours)


def _identity(revision: Revision) -> tuple[object, ...]:
    return revision.number, *(revision.labels.get(label) for label in (CHART, HOST, UNTIL))
