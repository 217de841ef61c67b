# SPDX-License-Identifier: GPL-3.0-or-later
"""Tables of known errors, applied to lines of text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..._base.findings import Evidence, Finding, Fix, ObjectRef, Source
from ..wording import LONGEST_EVIDENCE, cut
from .text import gist

LOCALHOST = "Host/localhost"
_MOST_PER_KIND = 5


class KnownError(NamedTuple):
    """The texts are filled from the pattern's named groups, and `said` with the whole line.

    The groups `namespace`, `file` and `line` also locate the fix.
    """

    code: str
    pattern: str
    subject: str  # Kind/name
    summary: str
    fix: str
    last_resort: bool = False  # a symptom: reported only when nothing better is known
    likely: bool = False
    final_after: int = 0  # after this many matches in one log, waiting will not help; 0 means never


def match_all(table: Iterable[KnownError], lines: Sequence[str], source: str = "error") -> list[Finding]:
    """A finding for each distinct cause. The first entry to match a line owns it."""
    findings: dict[tuple[str, ObjectRef], Finding] = {}
    for known in table:
        if known.last_resort and findings:
            continue
        matches = matches_of(known, lines)
        for match in matches[:_MOST_PER_KIND]:
            finding = finding_of(known, match, source)
            findings.setdefault((finding.code, finding.object), finding)
        owned = {match.string for match in matches}
        lines = [line for line in lines if line not in owned]
    return list(findings.values())


def matches_of(known: KnownError, lines: Iterable[str]) -> list[re.Match[str]]:
    pattern = re.compile(known.pattern)
    return [match for line in lines for match in pattern.finditer(line)]


def finding_of(known: KnownError, match: re.Match[str], source: str) -> Finding:
    fields = {"said": gist(match.string), **{name: cut(value) for name, value in match.groupdict("").items()}}
    kind, _, name = known.subject.format(**fields).partition("/")
    subject = ObjectRef(kind, name or "unnamed", fields.get("namespace", ""))
    line = fields.get("line", "")
    return Finding(
        code=known.code,
        severity="error",
        object=subject,
        summary=known.summary.format(**fields),
        fix=Fix(known.fix.format(**fields)),
        confidence="likely" if known.last_resort or known.likely else "proven",
        evidence=(Evidence(subject, source, cut(match.string, LONGEST_EVIDENCE)),),
        source=Source(fields["file"], int(line[:9]) if line else None) if fields.get("file") else None,
    )
