# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads and validates scenarios on the controller, and hands the module the text of every file that they need."""

from __future__ import annotations

from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._base.errors import SeatrialError
from ..plugin_utils._action import Arguments, SeatrialAction
from ..plugin_utils._inputs import ScenarioInputs


class ActionModule(SeatrialAction):
    module = "k8s_scenario"
    label = "running scenarios"
    result_lists = ("scenarios",)

    def prepare(self, args: Arguments) -> Arguments:
        self.label = "validating scenarios" if self.check_mode else self.label
        given = args.get("scenarios", [])
        args = {**args, "scenarios": given if isinstance(given, list) else [given]}
        if not isinstance(args.get("variables", {}), dict):
            raise SeatrialError("variables must be a map of names to values: correct it.")
        if boolean(args.get("remote_src", False), strict=False):
            return args
        return {**args, **ScenarioInputs(self, args.get("variables")).for_host(args["scenarios"])}
