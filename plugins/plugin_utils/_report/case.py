# SPDX-License-Identifier: GPL-3.0-or-later
"""The report of one case of a chart repository, and its row in the summary."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ...module_utils._base.codes import RUN_STOPPED
from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.files import write_together
from ...module_utils._base.findings import Finding, render_findings
from ...module_utils._base.objects import each
from ...module_utils._base.redact import Redactor
from ...module_utils._clients.helm.chart_files import chart_metadata, local_dependencies
from ...module_utils._judge.wording import counted
from .._action import Arguments, SeatrialAction
from .._ansible import vaulted_strings
from .._progress_view import show
from .._repository.cases import Case, slug_of
from .._repository.git import top_folder
from .assemble import Data, assemble, heading_for
from .files import NAMES, render_all
from .outline import root_causes


class CaseReports:
    def __init__(self, action: SeatrialAction, root: Path, options: Arguments, host: str) -> None:
        """`host` is empty where the play has only one."""
        self._top, self._host, self._language = top_folder(root), host, options["report_language"]
        self._folder = action.destination(options["report_dir"]) / "cases" / (host and slug_of(host, host))
        self._redactor = Redactor(vaulted_strings(action.task_vars))
        self._writes, self._shows = not action.check_mode, not action.task.no_log
        self.error: str | None = None  # why a report could not be written

    def unrun(self, case: Case) -> Data:
        return {
            "name": case.name,
            "chart": case.path,
            "values_file": case.values and f"ci/{case.values.name}",
            "reason": case.reason,
            "host": self._host,
            "verdict": "incomplete",
            "summary": "not run",
            **dict.fromkeys(("seconds", "kubernetes_version", "report")),
        }

    def write(self, case: Case, results: list[Data]) -> Data:
        title = f"{case.name} on {self._host}" if self._host else case.name
        heading = heading_for(results, {"title": title, "language": self._language})
        report = self._redactor.data(assemble(results, {}, heading))
        for finding in report["findings"]:
            finding.update(_about_a_file(finding, case) if finding["code"] == RUN_STOPPED else {})
            finding["location"] = self._location(case, finding)
        folder = self._folder / case.slug
        written = self._writes and self._write_files(report, folder)
        timed = [stage for stage in report["stages"] if stage.get("started")]
        ended = max((stage["started"] + stage["seconds"] for stage in timed), default=0)
        return {
            **self.unrun(case),
            "verdict": report["verdict"],
            "summary": _summary(report, case),
            "seconds": round(ended - min((stage["started"] for stage in timed), default=0), 2),
            "kubernetes_version": report["environment"].get("kubernetes_version"),
            "report": str(folder) if written else None,
        }

    def _write_files(self, report: Data, folder: Path) -> bool:
        """There is no JUnit file, since a CI system's glob would then count each test twice."""
        try:
            write_together({folder / NAMES[name]: text for name, text in render_all(report).items() if name != "junit"})
        except SeatrialError as error:
            self.error = str(error)
            if self._shows:  # the summary reads the findings from these files
                show(f"== {report['title']}\n{render_findings(map(Finding.from_dict, report['findings']))}")
            return False
        return True

    def _location(self, case: Case, finding: Data) -> Data:
        """The file to change, from the top of the repository."""
        source = finding.get("source") or {}
        named = _file_in(case.chart, source["file"]) if source.get("file") else None
        if not named:
            by_values = case.values if source.get("value_path") else None
            return {"file": os.path.relpath((by_values or case.chart / "Chart.yaml").resolve(), self._top)}
        line = source.get("line") or _line_of_kind(named, finding["object"]["kind"])
        return {"file": os.path.relpath(named.resolve(), self._top), **({"line": line} if line else {})}


def _about_a_file(finding: Data, case: Case) -> Data:
    """Bad input is told in one sentence, which names the file by its whole path."""
    folder = f"{case.chart}{os.sep}"
    named = re.search(re.escape(folder) + r"([^,:]+?\.(?:ya?ml|json))(?:(?:, line |:)(\d+))?", finding["summary"])
    if not named:
        return {}
    source = {"file": named[1], **({"line": int(named[2])} if named[2] else {})}
    return {
        "object": {"kind": "File", "name": named[1]},
        "summary": finding["summary"].replace(folder, ""),
        "source": source,
    }


def _file_in(chart: Path, name: str) -> Path | None:
    """A subchart's template lies where its file:// dependency does."""
    inner = re.fullmatch("charts/([^/]+)/(.+)", name)
    if inner:
        aliases = {entry.get("alias"): entry.get("name") for entry in each(chart_metadata(chart), "dependencies")}
        for folder in local_dependencies(chart):
            if chart_metadata(folder).get("name") == aliases.get(inner[1], inner[1]):
                return _file_in(folder, inner[2])
    return chart / name if os.path.isfile(chart / name) else None


def _line_of_kind(template: Path, kind: str) -> int | None:
    lines = [
        number
        for number, line in enumerate(template.read_bytes().splitlines(), 1)
        if line.split() == [b"kind:", kind.encode()]
    ]
    return lines[0] if len(lines) == 1 else None


def _summary(report: Data, case: Case) -> str:
    if causes := root_causes(report):
        return causes[0].summary
    if report["not_checked"]:
        return "Not checked: {what}: {reason}".format(**report["not_checked"][0])
    warnings = sum(finding["severity"] == "warning" for finding in report["findings"])
    notes = ["a library chart: linted only"] if case.is_library else []
    if warnings:
        notes.append(counted(warnings, "warning"))
    return "; ".join(notes)
