# SPDX-License-Identifier: GPL-3.0-or-later
"""Recognising a stale status: one that a controller wrote before a step changed the object."""

from __future__ import annotations

from dataclasses import dataclass, field

from .._base.objects import Object, dig, each, group_of, mapping, uid_of
from .._judge.health.assess import is_built_in_group
from .._judge.health.state import is_behind


@dataclass
class Changes:
    """What the steps so far have done."""

    rewritten: dict[str, Object] = field(default_factory=dict)  # by uid: as it was just after a change to its spec
    deleted_pods: set[str] = field(default_factory=set)

    def note_write(self, before: Object | None, after: Object) -> None:
        if before and _generation(before) != _generation(after) and after.get("status"):
            self.rewritten[uid_of(after)] = after

    def why_stale(self, obj: Object) -> str:
        observed, written = dig(obj, "status", "observedGeneration"), self.rewritten.get(uid_of(obj))
        # A finished pod's generation can move on with no kubelet left to observe it.
        if (written or obj.get("kind") != "Pod") and is_behind(observed, _generation(obj)):
            return f"its status is of generation {observed}, and the object is at {_generation(obj)}"
        if written and _says_nothing_of_generations(obj) and not _status_written_since(written, obj):
            return "its status has not been written since the change (if it need not be, say fresh: false)"
        return ""


def without_stale_conditions(obj: Object) -> Object:
    conditions = each(obj, "status", "conditions")
    current = [entry for entry in conditions if not is_behind(entry.get("observedGeneration"), _generation(obj))]
    if len(current) == len(conditions) or obj.get("kind") == "Pod":
        return obj
    # Marked and not dropped: a dropped condition would satisfy a pattern that says it must not be there.
    note = f"stale: from before generation {_generation(obj)}"
    marked = [entry if entry in current else {"stale": note, "of": entry.get("type")} for entry in conditions]
    return {**obj, "status": {**obj["status"], "conditions": marked}}


def reported_ready_pods(obj: Object) -> int:
    counts = [dig(obj, "status", name) for name in ("readyReplicas", "numberReady")]
    return next((count for count in counts if isinstance(count, int)), 0)


def _generation(obj: Object) -> int:
    return int(dig(obj, "metadata", "generation") or 0)


def _says_nothing_of_generations(obj: Object) -> bool:
    holders = [mapping(obj, "status"), *each(obj, "status", "conditions")]
    is_custom = not is_built_in_group(group_of(obj.get("apiVersion")))
    return is_custom and not any("observedGeneration" in holder for holder in holders)


def _status_written_since(written: Object, obj: Object) -> bool:
    """A status that changed and changed back shows as a new version in which nothing else differs."""
    if written.get("status") != obj.get("status"):
        return True
    old, new = mapping(written, "metadata"), mapping(obj, "metadata")
    same_otherwise = all(old.get(key) == new.get(key) for key in {*old, *new} - {"resourceVersion", "managedFields"})
    return same_otherwise and old.get("resourceVersion") != new.get("resourceVersion")
