# SPDX-License-Identifier: GPL-3.0-or-later
"""The events step."""

from __future__ import annotations

import contextlib
import time

from ..._base.findings import ObjectRef
from ..._base.objects import Object, dig, epoch, mapping, name_of, uid_of
from ..._clients.kube.discovery import EVENTS, NAMESPACES
from ..._clients.kube.errors import ApiError
from ..context import Context
from ..history import History
from ..matching import in_words, lacking, matches, text_patterns
from ..model import NotCheckable, Observation, passed, unmet
from ..variables import as_text

_SHOWN_EVENTS = 5
_EVENT_LIFETIME = 3600
_KUBELET_REASONS = ("Scheduled", "Pulling", "Pulled", "Created", "Started", "Killing", "Unhealthy", "BackOff", "Failed")


def await_events(context: Context) -> Observation:
    args = context.args
    since = int(context.since("all" if _is_upper_bound(context) else "start"))  # most events have whole seconds
    patterns, count = text_patterns(args), args.get("count", ">= 1")
    expected: Object = {key: args[key] for key in ("type", "reason") if key in args}
    wanted = {**expected, "count": count}
    if patterns:
        wanted["message"] = in_words(patterns)
    selected: set[str] = set()  # objects stay in it once deleted, as their events do
    if args.get("reason") in _KUBELET_REASONS:
        context.require_nodes()

    def probe() -> Observation:
        recent = sorted((event for event in _about_target(context, selected) if _time(event) >= since), key=_time)
        if "target" not in args and not recent and _lacks_namespace(context):
            return unmet(f"the namespace {context.namespace} does not exist", wanted, "not found")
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

    seen = context.waiter.until(probe, args.get("for", 0))
    if seen.holds and _is_upper_bound(context) and context.history:
        _check_history(context, context.history, since)
    return seen


def follow(context: Context) -> History | None:
    """The events of a deleted object are found by its uid, which must be noted while it exists."""
    return History(context.waiter, lambda: context.select(context.target)) if _is_upper_bound(context) else None


def _is_upper_bound(context: Context) -> bool:
    """Whether missing an event could make the step pass."""
    return "count" in context.args and matches(context.args["count"], 0)


def _check_history(context: Context, history: History, since: float) -> None:
    if history.error:
        raise NotCheckable(f"{context.target} could not be followed through the scenario: {history.error}")
    born = [epoch(dig(obj, "metadata", "creationTimestamp")) or 0 for obj in list(history.objects.values())]
    if born and max(min(born), since) < time.time() - _EVENT_LIFETIME:
        raise NotCheckable(
            f"{context.target} is older than an hour, after which Kubernetes deletes events; "
            "`since: start` or `since: 50m` limits the step to what can be seen"
        )


def _lacks_namespace(context: Context) -> bool:
    with contextlib.suppress(ApiError):  # a user who is confined to a namespace may not read it
        return context.client.get(NAMESPACES, context.namespace) is None
    return False


def _about_target(context: Context, selected: set[str]) -> list[Object]:
    if "target" not in context.args:
        context.namespaces_read.add(context.namespace)
        return context.waiter.of(EVENTS, context.namespace).objects()
    target = context.target
    resource, objects = context.resource(target), context.select(target)
    context.waits_on(target, objects, needs_health=False)
    selected.update(map(uid_of, objects))
    if context.history and _is_upper_bound(context):
        selected.update(list(context.history.objects))
    namespace = context.namespace_for(target) if resource.namespaced else None
    events = context.waiter.of(EVENTS, namespace, field_selector=f"involvedObject.kind={resource.kind}").objects()
    if target.selector or target.field_selector:
        return [event for event in events if dig(event, "involvedObject", "uid") in selected]
    named = [event for event in events if target.name in ("", dig(event, "involvedObject", "name"))]
    if "since" in context.args or not target.name:
        return named
    # An object of the same name that was gone before the scenario began is another object.
    began, uids = int(context.state.began + context.state.run.clock_skew), {None, target.name, *selected}
    return [event for event in named if _time(event) >= began or dig(event, "involvedObject", "uid") in uids]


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
