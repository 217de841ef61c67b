# SPDX-License-Identifier: GPL-3.0-or-later
"""What a copy's children say, in a form that can be compared with another copy's, or with an earlier moment."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Union

from ..._base.fields import FieldPath
from ..._base.objects import (
    Object,
    annotations_of,
    each,
    is_terminating,
    labels_of,
    mapping,
    name_of,
    secret_text,
    uid_of,
)
from ..health.vocabulary import words
from ..wording import listed, title
from .family import PVC, Family, is_task
from .samples import last_key, leaves
from .variants import COUNT_WORDS, MISSING_IMAGE

_ANY_TOKEN = "\u2022"
_NOT_CONTENT = ("apiVersion", "kind", "metadata", "status")
_SHORTEST_TELLING_VALUE = 3
_MOST_EDITS = 3


class Named(NamedTuple):
    """An element of a list, by its name, because an update may leave the elements in another order."""

    name: str


class Place(NamedTuple):
    """A field of a child. With an empty path, it is the child itself."""

    kind: str
    name: str
    path: tuple[Union[str, int, Named], ...] = ()  # noqa: UP007 - evaluated on Python 3.9

    @property
    def child(self) -> Place:
        return Place(self.kind, self.name)

    @property
    def field(self) -> str:
        steps = (f".{step}" if isinstance(step, str) else f"[{getattr(step, 'name', step)}]" for step in self.path)
        return "".join(steps)[1:]


Content = dict[Place, Any]


def content_of(family: Family, token: str, with_tasks: bool = False) -> Content:
    """The copy's token is masked in names and values. A Secret's values are hashed."""
    content: Content = {}
    for obj in family.children:
        if is_terminating(obj) or (is_task(obj) and not with_tasks):
            continue
        body = {key: value for key, value in obj.items() if key not in _NOT_CONTENT}
        own = {key: text for key, text in annotations_of(obj).items() if "kubernetes.io/" not in key}
        body["metadata"] = {"labels": labels_of(obj), "annotations": own}
        if obj["kind"] == "Secret":
            texts = {key: masked(secret_text(obj, key), token) for key in mapping(obj, "data")}
            body["data"] = {key: hashlib.sha256(text.encode()).hexdigest() for key, text in texts.items()}
        place = place_of(obj, token)
        while place in content:  # several with generated names
            place = place._replace(name=f"{place.name}*")
        content[place] = True
        content.update(_flat(place, masked(body, token)))
    return content


def place_of(obj: Object, token: str) -> Place:
    stem = obj["metadata"].get("generateName")
    return Place(obj["kind"], masked(f"{stem}*" if stem else name_of(obj), token))


def masked(value: Any, token: str) -> Any:
    return json.loads(json.dumps(value).replace(token, _ANY_TOKEN)) if token else value


def unmasked(value: Any, token: str) -> Any:
    return json.loads(json.dumps(value, ensure_ascii=False).replace(_ANY_TOKEN, token))


def _flat(place: Place, value: Any) -> Iterator[tuple[Place, Any]]:
    steps: Iterable[tuple[Any, Any]]
    if isinstance(value, dict):
        steps = value.items()
    elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
        steps = ((Named(str(item["name"])) if "name" in item else index, item) for index, item in enumerate(value))
    else:
        yield place, value
        return
    for step, item in steps:
        if step != "nodeName" and not (isinstance(step, Named) and step.name.startswith("kube-api-access-")):
            yield from _flat(place._replace(path=(*place.path, step)), item)


def differing(one: Content, other: Content) -> list[Place]:
    """A child that only one side has counts once, and not for each of its fields."""
    places = (place for place in {**other, **one} if one.get(place) != other.get(place))
    return [place for place in places if not place.path or (place.child in one and place.child in other)]


def not_followed(before: Content, after: Content, wanted: Content, noise: Iterable[Place]) -> list[Place]:
    """Where `wanted` differs from `before`, and `after` has not moved. `noise` differs between any two copies."""
    noise = set(noise)
    random_names = {place.kind for place in noise if not place.path}
    new_kinds = {place.kind for place in after if not place.path and place not in before}

    def may_stay(place: Place) -> bool:
        if not place.path:  # a name may hold a hash of the content, and then the old child is kept for a rollback
            return place.kind in random_names or (place in before and place.kind in (PVC, "Secret", *new_kinds))
        # Operators merge labels and annotations, because others add theirs.
        is_merged = place.path[-2:-1] in (("labels",), ("annotations",)) and place not in wanted
        # The API server derives this from the first image's tag.
        image = place._replace(path=(*place.path[:-1], "image"))
        is_derived = place.path[-1] == "imagePullPolicy" and before.get(image) != wanted.get(image)
        return place in noise or is_merged or is_derived or place.child not in after

    return [
        place for place in differing(before, wanted) if after.get(place) == before.get(place) and not may_stay(place)
    ]


def gone_wrong(before: Content, after: Content, wanted: Content, noise: Iterable[Place]) -> list[Place]:
    """Where `after` has moved, but not to `wanted`: a child or a field that an update lost, or a third value."""
    noise = set(noise)
    random_names = {place.kind for place in noise if not place.path}

    def is_wrong(place: Place) -> bool:
        if not place.path:
            return place not in after and place.kind not in random_names
        old, new, right = before.get(place), after.get(place), wanted[place]
        if place in noise or "metadata" in place.path or place.child not in after or new in (old, right):
            return False
        if isinstance(new, list) and isinstance(right, list):
            return sorted(map(str, new)) != sorted(map(str, right))
        return place.path[-1] != "imagePullPolicy" and (new is None or old not in (None, right))

    return [place for place in wanted if place.child in before and is_wrong(place)]


def with_token_in(content: Content, names: Iterable[str]) -> Content:
    """As a later copy has it, in which the children of these names get the copy's token."""
    new_names = {name: f"{name}-{_ANY_TOKEN}" for name in names}
    return {place._replace(name=new_names.get(place.name, place.name)): value for place, value in content.items()}


def cannot_be_updated(place: Place, content: Content) -> bool:
    """Kubernetes itself refuses this change, or it would replace a credential."""
    is_frozen = content.get(place._replace(path=("immutable",)))
    return bool(place.path) and bool(is_frozen or place.kind in (PVC, "Secret") or "volumeClaimTemplates" in place.path)


def pattern_for(place: Place, value: Any) -> Object:
    """What a scenario's `match` says to expect that value there."""
    pattern = {"$eq": value} if isinstance(value, (list, str)) else value
    for step in reversed(place.path):
        if isinstance(step, Named):
            is_absent = value is None and step != place.path[-1] and place.path[-1] == "name"
            element = {**pattern, "name": step.name}
            pattern = {"$not": [{"name": step.name}]} if is_absent else [element]
        else:
            pattern = [pattern] if isinstance(step, int) else {step: pattern}
    return dict(pattern)


class Edit(NamedTuple):
    path: FieldPath
    value: Any
    contradicts_spec: bool  # another field may be left to users on purpose


def edits(family: Family, child: Object) -> list[Edit]:
    """Those that contradict the spec, and one of a field that operators usually own."""
    stated = list(leaves(mapping(family.resource, "spec")))
    values = [str(value) for _, value in stated if not isinstance(value, bool)]
    telling = [value for value in values if len(value) >= _SHORTEST_TELLING_VALUE]
    counts = [value for path, value in stated if COUNT_WORDS.intersection(words(last_key(path)))]
    is_autoscaled = any(obj["kind"] == "HorizontalPodAutoscaler" for obj in family.children)
    replicas, found = mapping(child, "spec").get("replicas"), []
    if isinstance(replicas, int) and replicas in counts and not is_autoscaled:
        found.append(Edit(("spec", "replicas"), replicas + 1, True))
    for index, container in enumerate(each(child, "spec", "template", "spec", "containers")):
        path, image = ("spec", "template", "spec", "containers", index), str(container.get("image"))
        found.append(Edit((*path, "image"), MISSING_IMAGE, image in values or image.rpartition(":")[2] in values))
        for number in [number for number, one in enumerate(each(container, "env")) if one.get("value") in telling][:1]:
            found.append(Edit((*path, "env", number, "value"), "edited", True))
    for port in each(child, "spec", "ports")[:1]:
        found.append(Edit(("spec", "ports", 0, "port"), port["port"] % 65535 + 1, str(port["port"]) in values))
    if child["kind"] == "ConfigMap" and not child.get("immutable"):
        for key, text in mapping(child, "data").items():
            found.append(Edit(("data", key), "edited", text in values or any(one in text for one in telling)))
    contradicting = [edit for edit in found if edit.contradicts_spec][:_MOST_EDITS]
    others = [
        edit for edit in found if not edit.contradicts_spec and (edit.value == MISSING_IMAGE or not contradicting)
    ]
    return [*contradicting, *others[:1]]


class Disturbance(NamedTuple):
    text: str  # completes "the resource ..."
    obj: Object
    path: tuple[str, ...]  # the field of `obj` that changed; empty for a child too many


def replaced_credentials(before: Family, after: Family) -> Iterator[Disturbance]:
    now = {name_of(obj): mapping(obj, "data") for obj in after.children if obj["kind"] == "Secret"}
    for old in (obj for obj in before.children if obj["kind"] == "Secret"):
        if keys := [key for key, value in mapping(old, "data").items() if now.get(name_of(old), {}).get(key) != value]:
            yield Disturbance(f"has another {listed(keys)} in {title(old)}", old, ("metadata", "resourceVersion"))


def disturbances(before: Family, after: Family, was_changed: bool) -> Iterator[Disturbance]:
    """What should not have happened between two moments. A change to the spec may roll pods, and add some."""
    now = {(obj["kind"], name_of(obj)): obj for obj in after.children if not is_terminating(obj)}
    yield from replaced_credentials(before, after)
    known = set(map(uid_of, before.children))
    for kind in {obj["kind"] for obj in before.children} - ({"Pod", PVC, "Job", "ConfigMap"} if was_changed else set()):
        earlier, later = ([obj for obj in side if obj["kind"] == kind] for side in (before.children, now.values()))
        if len(later) > len(earlier):
            added = next(obj for obj in later if uid_of(obj) not in known)
            yield Disturbance(f"has {len(later)} children of kind {kind}, where it had {len(earlier)}", added, ())
    running = {uid_of(pod) for pod in after.pods if not is_terminating(pod)}
    for old in [] if was_changed else before.workloads:
        new = now.get((old["kind"], name_of(old)), old if uid_of(old) in running or old["kind"] != "Pod" else {})
        if uid_of(new) != uid_of(old):
            yield Disturbance(f"has lost its pods, because {title(old)} was replaced", old, ("metadata", "uid"))
        elif mapping(new, "spec", "template") != mapping(old, "spec", "template"):
            yield Disturbance(f"has its pods rolled by a new template in {title(old)}", old, ("metadata", "generation"))
