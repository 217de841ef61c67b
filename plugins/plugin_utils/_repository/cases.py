# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes a case of each chart and values file, and divides the cases among shards."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ...module_utils._base.errors import SeatrialError
from ...module_utils._clients.helm.chart_files import chart_metadata
from .conventions import VALUES_SUFFIX, misnamed, values_files
from .selection import Selection

T = TypeVar("T")
_NAMES_IN_CI = (
    "ci/ is read for NAME-values.yaml, seatrial.yaml, [NAME-]scenarios/, [NAME-]samples/ and [NAME-]prerequisites/"
)


@dataclass(frozen=True)
class Case:
    chart: Path
    values: Path | None
    path: str  # of the chart, from the repository's root
    reason: str
    is_library: bool

    @property
    def name(self) -> str:
        label = self.chart.name if self.path == "." else self.path
        return f"{label} ({self.values.name})" if self.values else label

    @property
    def slug(self) -> str:
        """For its report's folder. The digest tells apart names that differ only in case or punctuation."""
        values = self.values.name.removesuffix(VALUES_SUFFIX) if self.values else ""
        return slug_of(f"{self.chart.name}-{values}", self.name)


def slug_of(words: str, identity: str, longest: int = 80) -> str:
    stem = re.sub("[^a-z0-9]+", "-", words.lower())[: longest - 7].strip("-") or "chart"
    return f"{stem}-{hashlib.sha256(os.fsencode(identity)).hexdigest()[:6]}"


def cases_of(selection: Selection, root: Path, warnings: list[str]) -> list[Case]:
    cases = []
    for chart, reason in selection.reasons.items():
        path, is_library = os.path.relpath(chart, root), chart_metadata(chart).get("type") == "library"
        files: Sequence[Path | None] = values_files(chart) or [None]
        cases += [Case(chart, values, path, reason, is_library) for values in files]
        warnings += [f"{os.path.relpath(file, root)} is not used: {_NAMES_IN_CI}." for file in misnamed(chart)]
    return cases


def digest_of(cases: list[Case]) -> str:
    """Shards can be merged only if they were made from the same list of cases."""
    return slug_of("cases", repr([case.name for case in cases]))


def shard(items: Sequence[T], number: int, count: int) -> list[T]:
    """Round robin, so that the values files of a slow chart go to different shards."""
    if not 1 <= number <= count:
        raise SeatrialError(f"There is no shard {number} of {count}: the number counts from 1 up to the count.")
    return list(items[number - 1 :: count])
