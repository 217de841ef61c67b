# SPDX-License-Identifier: GPL-3.0-or-later
"""Signals from the other fields of a custom resource's status: phases, flags, errors and counts."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator

from ..._base.errors import SeatrialError
from ..._base.jsonpath import follow, parse_path
from ..._base.objects import Object, dig, each, labels_of, mapping
from .state import Health
from .vocabulary import meaning, words

_DEEPEST = 3
_STATE_KEYS = frozenset({"phase", "state", "status", "health", "result", "stage", "condition", "compliant", "color"})
_FLAG_KEYS = frozenset(
    {"ready", "healthy", "available", "success", "succeeded", "synced", "valid", "reconciled", "applied"}
)
_ERROR_KEYS = frozenset({"error", "errors", "err", "failure", "failures", "failed"})
# What is under these keys is a wish, a setting or the past, and not the present state.
_NOT_THE_PRESENT_TEXT = """
    at config date desired domain domains expected history limit max params policy prev previous rate recent spec
    target template threshold time timestamp
"""
_NOT_THE_PRESENT = frozenset(_NOT_THE_PRESENT_TEXT.split())
_FRACTION = re.compile(r"(\d{1,9})/(\d{1,9})")
_SIZES = ("replicas", "instances", "size", "nodes", "members")


def nested_mappings(status: Object, path: str = "status", depth: int = 1) -> Iterator[tuple[str, Object]]:
    """The mappings inside a status that describe the present, such as `parents[0]`, each with its path."""
    for key, value in status.items():
        if depth > _DEEPEST or key == "conditions" or _NOT_THE_PRESENT.intersection(words(key)):
            continue
        items = enumerate(value) if isinstance(value, list) else [(None, value)]
        for index, item in items:
            if isinstance(item, dict):
                place = f"{path}.{key}" if index is None else f"{path}.{key}[{index}]"
                yield place, item
                yield from nested_mappings(item, place, depth + 1)


def field_signals(status: Object, summarised: bool) -> list[Health]:
    """With `summarised`, a condition such as Ready is true, and outranks what may be left from an earlier attempt."""
    signals = list(_read_fields(status, "status", summarised))
    decided = summarised or any(signal.ready for signal in signals)
    # The failed steps of a run that succeeded were retried or allowed to fail.
    succeeded = str(status.get("phase")).lower() in ("succeeded", "successful")
    for path, part in () if succeeded else nested_mappings(status):
        found = _read_fields(part, path, decided)
        signals += [signal for signal in found if signal.state in ("failed", "progressing") or not decided]
    for key in ("phase", "state", "status", "health"):
        word = status.get(key)
        if word and isinstance(word, str) and not meaning(word) and not summarised:
            signals.append(Health("unknown", f"status.{key} is {word}, which does not say whether it works"))
    return signals


def label_signals(obj: Object) -> Iterator[Health]:
    """Some operators publish a failure in a label of their own, so that it can be selected."""
    for key, value in labels_of(obj).items():
        if "/" in str(key) and _STATE_KEYS.intersection(words(key)[-1:]) and meaning(value) == "failed":
            yield Health("failed", f"its label {key} is {value}")


def column_signals(obj: Object, crd: Object | None, is_decided: bool) -> Iterator[Health]:
    """A CRD's printer columns give names such as Ready or Status to fields whose own names say nothing.

    With `is_decided`, the status was understood without them, and only one that is called Ready or Status counts.
    """
    values = dict(_columns(obj, crd))
    wanted = _count_named({name: value for name, value in values.items() if type(value) is int}, "desired", "total")
    for name, value in values.items():
        named, place = words(name), f"its column {name}"
        if not named or (is_decided and named not in (["ready"], ["status"], ["state"], ["phase"], ["health"])):
            continue
        if type(value) is int and wanted is not None and named[0] in _FLAG_KEYS and not is_decided:
            yield Health("ready" if value >= wanted else "progressing", f"{place} is {value} of {wanted}")
        elif isinstance(value, str) and " " in value and is_decided:
            continue  # a message, in which any word may occur
        elif signal := _read_field(["ready"] if meaning(name) == "ready" else named, value, place):
            yield signal


def _columns(obj: Object, crd: Object | None) -> Iterator[tuple[str, object]]:
    served = str(obj.get("apiVersion")).rpartition("/")[2]
    for version in (version for version in each(crd, "spec", "versions") if version.get("name") == served):
        for column in each(version, "additionalPrinterColumns"):
            name, path = str(column.get("name")), str(column.get("jsonPath"))
            is_count = words(name) in (["desired"], ["total"])
            if is_count or (path.startswith(".status") and not {"last", *_NOT_THE_PRESENT}.intersection(words(name))):
                with contextlib.suppress(SeatrialError):  # a path with a wildcard, which gives several values
                    yield name, follow(obj, parse_path(path))


def count_signals(obj: Object, called_ready: bool) -> Iterator[Health]:
    """A custom workload counts its pods as the built-in ones do, and leaves out a count that is zero."""
    counts = {str(key): value for key, value in mapping(obj, "status").items() if type(value) is int}
    ready = _count_named(counts, "ready", "available", "healthy")
    wanted = _wanted(obj, counts)
    if wanted is None:
        if ready:
            yield Health("ready", f"{ready} ready")
        return
    if ready is None and (called_ready or not counts.keys() & {*_SIZES, "observedGeneration"}):
        return
    updated, total = counts.get("updatedReplicas", wanted), counts.get("replicas", wanted)
    if "partition" not in str(obj.get("spec")).lower() and updated < min(wanted, total):
        yield Health("progressing", f"{updated} of {wanted} pods updated")
    if (ready or 0) >= wanted and total > wanted and not called_ready:
        yield Health("progressing", f"{total - wanted} surplus pods still running")
    yield Health("ready" if (ready or 0) >= wanted else "progressing", f"{ready or 0} of {wanted} pods ready")


def _wanted(obj: Object, counts: dict[str, int]) -> int | None:
    sizes = [
        _count_named(counts, "desired", "expected"),
        *(dig(obj, "spec", key) for key in _SIZES),
        *map(counts.get, _SIZES),
    ]
    return next((size for size in sizes if type(size) is int), None)


def _count_named(counts: dict[str, int], *names: str) -> int | None:
    present = {key: value for key, value in counts.items() if not {"updated", "not", "max"}.intersection(words(key))}
    return next((value for name in names for key, value in present.items() if name in words(key)), None)


def _read_fields(holder: Object, path: str, decided: bool) -> Iterator[Health]:
    for key, value in holder.items():
        named = words(key)
        if not named or _NOT_THE_PRESENT.intersection(named) or (decided and named[0] == "last"):
            continue
        if signal := _read_field(named, value, f"{path}.{key}"):
            detail = holder.get("message") or holder.get("reason")
            explained = not signal.ready and isinstance(detail, str) and detail and detail != value
            yield Health(signal.state, f"{signal.message} ({detail})", signal.terminal) if explained else signal


def _read_field(named: list[str], value: object, path: str) -> Health | None:
    flag = {"true": True, "false": False}.get(str(value).lower()) if isinstance(value, (bool, str)) else None
    if flag is not None:
        return _read_flag(named, flag, path)
    if _ERROR_KEYS.intersection(named):
        # A count of failures includes those that were retried.
        if value and not isinstance(value, (int, float)) and str(value).lower() not in ("none", "0", "<nil>"):
            return Health("failed", f"{path} is {str(dig(value, 'message') or value)[:300]}")
        return None
    if not isinstance(value, str):
        return None
    if fraction := _FRACTION.fullmatch(value):
        if not {"ready", "available", "replicas"}.intersection(named):
            return None
        return Health("ready" if int(fraction[1]) >= int(fraction[2]) else "progressing", f"{path} is {value}")
    if (named[-1] in _STATE_KEYS or named[-1] in _FLAG_KEYS) and (state := meaning(value)):
        terminal = path in ("status.phase", "status.state") and value.lower() in ("failed", "failure", "error")
        return Health(state, f"{path} is {value}", terminal)
    return None


def _read_flag(named: list[str], flag: bool, path: str) -> Health | None:
    said = f"{path} is {str(flag).lower()}"
    state = meaning(" ".join(named))
    if state in ("failed", "suspended"):
        return Health(state, said) if flag else None
    if named[0] in _FLAG_KEYS or named[-1] == "ready":
        return Health("ready" if flag else "progressing", said)
    return None
