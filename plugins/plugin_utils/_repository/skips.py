# SPDX-License-Identifier: GPL-3.0-or-later
"""The cases that a repository's ci/seatrial.yaml leaves out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.suggest import did_you_mean
from .cases import Case
from .conventions import SETTINGS_FILE

_KEYS = ("chart", "values", "reason")


@dataclass(frozen=True)
class _Skip:
    chart: str
    reason: str
    values: str = "*"

    def matches(self, case: Case) -> bool:
        is_chart = any(fnmatchcase(name, self.chart.rstrip("/")) for name in (case.path, case.chart.name))
        return is_chart and fnmatchcase(case.values.name if case.values else "", self.values.removeprefix("ci/"))


def without_skipped(cases: Sequence[Case], entries: Sequence[Any], notes: list[str]) -> list[Case]:
    """Each case that is left out gets a note, so that the summary shows it."""
    skips, kept = [_parse(entry, number) for number, entry in enumerate(entries, 1)], []
    for case in cases:
        if skip := next((skip for skip in skips if skip.matches(case)), None):
            notes.append(f"{case.name} is skipped: {skip.reason}")
        else:
            kept.append(case)
    return kept


def _parse(entry: Any, number: int) -> _Skip:
    place = f"Entry {number} of skip in {SETTINGS_FILE}"
    given = {key: value for key, value in entry.items() if value is not None} if isinstance(entry, dict) else {}
    for key, value in given.items():
        if key not in _KEYS:
            raise SeatrialError(f"{place} has no key '{key}'.{did_you_mean(str(key), _KEYS)}")
        if not isinstance(value, str):
            raise SeatrialError(f"{place} needs one string as its {key}: correct it.")
    if not all(given.get(key, "").strip() for key in ("chart", "reason")):
        raise SeatrialError(f"{place} needs a chart and a reason: write it as {{chart: NAME, reason: TEXT}}.")
    return _Skip(**given)
