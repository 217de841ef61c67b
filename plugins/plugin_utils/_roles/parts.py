# SPDX-License-Identifier: GPL-3.0-or-later
"""Splits a trial's result by the role that each part belongs to, and judges each part by that role's options."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ...module_utils._base.findings import verdict_of
from .._verdicts import WORST_FIRST, failure_message, verdict_in

Result = dict[str, Any]
NOT_RUN: Result = {"skipped": True, "changed": False}


@dataclass(frozen=True)
class Tolerance:
    """A role's `fail_on` and `allow_incomplete`."""

    fail_on: str | None = None
    allow_incomplete: bool = False

    def within(self, whole: Tolerance) -> Tolerance:
        """`whole` belongs to the role that runs this one, and covers all of its parts."""
        fail_on = "never" if whole.fail_on == "never" else self.fail_on or whole.fail_on
        return Tolerance(fail_on, self.allow_incomplete or whole.allow_incomplete)


def chart_part(result: Result) -> Result:
    """A result of helm_verify without its scenarios: what the role chart_install would have left."""
    if not any(stage["name"] == "scenarios" for stage in result.get("stages", ())):
        return result
    stages = [stage for stage in result["stages"] if stage["name"] != "scenarios"]
    if not stages:
        return NOT_RUN
    scenario_gaps = result.get("scenario_run", {}).get("not_checked", ())
    return {
        **{key: value for key, value in result.items() if key not in ("scenarios", "scenario_run")},
        "changed": any(stage["changed"] for stage in stages),
        "verdict": verdict_of(stage["status"] for stage in stages),
        "stages": stages,
        "findings": [finding for finding in result["findings"] if finding["stage"] != "scenarios"],
        "not_checked": [gap for gap in result["not_checked"] if gap not in scenario_gaps],
    }


def scenario_part(result: Result) -> Result:
    """The scenarios in a result of helm_verify: what the role scenario_verify would have left."""
    if "scenario_run" in result:
        return {**result["scenario_run"], "scenarios": result["scenarios"]}
    if any(stage["name"] == "scenarios" and stage["status"] != "skipped" for stage in result.get("stages", ())):
        return {"verdict": "failed", "msg": result.get("msg"), "scenarios": [], "findings": [], "not_checked": []}
    return NOT_RUN


def first_failure(parts: Iterable[tuple[Result, Tolerance]], whole: Tolerance) -> str | None:
    """The sentence with which the worst part fails the play, or None if all pass."""
    ran = [(result, tolerance) for result, tolerance in parts if not result.get("skipped")]
    for result, own in sorted(ran, key=lambda part: WORST_FIRST.index(verdict_in(part[0]))):
        # An error that stopped the run also kept the other parts from running, so no part's options forgive it.
        tolerance = whole if result.get("failed") else own.within(whole)
        if message := failure_message(result, tolerance.fail_on or "error", tolerance.allow_incomplete):
            return message
    return None
