# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes one step of the role trial, operator_build or explore. The step `verify` runs helm_verify."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import Arguments
from ..plugin_utils._roles.explore import ExploreSteps
from ..plugin_utils._roles.operator import OperatorSteps
from ..plugin_utils._roles.trial import TrialSteps
from . import helm_verify

_STEPS = ["begin", "plan_cluster", "note_cluster", "verify", "report", "conclude"]
_ROLES = {steps.role: steps for steps in (TrialSteps, OperatorSteps, ExploreSteps)}
ARGUMENT_SPEC = {
    "step": {"type": "str", "required": True, "choices": _STEPS},
    "role": {"type": "str", "required": True, "choices": list(_ROLES)},
}


class ActionModule(helm_verify.ActionModule):
    def perform(self, args: Arguments) -> dict[str, Any]:
        args = self.validated(ARGUMENT_SPEC, args)
        steps = _ROLES[args["role"]](self, super().perform)
        return {"changed": False, **getattr(steps, args["step"])()}
