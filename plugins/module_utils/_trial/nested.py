# SPDX-License-Identifier: GPL-3.0-or-later
"""Calling the Python of one of our modules from inside another."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._base.errors import SeatrialError
from .._base.module import Request
from .._clients.kube.connection import CONNECTION_SPEC
from .._clients.programs.api import PROGRAMS_SPEC


def nested_request(spec: Mapping[str, Any], outer: Request, options: Mapping[str, Any]) -> Request:
    """`options`, checked against `spec` as Ansible would, with the connection, programs and secrets of `outer`."""
    shared = (name for name in (*CONNECTION_SPEC, *PROGRAMS_SPEC) if name in spec)
    inherited = {name: outer.params[name] for name in shared if outer.params.get(name) is not None}
    checked = ArgumentSpecValidator(spec).validate({**options, **inherited, "fail_on": "never"})
    if checked.error_messages:
        raise SeatrialError(f"An option is wrong: {checked.error_messages[0]}")
    return replace(outer, params=dict(checked.validated_parameters), diff_mode=False)
