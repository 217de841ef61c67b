# SPDX-License-Identifier: GPL-3.0-or-later
"""The one health function."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..._base.objects import Object, annotations_of, dig, each, group_of, is_terminating, mapping
from .built_in import READERS
from .conditions import condition_signals, has_true_summary
from .declared import declaration_for, read_declared
from .fields import column_signals, count_signals, field_signals, label_signals
from .state import NO_STATUS, Health, is_behind

# Other groups below k8s.io, such as gateway.networking.k8s.io, are served by CRDs.
_BUILT_IN_GROUPS = frozenset(
    f"{name}.k8s.io"
    for name in (
        *("admissionregistration", "apiextensions", "apiregistration", "authentication", "authorization"),
        *("certificates", "coordination", "discovery", "events", "flowcontrol.apiserver", "internal.apiserver"),
        *("metrics", "custom.metrics", "external.metrics", "networking", "node", "rbac.authorization", "resource"),
        *("scheduling", "storage", "storagemigration"),
    )
)
_WORST_FIRST = ("failed", "suspended", "progressing", "unknown", "ready")
_PAUSE_FIELDS = ("paused", "pause", "suspend", "suspended")


def assess(obj: Object, crd: Object | None = None, declarations: Sequence[Object] = ()) -> Health:
    """`declarations` are the user's, checked. They apply to custom resources only."""
    if is_terminating(obj):
        return Health("progressing", "terminating")
    group, generation = group_of(obj.get("apiVersion")), dig(obj, "metadata", "generation")
    reader = READERS.get((group, str(obj.get("kind"))))
    if not reader and (pause := _pause(obj)):
        return Health("suspended", f"{pause} is true")
    declared = None if reader or is_built_in_group(group) else declaration_for(obj, declarations)
    if declared and declared.get("configuration"):
        health = _custom_resource(obj, crd)
        is_rejected = health.state in ("failed", "progressing") and not health.stale
        return health if is_rejected else Health("ready", "exists, and is configuration")
    if obj.get("kind") != "Pod" and _status_is_stale(obj):
        return Health("progressing", f"its controller has not yet seen generation {generation}", stale=True)
    if reader:
        return reader(obj)
    if declared:
        return read_declared(obj, declared) if obj.get("status") or "status" not in declared["field"] else NO_STATUS
    return Health("ready", "exists") if is_built_in_group(group) else _custom_resource(obj, crd)


def is_built_in_group(group: str) -> bool:
    return "." not in group or group in _BUILT_IN_GROUPS


def ready_endpoints(slices: Iterable[Object]) -> int:
    """An endpoint with no `ready` condition counts as ready, as the API defines."""
    return len(
        {
            dig(endpoint, "targetRef", "name") or str(endpoint.get("addresses"))
            for item in slices
            for endpoint in each(item, "endpoints")
            if dig(endpoint, "conditions", "ready") is not False
        }
    )


def _pause(obj: Object) -> str | None:
    """The field or annotation that tells a controller to leave the object alone."""
    fields = [f"spec.{name}" for name in _PAUSE_FIELDS if dig(obj, "spec", name) is True]
    annotations = [
        f"the annotation {key}"
        for key, value in annotations_of(obj).items()
        if str(key).endswith("/paused") and value == "true"
    ]
    return next(iter(fields + annotations), None)


def _status_is_stale(obj: Object) -> bool:
    """Flux leaves observedGeneration behind while it fails, and stamps its conditions instead."""
    generation = dig(obj, "metadata", "generation")
    failing_now = any(
        entry.get("status") == "False" and entry.get("observedGeneration") == generation
        for entry in each(obj, "status", "conditions")
    )
    return is_behind(dig(obj, "status", "observedGeneration"), generation) and not failing_now


def _custom_resource(obj: Object, crd: Object | None) -> Health:
    status = obj.get("status")
    if not status:
        return NO_STATUS
    if not isinstance(status, dict):  # a few operators write a single word
        obj = {**obj, "status": {"state": status}}
    summarised = has_true_summary(obj)
    signals = [*condition_signals(obj), *field_signals(mapping(obj, "status"), summarised), *label_signals(obj)]
    if columns := list(column_signals(obj, crd, is_decided=any(signal.state != "unknown" for signal in signals))):
        signals = [*(signal for signal in signals if signal.state != "unknown"), *columns]
    signals += count_signals(obj, called_ready=any(signal.ready for signal in signals))
    unreadable = Health("unknown", "its status has no condition, phase or count that says whether it works")
    return min(signals, key=lambda signal: (_WORST_FIRST.index(signal.state), not signal.terminal), default=unreadable)
