# SPDX-License-Identifier: GPL-3.0-or-later
"""A scenario that has been validated and is ready to run."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .._base.findings import Source
from .._base.objects import Object
from .parsing import Arguments


@dataclass(frozen=True)
class Step:
    action: str
    title: str
    source: Source
    written: dict[str, Any]  # read again when the step runs, with the values captured by then
    preview: Arguments  # as far as it is known before the run
    manifests: tuple[Object, ...]  # variables not filled in


@dataclass(frozen=True)
class Scenario:
    name: str
    goal: str
    file: str
    id: str
    namespace: str
    names_its_namespace: bool
    variables: dict[str, Any]
    timeout: float | None
    alone: bool
    keep: bool
    steps: tuple[Step, ...]
