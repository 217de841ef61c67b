# SPDX-License-Identifier: GPL-3.0-or-later
"""The install stage: the prerequisites, then the chart, and the drift of a release that stays. Or else a rollback."""

from __future__ import annotations

import contextlib

from ..._base.errors import SeatrialError, present
from ..._base.findings import has_errors
from ..._clients.helm.dependencies import NeedsDownload
from ..._clients.helm.history import Revision, last_deployed
from ..._clients.helm.rendered import RenderedRelease
from ..._clients.kube.discovery import NAMESPACES
from ..._clients.kube.errors import ApiError
from ..._release.changes import is_current, is_unchanged, release_diff
from ..._release.chart_checks import dropped_hooks
from ..._release.deploy import roll_back
from ..._release.drift import ReleaseDrift
from ..._release.install import converge, predict_without_chart, refusal
from ..._release.labels import ADOPTED, made_by_us
from ..._release.pod_table import pod_table
from ..._release.prerequisites import install_prerequisites
from ..._release.release import Release
from ..._release.rollback import left_broken, roll_back_on_request
from ..._release.stage import StageReport
from ..._release.uninstall import remove_release
from ..trial import Trial


def run(trial: Trial) -> StageReport:
    context, release, chart = trial.context, trial.release, trial.chart
    if trial.options.rolls_back:
        return roll_back_on_request(release, context.params.get("rollback_revision"))
    if not context.params["create_namespace"]:
        _require_namespace(release)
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
    return _converge_with_drift(trial, history, content).absorb(prerequisites).absorb(dropped)


def _converge_with_drift(trial: Trial, history: list[Revision], content: RenderedRelease) -> StageReport:
    drift = _drift_of(trial, history)
    if not drift:
        return _converge(trial, history, content)
    upgrades = bool(drift.objects) and not is_current(trial.release, history[-1], trial.chart)
    refused = None
    if upgrades:
        refused = drift.before_recreation() if is_unchanged(history[-1], trial.chart) else drift.before_upgrade(content)
    report = refused or _converge(trial, history, content)
    if trial.context.diff_mode:
        trial.returns["diff"] = [*drift.diff(), *trial.returns.get("diff", ())]
    if not report.broken:
        outcome = drift.after_upgrade() if upgrades else drift.settle()
        report.summary += outcome.summary
        report.absorb(outcome)
        if has_errors(outcome.findings):
            trial.rollback_target = None  # the upgrade is not at fault
    return report


def _converge(trial: Trial, history: list[Revision], content: RenderedRelease) -> StageReport:
    context, release = trial.context, trial.release
    report = converge(release, trial.chart, trial.use)
    if report.broken:  # the health stage will not run
        report.absorb(pod_table(release))
    if not context.check_mode and (now := release.history()):
        trial.installed = now[-1]
        trial.returns["installed"] = {"revision": now[-1].number, "status": now[-1].status}
        if trial.use == "lasting" and history and now[-1].number > history[-1].number:
            trial.rollback_target = last_deployed(history)
        is_new = made_by_us(now[0]) and now[0].uid not in {revision.uid for revision in history}
        trial.is_first_install = trial.use == "lasting" and now[-1].number == 1 and is_new
    if context.diff_mode and context.changed:
        trial.returns["diff"] = release_diff(history[-1] if history else None, content, context.redactor)
    return report


def _drift_of(trial: Trial, history: list[Revision]) -> ReleaseDrift | None:
    """After a failed upgrade, no one revision says what the objects should be."""
    is_wanted = trial.use == "lasting" and trial.options.drift != "ignore"
    return (
        ReleaseDrift(trial.release, history[-1]) if is_wanted and history and history[-1].status == "deployed" else None
    )


def _require_namespace(release: Release) -> None:
    with contextlib.suppress(ApiError):  # a user who may not read it cannot create it either
        if not release.client.get(NAMESPACES, release.namespace):
            raise SeatrialError(f"Namespace {release.namespace} does not exist: create it, or set create_namespace.")


def roll_back_if_asked(trial: Trial) -> StageReport:
    """After this run's install or upgrade of a lasting release has failed, or its health or its tests."""
    target, trial.rollback_target = trial.rollback_target, None
    if trial.is_first_install and trial.context.params["atomic"]:
        trial.is_first_install = False
        if ADOPTED in present(trial.installed).labels:
            return StageReport("the release stays, because it has adopted objects that were there before")
        return remove_release(trial.release, throwaway=False, whole=False)
    if not target:
        return StageReport()
    if trial.options.rollback_on_failure:
        return roll_back(trial.release, target)
    return StageReport("the release stays broken", [left_broken(trial.release, target)])


def without_cluster(trial: Trial, stage: str) -> StageReport:
    """Stands in for a stage in check mode, when the cluster is yet to be created."""
    context = trial.context
    if stage == "install":
        context.changed = True
        diff = release_diff(None, trial.chart.rendered, context.redactor)
        if context.diff_mode:
            trial.returns["diff"] = diff
    return StageReport.unchecked(stage, context.why_no_cluster)
