# SPDX-License-Identifier: GPL-3.0-or-later
"""The command that repeats this run, without the values that may be secret."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shlex
import sys
from collections.abc import Sequence
from typing import Any

from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.yamlio import load_mapping

_HIDDEN = "..."
# Only variables known to hold names, paths and switches are repeated; any other could hold a secret.
_REPEATED = re.compile(
    r"(trial|cluster_setup|chart_install|scenario_verify|operator_build)_"
    r"(chart|chart_ref|chart_version|values_files|scenarios|dir|report_\w+|keep|hosts|title|provider|name|release_name"
    r"|release_namespace|namespace|stages|timeout|upgrade_from|kubeconfig|context|egress|images|image_archives|dest"
    r"|language|allow_\w+|fail_fast|binary_path|node_image|\w*version)"
    r"|charts_(repository|config|all|only|dirs|excluded|remote|target_branch|since|upgrade|check_\w+|namespace|keep"
    r"|stages|parallel|shard_\w+|list_only|report_\w+|allow_\w+|hosts|merge)"
)
_PASSWORD_IN_URL = re.compile(r"(?<=://)[^/\s@]+(?=@)")
# Ansible also takes -ve and any start of --extra-vars.
_EXTRA_VARS_FLAG = re.compile(r"-[bkvCDK]*e|--e[-a-z]*")
_EXTRA_VARS = re.compile(r"(?:-[bkvCDK]*e|--e[-a-z]*=)(.+)", re.DOTALL)


def repeat_command(argv: Sequence[str] | None = None) -> str:
    program, *words = argv or sys.argv
    shown = [os.path.basename(program)]
    for previous, word in zip([program, *words], words):
        if _EXTRA_VARS_FLAG.fullmatch(previous):
            shown.append(_without_secrets(word))
        elif joined := _EXTRA_VARS.fullmatch(word):
            shown += ["-e", _without_secrets(joined[1])]
        else:
            shown.append(word)
    return _PASSWORD_IN_URL.sub(_HIDDEN, shlex.join(shown))


def _without_secrets(extra_vars: str) -> str:
    if extra_vars.startswith("@"):
        return extra_vars
    with contextlib.suppress(SeatrialError, ValueError):
        if extra_vars.lstrip().startswith("{"):
            return json.dumps({name: _shown(name, value) for name, value in load_mapping(extra_vars, "").items()})
        pairs = [word.split("=", 1) for word in shlex.split(extra_vars)]
        return " ".join(f"{name}={shlex.quote(_shown(name, value))}" for name, value in pairs)
    return _HIDDEN


def _shown(name: str, value: Any) -> Any:
    items = value if isinstance(value, list) else [value]
    is_simple = not any(isinstance(item, (dict, list)) or "{" in str(item) or "\n" in str(item) for item in items)
    return value if is_simple and _REPEATED.fullmatch(str(name)) else _HIDDEN
