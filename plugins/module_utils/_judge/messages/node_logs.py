# SPDX-License-Identifier: GPL-3.0-or-later
"""The cause in a node's logs. Every cluster provider and k8s_diagnose read them through here."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from ..._base.findings import Evidence, Finding, Fix, ObjectRef, Source
from ..wording import LONGEST_EVIDENCE, cut, quoted
from .go_panics import find_panic
from .log_lines import is_fault
from .matching import KnownError, finding_of, matches_of
from .node_errors import CAUSES
from .text import STARTUP_NOISE, gist, lines_of, readable

CODES = {
    "go-panic": "A Go program crashed; the finding has the message and the frames that matter.",
}

_LONGEST_LOG = 512 * 1024
_LINES_BEFORE_A_PANIC = 40
_STOP = re.compile(
    r"^F\d{4} |command failed|failed to run Kubelet|Failed to start ContainerManager|^Error: |^panic"
    r"|level\W{1,3}fatal|^flag provided but not defined|^\S+ - Error during parsing"
)
_ERROR = re.compile(r"^E\d{4} |level=error")
_SUCCESS = re.compile(r"(?i)(?<!not )\bsucce(?:ss(?:ful(?:ly)?)?|eded)\b")


def known_cause(logs: Mapping[str, str], table: Iterable[KnownError] = CAUSES, final: bool = False) -> Finding | None:
    """The first entry that some log matches. With `final`, only one that waiting cannot fix."""
    lines = {source: log_lines(log) for source, log in logs.items()}
    for known in table:
        needed = known.final_after if final else 1
        for source in lines if needed else ():
            matches = matches_of(known, lines[source])
            if len(matches) >= needed:
                return finding_of(known, matches[-1], source)
    return None


def log_lines(log: str) -> list[str]:
    return lines_of(readable(log[-_LONGEST_LOG:]))


def stop_lines(lines: Sequence[str]) -> list[str]:
    """Where a program says why it exits."""
    return [line for line in lines if _STOP.search(line)]


def unusual_errors(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if _ERROR.search(line) and not STARTUP_NOISE.search(line)]


def as_sentence(finding: Finding) -> str:
    """The cause, then the next step, for an error's message."""
    fix = finding.fix.description
    return f"{finding.summary.rstrip('.')}; {fix[:1].lower()}{fix[1:]}"


def panic_in(text: str, source: str, program: str = "A Go program") -> Finding | None:
    """A finding for the Go panic in a text that has been through `readable`."""
    panic = find_panic(text)
    if panic is None:
        return None
    subject = ObjectRef("Host", "localhost")
    before = lines_of(text[max(0, panic.start - _LONGEST_LOG) : panic.start])[-_LINES_BEFORE_A_PANIC:]
    errors = [gist(line) for line in before if is_fault(line)]
    place = f" in {panic.frames[0]}" if panic.frames else ""
    summary = f"{program} panicked{place}: {quoted(panic.message)}."
    if any(map(_SUCCESS.search, before)):
        summary += " It reported success before that, but its work may be half done."
    said = [f"panic: {panic.message}", " < ".join(map(str, panic.frames)), *(f"Before: {e}" for e in errors[-1:])]
    return Finding(
        code="go-panic",
        severity="error",
        object=subject,
        summary=summary,
        fix=Fix(
            ("Fix the earlier error, which may have caused the panic. " if errors else "")
            + "The panic is a bug in that program: try another version, or report these frames to its maintainers."
        ),
        evidence=tuple(Evidence(subject, source, cut(line, LONGEST_EVIDENCE)) for line in said if line),
        source=Source(panic.frames[0].file, panic.frames[0].line) if panic.frames else None,
    )
