# SPDX-License-Identifier: GPL-3.0-or-later
"""The events step."""

from __future__ import annotations

from ..._base.findings import ObjectRef
from ..._base.objects import Object, dig, epoch, mapping, name_of, uid_of
from ..._clients.kube.discovery import EVENTS
from ..context import Context
from ..matching import matches
from ..outcome import Outcome, passed, unmet
from ..variables import as_text
from .text import in_words, lacking, text_patterns

_SHOWN_EVENTS = 5
_KUBELET_REASONS = ("Scheduled", "Pulling", "Pulled", "Created", "Started", "Killing", "Unhealthy", "BackOff", "Failed")


def await_events(context: Context) -> Outcome:
    args, since = context.args, int(context.since)  # most events have whole seconds
    patterns, count = text_patterns(args), args.get("count", ">= 1")
    expected: Object = {key: args[key] for key in ("type", "reason") if key in args}
    wanted = {**expected, "count": count}
    if patterns:
        wanted["message"] = in_words(patterns)
    selected: set[str] = set()  # objects stay in it once deleted, as their events do
    if args.get("reason") in _KUBELET_REASONS:
        context.require_nodes()

    def probe() -> Outcome:
        recent = sorted((event for event in _about_target(context, selected) if _time(event) >= since), key=_time)
        fitting = [event for event in recent if matches(expected, event) and not lacking(patterns, _message(event))]
        if "target" in args and not (recent or selected):
            return unmet(f"nothing matches {context.target}", wanted, "not found")
        total = sum(_occurrences(event) for event in fitting)
        if matches(count, total):
            return passed(_summary(fitting[-1]), fitting[-1]) if fitting else passed("no such event")
        context.require_operator()
        shown = (fitting or recent)[-_SHOWN_EVENTS:]
        observed = f"{total} such events, expected {as_text(count)}" if fitting else "no such event has occurred"
        return unmet(observed, wanted, [_summary(event) for event in shown] or "no events", _subject(shown))

    return context.waiter.until(probe, args.get("for", 0))


def _about_target(context: Context, selected: set[str]) -> list[Object]:
    if "target" not in context.args:
        context.namespaces_read.add(context.namespace)
        return context.waiter.of(EVENTS, context.namespace).objects()
    target = context.target
    resource, objects = context.resource(target), context.select(target)
    context.concerns(target, objects, needs_health=False)
    selected.update(map(uid_of, objects))
    namespace = context.namespace_for(target) if resource.namespaced else None
    events = context.waiter.of(EVENTS, namespace, field_selector=f"involvedObject.kind={resource.kind}").objects()
    if target.selector or target.field_selector:
        return [event for event in events if dig(event, "involvedObject", "uid") in selected]
    return [event for event in events if target.name in ("", dig(event, "involvedObject", "name"))]


def _time(event: Object) -> float:
    stamps = (dig(event, "series", "lastObservedTime"), event.get("lastTimestamp"), event.get("eventTime"))
    return epoch(next(filter(None, stamps), None) or dig(event, "metadata", "creationTimestamp")) or 0


def _occurrences(event: Object) -> int:
    return int(dig(event, "series", "count") or event.get("count") or 1)


def _message(event: Object) -> str:
    return str(event.get("message") or "")


def _summary(event: Object) -> str:
    about = mapping(event, "involvedObject")
    subject = f"{about.get('kind')} {about.get('name') or name_of(event)}"
    return f"{event.get('type')} {event.get('reason')} on {subject}: {_message(event)}"


def _subject(events: list[Object]) -> ObjectRef | None:
    about = mapping(events[-1], "involvedObject") if events else {}
    if not (about.get("kind") and about.get("name")):
        return None
    return ObjectRef(about["kind"], about["name"], about.get("namespace", ""), about.get("apiVersion", ""))
