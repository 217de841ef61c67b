# SPDX-License-Identifier: GPL-3.0-or-later
"""The lint stage: `helm lint`, and the rules of a chart repository."""

from __future__ import annotations

from dataclasses import replace

from ..._judge.wording import counted
from ..._release.chart_checks import lint_stage
from ..._release.stage import StageReport
from ..trial import Trial


def run(trial: Trial) -> StageReport:
    report = lint_stage(trial.context, trial.chart, trial.policy.has_ct_config)
    if trial.policy.strict_lint:
        report.findings = [
            replace(finding, severity="error") if finding.code == "helm-lint" else finding
            for finding in report.findings
        ]
    return report


def add_repository_rules(trial: Trial, report: StageReport) -> None:
    """What they found holds also for a chart that Helm cannot load."""
    linted = trial.policy.linted
    report.absorb(linted)
    if linted.findings:
        report.summary += f"; {counted(len(linted.findings), 'finding')} by the repository's rules"
    elif linted.gaps:
        report.summary += f"; not checked: {linted.gaps[0].what}"
