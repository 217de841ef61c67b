# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds charts, values and scenarios on the controller, decrypts them, and carries them to the task's host."""

from __future__ import annotations

import difflib
from collections.abc import Iterator
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._base.errors import SeatrialError
from ..plugin_utils._action import Arguments, SeatrialAction
from ..plugin_utils._inputs import ChartInputs, ScenarioInputs, checked_stages, listed
from ..plugin_utils._progress_view import show

NOTHING_RAN: Arguments = {"verdict": "failed", "stages": [], "findings": [], "not_checked": []}
_INPUTS = ("prerequisites", "upgrade_from", "samples")


class ActionModule(SeatrialAction):
    module = "helm_verify"
    label = "verifying the chart"

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        if result.get("diff") and not self.task.no_log and (result.get("failed") or not result.get("changed")):
            show("".join(line for entry in result["diff"] for line in _unified(entry)))
        return {**NOTHING_RAN, **result} if result.get("failed") else result

    def prepare(self, args: Arguments) -> Arguments:
        if self.task.action.rpartition(".")[2] == "helm":  # this name has the defaults of kubernetes.core.helm
            state = {} if "state" in args else {"release_state": "present"}
            args = {**state, "remote_src": self.remote, **args}
        return self._with_scenario_files(self._with_chart_files(args))

    def _with_chart_files(self, args: Arguments) -> Arguments:
        if _is_remote_src(args):
            return args
        try:
            return ChartInputs(self).for_host(args)
        except SeatrialError:
            stages = checked_stages(listed(args["stages"])) if args.get("stages") else ()
            is_present = args.get("release_state", args.get("state")) not in ("absent", "rollback")
            if is_present and (not stages or any(stage.reads_chart for stage in stages)):
                raise
            # A clean-up must work with the bad input that made the install fail.
            return {name: value for name, value in args.items() if name not in _INPUTS}

    def _with_scenario_files(self, args: Arguments) -> Arguments:
        if not args.get("scenarios"):
            return args
        scenarios = args["scenarios"] if isinstance(args["scenarios"], list) else [args["scenarios"]]
        options = args.get("scenario_options", {})
        if not isinstance(options, dict) or not isinstance(options.get("variables", {}), dict):
            raise SeatrialError("scenario_options and its variables must be maps of names to values: correct them.")
        if _is_remote_src({**args, **options}):
            return {**args, "scenarios": scenarios}
        # The host puts in the real names.
        variables = {"release_name": "a", "release_namespace": "a", **options.get("variables", {})}
        carried = ScenarioInputs(self, variables).for_host(scenarios)
        return {**args, "scenarios": carried.pop("scenarios"), "scenario_options": {**options, **carried}}


def _unified(entry: dict[str, str]) -> Iterator[str]:
    """Ansible shows a diff only for a task that has changed something, and drift is left as it is."""
    before, after = (entry[side].splitlines(keepends=True) for side in ("before", "after"))
    return difflib.unified_diff(before, after, entry["before_header"], entry["after_header"])


def _is_remote_src(options: Arguments) -> bool:
    return bool(boolean(options.get("remote_src", False), strict=False))
