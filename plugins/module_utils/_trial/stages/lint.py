# SPDX-License-Identifier: GPL-3.0-or-later
"""The lint stage: `helm lint`, and the rules of a chart repository."""

from __future__ import annotations

from dataclasses import replace

from ..._release.chart_checks import lint_stage
from ..._release.stage import StageReport
from ..trial import Trial


def run(trial: Trial) -> StageReport:
    report = lint_stage(trial.context, trial.chart)
    if trial.policy.strict_lint:
        report.findings = [
            replace(finding, severity="error") if finding.code == "helm-lint" else finding
            for finding in report.findings
        ]
    if trial.policy.version_findings:
        report.findings += trial.policy.version_findings
        report.summary += "; the version is not raised"
    return report
