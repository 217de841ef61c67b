# SPDX-License-Identifier: GPL-3.0-or-later
"""The answer of the health function."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from ..._base.objects import Object

State = Literal["ready", "progressing", "suspended", "failed", "unknown"]


@dataclass(frozen=True)
class Health:
    state: State
    message: str
    terminal: bool = False  # a failure that no controller retries, so that waiting is of no use
    stale: bool = False  # the status describes an earlier generation

    @property
    def ready(self) -> bool:
        return self.state == "ready"


# Plain configuration, or a resource that its controller has not seen. The caller can tell which from the CRD.
NO_STATUS = Health("unknown", "has no status")


def explain(entry: Object) -> str:
    """The reason and the message of a condition."""
    return ": ".join(str(entry[key]) for key in ("reason", "message") if entry.get(key)) or str(entry.get("type"))


def is_behind(observed: object, generation: object) -> bool:
    """Some operators write observedGeneration as a string."""
    number = int(observed) if isinstance(observed, str) and observed.isdecimal() and len(observed) < 8 else observed
    return isinstance(number, int) and isinstance(generation, int) and number < generation
