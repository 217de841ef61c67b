# SPDX-License-Identifier: GPL-3.0-or-later
"""The operator stage: the checks of operator_verify, on the operator that the release runs."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..._base.durations import format_duration
from ..._base.module import Request
from ..._release.stage import StageReport
from ..nested import nested_request
from ..trial import Trial

# `_operator` is imported inside the functions, because most runs have no samples.
if TYPE_CHECKING:
    from ..._operator.verify.results import Verification


def run(trial: Trial) -> StageReport:
    from ..._operator.verify.task import verify

    result = verify(_request(trial))
    if checks_upgrade(trial):
        del result.checks["upgrades"]
    trial.returns["operator_checks"] = [check.to_dict() for check in result.checks.values()]
    return _report(result)


def validate(trial: Trial) -> None:
    """Raises `SeatrialError` for a mistake in the samples or their options."""
    from ..._operator.verify.task import resources_of

    resources_of(_request(trial))


def checks_upgrade(trial: Trial) -> bool:
    options = trial.options
    is_possible = options.upgrade_from and options.wants("operator") and options.wants("upgrade")
    return bool(is_possible) and "upgrades" in (_request(trial).params["checks"] or ["upgrades"])


def across_upgrade(trial: Trial, upgrade: Callable[[], bool]) -> StageReport:
    """For the upgrade stage, while the earlier release runs. `upgrade` returns whether it worked."""
    from ..._operator.verify.task import verify_upgrade

    result = verify_upgrade(_request(trial), upgrade)
    trial.returns.setdefault("operator_checks", []).append(result.checks["upgrades"].to_dict())
    return _report(result)


def _report(result: Verification) -> StageReport:
    report = StageReport(result.summary, list(result.all_findings()), result.all_gaps())
    report.not_covered = result.all_not_covered()
    rows = ((one.name, one.status, format_duration(one.seconds), one.summary) for one in result.checks.values())
    report.add_table("Checks", ("Check", "Status", "Time", "Summary"), rows)
    unused = ((entry["role"], entry["resource"], ", ".join(entry["verbs"])) for entry in result.unused_permissions)
    report.add_table("Unused permissions", ("Role", "Resource", "Verbs"), unused)
    return report


def _request(trial: Trial) -> Request:
    from ..._operator.verify.task import ARGUMENT_SPEC

    params = trial.context.params
    given = params.get("operator_options") or {}
    custom_health = [*(given.get("custom_health") or ()), *trial.options.custom_health]
    options = {**given, "resources": params["samples"], "custom_health": custom_health}
    return nested_request(ARGUMENT_SPEC, trial.context.request, options)
