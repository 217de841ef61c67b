# SPDX-License-Identifier: GPL-3.0-or-later
"""Telling a loop from a heartbeat, and finding panics and repeated errors in an operator's log."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from ..._base.objects import Object, grouped, mapping
from ..messages.go_panics import find_panic
from ..messages.log_lines import Line, is_fault, without_time
from .permissions import WRITES

QUIET_SECONDS = 12.0
# Writes that follow each other this closely come from one reconcile.
_BURST_SECONDS = 0.5
_MOST_BURSTS, _MOST_WRITES = 4, 20
_REPEATS = 4
_PANIC = re.compile(r"Observed a panic|\bpanic: |^fatal error: |panicked at")
_ERROR = re.compile(r"(?i)error|exception|failed|^E\d{4} ")
_ROUTINE = re.compile(r"has been modified|already exists|\b409\b|Precondition failed|being terminated", re.IGNORECASE)


def goes_on(times: Sequence[float], rolls_pods: bool = False) -> bool:
    """`times` are the seconds into the quiet period at which an object changed. No heartbeat replaces pods."""
    bursts = 1 + sum(later - earlier > _BURST_SECONDS for earlier, later in zip(times, times[1:]))
    if rolls_pods:
        return True
    return (bursts > _MOST_BURSTS or len(times) > _MOST_WRITES) and times[-1] > QUIET_SECONDS * 2 / 3


def repeated_requests(events: Iterable[Object], name: str, began: float) -> dict[str, int]:
    """How often each object with that name in its own was written to in a quiet period, if that goes on."""
    times: dict[str, list[float]] = {}
    for event in events:
        ref, stamp = mapping(event, "objectRef"), event["requestReceivedTimestamp"]
        moment = datetime.fromisoformat(stamp.replace("Z", "+00:00")).timestamp() - began
        if event["verb"] in WRITES and name in ref.get("name", "") and ref["resource"] != "events" and moment >= 0:
            times.setdefault(f"{ref['resource']}/{ref['name']}", []).append(moment)
    return {target: len(seen) for target, seen in times.items() if goes_on(sorted(seen))}


def panic_in(log: Sequence[Line], name: str = "") -> str:
    """The first panic, with its place in the code. With `name`, only one that is logged with that name."""
    for index, line in enumerate(log):
        if _PANIC.search(line.text) and name in line.text:
            # A JSON logger writes the whole stack trace in one line.
            text = "\n".join(item.text for item in log[index : index + 60]).replace("\\n", "\n").replace("\\t", "\t")
            panic = find_panic(re.sub(r'"panic": ?"([^"]*)"', r"\npanic: \1\n", text, count=1))
            if panic:
                return panic.message + "".join(f", in {frame}" for frame in panic.frames[:1])
            return without_time(line.text)
    return ""


def repeated_error(log: Sequence[Line], began: float, since: float) -> tuple[str, int]:
    """An error that was first logged after `began`, and again and again, also after `since`; and how often."""
    errors = [line for line in log if _ERROR.search(line.text) and is_fault(line.text)]
    shapes = grouped((_shape(line.text), line) for line in errors if not _ROUTINE.search(line.text))
    for lines in shapes.values():
        if len(lines) >= _REPEATS and began <= (lines[0].time or 0) and since < (lines[-1].time or 0):
            return without_time(lines[-1].text), len(lines)
    return "", 0


def _shape(text: str) -> str:
    """Without times, counts and identifiers."""
    return re.sub(r"[0-9a-f-]*\d[0-9a-f-]*", "", text)
