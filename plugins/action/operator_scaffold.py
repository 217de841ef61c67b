# SPDX-License-Identifier: GPL-3.0-or-later
"""Checks the declaration and renders the project on the controller; the module merges it into `dest`."""

from __future__ import annotations

import base64
import dataclasses
import json
from typing import Any

from ..module_utils._base.errors import SeatrialError
from ..module_utils._operator.scaffold.api import ARGUMENT_SPEC
from ..module_utils._operator.scaffold.compatibility import unfilled_by_conversion
from ..module_utils._operator.scaffold.declaration import read_project
from ..module_utils._operator.scaffold.declaration_file import read_declaration
from ..module_utils._operator.scaffold.layout import move_candidates
from ..module_utils._operator.scaffold.model import Project
from ..module_utils._operator.scaffold.scenarios import omissions
from ..plugin_utils._action import Arguments, SeatrialAction
from ..plugin_utils._operator_files import generate


class ActionModule(SeatrialAction):
    module = "operator_scaffold"
    label = "scaffold"
    passes_secrets = False

    def perform(self, args: Arguments) -> dict[str, Any]:
        options = self.validated(ARGUMENT_SPEC, args)
        if options["apis"] is not None:
            return self._write(args, read_project(options), options, from_file=False)
        answer = self.run_module(self.module, args)
        if not (kept := answer.get("declaration")):
            return answer
        options, others = read_declaration(base64.b64decode(kept["encoded"]).decode(), kept["path"], kept["language"])
        if others:
            self.warn(f"Only the declaration is read from {kept['path']}, and not {', '.join(others)}.")
        try:
            project = read_project(options)
        except SeatrialError as error:
            raise SeatrialError(f"{kept['path']}: {error}") from error
        return self._write(args, project, options, from_file=True)

    def _write(self, args: Arguments, project: Project, options: Arguments, from_file: bool) -> dict[str, Any]:
        rendered: dict[str, Any] = {
            "state": {**dataclasses.asdict(generate(project, options)), "from_file": from_file},
            "move_candidates": [dataclasses.asdict(entry) for entry in move_candidates(project)],
            "warnings": [*unfilled_by_conversion(project), *omissions(project)],
        }
        return self.run_module(self.module, {**args, "rendered": json.dumps(rendered, indent=0)})
