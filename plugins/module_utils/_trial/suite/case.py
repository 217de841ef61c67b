# SPDX-License-Identifier: GPL-3.0-or-later
"""One case: helm_verify's stages, with the chart's scenarios before the upgrade and the uninstall."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
from dataclasses import replace
from pathlib import Path

from ..._base.errors import SeatrialError, present
from ..._base.findings import Finding, Gap
from ..._base.module import Request, Result
from ..._clients.helm.history import read_history
from ..._clients.helm.sources import ChartSource, obtain_chart
from ..._release.chart import Chart
from ..._release.marks import use_of
from ..._release.options import ARGUMENT_SPEC, Options
from ..._release.run_context import RunContext
from ..._release.stage import StageReport
from ..._release.stages import RELEASE_STAGES
from ..._release.upgrade import EarlierChartUnusable
from ..verify import Verification
from .claims import Claims, claims_of
from .order import Order
from .pool import Claim
from .scenarios import CaseScenarios
from .settings import Suite, request_for


def run_case(request: Request, suite: Suite, order: Order, shelf: Path, claim: Claim) -> list[Result]:
    """The results for its report. `shelf` is a folder that all cases share."""
    names = {"release_name": order.release, "release_namespace": order.namespace}
    case = request_for(ARGUMENT_SPEC, request, {**order.chart, **names, "throwaway": True, "keep": suite.keep})
    with contextlib.ExitStack() as stack:
        context = _CaseBench(case, stack, shelf, suite.refresh_dependencies)
        return _Case(context, suite, order, CaseScenarios(request, suite, order)).results(claim)


class _CaseBench(RunContext):
    def __init__(self, request: Request, stack: contextlib.ExitStack, shelf: Path, refresh: bool) -> None:
        super().__init__(request, Options.from_params(request.params), stack)
        self._shelf, self._refresh = shelf, refresh

    def obtain(self, source: ChartSource) -> Path:
        """Once for all cases, as a chart's dependencies may take a large download."""
        name = hashlib.sha256(os.fsencode(str(source))).hexdigest()
        with open(self._shelf / f"{name}.lock", "wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            link = self._shelf / name
            if not link.is_symlink():
                link.symlink_to(obtain_chart(self.helm, source, self._shelf, self.check_mode, self._refresh))
            return link.readlink()


class _Case(Verification):
    def __init__(self, context: RunContext, suite: Suite, order: Order, scenarios: CaseScenarios) -> None:
        super().__init__(context)
        self._suite, self._order, self._scenarios = suite, order, scenarios
        self._scenario_results: list[Result] = []
        self._installed: Result = {}  # the release as the report is to show it, and not as the uninstall leaves it

    def results(self, claim: Claim) -> list[Result]:
        if self._context.options.wants(*RELEASE_STAGES) and self._context.cluster and not self._context.check_mode:
            claim(self._claims())
        result = self.run()
        result["release"].update(self._installed)
        return [result, *self._scenario_results]

    def _take(self, name: str) -> None:
        super()._take(name)
        if name == "install" and self._releasing:
            with contextlib.suppress(SeatrialError, IndexError):
                revision = self._releasing.release.history()[-1]
                self._installed = {"revision": revision.number, "status": revision.status}
        last = [stage for stage in self._context.options.stages if stage not in ("upgrade", "uninstall")][-1:]
        if self._order.scenarios and [name] == last and not (self._outcome.first_failed() or self._outcome.error):
            self._scenario_results.append(self._scenarios.run())

    def _perform(self, name: str) -> StageReport:
        if name == "upgrade":
            return self._upgrade()
        report = super()._perform(name)
        return self._completed_lint(report) if name == "lint" else report

    def _completed_lint(self, report: StageReport) -> StageReport:
        if self._suite.strict_lint:
            report.findings = [
                replace(finding, severity="error") if finding.code == "helm-lint" else finding
                for finding in report.findings
            ]
        if self._order.findings:
            report.findings += map(Finding.from_dict, self._order.findings)
            report.summary += "; the version is not raised"
        return report

    def _upgrade(self) -> StageReport:
        """The change under test is not to blame for the target branch, nor for a break that its version announces."""
        try:
            report = super()._perform("upgrade")
        except EarlierChartUnusable as error:
            return StageReport.unchecked("the upgrade", str(error))
        if report.status(self._context.options.waivers) != "failed":
            return report
        causes = [finding.summary for finding in report.findings if finding.severity == "error"]
        if present(self._releasing).earlier_failed:
            gap = Gap("the upgrade", f"on the target branch, {report.summary}. {' '.join(causes[:1])}".strip())
            return StageReport(f"not checked: {report.summary}", gaps=[gap], details=report.details)
        if not self._order.may_break:
            return report
        risks = [replace(item, severity="warning") if item.severity == "error" else item for item in report.findings]
        summary = f"{report.summary.rstrip('.')}, which the new version number allows"
        return StageReport(summary, risks, details=report.details, skipped=True)

    def _claims(self) -> Claims:
        chart, claims = self._chart, Claims()
        earlier = self._context.options.upgrade_from
        for one in (
            *chart.goes_after,
            chart,
            *([Chart(self._context, earlier, chart.goes_after)] if earlier else []),
        ):
            with contextlib.suppress(SeatrialError):  # its stage will say what is wrong
                claims |= self._claims_of(one)
        return claims | self._scenarios.claims(present(self._context.cluster).client)

    def _claims_of(self, chart: Chart) -> Claims:
        cluster, content, home = present(self._context.cluster), chart.rendered, self._order.namespace
        namespace = home if chart.plain and not chart.options.namespace_given else content.namespace
        items = [item for item in (*content.crds, *content.objects) if item.name]
        claims = claims_of(zip(cluster.refs(items, namespace), (item.obj for item in items)), home)
        if chart not in self._chart.goes_after or chart.plain:
            return claims
        history = read_history(cluster.client, chart.options.name, namespace)
        if history and use_of(history) != "trial":  # no case's own, so every case may use it at once
            return Claims(uses=claims.owns)
        return claims | Claims(owns=frozenset({("namespace", namespace)} - {("namespace", home)}))
