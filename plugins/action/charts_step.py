# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes one step of the role charts. The steps `plan_cluster` and `verify` run charts_verify."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import Arguments
from ..plugin_utils._roles.charts import ChartsSteps
from . import charts_verify

_STEPS = ["begin", "plan_cluster", "verify", "report", "conclude"]
ARGUMENT_SPEC = {"step": {"type": "str", "required": True, "choices": _STEPS}}


class ActionModule(charts_verify.ActionModule):
    def perform(self, args: Arguments) -> dict[str, Any]:
        step = self.validated(ARGUMENT_SPEC, args)["step"]
        return {"changed": False, **getattr(ChartsSteps(self, super().perform), step)()}
