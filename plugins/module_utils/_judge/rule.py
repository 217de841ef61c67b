# SPDX-License-Identifier: GPL-3.0-or-later
"""How a rule is declared, and what it returns."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

from .._base.fields import FieldPath
from .._base.findings import Confidence, Evidence, Severity, Source
from .._base.objects import Object
from .._snapshot.kinds import Key
from .facts.view import View

# Values for `Cause.fail_after`, in seconds.
AT_ONCE = 0.0
SHORT_WAIT = 10.0
LONG_WAIT = 45.0
NEVER = math.inf

STARTING = "still-starting"  # not a finding: the engine lists it under `not_checked`
UNEXPLAINED = "unexplained"


@dataclass
class Cause:
    """A fault as one rule sees it. The engine merges causes, folds symptoms into them and makes the findings."""

    code: str  # a key of some module's CODES
    at: Object  # where the fix belongs; `stub()` stands for an object that does not exist
    summary: str
    fix: str
    affected: Sequence[Object] = ()  # what it breaks; the engine adds their owners, Services and Ingresses
    evidence: Sequence[Evidence] = ()
    commands: Sequence[str] = ()
    severity: Severity = "error"
    confidence: Confidence = "proven"
    fail_after: float = NEVER  # how long the fault must last before it ends a wait early
    identity: Hashable = None  # causes that share one become one finding; by default the code, `at` and `field`
    caused_by: Sequence[Key] = ()  # when another cause affects one of these, this one is folded into it
    is_only_symptom: bool = False  # dropped unless it is folded into another cause
    field: FieldPath = ()  # the field of `at` to change, which leads to the line of its template
    field_value: str = ""  # or the text that this field holds
    # The rest is used only before an install.
    source: Source | None = None  # the place in the chart, where no object leads to it
    missing: Key | None = None  # the object whose absence is the fault; something in the release may yet create it
    preparation: Sequence[str] = ()  # commands that prepare the cluster; `commands` would change what is not there


def still_starting(obj: Object, reason: str, caused_by: Sequence[Key] = ()) -> Cause:
    """Says that it is too early to judge an object, which keeps it from passing."""
    return Cause(STARTING, obj, reason, "", severity="info", caused_by=caused_by)


class Phase(Enum):
    BEFORE_INSTALL = "on rendered objects, laid over the cluster that they will be installed in"
    ON_CLUSTER = "on the objects of a running cluster"


BEFORE_INSTALL, ON_CLUSTER = Phase.BEFORE_INSTALL, Phase.ON_CLUSTER
Check = Callable[[View], Iterable[Cause]]


@dataclass(frozen=True)
class Rule:
    check: Check
    phases: tuple[Phase, ...]


def rule(phase: Phase, *more: Phase) -> Callable[[Check], Rule]:
    """Declares a function as a rule, and says when it applies."""
    return lambda check: Rule(check, (phase, *more))
