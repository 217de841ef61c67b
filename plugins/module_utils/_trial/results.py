# SPDX-License-Identifier: GPL-3.0-or-later
"""The stages' reports, merged into the module's result."""

from __future__ import annotations

import contextlib
import time
from dataclasses import dataclass
from typing import Any

from .._base.durations import format_duration
from .._base.errors import SeatrialError
from .._base.findings import SEVERITIES, Finding, Gap, render_findings, verdict_of, worst_first
from .._base.progress import milestone
from .._clients.git import commit_of
from .._clients.helm.rendered import RenderedRelease
from .._cluster.result import cluster_result, headline, node_facts
from .._release.chart import Chart
from .._release.release import Release
from .._release.run_context import RunContext
from .._release.secrets import overridden
from .._release.stage import StageReport
from .._release.template_lines import with_template_lines
from .._release.waivers import Waivers


@dataclass
class _FinishedStage:
    name: str
    report: StageReport
    started: float
    seconds: float
    changed: bool
    judges_chart: bool
    waivers: Waivers

    @property
    def status(self) -> str:
        return self.report.status(self.waivers)

    def announce(self) -> None:
        milestone(f"{self.name:<9} {self.status:<11}{format_duration(self.seconds):>7}  {self.report.summary}".rstrip())

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "status": self.status,
            "changed": self.changed,
            "seconds": round(self.seconds, 3),
            "started": self.started,
            "summary": self.report.summary,
            "details": self.report.details,
        }


class Results:
    def __init__(self, waivers: Waivers) -> None:
        self.error: str | None = None  # bad input, a lost cluster or a bug; not a fault in the chart
        self.not_covered: list[Gap] = []  # of the run as a whole
        self._waivers = waivers
        self._stages: dict[str, _FinishedStage] = {}

    def add(self, name: str, report: StageReport, started: float, changed: bool, judges_chart: bool = True) -> None:
        waivers = self._waivers if judges_chart else Waivers()
        self._stages[name] = _FinishedStage(
            name, report, started, time.time() - started, changed, judges_chart, waivers
        )
        self._stages[name].announce()

    def hold_place(self, name: str) -> None:
        """For a stage that runs beside the later ones, and that `fill_place` completes."""
        self._stages[name] = _FinishedStage(name, StageReport.skip(""), time.time(), 0, False, True, self._waivers)

    def fill_place(self, name: str, report: StageReport, ended: float) -> None:
        stage = self._stages[name]
        stage.report, stage.seconds = report, max(ended - stage.started, 0)
        stage.announce()

    def amend(self, name: str, late: StageReport) -> None:
        """Adds what came to light after the stage had ended."""
        if stage := self._stages.get(name):
            stage.report = late.absorb(stage.report)
            stage.announce()
        else:
            self.add(name, late, time.time(), changed=False)

    def report_of(self, name: str) -> StageReport | None:
        return self._stages[name].report if name in self._stages else None

    def replace(self, name: str, report: StageReport) -> None:
        """For a stage whose work a later stage has finished."""
        self._stages[name].report = report
        self._stages[name].announce()

    def stop(self, message: str) -> None:
        self.error = self.error or message

    def first_failed(self) -> str | None:
        """Among the stages that judge the chart."""
        return next((s.name for s in self._stages.values() if s.judges_chart and s.status == "failed"), None)

    def as_result(self, chart: Chart, chart_name: str | None) -> dict[str, Any]:
        stages, content = self._stages.values(), chart.rendered_so_far
        standing: list[tuple[Finding, str]] = []
        waived: dict[Finding, str] = {}
        found = dict(self._distinct_findings())
        stage_of = dict(zip(with_template_lines(list(found), content), found.values()))
        for finding in worst_first(stage_of):
            if reason := self._waivers.reason_for(finding):
                waived[finding] = reason
            else:
                standing.append((finding, stage_of[finding]))
        standing += [(finding, s.name) for s in stages if not s.judges_chart for finding in s.report.findings]
        standing.sort(key=lambda pair: SEVERITIES.index(pair[0].severity))
        gaps = list(dict.fromkeys(gap for stage in stages for gap in stage.report.gaps))
        not_covered = dict.fromkeys([*(item for s in stages for item in s.report.not_covered), *self.not_covered])
        if self.error and verdict_of(stage.status for stage in stages) == "passed":  # it came between two stages
            gaps.append(Gap("the rest of the run", self.error))
        verdict = verdict_of([*(stage.status for stage in stages), *(["incomplete"] if self.error else [])])
        where = next((f" in the {stage.name} stage" for stage in stages if stage.status == "failed"), "")
        paragraphs = (
            render_findings([finding for finding, _ in standing], gaps),
            "\n".join(f"WAIVED {finding.object} ({finding.code}): {reason}" for finding, reason in waived.items()),
            f"{chart_name or chart.options.name}: {verdict}{where}",
        )
        return {
            "verdict": verdict,
            "stages": [stage.to_dict() for stage in stages],
            "findings": [{**finding.to_dict(), "stage": stage} for finding, stage in standing],
            "not_checked": [gap.to_dict() for gap in gaps],
            "not_covered": [item.to_dict() for item in not_covered],
            "waived": [{"finding": finding.to_dict(), "reason": reason} for finding, reason in waived.items()],
            "text": "\n\n".join(filter(None, paragraphs)),
            **({"failed": True, "msg": self.error} if self.error else {}),
        }

    def _distinct_findings(self) -> list[tuple[Finding, str]]:
        """A fault that one stage predicts and a later one meets is reported once: the worse, or else the first."""
        best: dict[object, tuple[Finding, str]] = {}
        for stage in (stage for stage in self._stages.values() if stage.judges_chart):
            earlier = {(finding.code, finding.object): key for key, (finding, _) in best.items()}
            for finding in stage.report.findings:
                key: object = (finding.code, finding.object, finding.summary)
                if key not in best and finding.object.kind not in ("Chart", "File"):  # these have many faults of a code
                    key = earlier.pop((finding.code, finding.object), key)
                if key not in best or SEVERITIES.index(finding.severity) < SEVERITIES.index(best[key][0].severity):
                    best[key] = finding, stage.name
        return list(best.values())


def show_cluster(context: RunContext) -> None:
    """So that users see which of their clusters is used, before anything on it is changed."""
    if (cluster := context.cluster) and context.params["show_cluster"]:
        seen = {
            "state": "present",
            "version": cluster.version,
            "server": cluster.client.connection.server,
            "nodes": [node_facts(node) for node in cluster.nodes or ()],
            "runs_pods": None if cluster.nodes is None else bool(cluster.nodes),
        }
        milestone(headline(cluster_result("", "existing", **seen), context.check_mode))


def describe_run(context: RunContext, chart: Chart, release: Release | None) -> dict[str, Any]:
    """The return values that say what was tried, and where."""
    state: dict[str, Any] = {"name": chart.options.name, "namespace": chart.namespace, "revision": None, "status": None}
    content = chart.rendered_so_far
    metadata = content.chart if content else {}
    with contextlib.suppress(SeatrialError):
        if release and (history := release.history()):
            state.update(revision=history[-1].number, status=history[-1].status)
            metadata = metadata or history[-1].content.chart
        elif release:
            state["status"] = "absent"
    cluster = context.cluster.environment() if context.cluster else {}
    folder = chart.options.source.path if content else None
    return {
        "changed": context.changed,
        "environment": {**cluster, "helm_version": context.helm_version},
        "chart": {
            "name": metadata.get("name"),
            "version": metadata.get("version"),
            "app_version": metadata.get("appVersion"),
            "commit": commit_of(folder) if folder else None,
        },
        "release": state,
        "inventory": (content or RenderedRelease("", "")).inventory(),
        "overridden": overridden(content, context.redactor, context.params["show_values"]) if content else [],
    }


def describe_status(release: Release) -> dict[str, Any] | None:
    """What kubernetes.core.helm returns as `status`, without the values, which may be secret."""
    with contextlib.suppress(SeatrialError):
        for last in release.history()[-1:]:
            chart = last.content.chart
            return {
                "name": release.name,
                "namespace": release.namespace,
                "revision": str(last.number),
                "status": last.status,
                "updated": time.strftime("%Y-%m-%d %H:%M:%S +0000 UTC", time.gmtime(last.created)),
                "chart": f"{chart.get('name')}-{chart.get('version')}",
                **dict.fromkeys(("app_version", "appversion"), chart.get("appVersion", "")),
            }
    return None
