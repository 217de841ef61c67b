# SPDX-License-Identifier: GPL-3.0-or-later
"""What a rule returns, before causes are merged and symptoms folded into them."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from ..._base.findings import Confidence, Evidence, Severity
from ..._base.objects import Object
from ..._snapshot.kinds import Key

# How many seconds a fault must last before a wait gives up on it.
AT_ONCE = 0.0
BRIEFLY = 10.0
A_WHILE = 45.0
NEVER = math.inf

STARTING = "still-starting"
UNEXPLAINED = "unexplained"


@dataclass
class Cause:
    code: str
    at: Object  # where the fix belongs
    summary: str
    fix: str
    victims: Sequence[Object] = ()  # what it breaks; their owners, Services and Ingresses follow by themselves
    evidence: Sequence[Evidence] = ()
    commands: Sequence[str] = ()
    severity: Severity = "error"
    confidence: Confidence = "proven"
    patience: float = NEVER
    identity: Hashable = None  # causes that share one are one cause; by default the code and `at`
    behind: Sequence[Key] = ()  # when another cause breaks one of these, this one is only its symptom
    only_symptom: bool = False  # worth no finding of its own
