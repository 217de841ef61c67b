# SPDX-License-Identifier: GPL-3.0-or-later
"""The install stage: the prerequisites, then the chart."""

from __future__ import annotations

from ..._clients.helm.dependencies import NeedsDownload
from ..._clients.helm.history import last_deployed
from ..._release.changes import release_diff
from ..._release.chart_checks import dropped_hooks
from ..._release.deploy import roll_back
from ..._release.install import converge, predict_without_chart, refusal
from ..._release.prerequisites import install_prerequisites
from ..._release.stage import StageReport
from ..trial import Trial


def run(trial: Trial) -> StageReport:
    context, release, chart = trial.context, trial.release, trial.chart
    history = trial.claim_release()
    if refused := refusal(release, history, trial.use):
        return refused
    try:
        content = chart.rendered
    except NeedsDownload:
        context.changed |= predict_without_chart(release, chart)
        raise
    dropped = StageReport(findings=[] if trial.options.wants("render") else list(dropped_hooks(context, chart)))
    prerequisites = install_prerequisites(release, chart, chart.goes_after, trial.use)
    if prerequisites.broken:
        return prerequisites
    if not context.check_mode:
        trial.health.note_start()
    report = converge(release, chart, trial.use).absorb(prerequisites).absorb(dropped)
    if not context.check_mode and (now := release.history()):
        trial.installed = now[-1]
        trial.returns["installed"] = {"revision": now[-1].number, "status": now[-1].status}
        if trial.use == "lasting" and history and now[-1].number > history[-1].number:
            trial.rollback_target = last_deployed(history)
    if context.diff_mode and context.changed:
        trial.returns["diff"] = release_diff(history[-1] if history else None, content, context.redactor)
    return report


def roll_back_if_asked(trial: Trial) -> StageReport:
    """After this run's upgrade of a lasting release has failed, or its health or its tests."""
    target, trial.rollback_target = trial.rollback_target, None
    if not target or not trial.options.rollback_on_failure:
        return StageReport()
    return roll_back(trial.release, target)


def without_cluster(trial: Trial, stage: str) -> StageReport:
    """Stands in for a stage in check mode, when the cluster is yet to be created."""
    context = trial.context
    if stage == "install":
        context.changed = True
        diff = release_diff(None, trial.chart.rendered, context.redactor)
        if context.diff_mode:
            trial.returns["diff"] = diff
    return StageReport.unchecked(stage, context.why_no_cluster)
