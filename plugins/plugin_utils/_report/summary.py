# SPDX-License-Identifier: GPL-3.0-or-later
"""The last lines of a run."""

from __future__ import annotations

import os
from pathlib import Path

from ...module_utils._base.codes import RUN_STOPPED
from ...module_utils._base.findings import Finding, Gap, render_findings
from ...module_utils._judge.wording import counted
from .assemble import Data


def closing_text(report: Data, paths: list[Path]) -> str:
    warnings = sum(finding["severity"] == "warning" for finding in report["findings"])
    tally = f", with {counted(warnings, 'warning')}" if warnings else ""
    lines = [*filter(None, [_findings_text(report)]), f"\nVerdict: {report['verdict']}{tally}"]
    return "\n".join([*lines, *paths_text(paths)])


def paths_text(paths: list[Path]) -> list[str]:
    return [f"{'' if index else 'Report:':8} {_from_here(path)}" for index, path in enumerate(paths)]


def _findings_text(report: Data) -> str:
    """Without notes, and without what a failed scenario or task has already said."""
    findings = [
        Finding.from_dict(finding)
        for finding in report["findings"]
        if finding["severity"] != "info" and finding["stage"] != "scenarios" and finding["code"] != RUN_STOPPED
    ]
    text = render_findings(findings, [Gap(gap["what"], gap["reason"]) for gap in report["not_checked"]])
    return text and f"\n{text}"


def _from_here(path: Path) -> str:
    relative = os.path.relpath(path)
    return str(path) if relative.startswith(os.pardir) else relative
