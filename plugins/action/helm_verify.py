# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds charts and values on the controller, decrypts them, and carries them to the task's host."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._base.errors import SeatrialError
from ..module_utils._release.stages import CHARTLESS_STAGES
from ..plugin_utils._action import Arguments, SeatrialAction
from ..plugin_utils._inputs import ChartInputs, listed


class ActionModule(SeatrialAction):
    module = "helm_verify"
    label = "verifying the chart"

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        nothing_ran = {"verdict": "failed", "stages": [], "findings": [], "not_checked": []}
        return {**nothing_ran, **result} if result.get("failed") else result

    def prepare(self, args: Arguments) -> Arguments:
        if boolean(args.get("remote_src", False), strict=False):
            return args
        try:
            return ChartInputs(self).for_host(args)
        except SeatrialError:
            if not args.get("stages") or set(listed(args["stages"])) - set(CHARTLESS_STAGES):
                raise
            # A clean-up must work with the bad input that made the install fail.
            return {name: value for name, value in args.items() if name not in ("prerequisites", "upgrade_from")}
