# SPDX-License-Identifier: GPL-3.0-or-later
"""The preflight stage: the faults that can be predicted before the install."""

from __future__ import annotations

from ..._release.changes import is_current
from ..._release.labels import ends_with_ours
from ..._release.preflight import InstallContext, preflight
from ..._release.stage import StageReport
from ..trial import Trial


def _is_settled(trial: Trial, code: str) -> bool:
    if trial.use != "lasting":
        return False
    if code == "field-conflict" and trial.options.wants("install") and trial.earlier_history:
        # No upgrade follows then, and the install stage reports the drift.
        return is_current(trial.release, trial.earlier_history[-1], trial.chart)
    return code == "helm-object-not-owned" and trial.options.chart.flags.take_ownership


def run(trial: Trial) -> StageReport:
    context, chart = trial.context, trial.chart
    release = chart.rendered
    install = InstallContext(
        helm_major=0 if chart.plain else context.helm.major,
        render=None if chart.plain else chart.render,
        prerequisites=trial.prerequisite_objects(),
        may_upgrade=not trial.options.throwaway,
        repairs_release=bool(trial.earlier_history) and ends_with_ours(trial.earlier_history),
        forces_conflicts=trial.options.force_conflicts,
        will_run=trial.options.wants("install") and not context.check_mode,
    )
    found = preflight(release, context.cluster.client if context.cluster else None, install, context.redactor)
    findings = [finding for finding in found.findings if not _is_settled(trial, finding.code)]
    return StageReport(found.summary, findings, found.gaps, found.details)
