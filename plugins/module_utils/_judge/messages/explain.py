# SPDX-License-Identifier: GPL-3.0-or-later
"""Explaining a failed task's message: from Helm, kubectl, kubeadm or another deployer, a node's log or a Go build."""

from __future__ import annotations

import re

from ..._base.findings import Evidence, Finding, Fix, ObjectRef
from ..wording import LONGEST_EVIDENCE, cut, quoted
from .client_errors import KNOWN_ERRORS
from .kubeadm_errors import PREFLIGHT, REFUSALS, SYMPTOMS
from .log_lines import fatal_lines, parse_log
from .matching import match_all
from .node_errors import AMBIGUOUS, CAUSES
from .node_logs import known_cause, panic_in
from .text import DAEMON_LINE, STARTUP_NOISE, lines_of, readable

CODES = {
    "error-unexplained": "No rule explains the message; the finding quotes the part that looks most like an error.",
}

LONGEST_MESSAGE = 64 * 1024
_HOST = ObjectRef("Host", "localhost")


def explain_error(message: str) -> list[Finding]:
    """A finding for each distinct cause in the message; one that says so when none is known."""
    text = readable(message)
    panic = panic_in(text, "error")  # before the cut: a dump of all goroutines can push it far from the end
    half = LONGEST_MESSAGE // 2
    text = text if len(text) <= LONGEST_MESSAGE else f"{text[:half]}\n[cut]\n{text[-half:]}"
    text = re.sub(r"(?<=[\d>]):?\n\s+(?=executing |nil pointer|error calling|can't |wrong type)", ": ", text)  # Helm 4
    lines = lines_of(text)
    node_causes = _node_causes(text, lines)
    findings = [panic, *node_causes] if panic else node_causes
    if not findings:
        return match_all(KNOWN_ERRORS, lines) or [_unexplained(text)]
    explained = {item.text for finding in findings for item in finding.evidence}
    others = [line for line in lines if cut(line, LONGEST_EVIDENCE) not in explained]
    # One fault on a node fills its logs with effects. A panic, in turn, often follows from an error before it.
    others = [line for line in others if not (DAEMON_LINE.search(line) and (node_causes or STARTUP_NOISE.search(line)))]
    return findings + match_all((known for known in KNOWN_ERRORS if not known.last_resort), others)


def _node_causes(text: str, lines: list[str]) -> list[Finding]:
    if checks := match_all(PREFLIGHT, lines):
        return checks
    logs = {"error": text}
    cause = known_cause(logs, (*REFUSALS, *CAUSES))
    if not cause and (symptom := known_cause(logs, SYMPTOMS)):
        cause = known_cause(logs, AMBIGUOUS) or symptom
    return [cause] if cause else []


def _unexplained(text: str) -> Finding:
    fatal = " ".join(fatal_lines(parse_log(text)))
    return Finding(
        code="error-unexplained",
        severity="error",
        object=_HOST,
        summary=f"No rule explains this message. The part that looks most like an error is {quoted(fatal)}.",
        fix=Fix("Read the task's whole output, or run it again with -vvv."),
        confidence="likely",
        evidence=(Evidence(_HOST, "error", cut(text, LONGEST_EVIDENCE)),),
    )
