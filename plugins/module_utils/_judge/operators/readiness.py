# SPDX-License-Identifier: GPL-3.0-or-later
"""What a resource's status says about its readiness, and about which generation."""

from __future__ import annotations

import re
from collections.abc import Set

from ..._base.objects import Object, condition, dig, each, mapping
from ..health.state import Health, is_behind
from ..health.vocabulary import meaning, words

_SUMMARIES = ("Ready", "Available", "Healthy")
_READY_WORDS = frozenset({"ready", "available", "healthy"})
# A Pod is Running while it is not ready, so these claim something only where nothing else in the status objects.
_SERVING_WORDS = _READY_WORDS | {
    "active",
    "alive",
    "green",
    "live",
    "ok",
    "online",
    "operational",
    "running",
    "serving",
}
_STATE_WORDS = frozenset({"phase", "state", "status", "health"})
# What these stand for cannot be ready without pods. A certificate or a volume can.
_POD_TEXT = """
    all app application cluster component components count daemon deployment instance instances is member members
    minimum node nodes num number of pod pods replica replicas server servers set stateful worker workers workload
"""
_POD_WORDS = frozenset(_POD_TEXT.split())
_FRACTION = re.compile(r"[1-9]\d*/\d+")


def without_generations(resource: Object) -> Object:
    """For health apart from staleness, which is one fault and should not fail every check."""
    return {**resource, "metadata": {key: value for key, value in resource["metadata"].items() if key != "generation"}}


def stale_part(resource: Object) -> Object:
    """The status, or its condition of readiness, if its observedGeneration is behind."""
    conditions = (condition(resource, name) for name in _SUMMARIES)
    generation = dig(resource, "metadata", "generation")
    parts = (mapping(resource, "status"), *conditions)
    return next((part for part in parts if is_behind(part.get("observedGeneration"), generation)), {})


def claim_of_readiness(resource: Object, health: Health) -> Object:
    """The parts of the status that say that it serves. Each counts alone, as a client may read only that one.

    `Reconciled` or `Synced` says nothing about pods.
    """
    subjects = _POD_WORDS.union(words(resource.get("kind")))
    field_words = _SERVING_WORDS if health.ready else _READY_WORDS

    def is_about_pods(name: object, telling: Set[str]) -> bool:
        rest = set(words(name)) - subjects
        return bool(rest) and rest <= telling

    def says_so(key: str, value: object) -> bool:
        if isinstance(value, int) or str(value).lower() == "true" or _FRACTION.fullmatch(str(value)):
            return bool(value) and is_about_pods(key, field_words)
        if not isinstance(value, str) or not value or not set(words(key)) - subjects <= _STATE_WORDS:
            return False
        # A word that we do not know has been declared to mean ready.
        is_declared = health.ready and not meaning(value) and f"{key} is {value}" in health.message
        return is_declared or is_about_pods(value, field_words)

    claim = {key: value for key, value in mapping(resource, "status").items() if says_so(key, value)}
    true = [entry.get("type") for entry in each(resource, "status", "conditions") if entry.get("status") == "True"]
    conditions = [{"type": name, "status": "True"} for name in true if is_about_pods(name, _READY_WORDS)]
    return {"conditions": conditions, **claim} if conditions else claim


def is_main_claim(claim: Object, health: Health) -> bool:
    """Otherwise the status as a whole tells the truth, and only a detail of it is out of date."""
    said = [*(entry["type"] for entry in claim.get("conditions", ())), *claim.items()]
    return health.ready or any(one in ("Ready", "Available", ("ready", True), ("phase", "Ready")) for one in said)
