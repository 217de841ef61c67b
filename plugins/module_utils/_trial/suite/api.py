# SPDX-License-Identifier: GPL-3.0-or-later
"""charts_verify on the task's host: from the orders to one packed result for each."""

from __future__ import annotations

import contextlib
import functools
import os
import time
from pathlib import Path
from typing import Any

from ..._base.durations import format_duration
from ..._base.errors import SeatrialError
from ..._base.findings import verdict_of
from ..._base.module import Request, Result
from ..._base.progress import PROGRESS_FILE_VARIABLE, milestone, progress
from ..._clients.helm.dependencies import NeedsDownload
from ..._clients.kube.connection import CONNECTION_SPEC
from ..._clients.programs.api import PROGRAMS_SPEC
from ..._release.options import ARGUMENT_SPEC as CHART_SPEC
from ..._release.options import Options
from ..._release.run_context import RunContext
from ..._release.stages import RELEASE_STAGES
from .case import run_case
from .crowding import load_per_core, may_be_crowded_out
from .namespaces import namespaces_for
from .options import CONTROLLER_SPEC
from .order import Order, pack
from .pool import Claim, Done, run_all
from .repositories import helm_environment
from .settings import Suite, request_for

ARGUMENT_SPEC: dict[str, Any] = {**CONNECTION_SPEC, **PROGRAMS_SPEC, **CONTROLLER_SPEC, "suite": {"type": "dict"}}


def run_suite(request: Request) -> Result:
    suite = Suite(**request.params["suite"])
    request.params = {name: request.params.get(name) for name in (*CONNECTION_SPEC, *PROGRAMS_SPEC)}
    orders = [Order(**order) for order in suite.orders]
    with contextlib.ExitStack() as stack:
        context = _shared_bench(request, suite, stack)
        with contextlib.suppress(NeedsDownload):  # each case says so
            os.environ.update(helm_environment(context.helm, suite.repositories, context.scratch))
            for order in orders:
                order.chart["binary_path"] = context.helm.binary
        if context.cluster and context.options.wants(*RELEASE_STAGES) and not request.check_mode:
            stack.enter_context(namespaces_for(context, suite, orders, request.warnings))
        ended = _run(request, suite, orders, context.scratch)
    return {
        "changed": context.changed or any(done.changed for done in ended),
        "packed": [done.packed or pack([_stopped(f"The case crashed: {done.line}.")]) for done in ended],
    }


def _shared_bench(request: Request, suite: Suite, stack: contextlib.ExitStack) -> RunContext:
    """What is wrong for every case is found here, once. The cases inherit its imports and programs."""
    options = {**suite.chart_options, "chart_ref": suite.name, "stages": suite.stages, "throwaway": True}
    shared = request_for(CHART_SPEC, request, {**options, "release_namespace": suite.shared_namespace or suite.name})
    return RunContext(shared, Options.from_params(shared.params), stack)


def _run(request: Request, suite: Suite, orders: list[Order], shelf: Path) -> list[Done]:
    ended: dict[int, Done] = {}
    width = max(len(order.name) for order in orders)

    def show_running(indexes: list[int]) -> None:
        progress(f"{len(ended)} of {len(orders)} cases done; running {', '.join(orders[at].name for at in indexes)}")

    work = functools.partial(_work, request, suite, orders, shelf)
    with contextlib.closing(run_all(len(orders), work, suite.parallel, show_running)) as results:
        for index, done in results:
            ended[index] = done
            milestone(f"{orders[index].name:<{width}}  {done.line}")
    return [ended[index] for index in range(len(orders))]


def _work(request: Request, suite: Suite, orders: list[Order], shelf: Path, index: int, claim: Claim) -> Done:
    """In the case's own process."""
    os.environ.pop(PROGRESS_FILE_VARIABLE, None)  # the stages of several cases would mingle
    order, started = orders[index], time.monotonic()
    try:
        results = [_stopped(order.error)] if order.error else run_case(request, suite, order, shelf, claim)
    except SeatrialError as error:
        results = [_stopped(str(error))]
    except Exception as error:
        results = [_stopped(f"The case crashed with {type(error).__name__}: {error}")]
    results = request.redactor.data(results)
    errors = [item for result in results for item in result.get("findings", ()) if item["severity"] == "error"]
    causes = [*(result["msg"] for result in results if result.get("msg")), *(item["summary"] for item in errors)]
    verdict = verdict_of(result.get("verdict", "failed") for result in results)
    line = f"{verdict:<11}{format_duration(time.monotonic() - started):>7}  {' '.join(causes[:1])}".rstrip()
    lacked_room = not suite.keep and may_be_crowded_out({item["code"] for item in errors}, load_per_core())
    return Done(line, pack(results), any(result.get("changed") for result in results), lacked_room)


def _stopped(message: str) -> Result:
    return {"failed": True, "msg": message}
