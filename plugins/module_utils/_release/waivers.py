# SPDX-License-Identifier: GPL-3.0-or-later
"""Findings that the user accepts, by code and object, each with a reason."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from .._base.errors import SeatrialError
from .._base.findings import Finding

_OBJECT_KEYS = ("kind", "name", "namespace", "api_version")


@dataclass(frozen=True)
class Waiver:
    code: str
    object: Mapping[str, str]  # patterns; a key that is left out matches anything
    reason: str

    def covers(self, finding: Finding) -> bool:
        return finding.code == self.code and all(
            fnmatchcase(getattr(finding.object, key).lower(), pattern.lower()) for key, pattern in self.object.items()
        )


@dataclass(frozen=True)
class Waivers:
    entries: tuple[Waiver, ...] = ()

    @classmethod
    def from_params(cls, entries: Iterable[Mapping[str, Any]]) -> Waivers:
        return cls(tuple(_waiver(entry, number) for number, entry in enumerate(entries, 1)))

    def reason_for(self, finding: Finding) -> str | None:
        return next((waiver.reason for waiver in self.entries if waiver.covers(finding)), None)

    def standing(self, findings: Iterable[Finding]) -> list[Finding]:
        return [finding for finding in findings if not self.reason_for(finding)]


def _waiver(entry: Mapping[str, Any], number: int) -> Waiver:
    for key in ("code", "reason"):
        if not str(entry.get(key) or "").strip():
            raise SeatrialError(f"Waiver {number} has no {key}: give each waiver a code, an object and a reason.")
    subject = entry.get("object") or {}
    if isinstance(subject, str) and subject.count("/") <= 2:
        kind, *rest = subject.split("/")
        subject = {"kind": kind, **dict(zip(("name", "namespace"), reversed(rest)))}
    if not isinstance(subject, dict) or set(subject) - set(_OBJECT_KEYS) or set(entry) - {"code", "object", "reason"}:
        raise SeatrialError(f"Waiver {number} cannot be read: give code, reason, and object as Kind/name or a mapping.")
    return Waiver(str(entry["code"]), {key: str(value) for key, value in subject.items()}, str(entry["reason"]))
