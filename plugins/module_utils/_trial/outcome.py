# SPDX-License-Identifier: GPL-3.0-or-later
"""The stages' reports, put together as the module's result."""

from __future__ import annotations

import contextlib
import time
from dataclasses import dataclass, replace
from typing import Any

from .._base.durations import format_duration
from .._base.errors import SeatrialError
from .._base.findings import SEVERITIES, Finding, Source, render_findings, verdict_of, worst_first
from .._base.progress import milestone
from .._clients.helm.rendered import RenderedRelease
from .._release.chart import Chart
from .._release.release import Release
from .._release.run_context import RunContext
from .._release.secrets import overridden
from .._release.stage import StageReport


@dataclass
class _Entry:
    report: StageReport
    started: float
    seconds: float


class Outcome:
    def __init__(self, context: RunContext) -> None:
        self.error: str | None = None  # bad input or a lost cluster, as against a fault in the chart
        self._context = context
        self._waivers = context.options.waivers
        self._stages: dict[str, _Entry] = {}

    def add(self, name: str, report: StageReport, started: float) -> None:
        self._stages[name] = entry = _Entry(report, started, time.time() - started)
        self._context.waived += [finding for finding in report.findings if self._waivers.reason_for(finding)]
        status = report.status(self._waivers)
        milestone(f"{name:<10}{status:<11}{format_duration(entry.seconds):>7}  {report.summary}".rstrip())

    def amend(self, name: str, late: StageReport) -> None:
        """For what comes to light after its stage, which may have been in an earlier call."""
        entry = self._stages.get(name)
        report = late.absorb(entry.report) if entry else late
        self.add(name, report, time.time() - (entry.seconds if entry else 0))
        if entry:
            self._stages[name].started = entry.started

    def first_failed(self) -> str | None:
        return next(
            (name for name, entry in self._stages.items() if entry.report.status(self._waivers) == "failed"), None
        )

    def result(self, chart: Chart, release: Release | None) -> dict[str, Any]:
        context, content = self._context, chart.rendered_so_far
        stage_of = {_located(finding, content): stage for finding, stage in self._distinct_findings()}
        standing = worst_first(self._waivers.standing(stage_of))
        gaps = list(dict.fromkeys(gap for entry in self._stages.values() for gap in entry.report.gaps))
        verdict = verdict_of(entry.report.status(self._waivers) for entry in self._stages.values())
        waived = {finding: reason for finding in stage_of if (reason := self._waivers.reason_for(finding))}
        state, stored = _release_state(chart, release)
        metadata = content.chart if content else stored.chart if stored else {}
        notes = [f"WAIVED {finding.object} ({finding.code}): {reason}" for finding, reason in waived.items()]
        failed = f" in the {self.first_failed()} stage" if verdict == "failed" else ""
        closing = f"{metadata.get('name') or chart.options.name}: {verdict}{failed}"
        return {
            "changed": context.changed,
            "verdict": verdict,
            "stages": [self._describe(name, entry) for name, entry in self._stages.items()],
            "findings": [{**finding.to_dict(), "stage": stage_of[finding]} for finding in standing],
            "not_checked": [gap.to_dict() for gap in gaps],
            "waived": [{"finding": finding.to_dict(), "reason": reason} for finding, reason in waived.items()],
            "text": "\n\n".join(filter(None, (render_findings(standing, gaps), "\n".join(notes), closing))),
            "environment": {
                **(context.cluster.environment() if context.cluster else {}),
                "helm_version": context.helm_version,
            },
            "chart": {
                "name": metadata.get("name"),
                "version": metadata.get("version"),
                "app_version": metadata.get("appVersion"),
            },
            "release": state,
            "inventory": (content or RenderedRelease("", "")).inventory(),
            "overridden": overridden(content, context.redactor, context.params["show_values"]) if content else [],
            **({"failed": True, "msg": self.error} if self.error else {}),
        }

    def _distinct_findings(self) -> list[tuple[Finding, str]]:
        """A fault that one stage predicts and the next one meets is one finding: the worse, else the first."""
        best: dict[object, tuple[Finding, str]] = {}
        for stage, entry in self._stages.items():
            earlier = {(finding.code, finding.object): key for key, (finding, _) in best.items()}
            for finding in entry.report.findings:
                key: object = (finding.code, finding.object, finding.summary)
                if key not in best and finding.object.kind not in ("Chart", "File"):  # which have many faults of a code
                    key = earlier.pop((finding.code, finding.object), key)
                if key not in best or SEVERITIES.index(finding.severity) < SEVERITIES.index(best[key][0].severity):
                    best[key] = finding, stage
        return list(best.values())

    def _describe(self, name: str, entry: _Entry) -> dict[str, Any]:
        return {
            "name": name,
            "status": entry.report.status(self._waivers),
            "seconds": round(entry.seconds, 3),
            "started": entry.started,
            "summary": entry.report.summary,
            "details": entry.report.details,
        }


def _located(finding: Finding, content: RenderedRelease | None) -> Finding:
    """With the template of its object, or else of the first thing that it affects."""
    if finding.source or not content:
        return finding
    templates = {(item.kind, item.name): item.template for item in content.objects}
    found = (templates.get((ref.kind, ref.name)) for ref in (finding.object, *finding.affected))
    template = next(filter(None, found), None)
    return replace(finding, source=Source(template)) if template else finding


def _release_state(chart: Chart, release: Release | None) -> tuple[dict[str, Any], RenderedRelease | None]:
    state = {"name": chart.options.name, "namespace": chart.namespace, "revision": None, "status": None}
    with contextlib.suppress(SeatrialError):
        if release and (history := release.history()):
            return {**state, "revision": history[-1].number, "status": history[-1].status}, history[-1].content
        return {**state, "status": "absent" if release else None}, None
    return state, None
