# SPDX-License-Identifier: GPL-3.0-or-later
"""Signals from a custom resource's conditions, of either polarity, at the top of its status or nested in it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ..._base.objects import Object, dig, each, mapping
from .fields import nested_mappings
from .state import Health, State, explain, is_behind
from .vocabulary import meaning, meanings, words

# One of these speaks for the whole resource. While it is true, a minor condition that is false is no fault.
_SUMMARIES = ("Ready", "Available", "Established", "Succeeded", "Complete", "Completed", "Healthy", "Reconciled")
# These are never minor: Crossplane keeps Ready true while Synced is false, and Gateway API has no Ready at all.
_ESSENTIAL_WORDS = frozenset(
    {"accepted", "healthy", "installed", "programmed", "ready", "resolved", "success", "synced", "valid"}
)
# These are a controller's decision. When one is false, no more time is needed, unless its reason says so.
_VERDICTS = ("Accepted", "Admitted", "ResolvedRefs", "Valid")
_TERMINAL = ("Failed", "Stalled")
_DOES_NOT_APPLY = ("disabled", "skipped", "not required", "not needed", "not enabled", "not configured", "applicable")
# Reasons that say that there is no work, and so nothing that could be ready.
_IDLE = re.compile(r"^(no (traffic|demand|load|work)|scaled to zero|idle|idled|asleep|sleeping|dormant)$")
_NOTES = frozenset({"warning", "warnings", "deprecated", "deprecation", "notification"})


def has_true_summary(obj: Object) -> bool:
    return _has_true_summary(each(obj, "status", "conditions"))


def condition_signals(obj: Object) -> Iterator[Health]:
    generation, summarised = dig(obj, "metadata", "generation"), has_true_summary(obj)
    own = each(obj, "status", "conditions")
    parts = [each(part, "conditions") for _, part in nested_mappings(mapping(obj, "status"))]
    fresh = [[entry for entry in group if not _is_stale(entry, generation)] for group in (own, *parts)]
    stale = [entry for entry in own if _is_stale(entry, generation) and entry.get("type") in _SUMMARIES]
    if stale or (not any(fresh) and any((own, *parts))):
        which = f"its condition {stale[0]['type']} is" if stale else "its conditions are"
        yield Health("progressing", f"{which} from before generation {generation}", stale=True)
    yield from _signals(fresh[0])
    for group in fresh[1:]:
        for signal in _signals(group):
            if signal.state == "failed" or not summarised:
                yield replace(signal, terminal=False)


def _is_stale(entry: Object, generation: object) -> bool:
    return is_behind(entry.get("observedGeneration"), generation)


def _status_of(entry: Object) -> str:
    return str(entry.get("status", "")).capitalize()


def _has_true_summary(conditions: list[Object]) -> bool:
    return any(entry.get("type") in _SUMMARIES and _status_of(entry) == "True" for entry in conditions)


def _signals(conditions: list[Object]) -> Iterator[Health]:
    summarised = _has_true_summary(conditions)
    flags = [entry for entry in conditions if _status_of(entry) in ("True", "False", "Unknown")]
    for entry in sorted(flags, key=lambda entry: entry.get("type") not in _SUMMARIES):
        if state := _read_flag(entry, summarised):
            terminal = state == "failed" and entry.get("type") in _TERMINAL
            yield Health(state, _describe(entry, state), terminal)
    # Conditions with no true or false are a log of states, or each holds a state of its own.
    events = [entry for entry in conditions if entry not in flags]
    if events:
        last = max(reversed(events), key=lambda entry: str(entry.get("lastTransitionTime") or ""))
        for entry in [entry for entry in events if entry.get("status")] or [last]:
            word = entry.get("status") or entry.get("type") or entry.get("phase") or entry.get("state")
            if state := meaning(word) or meaning(entry.get("reason")):
                yield Health(state, ": ".join(str(part) for part in (word, entry.get("message")) if part))


def _describe(entry: Object, state: State) -> str:
    kind, status = str(entry.get("type")), _status_of(entry)
    if state == "ready":
        return kind.lower() if status == "True" and kind in _SUMMARIES else f"{kind} is {status}"
    return f"{kind} is {status}" + (f" ({explain(entry)})" if entry.get("reason") or entry.get("message") else "")


def _read_flag(entry: Object, summarised: bool) -> State | None:
    kind = str(entry.get("type")).rpartition("/")[2]
    is_true, reason = _status_of(entry) == "True", _outcome(entry.get("reason"))
    if _NOTES & set(words(kind)):
        return None
    polarity = _polarity(kind)
    if polarity in ("failed", "suspended"):
        return polarity if is_true else None
    if polarity == "progressing":
        if "not" in words(kind):  # NotReady
            return _unmet(entry) if is_true else None
        if reason == "failed":  # Progressing is false, with ProgressDeadlineExceeded
            return "failed"
        return "progressing" if is_true and reason != "ready" else None
    if is_true:
        return _met(kind, polarity, reason)
    return _unmet(entry) if _matters(entry, kind, polarity, summarised) else None


def _outcome(reason: object) -> State | None:
    """The last known word of a reason: `NewReplicaSetAvailable` is good news."""
    return next(reversed(meanings(str(reason))), None)


def _polarity(kind: str) -> State | None:
    """What a condition means when it is true. Its last known word decides: `ErrorPageReady` is good news."""
    found = meanings(kind)
    if not found:
        return None
    qualified = found[0] != "ready" and words(kind)[0] in ("partially", "failed", "waiting", "pending", "unable")
    return found[0] if qualified else found[-1]


def _met(kind: str, polarity: State | None, reason: State | None) -> State | None:
    if kind == "Running" and reason == "ready":  # operator-sdk's Ansible operators say so while a playbook runs
        return None
    if reason == "failed" and (polarity is None or kind.startswith(("Complete", "Finished"))):  # it ended, but badly
        return "failed"
    return "ready" if "ready" in (polarity, reason) else None


def _matters(entry: Object, kind: str, polarity: State | None, summarised: bool) -> bool:
    """Whether a condition that should be true, and is not, keeps the resource from being ready."""
    reason = " ".join(words(entry.get("reason")))
    if kind in ("Ready", "Available"):
        return True
    if any(phrase in reason for phrase in _DOES_NOT_APPLY) or (summarised and entry.get("severity") == "Info"):
        return False
    if meaning(reason) == "failed":
        return True
    if summarised:
        return _status_of(entry) == "False" and bool(_ESSENTIAL_WORDS.intersection(words(kind)))
    return polarity == "ready"


def _unmet(entry: Object) -> State:
    said = meaning(entry.get("reason")) or meaning(entry.get("message"))
    is_refused = entry.get("type") in _VERDICTS and _status_of(entry) == "False"
    is_refused = is_refused and meaning(entry.get("reason")) not in ("progressing", "suspended")
    if entry.get("severity") == "Error" or said == "failed" or is_refused:
        return "failed"
    is_idle = _IDLE.search(" ".join(words(entry.get("reason"))))
    return "suspended" if said == "suspended" or is_idle else "progressing"
