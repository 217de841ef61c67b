# SPDX-License-Identifier: GPL-3.0-or-later
"""A stage's failure, as a finding."""

from __future__ import annotations

from ..._base.errors import SeatrialError
from ..._base.findings import Evidence, Finding, Fix, ObjectRef

HOST = ObjectRef("Host", "localhost")
SLOWEST_STEP = 3600  # seconds; a cold build of controller-runtime on a small machine takes minutes

_EVIDENCE_LINES = 30


class BuildFailed(SeatrialError):
    def __init__(self, *findings: Finding) -> None:
        super().__init__(findings[0].summary)
        self.findings = list(findings)


def failure(code: str, summary: str, fix: str, output: str = "", subject: ObjectRef = HOST) -> BuildFailed:
    tail = "\n".join(line[:300] for line in output.strip().splitlines()[-_EVIDENCE_LINES:])
    evidence = (Evidence(subject, "log", tail),) if tail else ()
    return BuildFailed(Finding(code, "error", subject, summary, Fix(fix), evidence=evidence))
