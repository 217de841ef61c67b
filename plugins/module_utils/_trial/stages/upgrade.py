# SPDX-License-Identifier: GPL-3.0-or-later
"""The upgrade stage: from the chart in `upgrade_from` to this one and back, with the scenarios that go along."""

from __future__ import annotations

import contextlib
import time
from dataclasses import replace
from typing import TYPE_CHECKING

from ..._base.errors import SeatrialError, present
from ..._base.findings import Gap
from ..._release.install import is_kept, refusal
from ..._release.labels import ADOPTED
from ..._release.prerequisites import install_prerequisites
from ..._release.stage import StageReport
from ..._release.upgrade import UpgradeTrial
from ..trial import Trial
from . import operator
from .scenarios import open_run

if TYPE_CHECKING:
    from ..._scenario.model import Scenario


def run(trial: Trial) -> StageReport:
    release, chart, options, use = trial.release, trial.chart, trial.options, trial.use
    if not options.upgrade_from:
        return StageReport.skip("no upgrade_from is given")
    history = trial.claim_release()
    if refused := refusal(release, history, use):
        return refused
    if (use == "lasting" and trial.release_existed) or (use == "trial" and is_kept(release, history)):
        return StageReport.unchecked("the upgrade", f"release {release.name} was there before, and is not replaced")
    if any(ADOPTED in revision.labels for revision in history):
        why = f"release {release.name} has adopted objects that were there before, and is not replaced"
        return StageReport.unchecked("the upgrade", why)
    earlier = trial.earlier_chart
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
    return _upgrade_and_back(trial, stays).absorb(prerequisites)


def _upgrade_and_back(trial: Trial, stays: bool) -> StageReport:
    upgrade = UpgradeTrial(trial.release, trial.earlier_chart, trial.chart, trial.use, trial.health)
    crossing = [scenario for scenario in trial.scenarios if scenario.crosses_upgrade]
    if (operator.checks_upgrade(trial) or not crossing) and not upgrade.install_earlier().broken:
        if operator.checks_upgrade(trial):
            upgrade.report.absorb(operator.across_upgrade(trial, lambda: not upgrade.upgrade({}).broken))
        else:
            upgrade.upgrade({})
        if not upgrade.failed:
            upgrade.roll_back()
    if crossing and not upgrade.failed:
        _run_with_scenarios(trial, upgrade, crossing)
    elif not upgrade.failed:
        why = "no scenario writes data before an upgrade step and reads it afterwards"
        upgrade.report.not_covered.append(Gap("whether data outlives the upgrade", why))
    if stays and not upgrade.failed:
        upgrade.return_to_later()
    report = upgrade.finish()
    if report.status(trial.options.waivers) != "failed":
        return report
    if upgrade.earlier_failed and trial.policy.upgrades_from_target_branch:
        return _target_branch_is_broken(report)
    return _announced_break(report) if trial.policy.upgrade_may_break else report


def _run_with_scenarios(trial: Trial, upgrade: UpgradeTrial, crossing: list[Scenario]) -> None:
    from ..._scenario.execution import Execution
    from ..._scenario.model import passed, unmet
    from ..._scenario.upgrades import plan_rounds

    run, results = open_run(trial), present(trial.scenario_results).scenarios
    for shared in plan_rounds(crossing):
        if upgrade.install_earlier().broken:
            return
        with contextlib.ExitStack() as stack:
            running = [stack.enter_context(contextlib.closing(Execution(run, each))) for each in shared.scenarios]
            for execution in running:
                results[trial.scenarios.index(execution.result.scenario)] = execution.result
            for transition in shared.transitions:
                paused = {each: args for each in running if (args := each.advance()) is not None}
                if not paused and transition.values:
                    break
                upgrade.count_restarts()
                started, values = time.time(), next(iter(paused.values()), {}).get("values") or {}
                moved = upgrade.upgrade(values) if transition.action == "upgrade" else upgrade.roll_back()
                causes = [finding.summary for finding in moved.findings if finding.severity == "error"]
                said = ": ".join([moved.summary, *causes[:1]])
                for execution in paused:
                    failure = unmet(said, "Helm succeeds, and the release is healthy", said, trial.release.ref)
                    execution.resume(failure if moved.broken else passed(moved.summary), started)
                if moved.broken:
                    break
            else:
                for execution in running:
                    execution.advance()
                upgrade.count_restarts()


def _target_branch_is_broken(report: StageReport) -> StageReport:
    cause = next((finding.summary for finding in report.findings if finding.severity == "error"), "")
    gap = Gap("the upgrade", f"on the target branch, {report.summary}. {cause}".strip())
    return StageReport(f"not checked: {report.summary}", gaps=[gap], details=report.details)


def _announced_break(report: StageReport) -> StageReport:
    risks = [replace(item, severity="warning") if item.severity == "error" else item for item in report.findings]
    summary = f"{report.summary.rstrip('.')}, which the new version number allows"
    return StageReport(summary, risks, details=report.details, skipped=True)
