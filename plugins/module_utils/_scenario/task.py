# SPDX-License-Identifier: GPL-3.0-or-later
"""The entry point, for the module k8s_scenario and for the pipeline: it loads scenarios and runs them in parallel."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace

from .._base.durations import parse_duration
from .._base.errors import SeatrialError
from .._base.findings import Gap
from .._base.module import Request, Result, fail_on_option
from .._clients.kube.client import KubeClient
from .._clients.kube.connection import CONNECTION_SPEC
from .._clients.programs.api import PROGRAMS_SPEC
from .._clients.programs.cache import ProgramSettings, writable_cache
from .._judge.health.declared import CUSTOM_HEALTH_SPEC, checked_declarations
from .cleanup import clean_up
from .execution import run_scenario
from .loading import load_scenarios
from .model import Scenario
from .record import Record, record_folder
from .results import RunResult, ScenarioResult, cleanup_findings
from .scheduling import predecessors
from .sources import CarriedFiles, DiskFiles
from .state import Run, Settings, Throwaway
from .suites.runner import run_suite

ARGUMENT_SPEC = {
    **CONNECTION_SPEC,
    **CUSTOM_HEALTH_SPEC,
    **PROGRAMS_SPEC,
    **fail_on_option("error"),
    "scenarios": {"type": "list", "elements": "raw", "required": True},
    "variables": {"type": "dict"},
    "timeout": {"type": "str", "default": "60s"},
    "cleanup_timeout": {"type": "str", "default": "2m"},
    "parallel": {"type": "int", "default": 10},
    "keep": {"type": "bool", "default": False},
    "fail_fast": {"type": "bool", "default": True},
    "remote_src": {"type": "bool", "default": False},
    "carried_files": {"type": "dict"},
}
# Short, or one stuck object would hold up every later run; a step that needs its name waits for it anyway.
_REPAIR_SECONDS = 45


def verify_scenarios(request: Request, throwaway: Throwaway | None = None) -> Result:
    params = request.params
    files = CarriedFiles(params["carried_files"]) if params.get("carried_files") else DiskFiles()
    scenarios = load_scenarios(params["scenarios"], params.get("variables"), files)
    for scenario in (scenario for scenario in scenarios if scenario.crosses_upgrade):
        raise SeatrialError(
            f"Scenario '{scenario.name}' has an upgrade step, and k8s_scenario has no chart to upgrade: "
            "run it in a trial or with helm_verify, and set upgrade_from."
        )
    if request.check_mode:
        return validated_only(scenarios).to_dict()
    return run_scenarios(new_run(request, throwaway), scenarios).to_dict()


def new_run(request: Request, throwaway: Throwaway | None = None) -> Run:
    params = request.params
    timeout, cleanup_timeout = (parse_duration(params[name], name) for name in ("timeout", "cleanup_timeout"))
    if params["parallel"] < 1:
        raise SeatrialError(f"parallel is {params['parallel']}, so nothing would run: give at least 1.")
    client = KubeClient.from_params(params, request.redactor)
    programs = ProgramSettings.from_params(params)
    records = record_folder(writable_cache(programs), client.connection.server)
    settings = Settings(
        records, timeout, cleanup_timeout, params["parallel"], params["keep"], params["fail_fast"], throwaway
    )
    declared = checked_declarations(params["custom_health"])
    return Run(client, request.redactor, replace(settings, custom_health=declared, programs=programs))


def run_scenarios(run: Run, scenarios: Sequence[Scenario]) -> RunResult:
    """An interrupt stops every scenario, waits for its clean-up, and is then raised again."""
    plan = predecessors(scenarios, run.client.discovery())
    result = RunResult([])
    _repair(run, result)
    started: dict[int, Future[ScenarioResult]] = {}
    with ThreadPoolExecutor(run.settings.parallel) as pool:
        try:
            while running := _start_what_may(pool, run, scenarios, plan, started):
                wait(running, timeout=1, return_when=FIRST_COMPLETED)  # a signal does not always wake this thread
        except BaseException:
            run.stop.set()
            raise
    result.scenarios = [started[index].result() for index in range(len(scenarios))]
    return result


def validated_only(scenarios: Sequence[Scenario]) -> RunResult:
    gap = Gap("Scenarios", "check mode validates them and runs none")
    return RunResult([ScenarioResult.unrun(scenario) for scenario in scenarios], gaps=[gap])


def _start_what_may(
    pool: ThreadPoolExecutor,
    run: Run,
    scenarios: Sequence[Scenario],
    plan: list[tuple[int, list[int]]],
    started: dict[int, Future[ScenarioResult]],
) -> list[Future[ScenarioResult]]:
    """Returns those that had not ended."""
    ended = {index for index, future in started.items() if future.done()}
    for index, earlier in plan:
        if index not in started and ended.issuperset(earlier):
            started[index] = pool.submit(run_suite if scenarios[index].suite else run_scenario, run, scenarios[index])
    return [future for index, future in started.items() if index not in ended]


def _repair(run: Run, result: RunResult) -> None:
    for record in Record.abandoned(run.settings.records):
        cleanup = clean_up(run.client, record, min(_REPAIR_SECONDS, run.settings.cleanup_timeout))
        result.repaired += cleanup.removed
        result.restored += cleanup.restored
        result.findings += cleanup_findings(cleanup, "An earlier run", "warning")
