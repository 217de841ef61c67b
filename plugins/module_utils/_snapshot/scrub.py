# SPDX-License-Identifier: GPL-3.0-or-later
"""Masking secret values wherever an object or a log repeats them, before any rule sees it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._base.objects import Object, dig, each, mapping, name_of, namespace_of
from .._base.redact import Redactor
from .._base.secrets.sources import has_external_secrets, secrets_used_by
from .kinds import Key, is_custom, kind_of
from .needs import Listing
from .snapshot import Snapshot

_FREE_TEXT = frozenset({"value", "message", "note", "command", "args", "annotations", "description"})
_EVENTS_THAT_QUOTE_OUTPUT = ("Unhealthy", "ProbeWarning", "FailedPostStartHook", "FailedPreStopHook")


def scrub_log(text: str, pod: Object, snapshot: Snapshot, redactor: Redactor) -> str:
    if _knows_secrets_of(pod, snapshot):
        return redactor.text(text)
    return redactor.strictly(text, pod, snapshot.of_kind("ConfigMap", namespace_of(pod)))


def scrub_container_output(objects: list[Object], snapshot: Snapshot, redactor: Redactor) -> None:
    """In place, for objects that are in the snapshot. Termination messages and probe events repeat what a pod wrote."""
    for obj in objects:
        pod, holders = obj, []
        if obj.get("kind") == "Pod":
            statuses = each(obj, "status", "initContainerStatuses") + each(obj, "status", "containerStatuses")
            holders = [mapping(status, state, "terminated") for status in statuses for state in ("state", "lastState")]
        elif obj.get("kind") == "Event" and obj.get("reason") in _EVENTS_THAT_QUOTE_OUTPUT:
            pod = snapshot.get(Key("Pod", namespace_of(obj), str(dig(obj, "involvedObject", "name")))) or {}
            holders = [obj]
        for holder in holders:
            if holder.get("message"):
                holder["message"] = scrub_log(str(holder["message"]), pod, snapshot, redactor)


def _knows_secrets_of(pod: Object, snapshot: Snapshot) -> bool:
    """Not when the Secrets may not be read, or when one was deleted after the pod had read it."""
    if not name_of(pod) or has_external_secrets(pod):
        return False
    place = namespace_of(pod)
    return all(
        snapshot.get(Key("Secret", place, name)) or (is_optional and snapshot.covers(Listing("Secret", place)))
        for name, is_optional in secrets_used_by(pod).items()
    )


def scrub_objects(objects: list[Object], redactor: Redactor) -> None:
    """In place. Each distinct string is masked once, as thousands of pods share theirs."""
    plain: set[str] = set()
    free: set[str] = set()
    for obj in objects:
        _gather(obj, plain, free)
        if is_custom(kind_of(obj)):
            _gather([obj.get("spec"), obj.get("data")], free, free)
    masked_plain = _changes(plain, lambda text: redactor.data(text, is_prose=False))
    masked_free = {**masked_plain, **_changes(free, redactor.text)}
    for obj in objects if masked_free else ():
        _replace(obj, masked_plain, masked_free)
        if is_custom(kind_of(obj)):
            _replace([obj.get("spec"), obj.get("data")], masked_free, masked_free)


def _gather(node: Any, found: set[str], free: set[str]) -> None:
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, str):
            (free if key in _FREE_TEXT else found).add(value)
        elif isinstance(value, (dict, list)):
            _gather(value, free if key in _FREE_TEXT else found, free)


def _replace(node: Any, masked: dict[str, str], free: dict[str, str]) -> None:
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, str):
            node[key] = (free if key in _FREE_TEXT else masked).get(value, value)
        elif isinstance(value, (dict, list)):
            _replace(value, free if key in _FREE_TEXT else masked, free)


def _changes(texts: set[str], mask: Callable[[str], str]) -> dict[str, str]:
    originals = list(texts)
    masked = mask("\0".join(originals)).split("\0")
    if len(masked) != len(originals):  # some text holds the separator
        masked = [mask(text) for text in originals]
    return {before: after for before, after in zip(originals, masked) if before != after}
