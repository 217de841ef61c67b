# SPDX-License-Identifier: GPL-3.0-or-later
"""What one stage has to tell."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._base.findings import Finding, Gap, has_errors
from .waivers import Waivers


@dataclass
class StageReport:
    summary: str = ""
    findings: list[Finding] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    details: list[dict[str, Any]] = field(default_factory=list)
    broken: bool = False  # the stage's work was not done, which no waiver can excuse
    skipped: bool = False
    not_covered: list[Gap] = field(default_factory=list)  # not tried, by design; unlike a gap, it leaves the verdict

    @classmethod
    def skip(cls, why: str) -> StageReport:
        return cls(why, skipped=True)

    @classmethod
    def unchecked(cls, what: str, why: str) -> StageReport:
        return cls(f"not checked: {why}", gaps=[Gap(what, why)])

    @classmethod
    def failure(cls, summary: str, findings: Iterable[Finding]) -> StageReport:
        return cls(summary, list(findings), broken=True)

    def absorb(self, other: StageReport) -> StageReport:
        self.findings += other.findings
        self.gaps += other.gaps
        self.not_covered += other.not_covered
        self.details += other.details
        self.broken |= other.broken
        return self

    def status(self, waivers: Waivers) -> str:
        if self.broken or has_errors(waivers.standing(self.findings)):
            return "failed"
        return "incomplete" if self.gaps else "skipped" if self.skipped else "passed"

    def add_table(self, title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        if cells := [[str(cell) for cell in row] for row in rows]:
            self.details.append({"title": title, "columns": list(columns), "rows": cells})

    def add_text(self, title: str, text: str) -> None:
        if text.strip():
            self.details.append({"title": title, "text": text.rstrip()})
