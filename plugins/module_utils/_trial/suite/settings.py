# SPDX-License-Identifier: GPL-3.0-or-later
"""What the cases of one run share, and the options of one case made from it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ..._base.errors import SeatrialError
from ..._base.module import Request


@dataclass
class Suite:
    """The module's option `suite`, which the action plugin fills."""

    name: str  # stands in for a release's, where a namespace is made for all cases
    stages: list[str]
    parallel: int
    keep: bool
    shared_namespace: str
    strict_lint: bool
    refresh_dependencies: bool
    chart_options: dict[str, Any] = field(repr=False)
    scenario_options: dict[str, Any] = field(repr=False)
    repositories: list[dict[str, Any]] = field(repr=False)
    orders: list[dict[str, Any]] = field(repr=False)


def request_for(spec: Mapping[str, Any], request: Request, options: Mapping[str, Any]) -> Request:
    """As Ansible would call another of our modules: with this task's connection and programs, and `options`."""
    inherited = {name: value for name, value in request.params.items() if name in spec and value is not None}
    checked = ArgumentSpecValidator(spec).validate({**options, **inherited, "fail_on": "never"})
    if checked.error_messages:
        raise SeatrialError(f"An option is wrong: {checked.error_messages[0]}")
    return replace(request, params=dict(checked.validated_parameters), diff_mode=False)
