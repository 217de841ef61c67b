# SPDX-License-Identifier: GPL-3.0-or-later
"""The report as JUnit XML, in the form that GitLab and Jenkins read."""

from __future__ import annotations

from collections.abc import Iterable
from xml.etree import ElementTree

from ...module_utils._base.findings import Finding, Gap, render_findings
from .assemble import Data
from .blocks import visible
from .outline import as_text

# What was not checked is an error, not a skip: CI systems show a skip as green.
_ELEMENTS = {"failed": "failure", "incomplete": "error", "skipped": "skipped"}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_CAUSES_PER_SCENARIO = 20


def render_junit(reports: Iterable[Data], title: str) -> str:
    """With one test suite for each report."""
    suites = [_suite(report) for report in reports]
    root = ElementTree.Element("testsuites", _totals(title, [case for suite in suites for case in suite]))
    root.extend(suites)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _suite(report: Data) -> ElementTree.Element:
    cases = [_stage_case(report, stage) for stage in report["stages"] if stage["name"] != "scenarios"]
    in_scenarios = [Finding.from_dict(item) for item in report["findings"] if item["stage"] == "scenarios"]
    causes = render_findings(in_scenarios[:_CAUSES_PER_SCENARIO])
    cases += [_scenario_case(report, scenario, causes) for scenario in report["scenarios"]]
    verdict = report["verdict"]
    if verdict != "passed" and all(case.find(_ELEMENTS[verdict]) is None for case in cases):
        cases.append(_stage_case(report, {"name": "verdict", "status": verdict, "summary": ""}))
    timestamp = visible(report["created"]).rstrip("Z")
    suite = ElementTree.Element("testsuite", _totals(report["title"], cases), timestamp=timestamp)
    suite.extend(cases)
    return suite


def _totals(title: str, cases: list[ElementTree.Element]) -> dict[str, str]:
    totals = {name: str(sum(case.find(tag) is not None for case in cases)) for name, tag in _COUNTS.items()}
    seconds = sum(float(case.attrib["time"]) for case in cases)
    return {**totals, "name": visible(title), "tests": str(len(cases)), "time": f"{seconds:.3f}"}


def _stage_case(report: Data, stage: Data) -> ElementTree.Element:
    findings = [Finding.from_dict(item) for item in report["findings"] if stage["name"] in (item["stage"], "verdict")]
    gaps = [Gap(gap["what"], gap["reason"]) for gap in report["not_checked"] if stage["status"] == "incomplete"]
    message = next((finding.summary for finding in findings if finding.severity == "error"), stage["summary"])
    return _case(report, "stages", stage, message, render_findings(findings, gaps))


def _scenario_case(report: Data, scenario: Data, causes: str) -> ElementTree.Element:
    lines, message = [], ""
    for step in scenario.get("steps") or ():
        lines.append(f"{step['status']}: {step['name']}")
        lines += [
            f"  {key}: {as_text(step[key])}"
            for key in ("command", "observed", "message", "expected", "actual")
            if step.get(key)
        ]
        if step["status"] in ("failed", "incomplete") and not message:
            message = f"{step['name']}: {step.get('message') or step['status']}"
    if scenario["status"] == "failed":
        lines.append(causes)
    return _case(report, "scenarios", scenario, message, "\n".join(lines))


def _case(report: Data, group: str, item: Data, message: str, text: str) -> ElementTree.Element:
    # Jenkins splits a class name into package and class at its last dot.
    classname = f"{visible(report['title']).replace('.', '_')}.{group}"
    time = f"{item.get('seconds') or 0:.3f}"
    case = ElementTree.Element("testcase", classname=classname, name=visible(item["name"]), time=time)
    if item["status"] in _ELEMENTS:
        outcome = ElementTree.SubElement(case, _ELEMENTS[item["status"]], message=visible(message or item["status"]))
        outcome.text = visible(text)
    elif text:
        ElementTree.SubElement(case, "system-out").text = visible(text)
    return case
