# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps that wait for objects: ready, expect and absent."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from ..._base.findings import ObjectRef
from ..._base.objects import Object, dig, is_terminating, mapping, namespace_of, pod_template, secret_text
from ..._base.redact import MASK
from ..._base.selectors import format_selector
from ..._clients.kube.discovery import PODS
from ..._clients.kube.errors import ApiError
from ..._diagnose.exits import Exits, unprobed_containers
from ..._judge.facts.workloads import is_ready
from ..._judge.health.declared import how_to_declare
from ..._judge.health.state import NO_STATUS
from ..._judge.wording import title
from ..cleanup import why_still_there
from ..context import Context, describe_all, runs_pods
from ..matching import differences, excerpt, is_plain_value, matches
from ..model import Observation, passed, unmet
from ..stale_status import reported_ready_pods, without_stale_conditions
from ..targets import Target, label_selector, parse_targets
from ..variables import as_text
from .pods import service_backends

Judge = Callable[[Object], Observation]
# A step that expects trouble must not be cut short by the trouble that it expects.
_SPEAKS_OF_TROUBLE = re.compile(
    r"false|fail|err|backoff|pending|waiting|terminated|laststate|restart|unavailable|unschedul|degraded|invalid"
    r"|stalled|notready|\$not|\$ne|\$lt|null|: 0\b|<",
    re.IGNORECASE,
)
_SHOWN_DIFFERENCES = 3


def ready(context: Context) -> Observation:
    judge = partial(_readiness, context, Exits(context.client))

    def probe() -> Observation:
        observations = []
        for target in context.args["target"]:
            objects = context.live(target)
            context.waits_on(target, objects, needs_health=True)
            if any(map(runs_pods, objects)) or context.resource(target) == PODS:
                context.require_nodes()
            observations.append(_judge_all(context, target, objects, judge, "ready"))
            if not observations[-1].holds:
                context.require_operator()
                return observations[-1]
        return replace(observations[0], observed="; ".join(seen.observed for seen in observations))

    return context.waiter.until(probe, context.args.get("for", 0))


def expect(context: Context) -> Observation:
    wanted = list(map(_expectation, context.manifests)) or [(context.target, context.args.get("match"))]
    probes = [_expecting(context, target, match) for target, match in wanted]
    return context.waiter.until(lambda: _all_hold(probe() for probe in probes), context.args.get("for", 0))


def _expectation(manifest: Object) -> tuple[Target, Object | None]:
    """An object with no name stands for all that have its labels."""
    metadata = dict(mapping(manifest, "metadata"))
    place = {key: metadata.pop(key) for key in ("name", "namespace") if key in metadata}
    target = parse_targets({"apiVersion": manifest["apiVersion"], "kind": manifest["kind"], **place})[0]
    labels = {key: text for key, text in mapping(metadata, "labels").items() if is_plain_value(text)}
    if not target.name and labels:
        target = target.narrowed(label_selector(labels))
    match = {key: value for key, value in manifest.items() if key not in ("apiVersion", "kind", "metadata")}
    return target, {key: value for key, value in {"metadata": metadata, **match}.items() if value != {}}


def _all_hold(observations: Iterable[Observation]) -> Observation:
    """Looks no further than the first that does not hold."""
    good = []
    for seen in observations:
        if not seen.holds:
            return seen
        good.append(seen)
    expected = good[0].expected if len(good) == 1 else [seen.expected for seen in good]
    return replace(good[0], observed="; ".join(seen.observed for seen in good), expected=expected)


def _expecting(context: Context, target: Target, match: Object | None) -> Callable[[], Observation]:
    conditions = context.args.get("condition")
    patterns = [part for part in (match, conditions and {"status": {"conditions": conditions}}) if part]
    reads_status = any("status" in pattern or "status" in mapping(pattern, "$not") for pattern in patterns)
    wants_health = reads_status and not _SPEAKS_OF_TROUBLE.search(as_text(patterns))

    def probe() -> Observation:
        if context.args.get("count") == 0 and not patterns:
            return _absence(context, target)
        objects = context.live(target)
        context.waits_on(target, objects, needs_health=wants_health or not (objects or patterns))
        seen = _judge_all(
            context, target, objects, lambda obj: _match(context, obj, patterns, reads_status), _wanted(patterns)
        )
        if not seen.holds:
            rests_on_pods = any(map(runs_pods, objects)) or context.resource(target) == PODS
            if rests_on_pods and (wants_health or (reads_status and context.waiter.elapsed > 3)):
                context.require_nodes()
            context.require_operator()
        return seen

    return probe


def absent(context: Context) -> Observation:
    def probe() -> Observation:
        return _all_hold(_absence(context, target) for target in context.args["target"])

    return context.waiter.until(probe, context.args.get("for", 0))


def _absence(context: Context, target: Target) -> Observation:
    objects = context.select(target)
    if not objects:
        return passed(f"no {target}")
    context.subjects = [ObjectRef.of(obj) for obj in objects]
    state = why_still_there(objects[0]) if is_terminating(objects[0]) else "it is not being deleted"
    return unmet(f"found {describe_all(objects)}: {state}", "absent", state, ObjectRef.of(objects[0]))


def _judge_all(context: Context, target: Target, objects: list[Object], judge: Judge, wanted: Any) -> Observation:
    if not objects:
        return _nothing_selected(context, target, wanted)
    verdicts = [judge(obj) for obj in objects]
    good = [verdict for verdict in verdicts if verdict.holds]
    bad = sorted((verdict for verdict in verdicts if not verdict.holds), key=lambda verdict: verdict.value or 0)
    count = context.args.get("count")
    tally = f"{len(good)} of {len(objects)} {target} as expected"
    undecided = [verdict for verdict in bad if verdict.value is None]
    possible_counts = range(len(good), len(good) + len(undecided) + 1)
    if (not bad) if count is None else all(matches(count, possible) for possible in possible_counts):
        if len(objects) == 1 and good:
            return good[0]
        return replace(good[0], observed=f"{tally}: {good[0].observed}") if good else passed(tally)
    # A count that more good objects would not reach is the fault itself, whatever the others lack.
    if bad and (count is None or any(matches(count, more) for more in range(len(good), len(objects) + 1))):
        observed = bad[0].observed if len(objects) == 1 else f"{tally}; {bad[0].observed}"
        return replace(bad[0], observed=observed, final=bad[0].final and count is None)
    nearest = (bad or good)[0]
    expected, actual = {"count": count, "each": wanted}, {"count": len(good), "nearest": nearest.actual}
    return unmet(f"{tally}, not {as_text(count)}; {nearest.observed}", expected, actual, nearest.nearest)


def _nothing_selected(context: Context, target: Target, wanted: Any) -> Observation:
    place = f" in namespace {context.namespace_for(target)}" if context.resource(target).namespaced else ""
    others = [obj for obj in context.select(target) if is_terminating(obj)]
    if others:
        return unmet(f"only terminating objects match {target}", wanted, "terminating", ObjectRef.of(others[0]))
    return unmet(f"nothing matches {target}{'' if target.all_namespaces else place}", wanted, "not found")


def _wanted(patterns: list[Object]) -> Any:
    return patterns[0] if len(patterns) == 1 else patterns or "exists"


def _match(context: Context, obj: Object, patterns: list[Object], reads_status: bool) -> Observation:
    """When it does not hold, the value is the distance, or None while the status cannot be trusted."""
    ref = ObjectRef.of(obj)
    current = without_stale_conditions(obj) if context.args.get("fresh", True) else obj
    stale_note = " (a condition is from an earlier generation)" if current is not obj and reads_status else ""
    if obj["kind"] == "Secret":  # the API server stores stringData as data
        current = {**current, "stringData": {key: secret_text(obj, key) for key in mapping(obj, "data")}}
    expected = _hidden(obj, _wanted(patterns))
    actual = _hidden(obj, _wanted([excerpt(pattern, current) for pattern in patterns]))
    untouched = "it has no status yet" if context.args.get("fresh", True) and not obj.get("status") else ""
    if reads_status and (stale := untouched or _why_stale(context, obj)):
        return unmet(f"{title(obj)}: {stale}", expected, actual, ref)
    misses = [miss for pattern in patterns for miss in differences(pattern, current)]
    if not misses:
        observed = f"{title(obj)} has {', '.join(_facts(actual))}" if patterns else f"{title(obj)} exists"
        return Observation(True, observed, obj, expected, actual, ref)
    said = [
        f"{miss.field} is {'absent' if miss.actual is None else _quoted(obj, miss.actual)}, "
        f"expected {_quoted(obj, miss.expected)}{miss.note}"
        for miss in misses[:_SHOWN_DIFFERENCES]
    ]
    distance = None if stale_note else len(misses)
    return Observation(False, f"{title(obj)}: {'; '.join(said)}{stale_note}", distance, expected, actual, ref)


def _readiness(context: Context, exits: Exits, obj: Object) -> Observation:
    health = context.state.run.health.of(obj)
    problem = _why_stale(context, obj) or (_why_unserved(context, obj) if health.ready else health.message)
    if health.state == "unknown":
        problem = f"{health.message}; name the field that shows it with expect, or {how_to_declare(obj)}"
    if health == NO_STATUS:
        problem = "it has no status, so no controller has handled it "
        problem += f"(for plain configuration use expect, or {how_to_declare(obj)})"
    problem = problem or _why_exited(context, exits, obj)
    if not problem:
        state = "has a ready endpoint" if _needs_backends(obj) else health.message
        return Observation(True, f"{title(obj)}: {state}", obj, "ready", state, ObjectRef.of(obj))
    # A failed Job stays failed; a Deployment past its deadline or a custom resource may yet recover.
    final = health.state == "failed" and obj["kind"] in ("Job", "Pod") and not _will_be_replaced(obj)
    distance = None if health.state == "unknown" or health == NO_STATUS else 1
    return Observation(False, f"{title(obj)}: {problem}", distance, "ready", problem, ObjectRef.of(obj), final)


def _why_exited(context: Context, exits: Exits, obj: Object) -> str:
    """For a pod or a workload whose status says that it is ready."""
    selector, reported = format_selector(mapping(obj, "spec", "selector")), reported_ready_pods(obj)
    if obj["kind"] == PODS.kind:
        exits.follow_unprobed([obj])
        return "a container has exited" if exits.hidden_in(obj) else ""
    if not (selector and reported and unprobed_containers(mapping(pod_template(obj), "spec"))):
        return ""
    try:
        pods = context.waiter.of(PODS, namespace_of(obj), label_selector=selector).objects()
    except ApiError:  # a user may be allowed to read only the workload
        return ""
    exits.follow_unprobed(pods)
    running = sum(is_ready(pod) and not exits.hidden_in(pod) for pod in pods)
    return f"its status still counts {reported} ready pods, and {running} are" if running < reported else ""


def _will_be_replaced(obj: Object) -> bool:
    return obj["kind"] == "Pod" and bool(dig(obj, "metadata", "ownerReferences"))


def _why_unserved(context: Context, obj: Object) -> str:
    if obj["kind"] == "DaemonSet" and not reported_ready_pods(obj):
        return "it has no ready pod on any node"
    return "it has no ready endpoint" if _needs_backends(obj) and not service_backends(context, obj) else ""


def _needs_backends(obj: Object) -> bool:
    return (obj["apiVersion"], obj["kind"]) == ("v1", "Service") and not dig(obj, "spec", "externalName")


def _why_stale(context: Context, obj: Object) -> str:
    changes = context.state.changes
    if not context.args.get("fresh", True):
        return ""
    # Deleting a pod moves no generation, so only the pods themselves can tell that the count is from before.
    selector, reported = format_selector(mapping(obj, "spec", "selector")), reported_ready_pods(obj)
    if changes.deleted_pods and selector and reported and namespace_of(obj):
        serving = sum(map(is_ready, context.live(Target("pods", "", namespace_of(obj), selector))))
        if serving < reported:
            return f"its status still counts {reported} ready pods, and {serving} are"
    return changes.why_stale(obj)


def _facts(value: Any, path: str = "") -> list[str]:
    """Fields on one line, such as status.phase=Running."""
    if isinstance(value, dict) and value:
        if path.endswith("conditions[]") and "type" in value:
            return [f"{value['type']}={value.get('status')}"]
        return [fact for key, item in value.items() for fact in _facts(item, f"{path}.{key}".lstrip("."))]
    if isinstance(value, list) and value:
        return [fact for item in value for fact in _facts(item, path and f"{path}[]")]
    return [f"{path}={as_text(value)}"]


def _hidden(obj: Object, value: Any) -> Any:
    """Of a Secret, only the shape is shown: its values, and those that a step expects, are secret alike."""
    if obj["kind"] != "Secret" or value in (None, "exists"):
        return value
    if isinstance(value, list):
        return [_hidden(obj, item) for item in value]
    if isinstance(value, dict):
        return {key: item if key in ("type", "labels", "name") else _hidden(obj, item) for key, item in value.items()}
    return MASK


def _quoted(obj: Object, value: Any) -> str:
    shown = _hidden(obj, value)
    return f'"{shown}"' if isinstance(shown, str) else as_text(shown)
