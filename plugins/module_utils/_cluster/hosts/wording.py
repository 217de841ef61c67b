# SPDX-License-Identifier: GPL-3.0-or-later
"""Findings about hosts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..._base.findings import Confidence, Finding, Fix, ObjectRef, Severity


def about(
    host: str,
    code: str,
    summary: str,
    fix: str,
    *,
    commands: Sequence[str] = (),
    severity: Severity = "error",
    confidence: Confidence = "proven",
    affected: Iterable[str] = (),
) -> Finding:
    others = tuple(ObjectRef("Host", name) for name in affected)
    return Finding(code, severity, ObjectRef("Host", host), summary, Fix(fix, tuple(commands)), confidence, others)


def joined(words: Iterable[str]) -> str:
    *most, last = dict.fromkeys(words)
    return f"{', '.join(most)} and {last}" if most else last
