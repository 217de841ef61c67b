# SPDX-License-Identifier: GPL-3.0-or-later
"""How a step, or one look at the cluster, turned out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .._base.findings import ObjectRef


@dataclass(frozen=True)
class Outcome:
    holds: bool
    observed: str
    value: Any = None  # what `capture` reads
    expected: Any = None
    actual: Any = None
    nearest: ObjectRef | None = None
    final: bool = False  # waiting cannot change it


def passed(observed: str, value: Any = None) -> Outcome:
    return Outcome(True, observed, value)


def unmet(observed: str, expected: Any, actual: Any, nearest: ObjectRef | None = None, final: bool = False) -> Outcome:
    return Outcome(False, observed, None, expected, actual, nearest, final)


class NotCheckable(Exception):
    """The step can neither pass nor fail here. The message says why."""


class Stopped(Exception):
    """The run was interrupted."""
