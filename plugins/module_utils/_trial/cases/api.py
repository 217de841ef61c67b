# SPDX-License-Identifier: GPL-3.0-or-later
"""charts_verify on the task's host: runs each case through the pipeline, and returns one packed result for each."""

from __future__ import annotations

import contextlib
import functools
import os
import time
from typing import Any

from ..._base.durations import format_duration
from ..._base.module import Request, Result, stopped_by
from ..._base.progress import PROGRESS_FILE_VARIABLE, milestone, progress
from ..._clients.helm.dependencies import NeedsDownload
from ..._clients.kube.connection import CONNECTION_SPEC
from ..._clients.programs.api import PROGRAMS_SPEC
from ..._release.options import ARGUMENT_SPEC as CHART_SPEC
from ..._release.options import Options
from ..._release.run_context import ChartCache, Needs, RunContext
from ..nested import nested_request
from ..pipeline import open_trial, run_stages
from ..results import show_cluster
from ..stage_table import needs_of, select_stages
from ..trial import RepositoryPolicy
from .conflicts import reservation_for_trial
from .helm_repositories import helm_environment
from .namespaces import namespaces_for
from .pool import CaseResult, Reserve, run_all
from .retry import from_first_try, load_per_core, neighbours_may_cause
from .spec import CONTROLLER_SPEC, CaseSpec, SuiteSpec, pack, unpack

ARGUMENT_SPEC: dict[str, Any] = {**CONNECTION_SPEC, **PROGRAMS_SPEC, **CONTROLLER_SPEC, "suite": {"type": "dict"}}


def run_suite(request: Request) -> Result:
    suite = SuiteSpec(**request.params["suite"])
    cases = [CaseSpec(**case) for case in suite.cases]
    with contextlib.ExitStack() as stack:
        context = _shared_context(request, suite, stack)
        show_cluster(context)
        with contextlib.suppress(NeedsDownload):  # each case reports it
            os.environ.update(helm_environment(context.helm, suite.repositories, stack))
            for case in cases:
                case.options["binary_path"] = context.helm.binary
        if _changes_cluster(context):
            stack.enter_context(namespaces_for(context, suite, cases, request.warnings))
        ended = _run_cases(request, suite, cases, ChartCache(context.scratch, suite.refresh_dependencies))
    outage = next((result.outage for result in ended if result.outage), None)
    return {
        **({"failed": True, "verdict": "incomplete", "msg": outage} if outage else {}),
        "changed": context.changed or any(result.changed for result in ended),
        "packed": [result.packed or pack(_stopped(f"The case crashed: {result.line}.")) for result in ended],
    }


def _shared_context(request: Request, suite: SuiteSpec, stack: contextlib.ExitStack) -> RunContext:
    """A mistake that affects every case is found here, once. The cases inherit the imports and the programs."""
    names = {"chart_ref": suite.name, "release_namespace": suite.shared_namespace or suite.name}
    shared = nested_request(CHART_SPEC, request, {**suite.chart_options, **names, "throwaway": True})
    options = Options.from_params(shared.params, tuple(suite.stages))
    return RunContext(shared, options, stack, needs_of(select_stages(suite.stages)))


def _changes_cluster(context: RunContext) -> bool:
    return context.needs is Needs.RELEASE and bool(context.cluster) and not context.check_mode


def _run_cases(request: Request, suite: SuiteSpec, cases: list[CaseSpec], cache: ChartCache) -> list[CaseResult]:
    ended: dict[int, CaseResult] = {}
    width = max(len(case.name) for case in cases)

    def show_running(indexes: list[int]) -> None:
        progress(f"{len(ended)} of {len(cases)} cases done; running {', '.join(cases[at].name for at in indexes)}")

    def remember_first_try(index: int, result: CaseResult) -> None:
        cases[index].first_try = from_first_try(unpack(result.packed)["findings"])
        milestone(f"{cases[index].name:<{width}}  {result.line} It will be tried again alone.")

    work = functools.partial(_run_in_own_process, request, suite, cases, cache)
    with contextlib.closing(run_all(len(cases), work, suite.parallel, show_running, remember_first_try)) as results:
        for index, result in results:
            ended[index] = result
            milestone(f"{cases[index].name:<{width}}  {result.line}")
    return [ended[index] for index in range(len(cases))]


def _run_in_own_process(
    request: Request, suite: SuiteSpec, cases: list[CaseSpec], cache: ChartCache, index: int, reserve: Reserve
) -> CaseResult:
    os.environ.pop(PROGRESS_FILE_VARIABLE, None)  # the stage lines of several cases would be mixed up
    case, started = cases[index], time.monotonic()
    try:
        result = _stopped(case.error) if case.error else _run_case(request, suite, case, cache, reserve)
    except Exception as error:
        result = {**_stopped(""), **stopped_by(error, request.redactor, "this case")}
    result = request.redactor.data({**result, "findings": [*result["findings"], *case.first_try]})
    errors = [finding for finding in result["findings"] if finding["severity"] == "error"]
    cause = result.get("msg") or (errors[0]["summary"] if errors else "")
    line = f"{result['verdict']:<11}{format_duration(time.monotonic() - started):>7}  {cause}".rstrip()
    excusable = not result.get("msg") and neighbours_may_cause({error["code"] for error in errors}, load_per_core())
    outage = result.get("msg", "") if result["verdict"] == "incomplete" else ""
    return CaseResult(line, pack(result), bool(result.get("changed")), excusable and not suite.keep, outage)


def _run_case(request: Request, suite: SuiteSpec, case: CaseSpec, cache: ChartCache, reserve: Reserve) -> Result:
    release = {"release_name": case.release, "release_namespace": case.namespace, "throwaway": True, "keep": suite.keep}
    policy = RepositoryPolicy(
        strict_lint=suite.strict_lint,
        has_ct_config=suite.has_ct_config,
        linted=case.lint_report(),
        upgrades_from_target_branch=True,
        upgrade_may_break=case.upgrade_may_break,
    )
    with contextlib.ExitStack() as stack:
        trial = open_trial(nested_request(CHART_SPEC, request, {**case.options, **release}), stack, policy, cache)
        if _changes_cluster(trial.context):
            reserve(reservation_for_trial(trial))
        return run_stages(trial)


def _stopped(message: str) -> Result:
    return {"failed": True, "verdict": "failed", "msg": message, "findings": []}
