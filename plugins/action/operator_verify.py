# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the sample resources on the controller, and hands the module the text of their files."""

from __future__ import annotations

from ansible.module_utils.parsing.convert_bool import boolean

from ..plugin_utils._action import Arguments, SeatrialAction
from ..plugin_utils._inputs import ScenarioInputs, entries


class ActionModule(SeatrialAction):
    module = "operator_verify"
    label = "verifying the operator"

    def prepare(self, args: Arguments) -> Arguments:
        args = {**args, "resources": entries(args.get("resources", []))}
        if boolean(args.get("remote_src", False), strict=False):
            return args
        return {**args, "carried_files": ScenarioInputs(self, None).sample_files(args["resources"])}
