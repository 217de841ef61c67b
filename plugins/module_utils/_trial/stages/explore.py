# SPDX-License-Identifier: GPL-3.0-or-later
"""The explore stage: the faults that other values would show. Before an install, it runs beside the later stages."""

from __future__ import annotations

import math
import time
from concurrent.futures import Future, ThreadPoolExecutor

from ..._base.errors import SeatrialError
from ..._base.findings import Gap
from ..._base.objects import Object
from ..._clients.helm.repositories import without_credentials
from ..._release.stage import StageReport
from ..trial import Trial


def run(trial: Trial) -> StageReport:
    exploring = Exploring(trial)
    try:
        report, trial.returns["explore"] = exploring.future.result()
    except SeatrialError as error:
        return StageReport.unchecked("other values", str(error))
    return report


def start_beside_install(trial: Trial) -> Exploring | None:
    """None if no install follows, or if the chart cannot be had or does not render, which `run` then reports."""
    if not trial.options.wants("install"):
        return None
    try:
        exploring = Exploring(trial)
    except SeatrialError:
        return None
    trial.results.hold_place("explore")
    return exploring


def skip_reason(trial: Trial) -> str | None:
    if trial.options.wants("install") and (failed := trial.results.first_failed()):
        return f"{failed} failed"
    return "plain manifests have no values" if trial.chart.plain else None


class Exploring:
    """An exploration in a thread of its own. It only renders and sends dry runs, so it cannot disturb an install."""

    def __init__(self, trial: Trial) -> None:
        # Imported here, as Ansible compiles the package anew in every run, and most runs do not explore.
        from ..._explore.api import Exploration, explore
        from ..._explore.batch import Budget

        context, chart, self._trial = trial.context, trial.chart, trial
        chart.rendered  # noqa: B018 - a chart that does not render as it is has nothing to compare with
        job = Exploration(
            chart.folder,
            chart.render_options,
            _chart_arguments(trial),
            context.helm,
            context.cluster.client if context.cluster else None,
            context.redactor,
            context.scratch,
            trial.options.explore_severity,
        )
        self.ended = time.time()
        self._budget = Budget(time.monotonic() + (trial.options.explore_timeout or math.inf))

        def work() -> tuple[StageReport, Object]:
            try:
                return explore(job, self._budget)
            finally:
                self.ended = time.time()

        self.future: Future[tuple[StageReport, Object]] = context.stack.enter_context(ThreadPoolExecutor(1)).submit(
            work
        )
        context.stack.callback(self.stop)

    def stop(self) -> None:
        self._budget.ends_at = 0

    def finish(self) -> None:
        report = self._report()
        self._trial.results.fill_place("explore", report, self.ended)

    def _report(self) -> StageReport:
        """The install has tried the chart as it is configured, so what was not explored leaves the verdict alone."""
        if self._trial.results.first_failed():
            self.stop()  # the cause of that failure should not wait for this
        try:
            report, self._trial.returns["explore"] = self.future.result()
        except Exception as error:
            reason = self._trial.context.redactor.text(str(error) if isinstance(error, SeatrialError) else repr(error))
            return StageReport(reason, skipped=True, not_covered=[Gap("other values", reason.rstrip("."))])
        report.not_covered, report.gaps = report.not_covered + report.gaps, []
        return report


def _chart_arguments(trial: Trial) -> list[str]:
    """Values that came in another way than in a file may be secret, and stay out of the command."""
    chart = trial.options.chart
    arguments = [without_credentials(chart.source.ref)]
    arguments += ["--repo", without_credentials(chart.source.repo_url)] if chart.source.repo_url else []
    arguments += ["--version", chart.source.version] if chart.source.version else []
    for entry in chart.value_sources["values_files"] or ():
        arguments += ["--values", entry if isinstance(entry, str) else str(entry.get("name"))]
    return arguments
