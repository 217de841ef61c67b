# SPDX-License-Identifier: GPL-3.0-or-later
"""Taking a chart through the stages that were asked for, and judging each."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from typing import Any

from .._base.errors import Interrupted, SeatrialError
from .._base.findings import Finding, Fix
from .._base.module import Request
from .._base.progress import progress
from .._clients.helm.dependencies import DependencyError, NeedsDownload
from .._clients.helm.render import RenderError
from .._release.changes import release_diff
from .._release.chart import Chart
from .._release.chart_checks import chart_ref, render_failure
from .._release.options import Options
from .._release.release import Release
from .._release.run_context import RunContext
from .._release.stage import StageReport
from .._release.stages import READING_STAGES, RELEASE_STAGES
from .outcome import Outcome
from .reading_stages import ReadingStages
from .release_stages import ReleaseStages

_ENDS_THE_COUNT_OF_RESTARTS = ("upgrade", "uninstall")  # they replace the pods


def verify(request: Request) -> dict[str, Any]:
    options = Options.from_params(request.params)
    with contextlib.ExitStack() as stack:
        return Verification(RunContext(request, options, stack)).run()


class Verification:
    """A subclass may add to a stage in `_perform`, or do work of its own between stages in `_take`."""

    def __init__(self, context: RunContext) -> None:
        options, chart = context.options, context.options.chart
        self._context = context
        self._chart = Chart(context, chart, tuple(Chart(context, entry) for entry in options.prerequisites))
        if self._chart.plain and options.wants(*RELEASE_STAGES):
            raise SeatrialError(
                f"{chart.source} holds no Chart.yaml, and plain manifests only go through render, images and "
                "preflight: name a chart, or ask only for those stages."
            )
        self._reading = ReadingStages(context, self._chart)
        self._releasing: ReleaseStages | None = None
        if context.cluster and options.wants(*RELEASE_STAGES):
            self._releasing = ReleaseStages(Release(context, context.cluster, chart.name, chart.namespace), self._chart)
        self._outcome = Outcome(context)
        self._unrenderable = False
        self._offline_diff: list[dict[str, str]] = []

    def run(self) -> dict[str, Any]:
        try:
            for name in self._context.options.stages:
                self._take(name)
            if not self._context.options.wants("uninstall"):
                self._count_restarts()
        except Interrupted:
            if self._releasing:
                self._releasing.clean_up_early()
            raise
        result = self._outcome.result(self._chart, self._releasing.release if self._releasing else None)
        result["images"] = self._reading.found_images
        if self._context.diff_mode:
            result["diff"] = self._releasing.diff if self._releasing else self._offline_diff
        return result

    def _take(self, name: str) -> None:
        started = time.time()
        progress(f"{name} of {self._chart.options.name}")
        if name in _ENDS_THE_COUNT_OF_RESTARTS:
            self._count_restarts()
        why_not = self._obstacle(name)
        report = StageReport.skip(why_not) if why_not else self._guarded(lambda: self._perform(name))
        self._roll_back_if_failed(name, report)
        self._outcome.add(name, report, started)

    def _obstacle(self, name: str) -> str | None:
        failed = self._outcome.first_failed()
        if name == "uninstall":  # a clean-up is never skipped
            return None
        if self._outcome.error or (failed and (name in RELEASE_STAGES or (self._unrenderable and name != "render"))):
            return f"{failed} failed"
        if self._context.check_mode and name in ("health", "test", "upgrade"):
            return "check mode"
        return None

    def _perform(self, name: str) -> StageReport:
        stages = self._reading if name in READING_STAGES else self._releasing
        if stages:
            stage: Callable[[], StageReport] = getattr(stages, name)
            return stage()
        if name == "install":  # in check mode, with no cluster
            self._context.changed = True
            self._offline_diff = release_diff(None, self._chart.rendered, self._context.redactor)
        return StageReport.unchecked(name, self._context.why_no_cluster)

    def _guarded(self, work: Callable[[], StageReport]) -> StageReport:
        """An error ends the stage, and still leaves the clean-up and the whole result."""
        try:
            return work()
        except NeedsDownload as error:
            return StageReport.unchecked("the chart", f"{error}, which check mode does not do")
        except RenderError as error:
            self._unrenderable = True
            return render_failure(self._context, self._chart, error)
        except DependencyError as error:
            self._unrenderable = True
            fix = Fix("Correct the dependencies in Chart.yaml, and update Chart.lock.")
            finding = Finding("dependency-unavailable", "error", chart_ref(self._chart), str(error), fix)
            return StageReport.failure("its dependencies cannot be built", [finding])
        except SeatrialError as error:
            self._outcome.error = self._outcome.error or str(error)
            return StageReport.failure(str(error), [])

    def _count_restarts(self) -> None:
        if self._releasing and not self._context.check_mode and not self._outcome.first_failed():
            restarts = self._guarded(self._releasing.health_check.restarts_since_healthy)
            if restarts.findings or restarts.broken:
                restarts.summary = restarts.summary or "a container restarted after the release was healthy"
                self._roll_back_if_failed("health", restarts)
                self._outcome.amend("health", restarts)

    def _roll_back_if_failed(self, name: str, report: StageReport) -> None:
        releasing = self._releasing
        if (
            releasing
            and name in ("install", "health", "test")
            and report.status(self._context.options.waivers) == "failed"
        ):
            rollback = self._guarded(releasing.roll_back_failure)
            report.summary = "; ".join(filter(None, (report.summary, rollback.summary)))
            report.absorb(rollback)
