# SPDX-License-Identifier: GPL-3.0-or-later
"""Running validated scenarios side by side."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from .._base.findings import Gap
from .cleanup import clean_up
from .execution import leftover_findings, run_scenario
from .ledger import Ledger
from .model import Scenario
from .results import RunResult, ScenarioResult
from .scheduling import predecessors
from .state import Run

# Short, or one stuck object would hold up every later run; a step that needs its name waits for it anyway.
_REPAIR_SECONDS = 45


def run_scenarios(run: Run, scenarios: Sequence[Scenario]) -> RunResult:
    """An interrupt stops every scenario, waits for its clean-up, and is then raised again."""
    plan = predecessors(scenarios, run.client.discovery())
    result = RunResult([])
    _repair(run, result)
    started: dict[int, Future[ScenarioResult]] = {}
    with ThreadPoolExecutor(run.settings.parallel) as pool:
        try:
            while running := _start_what_may(pool, run, scenarios, plan, started):
                wait(running, return_when=FIRST_COMPLETED)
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
            started[index] = pool.submit(run_scenario, run, scenarios[index])
    return [future for index, future in started.items() if index not in ended]


def _repair(run: Run, result: RunResult) -> None:
    for ledger in Ledger.abandoned(run.settings.ledgers):
        cleanup = clean_up(run.client, ledger, min(_REPAIR_SECONDS, run.settings.cleanup_timeout))
        result.repaired += cleanup.removed
        result.findings += leftover_findings(cleanup, "An earlier run", "warning")
