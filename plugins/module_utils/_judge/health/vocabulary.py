# SPDX-License-Identifier: GPL-3.0-or-later
"""What the words in operators' phases, condition types and reasons mean."""

from __future__ import annotations

import functools
import re

from .state import State

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NOTHING_COULD = re.compile(r" no (\w+ ){1,2}(could|can) ")
_LONGEST_TEXT = 200
_NEGATIONS = frozenset({"not", "non", "no", "without"})
# Phrases whose words would mislead one at a time.
_PHRASES = {
    "out of sync": "outdated",
    "out of date": "outdated",
    "up to date": "current",
    "in sync": "synced",
    "not found": "missing",
    "timed out": "timeout",
    "time out": "timeout",
    "back off": "backoff",
    "scale down": "scaling",
    "scaling down": "scaling",
    "scaled down": "stopped",
    "shutting down": "stopping",
    "shut down": "stopped",
    "scale up": "scaling",
    "set up": "setup",
    "rolled back": "rollback",
    "could not": "cannot",
    "couldn t": "cannot",
    "can not": "cannot",
    "can t": "cannot",
}
_VOCABULARY: dict[State, str] = {
    "failed": """
        abnormal abort aborted backoff bad blocked broken canceled cancelled cannot conflict conflicted conflicting
        corrupt corrupted crash crashed crashing critical dead degraded denied disconnected down err error errored
        errors exceeded exception exhausted expired fail failed failing failure failures fatal fault faulted faulty
        forbidden impaired inaccessible inadmissible incompatible inconsistent insufficient invalid irreconcilable
        killed lost misconfiguration misconfigured mismatch missing noncompliant offline orphan orphaned red refused
        rejected revoked stalled stuck terminal timeout unable unauthorized unavailable unhealthy unreachable
        unrecoverable unresolvable unschedulable unsuccessful unsupported violated violation wrong
    """,
    "suspended": "halted hibernated hibernation paused stopped suspend suspended",
    "progressing": """
        amber incomplete init inprogress new orange outdated partial partially progress queued requested retry
        rollback setup stale submitted unready unresolved unstable unsynced wait yellow
    """,
    "ready": """
        accepted active admitted alive applied approved attached available bound complete completed compliant
        configured connected created current deployed done established exists finished good green healthy initialized
        installed issued latest live normal ok okay online operational passed passing processed programmed promoted
        protected provisioned published reachable ready reconciled registered released resolved running serving stable
        started succeed succeeded success successful successfully synced synchronized up updated upgraded valid
        validated verified
    """,
}
_MEANINGS = {word: state for state, text in _VOCABULARY.items() for word in text.split()}
# Any other word in -ing names work in progress, such as Provisioning or Rebalancing.
_STEADY_ING = """
    alerting autoscaling billing binding caching existing ing listening logging mapping messaging monitoring
    networking nothing peering ping ring routing setting signing spring streaming string thing tracing warning
"""
_NOUNS = frozenset(_STEADY_ING.split())
_PRECEDENCE: tuple[State, ...] = ("failed", "suspended", "progressing", "ready")


def words(text: object) -> list[str]:
    """The lower-case words of CamelCase, snake_case or a sentence."""
    return [word.lower() for word in _WORD.findall(str(text)[:_LONGEST_TEXT])]


@functools.lru_cache(maxsize=4096)
def meanings(text: str) -> tuple[State, ...]:
    """The meaning of each known word, in order. `NotReady` is progressing, and `NoErrors` is ready."""
    sentence = f" {' '.join(words(text))} "
    sentence = _NOTHING_COULD.sub(" cannot ", sentence)
    for phrase, word in _PHRASES.items():
        sentence = sentence.replace(f" {phrase} ", f" {word} ")
    found: list[State] = []
    negated = False
    for word in sentence.split():
        state = _MEANINGS.get(word) or ("progressing" if word.endswith("ing") and word not in _NOUNS else None)
        if state and negated:
            state = _negated(word, state)
        negated = word in _NEGATIONS or (negated and not state and word in ("yet", "all", "fully"))
        found += [state] if state else []
    return tuple(found)


def meaning(text: object) -> State | None:
    """The worst meaning of any word: `CreatedWithErrors` is failed."""
    found = meanings(str(text))
    return next((state for state in _PRECEDENCE if state in found), None)


def _negated(word: str, state: State) -> State | None:
    if state == "ready":
        return "failed" if word in ("compliant", "healthy", "valid", "accepted") else "progressing"
    return "ready" if state == "failed" else None
