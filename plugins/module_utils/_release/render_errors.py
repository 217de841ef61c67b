# SPDX-License-Identifier: GPL-3.0-or-later
"""Helm's errors about a chart, as findings that say which template or value to change."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from .._base.findings import Finding, Fix, ObjectRef, Source

_LONGEST = 600
_PLACE = re.compile(r"[^\s/(\"]+/((?:charts/[^/\s]+/)*templates/[^\s:)\"]+)(?::(\d+))?(?::(\d+))?")
_OWN_MESSAGE = re.compile(r"execution error at \(.*?\): (.*)", re.S)
_SCHEMA_HEADING = "values don't meet the specifications"
# Helm 3.18.5 changed its validator: "- at '/a/b': got string" was "- a.b: Invalid type".
_SCHEMA_LINE = re.compile(r"^(?:(?P<chart>[\w.-]+):|- (?:at '(?P<pointer>.*?)'|(?P<dotted>\S+)): (?P<why>.*))$", re.M)
_NAMED_PROPERTY = re.compile(r"propert(?:y|ies) '([^']+)'")
_VALUE = re.compile(r"\.Values\.([\w.]+)")
_CHART_FILE = re.compile(r"[\w./-]+\.(?:ya?ml|json)\b")


def explain_render_error(error: str, chart: ObjectRef, files: Mapping[str, bytes]) -> list[Finding]:
    if _SCHEMA_HEADING in error and (violations := _schema_violations(error, chart)):
        return violations
    said = " ".join(error.split())[:_LONGEST].rstrip(".")
    if found := re.search(r"chart requires kubeVersion: (.*) which is incompatible with Kubernetes (\S+)", said):
        summary = f"Chart {chart.name} requires kubeVersion {found[1]}, which Kubernetes {found[2]} does not meet."
        advice = (
            "Use a cluster in that range, or widen kubeVersion; a version with a suffix needs a bound like 1.30.0-0."
        )
        return [Finding("kube-version-mismatch", "error", chart, summary, Fix(advice), source=Source("Chart.yaml"))]
    source, code = _locate(error, files)
    if own := _OWN_MESSAGE.search(said):
        return [_required_value(own[1], chart, source, code)]
    if source:
        if expression := re.findall(r"at <(.*?)>", said):
            source = replace(source, value_path=_value_in(expression[-1]))
        if "YAML parse error" in said:
            summary = f"{source.file} renders invalid YAML: {said.rpartition('JSON: ')[2].removeprefix('yaml: ')}."
            fix = Fix("Correct the indentation or quoting; helm template --debug prints the lines that are counted.")
        else:
            summary, fix = f"{source.file} does not render: {said}.", Fix("Correct the template, or set the value.")
        return [Finding("template-error", "error", chart, summary, fix, source=source)]
    named = _CHART_FILE.search(said)
    source = Source(named[0]) if named else None
    fix = Fix(f"Correct {source.file if source else 'the file that the message names'}.")
    return [Finding("chart-invalid", "error", chart, f"{chart.name} cannot be read: {said}.", fix, source=source)]


def _locate(error: str, files: Mapping[str, bytes]) -> tuple[Source | None, str]:
    """The innermost template that is named, and its line from the faulty column on."""
    places = _PLACE.findall(error)
    if not places:
        return None, ""
    file, line, column = next((place for place in reversed(places) if place[1]), places[0])
    lines = files.get(file, b"").decode(errors="replace").split("\n")
    code = lines[int(line) - 1][int(column or 0) :] if line and int(line) <= len(lines) else ""
    return Source(file, int(line) if line else None), code.partition("}}")[0] if "required" in code else ""


def _required_value(message: str, chart: ObjectRef, source: Source | None, code: str) -> Finding:
    """The chart's own words, from `required` or `fail`."""
    path = _value_in(re.sub(r'"(?:\\.|[^"\\])*"', "", code))
    if source and path:
        owners = re.findall(r"charts/([^/]+)/", source.file) if not path.startswith("global.") else []
        source = replace(source, value_path=".".join([*owners, path]))
        summary = f"Chart {chart.name} requires the value {source.value_path}, which is not set: {message}."
        return Finding("value-required", "error", chart, summary, Fix(f"Set {source.value_path}."), source=source)
    summary = f"Chart {chart.name} refuses these values: {message}."
    return Finding("value-required", "error", chart, summary, Fix("Set the values as the message asks."), source=source)


def _value_in(expression: str) -> str:
    found = _VALUE.search(expression)
    return found[1] if found else ""


def _schema_violations(error: str, chart: ObjectRef) -> list[Finding]:
    findings, owner = [], chart.name
    for line in _SCHEMA_LINE.finditer(error):
        if line["chart"]:
            owner = line["chart"]
            continue
        steps = (
            line["pointer"].split("/") if line["dotted"] is None else line["dotted"].replace("(root)", "").split(".")
        )
        subchart = [] if owner == chart.name else [owner]
        path = ".".join(filter(None, [*subchart, *steps, *_NAMED_PROPERTY.findall(line["why"])[:1]]))
        summary = (
            f"The value {path or '(top level)'} does not meet the schema of chart {owner}: {line['why'][:_LONGEST]}."
        )
        source = Source("".join(f"charts/{name}/" for name in subchart) + "values.schema.json", value_path=path)
        fix = Fix(f"Give {path or 'the chart'} a value that the schema allows.")
        findings.append(Finding("value-breaks-schema", "error", chart, summary, fix, source=source))
    return findings
