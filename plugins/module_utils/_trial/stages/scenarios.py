# SPDX-License-Identifier: GPL-3.0-or-later
"""The scenarios stage: the user's scenarios, run against the installed release."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..._base.errors import SeatrialError, present
from ..._base.findings import Finding, Gap
from ..._base.module import Request
from ..._release.stage import StageReport
from ..nested import nested_request
from ..trial import Trial

# `_scenario` is imported inside the functions: that takes a tenth of a second, and many runs have no scenarios.
if TYPE_CHECKING:
    from ..._scenario.model import Scenario
    from ..._scenario.state import Run


def run(trial: Trial) -> StageReport:
    """A scenario with an upgrade step is only listed here. The upgrade stage runs it, and corrects this report."""
    from ..._scenario.results import RunResult, ScenarioResult
    from ..._scenario.task import run_scenarios, validated_only

    if trial.context.check_mode:
        trial.scenario_results = validated_only(trial.scenarios)
        return _publish(trial)
    now = [scenario for scenario in trial.scenarios if not scenario.crosses_upgrade]
    trial.scenario_results = run_scenarios(open_run(trial), now) if now else RunResult([])
    ran = {result.scenario.id: result for result in trial.scenario_results.scenarios}
    trial.scenario_results.scenarios = [ran.get(each.id) or ScenarioResult.unrun(each) for each in trial.scenarios]
    return _publish(trial)


def after_upgrade(trial: Trial) -> None:
    """Brings the stage's report up to date. A scenario that the upgrade stage did not reach is not checked."""
    results = trial.scenario_results
    if results and not trial.context.check_mode and any(scenario.crosses_upgrade for scenario in trial.scenarios):
        unrun = (each.scenario.name for each in results.scenarios if each.status == "skipped")
        results.gaps += [Gap(f"Scenario '{name}'", "the upgrade stage did not get as far") for name in unrun]
        trial.results.replace("scenarios", _publish(trial))


def open_run(trial: Trial) -> Run:
    from ..._scenario.state import Throwaway
    from ..._scenario.task import new_run

    # A step may destroy what a throwaway release created, such as a PersistentVolumeClaim.
    since = trial.claimed_at if trial.options.throwaway else None
    return new_run(_request(trial), Throwaway(trial.chart.namespace, since) if since else None)


def _publish(trial: Trial) -> StageReport:
    result = present(trial.scenario_results).to_dict(gaps_in_text=False)  # the trial's text lists all gaps
    trial.context.changed |= result["changed"]
    trial.returns["scenarios"] = result.pop("scenarios")
    trial.returns["scenario_run"] = result
    statuses = [scenario["status"] for scenario in trial.returns["scenarios"]]
    unrun = sum(each.status == "skipped" for each in present(trial.scenario_results).scenarios)
    waiting = 0 if result["not_checked"] else unrun
    return StageReport(
        f"{statuses.count('passed')} of {len(statuses)} passed"
        + (f"; {waiting} wait for the upgrade" if waiting else ""),
        [Finding.from_dict(finding) for finding in result["findings"]],
        [Gap(gap["what"], gap["reason"]) for gap in result["not_checked"]],
        broken=result["verdict"] == "failed",
        skipped=waiting == len(statuses),
    )


def require_upgrade(trial: Trial) -> None:
    """Adds the upgrade stage for a scenario that needs it, or says why that scenario cannot run."""
    options, name = trial.options, next((each.name for each in trial.scenarios if each.crosses_upgrade), None)
    if name is None:
        return
    if not options.upgrade_from:
        option = "set upgrade to true" if trial.policy.upgrades_from_target_branch else "set upgrade_from"
        problem = f"no earlier chart is named for it to start on: {option}"
    elif trial.use == "lasting":
        problem = "that would replace a release that stays: use a trial, or add the uninstall stage"
    elif not options.wants("install", "upgrade"):
        problem = "this run installs nothing: add the upgrade stage"
    else:
        trial.options = trial.context.options = replace(options, stages=(*options.stages, "upgrade"))
        return
    raise SeatrialError(f"Scenario '{name}' has an upgrade step, but {problem}.")


def load(trial: Trial) -> list[Scenario]:
    """Raises `SeatrialError` for a mistake in a scenario."""
    from ..._scenario.loading import load_scenarios
    from ..._scenario.sources import CarriedFiles, DiskFiles

    params = _request(trial).params
    files = CarriedFiles(params["carried_files"]) if params.get("carried_files") else DiskFiles()
    return list(load_scenarios(params["scenarios"], params["variables"], files))


def _request(trial: Trial) -> Request:
    from ..._scenario.task import ARGUMENT_SPEC

    params = trial.context.params
    given = params.get("scenario_options") or {}
    release = {"release_name": trial.options.chart.name, "release_namespace": trial.chart.namespace}
    options = {**given, "scenarios": params["scenarios"], "variables": {**release, **(given.get("variables") or {})}}
    options["custom_health"] = [*(given.get("custom_health") or ()), *trial.options.custom_health]
    return nested_request(ARGUMENT_SPEC, trial.context.request, options)
