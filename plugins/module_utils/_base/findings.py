# SPDX-License-Identifier: GPL-3.0-or-later
"""What every check reports: findings, and gaps where nothing could be checked."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from .fields import FieldPath
from .objects import Object, name_of, namespace_of

Severity = Literal["error", "warning", "info"]
Confidence = Literal["proven", "likely"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")

LOG_TAIL = "log-tail"  # the source of the evidence that holds the last lines of a crashed container
_WIDTH = 110
_SHOWN_EVIDENCE = 3
_SHOWN_AFFECTED = 6


@dataclass(frozen=True, order=True)
class ObjectRef:
    """An object, which need not exist. Outside the cluster the kind is Chart, HelmRelease, Host or File."""

    kind: str
    name: str
    namespace: str = ""
    api_version: str = ""

    @classmethod
    def of(cls, obj: Object) -> ObjectRef:
        return cls(str(obj.get("kind") or ""), name_of(obj), namespace_of(obj), str(obj.get("apiVersion") or ""))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> ObjectRef:
        return cls(data["kind"], data["name"], data.get("namespace") or "", data.get("api_version") or "")

    def to_dict(self) -> dict[str, str]:
        return {key: value for key, value in asdict(self).items() if value or key in ("kind", "name")}

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


@dataclass(frozen=True)
class Evidence:
    object: ObjectRef
    source: str  # event, log, status, spec, access-review, dry-run, helm, ...
    text: str

    def to_dict(self) -> dict[str, Any]:
        return {"object": self.object.to_dict(), "source": self.source, "text": self.text}


@dataclass(frozen=True)
class Fix:
    description: str
    commands: tuple[str, ...] = ()


@dataclass(frozen=True)
class Source:
    """Where in a chart or scenario the fix belongs."""

    file: str = ""
    line: int | None = None
    value_path: str = ""

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return ", ".join(filter(None, (place, self.value_path and f"value {self.value_path}")))


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    object: ObjectRef
    summary: str
    fix: Fix
    confidence: Confidence = "proven"
    affected: tuple[ObjectRef, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    source: Source | None = None
    values: Object | None = field(default=None, compare=False)  # that show the fault, where the user's own do not
    scenario: Object | None = field(default=None, compare=False)  # whose steps show the fault
    # Where in its object the fix belongs, or the text that stands there. Both lead to `source`, and are not stored.
    field_value: str = field(default="", compare=False)
    field_path: FieldPath = field(default=(), compare=False)

    @property
    def log_tail(self) -> str:
        return next((item.text for item in self.evidence if item.source == LOG_TAIL), "")

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Finding:
        return cls(
            code=data["code"],
            severity=data["severity"],
            object=ObjectRef.from_dict(data["object"]),
            summary=data["summary"],
            fix=Fix(data["fix"]["description"], tuple(data["fix"].get("commands") or ())),
            confidence=data.get("confidence", "proven"),
            affected=tuple(ObjectRef.from_dict(ref) for ref in data.get("affected") or ()),
            evidence=tuple(
                Evidence(ObjectRef.from_dict(item["object"]), item["source"], item["text"])
                for item in data.get("evidence") or ()
            ),
            source=Source(**data["source"]) if data.get("source") else None,
            values=data.get("values"),
            scenario=data.get("scenario"),
        )

    def to_dict(self) -> dict[str, Any]:
        data = {
            "code": self.code,
            "severity": self.severity,
            "confidence": self.confidence,
            "object": self.object.to_dict(),
            "summary": self.summary,
            "affected": [ref.to_dict() for ref in self.affected],
            "evidence": [item.to_dict() for item in self.evidence],
            "fix": {"description": self.fix.description, "commands": list(self.fix.commands)},
        }
        if self.source:
            data["source"] = {key: value for key, value in asdict(self.source).items() if value}
        if self.values is not None:
            data["values"] = self.values
        if self.scenario:
            data["scenario"] = self.scenario
        return data


@dataclass(frozen=True, order=True)
class Gap:
    """Something that could not be read or checked. It never counts as passed."""

    what: str
    reason: str

    def to_dict(self) -> dict[str, str]:
        return asdict(self)


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    def rank(finding: Finding) -> tuple[object, ...]:
        severity = SEVERITIES.index(finding.severity)
        return (severity, finding.confidence != "proven", -len(finding.affected), finding.object, finding.code)

    return sorted(findings, key=rank)


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def verdict_of(statuses: Iterable[str]) -> str:
    """The worst of some statuses; `skipped` counts for nothing."""
    seen = set(statuses)
    return next((status for status in ("failed", "incomplete") if status in seen), "passed")


def render_findings(findings: Iterable[Finding], gaps: Sequence[Gap] = ()) -> str:
    """Text for a terminal, worst first."""
    blocks = [_render_finding(finding) for finding in worst_first(findings)]
    if gaps:
        blocks.append("\n".join(["NOT CHECKED", *(_wrap(f"{gap.what}: {gap.reason}", "  - ") for gap in gaps)]))
    return "\n\n".join(blocks)


def some_of(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def _render_finding(finding: Finding) -> str:
    doubt = ", likely" if finding.confidence == "likely" else ""
    lines = [f"{finding.severity.upper()} {finding.object} ({finding.code}{doubt})", _wrap(finding.summary, "  ")]
    if finding.source:
        lines.append(f"  Where:    {finding.source}")
    if finding.affected:
        names = [f"{ref.kind} {ref.name}" for ref in finding.affected]
        lines.append(_wrap(some_of(names, _SHOWN_AFFECTED), "  Affects:  "))
    quoted = [item for item in finding.evidence if item.source != LOG_TAIL]
    lines += [_wrap(item.text, "  Evidence: ") for item in quoted[:_SHOWN_EVIDENCE]]
    lines += [_wrap(finding.log_tail, "  Log:      ")] if finding.log_tail else []
    lines.append(_wrap(finding.fix.description, "  Fix:      "))
    lines += [f"            $ {command}" for command in finding.fix.commands]
    return "\n".join(lines)


def _wrap(text: str, label: str) -> str:
    margin = " " * len(label)
    wrapper = textwrap.TextWrapper(_WIDTH - len(label), break_long_words=False, break_on_hyphens=False)
    return label + f"\n{margin}".join(piece for line in text.splitlines() for piece in wrapper.wrap(line))
