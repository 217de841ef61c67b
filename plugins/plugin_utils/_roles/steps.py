# SPDX-License-Identifier: GPL-3.0-or-later
"""What the steps of all three roles share."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils._base.ci_commands import unescape_ci_commands
from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.module import fail_on_option
from .._action import Arguments, SeatrialAction
from .._ansible import plain
from .._progress_view import show
from .._role_options import argument_spec
from .parts import Result, Tolerance

_SWITCHES = {
    **{name: {"type": "bool"} for name in ("keep", "allow_incomplete", "fail", "deploy", "push", "list_only")},
    **{name: {"type": "bool"} for name in ("explore", "cluster", "verify")},
    "fail_on": {"type": "str", "choices": fail_on_option("error")["fail_on"]["choices"]},
}


class Steps:
    role = ""

    def __init__(self, action: SeatrialAction, run_module: Callable[[Arguments], Result]) -> None:
        self.action, self.run_module = action, run_module

    def variable(self, role: str, name: str, default: Any = None) -> Any:
        """The variable ROLE_NAME. A switch is converted, since `-e` gives text."""
        given = self.action.variables.of(role, [name])
        if name in _SWITCHES and given:
            given = self.action.validated({f"{role}_{name}": _SWITCHES[name]}, {f"{role}_{name}": given[name]})
        return next(iter(given.values()), default)

    def refuse_wrong_variables(self, write_report: Callable[[list[Result]], object]) -> None:
        """Our playbooks turn off Ansible's own check of the role, which would leave the report of the run before."""
        spec = argument_spec(self.role)
        try:
            for name, value in self.action.variables.of(self.role).items():
                # Ansible's own message would quote the value, which may be a secret.
                if ArgumentSpecValidator({name: spec[name]}).validate({name: value}).error_messages:
                    raise SeatrialError(f"The variable {self.role}_{name} must be {_allowed(spec[name])}: correct it.")
        except SeatrialError as error:
            with contextlib.suppress(SeatrialError):  # the wrong variable may be one that the report needs
                write_report([stopped(str(error))])
            raise

    def registered(self, name: str) -> Result:
        return dict(unescape_ci_commands(plain(self.action.task_vars.get(name) or {})))

    def tolerance(self, role: str) -> Tolerance:
        allowed = self.variable(role, "allow_incomplete", False) or self.action.check_mode
        return Tolerance(self.variable(role, "fail_on"), allowed)

    def show(self, text: str | None) -> None:
        if text and not self.action.task.no_log:
            show(text)

    def ending(self, failure: str | None) -> Result:
        return {"failed": True, "msg": failure} if failure and self.variable(self.role, "fail") else {}


def _allowed(option: Arguments) -> str:
    if "choices" in option:
        return f"one of {', '.join(option['choices'])}"
    return f"a list of {option['elements']}" if option.get("elements", "raw") != "raw" else f"of type {option['type']}"


def stopped(message: str) -> Result:
    """The result of work that an error kept from starting."""
    return {"failed": True, "verdict": "failed", "msg": message, "stages": [], "findings": [], "not_checked": []}


def take_ansibles_keys(result: Result) -> Result:
    """A step nests its module's result, so that a failure does not end the play. These keys belong at the top."""
    result.pop("exception", None)
    return {key: result.pop(key) for key in ("diff", "warnings", "deprecations", "invocation") if key in result}


def removal_of(cluster: Result) -> Arguments | None:
    """The options that remove a cluster, if this role created it for this run."""
    return {"state": "absent", "name": cluster["name"]} if cluster.get("created") and cluster["throwaway"] else None
