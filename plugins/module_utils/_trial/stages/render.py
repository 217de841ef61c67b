# SPDX-License-Identifier: GPL-3.0-or-later
"""The render stage: the chart with its values, as the cluster would get it."""

from __future__ import annotations

from ..._base.findings import Gap
from ..._release.chart_checks import render_stage
from ..._release.stage import StageReport
from ..trial import Trial


def run(trial: Trial) -> StageReport:
    context = trial.context
    report = render_stage(context, trial.chart)
    if context.cluster_is_down and not trial.options.kube_version and not trial.chart.plain:
        report.gaps.append(Gap("the render for the cluster's version and APIs", context.why_no_cluster))
    return report


def skip_after_error(trial: Trial) -> str | None:
    """A chart that did not render for the lint stage fails this stage too, so only an error skips it."""
    return f"{trial.results.first_failed() or 'an earlier stage'} failed" if trial.results.error else None
