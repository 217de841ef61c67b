# SPDX-License-Identifier: GPL-3.0-or-later
"""The scenarios stage: the user's scenarios, run against the installed release."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._base.findings import Finding, Gap
from ..._base.module import Request
from ..._release.stage import StageReport
from ..nested import nested_request
from ..trial import Trial

# `_scenario` is imported inside the functions: that takes a tenth of a second, and many runs have no scenarios.
if TYPE_CHECKING:
    from ..._scenario.model import Scenario


def run(trial: Trial) -> StageReport:
    from ..._scenario.state import Throwaway
    from ..._scenario.task import verify_scenarios

    # A step may destroy what a throwaway release created, such as a PersistentVolumeClaim.
    since = trial.claimed_at if trial.options.throwaway else None
    result = verify_scenarios(_request(trial), Throwaway(trial.chart.namespace, since) if since else None)
    trial.context.changed |= result["changed"]
    trial.returns["scenarios"] = result.pop("scenarios")
    trial.returns["scenario_run"] = result
    statuses = [scenario["status"] for scenario in trial.returns["scenarios"]]
    return StageReport(
        f"{statuses.count('passed')} of {len(statuses)} passed",
        [Finding.from_dict(finding) for finding in result["findings"]],
        [Gap(gap["what"], gap["reason"]) for gap in result["not_checked"]],
        broken=result["verdict"] == "failed",
    )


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
    return nested_request(ARGUMENT_SPEC, trial.context.request, options)
