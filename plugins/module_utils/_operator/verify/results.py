# SPDX-License-Identifier: GPL-3.0-or-later
"""What each check has shown, and the module's result."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..._base.durations import format_duration
from ..._base.findings import Finding, Gap, has_errors, render_findings, verdict_of, worst_first
from ..._base.module import Result
from ..._judge.wording import counted

CHECK_NAMES = (
    "converges",
    "quiet_when_idle",
    "takes_the_least",
    "follows_the_spec",
    "restores_its_children",
    "tells_the_truth",
    "recovers",
    "survives_a_restart",
    "cleans_up",
    "upgrades",
)


@dataclass
class Check:
    name: str
    findings: list[Finding] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)  # what was tried and worked
    skipped: list[str] = field(default_factory=list)  # why it does not apply
    not_covered: list[Gap] = field(default_factory=list)
    moments: list[float] = field(default_factory=list)  # when its parts began and ended

    def cannot_check(self, subject: str, reason: str) -> None:
        self.gaps.append(Gap(f"{self.name} for {subject}", reason))

    @property
    def status(self) -> str:
        if has_errors(self.findings):
            return "failed"
        return "not_checked" if self.gaps else "passed" if self.shown or self.findings else "skipped"

    @property
    def seconds(self) -> float:
        return max(self.moments) - min(self.moments) if self.moments else 0.0

    @property
    def summary(self) -> str:
        faults = [finding.summary for finding in worst_first(self.findings) if finding.severity != "info"]
        said = faults[:1] or [gap.reason for gap in self.gaps[:1]] or self.shown or self.skipped
        return "; ".join(dict.fromkeys(said))

    def to_dict(self) -> Result:
        return {"name": self.name, "status": self.status, "seconds": round(self.seconds, 2), "summary": self.summary}

    def __str__(self) -> str:
        return f"{self.name:<22} {self.status:<12}{format_duration(self.seconds):>7}"


@dataclass
class Verification:
    checks: dict[str, Check] = field(default_factory=lambda: {name: Check(name) for name in CHECK_NAMES})
    # The rest is about the run as a whole.
    findings: list[Finding] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    not_covered: list[Gap] = field(default_factory=list)
    unused_permissions: list[Result] = field(default_factory=list)

    def all_findings(self) -> dict[Finding, str]:
        """Each with the name of its check. Two versions of a kind, or two copies, may show one fault."""
        pairs = [(finding, check.name) for check in self.checks.values() for finding in check.findings]
        pairs += [(finding, "") for finding in self.findings]
        distinct = {(finding.code, finding.summary): (finding, name) for finding, name in reversed(pairs)}
        names = dict(distinct.values())
        return {finding: names[finding] for finding in worst_first(names)}

    def all_gaps(self) -> list[Gap]:
        return _distinct([*(gap for check in self.checks.values() for gap in check.gaps), *self.gaps])

    def all_not_covered(self) -> list[Gap]:
        return _distinct([*(gap for check in self.checks.values() for gap in check.not_covered), *self.not_covered])

    @property
    def summary(self) -> str:
        statuses = [check.status for check in self.checks.values() if check.status != "skipped"]
        return f"{statuses.count('passed')} of {counted(len(statuses), 'check')} passed"

    def to_dict(self) -> Result:
        findings, gaps = self.all_findings(), self.all_gaps()
        verdict = verdict_of(["failed" if has_errors(findings) else "incomplete" if gaps else "passed"])
        paragraphs: Sequence[str] = (render_findings(findings, gaps), f"operator: {verdict} ({self.summary})")
        return {
            "verdict": verdict,
            "checks": [check.to_dict() for check in self.checks.values()],
            "findings": [{**finding.to_dict(), "check": name} for finding, name in findings.items()],
            "not_checked": [gap.to_dict() for gap in gaps],
            "not_covered": [gap.to_dict() for gap in self.all_not_covered()],
            "unused_permissions": self.unused_permissions,
            "text": "\n\n".join(filter(None, paragraphs)),
        }


def _distinct(gaps: Iterable[Gap]) -> list[Gap]:
    return list(dict.fromkeys(gaps))
