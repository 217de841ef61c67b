# SPDX-License-Identifier: GPL-3.0-or-later
"""The k8s_scenario module's one call."""

from __future__ import annotations

from .._base.durations import parse_duration
from .._base.errors import SeatrialError
from .._base.module import Request, Result, fail_on_option
from .._clients.kube.client import KubeClient
from .._clients.kube.connection import CONNECTION_SPEC
from .._clients.programs.api import PROGRAMS_SPEC
from .._clients.programs.cache import ProgramSettings, writable_cache
from .ledger import ledger_folder
from .loading import load_scenarios
from .runner import run_scenarios, validated_only
from .sources import CarriedFiles, DiskFiles
from .state import Run, Settings

ARGUMENT_SPEC = {
    **CONNECTION_SPEC,
    **fail_on_option("error"),
    "scenarios": {"type": "list", "elements": "raw", "required": True},
    "variables": {"type": "dict"},
    "timeout": {"type": "str", "default": "60s"},
    "cleanup_timeout": {"type": "str", "default": "2m"},
    "parallel": {"type": "int", "default": 10},
    "keep": {"type": "bool", "default": False},
    "fail_fast": {"type": "bool", "default": True},
    "remote_src": {"type": "bool", "default": False},
    "cache_dir": PROGRAMS_SPEC["cache_dir"],
    "carried_files": {"type": "dict"},
}


def verify_scenarios(request: Request) -> Result:
    params = request.params
    timeout, cleanup_timeout = (parse_duration(params[name], name) for name in ("timeout", "cleanup_timeout"))
    if params["parallel"] < 1:
        raise SeatrialError(f"parallel is {params['parallel']}, so nothing would run: give at least 1.")
    files = CarriedFiles(params["carried_files"]) if params.get("carried_files") else DiskFiles()
    scenarios = load_scenarios(params["scenarios"], params.get("variables"), files)
    if request.check_mode:
        return validated_only(scenarios).to_dict()
    client = KubeClient.from_params(params, request.redactor)
    ledgers = ledger_folder(writable_cache(ProgramSettings.from_params(params)), client.connection.server)
    settings = Settings(ledgers, timeout, cleanup_timeout, params["parallel"], params["keep"], params["fail_fast"])
    return run_scenarios(Run(client, request.redactor, settings), scenarios).to_dict()
