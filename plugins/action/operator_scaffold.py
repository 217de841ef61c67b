# SPDX-License-Identifier: GPL-3.0-or-later
"""Checks the declaration and renders the project on the controller; the module merges it into `dest`."""

from __future__ import annotations

import dataclasses
import json
from typing import Any

from ..module_utils._operator.scaffold.api import ARGUMENT_SPEC
from ..module_utils._operator.scaffold.compatibility import unfilled_by_conversion
from ..module_utils._operator.scaffold.declaration import read_project
from ..module_utils._operator.scaffold.layout import move_candidates
from ..module_utils._operator.scaffold.scenarios import omissions
from ..plugin_utils._action import Arguments, SeatrialAction
from ..plugin_utils._operator_files import generate


class ActionModule(SeatrialAction):
    module = "operator_scaffold"
    label = "scaffold"
    passes_secrets = False

    def prepare(self, args: Arguments) -> Arguments:
        project = read_project(self.validated(ARGUMENT_SPEC, args))
        rendered: dict[str, Any] = {
            "state": dataclasses.asdict(generate(project)),
            "move_candidates": [dataclasses.asdict(entry) for entry in move_candidates(project)],
            "warnings": [*unfilled_by_conversion(project), *omissions(project)],
        }
        return {**args, "rendered": json.dumps(rendered, indent=0)}
