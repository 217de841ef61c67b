# SPDX-License-Identifier: GPL-3.0-or-later
"""What a report says, and in which order."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...module_utils._base.durations import format_duration
from ...module_utils._base.findings import Finding, ObjectRef
from ...module_utils._base.yamlio import dump
from ...module_utils._judge.wording import sentence
from .assemble import Data
from .blocks import Block, Bullets, Cell, Code, Findings, Fold, Heading, Paragraph, Section, Status, Table, visible
from .labels import Labels

_STAGE_SECTIONS = {
    "Before install": ("lint", "render", "images", "preflight", "explore"),
    "Install": ("install",),
    "Health": ("health", "test", "resilience"),
}
_LATER_STAGES = ("scenarios", "operator", "upgrade", "uninstall")
_PLACED_STAGES = {*(name for names in _STAGE_SECTIONS.values() for name in names), *_LATER_STAGES}
_LIMITS = {
    "not-tried": "Not tried: {}.",
    "single-node": "A single node ({}): nothing was tried across nodes.",
    "one-architecture": "One architecture ({}).",
    "skipped-stages": "Skipped stages: {}.",
    "no-scenarios": "No scenario ran, so no feature was tried.",
}
_CLUSTER_OUTCOMES = {
    "removed": "The cluster {} was removed.",
    "kept": "The cluster {} was kept.",
    "found": "The cluster {} was there before, and stays.",
    "left": "The cluster {} could not be removed.",
}
_FAILED_STEP = "scenario-step-failed"
_STEP_FACTS = ("command", "expected", "observed")
_NODE_COLUMNS = {"name": "Node", "os_image": "OS", "runtime": "Runtime", "architecture": "Architecture"}


def root_causes(report: Data) -> list[Finding]:
    """The errors, without a failed step that another of them explains."""
    errors = [Finding.from_dict(finding) for finding in report["findings"] if finding["severity"] == "error"]
    explained = {ref for error in errors if error.code != _FAILED_STEP for ref in (error.object, *error.affected)}
    return [error for error in errors if error.code != _FAILED_STEP or error.object not in explained]


def as_text(value: Any) -> str:
    if isinstance(value, list) and not any(isinstance(item, (dict, list)) for item in value):
        return ", ".join(map(str, value))
    if isinstance(value, (dict, list)):
        return dump(_drawable(value)).rstrip()
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)


def _drawable(value: Any) -> Any:
    """YAML cannot hold a lone surrogate."""
    if isinstance(value, dict):
        return {visible(key): _drawable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_drawable(item) for item in value]
    return visible(value) if isinstance(value, str) else value


class Outline:
    def __init__(self, report: Data, labels: Labels) -> None:
        self._report = report
        self._say = labels

    def stage_table(self) -> Table:
        rows: list[list[Cell]] = [
            [self._say(stage["name"]), Status(stage["status"]), _time(stage), stage["summary"]]
            for stage in self._report["stages"]
        ]
        return self._table(["Stage", "Status", "Time", "Summary"], rows)

    def sections(self) -> list[Section]:
        others = [stage["name"] for stage in self._report["stages"] if stage["name"] not in _PLACED_STAGES]
        contents = {
            "Notes": iter([Paragraph(self._report["notes"])] if self._report.get("notes") else []),
            "Environment": self._environment(),
            "Images": self._images(),
            "Overridden values": self._overridden(),
            "run": self._stages(*others),
            **{title: self._stages(*names) for title, names in _STAGE_SECTIONS.items()},
            "Scenarios": self._scenarios(),
            "operator": self._stages("operator"),
            "Upgrade": self._stages("upgrade"),
            "Evidence": self._evidence(),
            "Risks": self._risks(),
            "Not covered": self._not_covered(),
            "Clean-up": self._clean_up(),
            "Repeat this run": iter([Code(self._report["command"])] if self._report.get("command") else []),
        }
        sections = [Section(sentence(self._say(title)), list(blocks)) for title, blocks in contents.items()]
        return [section for section in sections if section.blocks]

    def _table(self, columns: list[str], rows: list[list[Cell]]) -> Table:
        return Table([self._say(column) for column in columns], rows)

    def _environment(self) -> Iterator[Block]:
        environment, chart, release = (self._report[key] for key in ("environment", "chart", "release"))
        facts = {
            "Date": self._report["created"],
            "Cluster": self._report["cluster"].get("provider"),
            "Context": environment.get("context"),
            "Server": environment.get("server"),
            "Kubernetes": environment.get("kubernetes_version"),
            "Helm": environment.get("helm_version"),
            "Chart": f"{chart.get('name') or ''} {chart.get('version') or ''}".strip(),
            "App version": chart.get("app_version"),
            "Git commit": chart.get("commit"),
            "Release": release.get("name") and f"{release.get('namespace')}/{release['name']}",
        }
        yield self._table(["Item", "Value"], [[self._say(key), str(value)] for key, value in facts.items() if value])
        if nodes := environment["nodes"]:
            rows: list[list[Cell]] = [[as_text(node.get(key)) for key in _NODE_COLUMNS] for node in nodes]
            yield self._table(list(_NODE_COLUMNS.values()), rows)

    def _images(self) -> Iterator[Block]:
        keys = ("reference", "digest", "platforms", "status")
        if images := self._report["images"]:
            rows: list[list[Cell]] = [[as_text(image.get(key)) or "-" for key in keys] for image in images]
            yield self._table(["Image", "Digest", "Platforms", "Status"], rows)

    def _overridden(self) -> Iterator[Block]:
        overridden = self._report["overridden"]
        if any("value" in entry for entry in overridden):
            yield self._table(["Key", "Value"], [[entry["key"], as_text(entry.get("value"))] for entry in overridden])
        elif overridden:
            yield Bullets([entry["key"] for entry in overridden])
        elif self._report["chart"]:
            yield Paragraph(self._say("None: the chart's defaults."))

    def _stages(self, *names: str) -> Iterator[Block]:
        for stage in self._report["stages"]:
            if stage["name"] in names and stage["status"] != "skipped":
                yield Heading(self._say(stage["name"]), Status(stage["status"]))
                if stage["summary"]:
                    yield Paragraph(stage["summary"])
                if stage["name"] == "health":
                    yield from self._release()
                yield from self._errors_in(stage["name"])
                yield from (self._detail(detail) for detail in stage["details"])

    def _release(self) -> Iterator[Block]:
        release = self._report["release"]
        if release.get("status"):
            row: list[Cell] = [as_text(release.get(key)) for key in ("name", "revision", "status")]
            yield self._table(["Release", "Revision", "Status"], [row])

    def _errors_in(self, stage: str) -> Iterator[Block]:
        found = [item for item in self._report["findings"] if (item["severity"], item["stage"]) == ("error", stage)]
        if found:
            yield Findings([Finding.from_dict(finding) for finding in found])

    def _detail(self, detail: Data) -> Fold:
        if "rows" not in detail:
            return Fold(self._say(detail["title"]), [Code(detail.get("text") or "")])
        columns = [sentence(column) for column in detail["columns"]]
        table = self._table(columns, [[as_text(cell) for cell in row] for row in detail["rows"]])
        return Fold(f"{self._say(detail['title'])} ({len(table.rows)})", [table])

    def _scenarios(self) -> Iterator[Block]:
        for scenario in self._report["scenarios"]:
            yield Heading(scenario["name"], Status(scenario["status"]))
            if scenario.get("goal"):
                yield Paragraph(self._say.pair("Goal", scenario["goal"]))
            steps = scenario.get("steps") or []
            rows: list[list[Cell]] = [
                [step["name"], Status(step["status"]), _time(step), *(as_text(step.get(key)) for key in _STEP_FACTS)]
                for step in steps
            ]
            table = self._table(["Step", "Status", "Time", "Command", "Expected", "Observed"], rows)
            yield Fold(f"{self._say('Steps')} ({len(rows)})", [table], opened=scenario["status"] != "passed")
            for step in steps:
                if step["status"] == "failed":
                    yield from self._failed_step(step)
        yield from self._errors_in("scenarios")

    def _failed_step(self, step: Data) -> Iterator[Block]:
        yield Paragraph(f"{step['name']}: {step.get('message') or self._say('failed')}")
        for key, label in (("expected", "Expected"), ("actual", "Actual")):
            if step.get(key) is not None:
                yield Fold(self._say(label), [Code(as_text(step[key]))], opened=True)

    def _evidence(self) -> Iterator[Block]:
        for finding in map(Finding.from_dict, self._report["findings"]):
            if finding.evidence:
                lines = [f"[{item.source}] {item.object}\n{item.text}" for item in finding.evidence]
                yield Fold(f"{finding.code}: {finding.object}", [Code("\n\n".join(lines))])
            if finding.scenario:
                title = self._say("A scenario that shows {}", f"{finding.code}: {finding.object}")
                yield Fold(title, [Code(dump(finding.scenario))])

    def _risks(self) -> Iterator[Block]:
        risks = [Finding.from_dict(item) for item in self._report["findings"] if item["severity"] != "error"]
        if risks:
            yield Findings(risks)
        if waived := self._report["waived"]:
            rows: list[list[Cell]] = [
                [entry["finding"]["code"], _named(entry["finding"]["object"]), entry["reason"]] for entry in waived
            ]
            yield self._table(["Waived", "Object", "Reason"], rows)
        if not risks and not waived:
            looked = [self._say(stage["name"]) for stage in self._report["stages"] if stage["status"] == "passed"]
            if looked:
                yield Paragraph(
                    self._say("None found by these stages: {}. See also what is not covered.", as_text(looked))
                )
            else:
                yield Paragraph(self._say("Unknown, because no stage passed."))

    def _not_covered(self) -> Iterator[Block]:
        limits = [self._say(_LIMITS[limit["code"]], limit["detail"]) for limit in self._report["not_covered"]]
        gaps = [self._say.pair("Not checked", f"{gap['what']}: {gap['reason']}") for gap in self._report["not_checked"]]
        if limits or gaps:
            yield Bullets(gaps + limits)

    def _clean_up(self) -> Iterator[Block]:
        yield from self._stages("uninstall")
        rows: list[list[Cell]] = [
            [scenario["name"], *(_listed(scenario["cleanup"].get(key)) for key in ("removed", "kept", "left"))]
            for scenario in self._report["scenarios"]
            if scenario.get("cleanup")
        ]
        if rows:
            yield self._table(["Scenario", "Removed", "Kept", "Left behind"], rows)
        ran = {stage["name"] for stage in self._report["stages"] if stage["status"] != "skipped"}
        cluster = self._report["cluster"]
        if "install" in ran and "uninstall" not in ran and cluster.get("outcome") != "removed":
            yield Paragraph(self._say("The release was not removed."))
        if cluster.get("outcome"):
            # Our name for a cluster means nothing for the user's own, which goes by its context.
            context = self._report["environment"].get("context") if cluster.get("provider") == "existing" else None
            yield Paragraph(self._say(_CLUSTER_OUTCOMES[cluster["outcome"]], context or cluster.get("name", "")))


def _time(timed: Data) -> str:
    return format_duration(timed["seconds"]) if timed.get("seconds") and timed["status"] != "skipped" else ""


def _named(thing: Any) -> str:
    return str(ObjectRef.from_dict(thing) if isinstance(thing, dict) else thing)


def _listed(things: Any) -> str:
    return (", ".join(map(_named, things)) if isinstance(things, list) else as_text(things)) or "-"
