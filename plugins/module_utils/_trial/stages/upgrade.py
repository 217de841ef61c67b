# SPDX-License-Identifier: GPL-3.0-or-later
"""The upgrade stage: from the chart in `upgrade_from` to this one, and back."""

from __future__ import annotations

from dataclasses import replace

from ..._base.errors import SeatrialError
from ..._base.findings import Gap
from ..._release.chart import Chart
from ..._release.install import is_kept, refusal
from ..._release.prerequisites import install_prerequisites
from ..._release.stage import StageReport
from ..._release.upgrade import UpgradeTrial
from ..trial import Trial


def run(trial: Trial) -> StageReport:
    release, chart, options, use = trial.release, trial.chart, trial.options, trial.use
    if not options.upgrade_from:
        return StageReport.skip("no upgrade_from is given")
    history = trial.claim_release()
    if refused := refusal(release, history, use):
        return refused
    if (use == "lasting" and trial.release_existed) or (use == "trial" and is_kept(release, history)):
        return StageReport.unchecked("the upgrade", f"release {release.name} was there before, and is not replaced")
    earlier = Chart(trial.context, options.upgrade_from, chart.goes_after)
    if earlier.plain:
        raise SeatrialError(f"upgrade_from names {earlier.options.source}, which is no chart: name a chart.")
    try:
        earlier.require_rendered("chart in upgrade_from")
    except SeatrialError as error:
        if not trial.policy.upgrades_from_target_branch:
            raise
        return StageReport.unchecked("the upgrade", str(error))
    prerequisites = install_prerequisites(release, chart, chart.goes_after, use)
    if prerequisites.broken:
        return prerequisites
    release.repair_pending()
    stays = bool(history) and (options.keep or not options.wants("uninstall"))
    upgrade = UpgradeTrial(release, earlier, chart, use, trial.health)
    report = upgrade.run(end_upgraded=stays).absorb(prerequisites)
    if report.status(options.waivers) != "failed":
        return report
    if upgrade.earlier_failed and trial.policy.upgrades_from_target_branch:
        return _target_branch_is_broken(report)
    return _announced_break(report) if trial.policy.upgrade_may_break else report


def _target_branch_is_broken(report: StageReport) -> StageReport:
    cause = next((finding.summary for finding in report.findings if finding.severity == "error"), "")
    gap = Gap("the upgrade", f"on the target branch, {report.summary}. {cause}".strip())
    return StageReport(f"not checked: {report.summary}", gaps=[gap], details=report.details)


def _announced_break(report: StageReport) -> StageReport:
    risks = [replace(item, severity="warning") if item.severity == "error" else item for item in report.findings]
    summary = f"{report.summary.rstrip('.')}, which the new version number allows"
    return StageReport(summary, risks, details=report.details, skipped=True)
