# SPDX-License-Identifier: GPL-3.0-or-later
"""What changed before a workload broke: its template, its configuration, or its Helm release."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from ..._base.fields import FieldPath, differences, value_at
from ..._base.helm_metadata import RELEASE_NAME
from ..._base.objects import (
    Object,
    annotations_of,
    controller_of,
    dig,
    each,
    epoch,
    labels_of,
    name_of,
    pod_template,
    uid_of,
)
from ..._snapshot.needs import Listing
from ..._snapshot.questions import LastUpgrade
from ..wording import cut, duration, listed, title
from .pod_references import references_of
from .view import View
from .workloads import Workload, created, revision_of, statuses_of

_RECENT_SECONDS = 86400  # an older change is named only while its rollout is unfinished
_SAME_CHANGE_SECONDS = 5
_MOST_DIFFERENCES = 5
_GENERATED = ("pod-template-hash", "creationTimestamp", "$patch", "kubectl.kubernetes.io/restartedAt")
_MAY_BE_SECRET = re.compile(r"pass|pwd?\b|secret|token|key\b|auth|credential", re.IGNORECASE)


def written_at(obj: Object) -> float:
    """When the data of a ConfigMap or Secret was last written."""
    return max([created(obj), *(epoch(entry.get("time")) or 0.0 for entry in each(obj, "metadata", "managedFields"))])


def what_changed(view: View, workload: Workload) -> str:
    """Sentences to add to a finding about the workload; none if it has never been different."""
    if not workload.unready_pods and not workload.owners_missing_pods:
        return ""
    return _new_template(view, workload) + _new_configuration(view, workload) + _new_release(view, workload)


def _revisions(view: View, workload: Workload) -> list[Object]:
    """Its ReplicaSets or ControllerRevisions, oldest first."""
    if workload.kind == "Deployment":
        return sorted(filter(pod_template, workload.pod_owners), key=revision_of)
    if workload.kind not in ("StatefulSet", "DaemonSet") or dig(workload.obj, "metadata", "generation") == 1:
        return []

    def by_owner() -> dict[object, list[Object]]:
        view.needs.setdefault(Listing("ControllerRevision", workload.namespace), False)  # only a hint, so no gap
        index: dict[object, list[Object]] = {}
        for revision in sorted(view.loaded("ControllerRevision", workload.namespace), key=revision_of):
            index.setdefault(controller_of(revision).get("uid"), []).append(revision)
        return index

    return view.cached(("revisions", workload.namespace), by_owner).get(uid_of(workload.obj), [])


def _has_ready_pods(workload: Workload, revision: Object) -> bool:
    """A DaemonSet's pods carry only the hash with which the name of their ControllerRevision ends."""
    made_from = (
        labels_of(p).get("controller-revision-hash") or controller_of(p).get("name") for p in workload.ready_pods
    )
    return any(name and name_of(revision).endswith(name) for name in made_from)


def _new_template(view: View, workload: Workload) -> str:
    revisions = _revisions(view, workload)
    if len(revisions) < 2 or _has_ready_pods(workload, revisions[-1]):
        return ""
    new, last_complete = revisions[-1], dig(workload.obj, "status", "currentRevision")
    working = [r for r in revisions[:-1] if _has_ready_pods(workload, r) or name_of(r) == last_complete]
    if not working and view.age(new) > _RECENT_SECONDS:
        return ""
    old = (working or revisions[:-1])[-1]
    before, after = _by_name(pod_template(old)), _by_name(pod_template(new))
    changes = [phrase for path in differences(before, after) for phrase in _phrases(path, before, after)]
    if not changes:
        return ""
    more = len(changes) - _MOST_DIFFERENCES
    return (
        f" Revision {revision_of(new)[0]} of {workload.title}, created {duration(view.age(new))} ago, differs from "
        f"revision {revision_of(old)[0]}{', the last that worked' if working else ''}: "
        + "; ".join([*changes[:_MOST_DIFFERENCES], *([f"and {more} more"] if more > 0 else [])])
        + "."
    )


def _by_name(value: Any) -> Any:
    """Lists of named things become mappings, so that one new entry does not make the rest differ."""
    if isinstance(value, dict):
        if "name" in value and set(value) <= {"name", "value"}:
            return value.get("value", "")
        fields = {key: _by_name(item) for key, item in value.items() if key not in _GENERATED}
        return {key: item for key, item in fields.items() if item != {}} or ({} if value else "{}")
    if isinstance(value, list) and all(isinstance(item, dict) and "name" in item for item in value):
        return {item.get("mountPath") or item["name"]: _by_name(item) for item in value}
    return value


def _phrases(path: FieldPath, before: Object, after: Object) -> Iterator[str]:
    in_container = len(path) > 3 and path[1] in ("containers", "initContainers")
    if in_container and path[3] in ("command", "args"):
        old, new = (_arguments(value_at(template, path[:4])) for template in (before, after))
        for verb, these, those in (("removed from", old, new), ("added to", new, old)):
            unique = (argument for argument in these if argument not in those)
            yield from (
                f"the argument {_without_secret(argument)} was {verb} container {path[2]}" for argument in unique
            )
        return
    old, new = value_at(before, path), value_at(after, path)
    subject = ".".join(map(str, path[3:] if in_container else path[1:])).replace("env.", "env ", 1)
    place = f" in container {path[2]}" if in_container else ""
    if isinstance(old or new, dict) and len(path) in (2, 4) and not (old and new):  # the first or the last entries
        yield f"{subject} {listed(old or new)} was {'removed' if old else 'added'}{place}"
    elif old is None or new is None:
        shown = "" if _is_secret(path) else f" ({_shown(new if old is None else old)})"
        yield f"{subject}{shown} was {'added' if old is None else 'removed'}{place}"
    else:
        yield f"{subject} {'changed' if _is_secret(path) else f'was {_shown(old)} and is now {_shown(new)}'}{place}"


def _is_secret(path: FieldPath) -> bool:
    """A value that is no longer in use may be a password that the masker was never told of."""
    names_container = len(path) == 3 and path[1] in ("containers", "initContainers")
    return names_container or "annotations" in path or ("env" in path and bool(_MAY_BE_SECRET.search(str(path[-1]))))


def _arguments(words: Any) -> list[str]:
    """Each flag with the value that follows it."""
    arguments: list[str] = []
    for word in map(str, words or ()):
        if arguments and re.fullmatch(r"-[\w.-]+", arguments[-1]) and not word.startswith("-"):
            word = f"{arguments.pop()} {word}"  # noqa: PLW2901
        arguments.append(word)
    return arguments


def _without_secret(argument: str) -> str:
    return cut(re.split(r"[=\s]", argument)[0] if _MAY_BE_SECRET.search(argument) else argument, 80)


def _shown(value: Any) -> str:
    return cut(value if isinstance(value, str) and value else json.dumps(value), 120)


def _new_configuration(view: View, workload: Workload) -> str:
    """A container reads its variables, and usually its files, only when it starts."""
    starts = (epoch(dig(s, "state", "running", "startedAt")) for pod in workload.ready_pods for s in statuses_of(pod))
    last_good_start = max(filter(None, starts), default=0.0)
    rolled_out = max(map(created, [workload.obj, *_revisions(view, workload), *workload.current_owners]))
    notes = []
    for kind, name in dict.fromkeys(ref[:2] for ref in references_of(workload.spec)):
        holder = view.get(kind, workload.namespace, name) if kind in ("ConfigMap", "Secret") else None
        at = written_at(holder) if holder else 0.0
        is_edit = holder and at > max(rolled_out, created(holder), last_good_start) + _SAME_CHANGE_SECONDS
        if holder and is_edit and (last_good_start or view.now - at < _RECENT_SECONDS):
            notes.append(f" {title(holder)} was changed {duration(view.now - at)} ago.")
    return "".join(notes[:3]) + (" The pods that are Ready started before that." if notes and last_good_start else "")


def _new_release(view: View, workload: Workload) -> str:
    name = annotations_of(workload.obj).get(RELEASE_NAME)
    upgrade = view.answer(LastUpgrade(workload.namespace, name), essential=False) if name else None
    if not upgrade or view.now - upgrade["time"] > _RECENT_SECONDS:
        return ""
    changes = [f"the chart version from {' to '.join(upgrade['charts'])}"] if upgrade["charts"] else []
    changes += [f"the values {listed(upgrade['values'])}"] if upgrade["values"] else []
    return (
        f" Helm release {name} went from revision {upgrade['earlier']} to {upgrade['revision']} "
        f"{duration(view.now - upgrade['time'])} ago{', which changed ' if changes else ''}{' and '.join(changes)}."
    )
