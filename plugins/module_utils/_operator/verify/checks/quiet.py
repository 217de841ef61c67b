# SPDX-License-Identifier: GPL-3.0-or-later
"""Quiet when idle: no writes, events or restarts go on while nothing changes."""

from __future__ import annotations

import time
from collections import defaultdict
from dataclasses import replace

from ...._base.objects import Object, dig, each, name_of, uid_of
from ...._judge.operators.activity import QUIET_SECONDS, goes_on, repeated_requests
from ...._judge.operators.content import Place, content_of, place_of
from ...._judge.wording import quoted, title
from ..audit import requests_by
from ..copies import Copy
from ..results import Check

# client-go drops an object's events after the 25th, so a fast loop has gone silent by the time that we look.
_EVENT_BURST = 24
_CODE = "operator-not-quiet"


def quiet_when_idle(copy: Copy, check: Check) -> None:
    """An operator may still be finishing, so only what goes on through a second period counts."""
    busy = _watch(copy)
    if busy or _needless_writes(copy):
        busy = {key: seen for key, seen in _watch(copy).items() if key in busy}
        for target, count in () if busy else _needless_writes(copy).items():
            summary = f"The operator sent {count} writes to {target} in {QUIET_SECONDS:.0f} s that changed nothing."
            check.findings.append(replace(copy.finding(_CODE, summary, severity="warning"), scenario=None))
    for (what, _), (obj, count) in busy.items():
        often = f"at least {count} times in {QUIET_SECONDS:.0f} s, while nothing changed"
        if what == "event":
            summary = f"{copy.sample.title} got the event {obj['reason']} {often}: {quoted(obj.get('message'))}"
            steps = [_few_events(copy, obj)]
        elif what == "restart":
            summary = f"A container of {title(obj)} restarted {often}."
            pattern = {"status": {"containerStatuses": {"$all": {"restartCount": 0}}}}
            steps = [copy.steps.on("expect", obj, match=pattern, **{"for": "30s"})]
        else:
            summary = f"{title(obj)} was written {often}."
            steps = list(copy.steps.unchanged(obj, ("metadata", "resourceVersion"), 3))
        check.findings.append(copy.finding(_CODE, summary, steps))
    for event in [] if busy else _events(copy):
        if _count(event) >= _EVENT_BURST and copy.sample.first:
            summary = f"{copy.sample.title} got the event {event['reason']} {_count(event)} times or more."
            check.findings.append(copy.finding(_CODE, summary, [_few_events(copy, event)]))
    check.shown.append(f"no repeated write in {QUIET_SECONDS:.0f} s")


def _needless_writes(copy: Copy) -> dict[str, int]:
    """In the period that has just ended. No watch shows them, and so no scenario can, but an audit log does."""
    session, controller = copy.session, copy.sample.controller
    if not controller or not copy.sample.first:
        return {}
    began = time.time() + session.run.clock_skew - QUIET_SECONDS
    return repeated_requests(requests_by(session, controller), name_of(copy.original), began)


def _watch(copy: Copy) -> dict[tuple[str, object], tuple[Object, int]]:
    """What keeps changing, with how often it did."""
    began = time.monotonic()
    last: dict[tuple[str, object], tuple[Object, object]] = {}
    times: dict[tuple[str, object], list[float]] = defaultdict(list)

    def look() -> bool:
        is_first = not last
        for key, (obj, state) in _states(copy).items():
            if not is_first and last.get(key, (None, None))[1] != state:
                times[key].append(time.monotonic() - began)
            last[key] = obj, state
        return True

    copy.wait("watching it while idle", look, QUIET_SECONDS)
    return {
        key: (last[key][0], len(seen))
        for key, seen in times.items()
        if goes_on(seen, rolls_pods=key[0] in ("template", "restart"))
    }


def _states(copy: Copy) -> dict[tuple[str, object], tuple[Object, object]]:
    """A child's status is left out, because other controllers write that."""
    family = copy.family()
    content = content_of(family, copy.token, with_tasks=True)
    states: dict[tuple[str, object], tuple[Object, object]] = {}
    for child in family.children:
        place: Place = place_of(child, copy.token)
        fields = {key: value for key, value in content.items() if key.child == place}
        template = dig(child, "spec", "template")
        states["write", place] = child, {**states.get(("write", place), ({}, {}))[1], uid_of(child): fields}  # type: ignore[dict-item]
        if template and child["kind"] != "Job":
            states["template", place] = child, (uid_of(child), template)
    if copy.sample.first:  # a resource that does not work is rightly tried again and again
        states["write", None] = copy.original, dig(family.resource, "metadata", "resourceVersion")
        for event in _events(copy):
            count = sum(_count(other) for other in _events(copy) if other["reason"] == event["reason"])
            states["event", event["reason"]] = event, count
        for pod in family.pods:
            counts = [status.get("restartCount") for status in each(pod, "status", "containerStatuses")]
            states["restart", name_of(pod)] = pod, sum(filter(None, counts))
    return states


def _events(copy: Copy) -> list[Object]:
    events = copy.session.observer.events(copy.original["metadata"].get("namespace") or "default")
    return [
        event for event in events if dig(event, "involvedObject", "uid") == uid_of(copy.original) and "reason" in event
    ]


def _count(event: Object) -> int:
    return int(dig(event, "series", "count") or event.get("count") or 1)


def _few_events(copy: Copy, event: Object) -> Object:
    return copy.steps.on("events", copy.original, reason=event["reason"], count="< 10", **{"for": "30s"})
