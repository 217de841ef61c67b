# SPDX-License-Identifier: GPL-3.0-or-later
"""Copies of sample resources, under names of their own, with the objects that they refer to."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from ..._base.fields import FieldPath, value_at
from ..._base.objects import Object, annotations_of, group_of, labels_of, name_of, namespace_of
from ..health.assess import is_built_in_group
from ..health.vocabulary import words
from ..ownership import HOLDERS

# An operator adds its own suffixes, and the name of a StatefulSet has at most 52 characters.
_LONGEST_STEM = 24
_REFERENCE_WORDS = frozenset({"name", "names", "ref", "refs", "reference", "secret", "secrets", "target", "source"})
_NEVER_REFERENCES = ("image", "type", "kind", "key", "path", "command", "args")
_ADDRESSES = frozenset({"address", "endpoint", "host", "hostname", "hosts", "server", "uri", "url"})
_NOT_COPIED = ("kubectl.kubernetes.io/last-applied-configuration", "meta.helm.sh/")


def is_custom(obj: Object) -> bool:
    return not is_built_in_group(group_of(obj.get("apiVersion")))


def leaves(value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    if isinstance(value, (dict, list)):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, step))
    else:
        yield path, value


def last_key(path: FieldPath) -> str:
    return next((step for step in reversed(path) if isinstance(step, str)), "")


def with_value(obj: Object, path: FieldPath, value: Any) -> Object:
    """A copy with one field set, or removed if the value is None."""
    changed = holder = copy.deepcopy(obj)
    for step in path[:-1]:
        holder = holder[step] if isinstance(step, int) else holder.setdefault(step, {})  # type: ignore[index]
    if value is None:
        holder.pop(str(path[-1]), None)
    else:
        holder[path[-1]] = value  # type: ignore[index]
    return changed


def patch_to(obj: Object, path: FieldPath) -> Object:
    """The merge patch that gives a field the value that it has in `obj`. Such a patch replaces a list whole."""
    keys = path[: next((index for index, step in enumerate(path) if isinstance(step, int)), len(path))]
    patch = value_at(obj, keys)
    for key in reversed(keys):
        patch = {key: patch}
    return dict(patch)


def needed_by(sample: Object, objects: Sequence[Object]) -> list[Object]:
    """The objects that it names, directly or through others, and those that are named after it."""
    found = [sample]
    for user in found:  # the list grows
        for other in objects:
            is_new = all((other["kind"], name_of(other)) != (known["kind"], name_of(known)) for known in found)
            if (
                is_new
                and other["kind"] not in HOLDERS
                and (any(_references(user, other)) or _is_named_after(other, user))
            ):
                found.append(other)
    return found[1:]


def shared_objects(objects: Sequence[Object]) -> list[Object]:
    """The built-in objects that no sample names, which an operator may expect under their own names."""
    named = [other for obj in objects if is_custom(obj) for other in needed_by(obj, objects)]
    homes = {namespace_of(obj) for obj in objects}
    rest = [obj for obj in objects if not is_custom(obj) and obj not in named]
    rest = [obj for obj in rest if obj["kind"] != "Namespace" or name_of(obj) not in homes]
    more = [other for obj in rest for other in needed_by(obj, objects) if not is_custom(other)]
    return list({id(obj): obj for obj in (*rest, *more)}.values())


def moved(obj: Object, namespace: str, homes: Collection[str]) -> Object:
    """Without what a server adds. Fields that name one of `homes`, the samples' own namespaces, name `namespace`."""
    body = {key: value for key, value in obj.items() if key not in ("metadata", "status") and value is not None}
    for path, value in list(leaves(body)):
        if value in homes and {"namespace", "namespaces"} & set(words(last_key(path))):
            body = with_value(body, path, namespace)
    metadata = {
        "name": name_of(obj) or obj["metadata"]["generateName"].rstrip("-"),
        "labels": labels_of(obj),
        "annotations": {key: text for key, text in annotations_of(obj).items() if not key.startswith(_NOT_COPIED)},
    }
    head = {"apiVersion": obj["apiVersion"], "kind": obj["kind"]}
    return {**head, "metadata": {key: value for key, value in metadata.items() if value}, **body}


def renamed(members: Sequence[Object], suffix: str, named_children: Sequence[Object]) -> list[Object]:
    """`members` starts with the sample. A field that names one of `named_children` gets the suffix too."""
    names = {name_of(obj): name_of(obj)[:_LONGEST_STEM].rstrip("-.") + suffix for obj in members if is_custom(obj)}
    for obj in (obj for obj in members if not is_custom(obj)):
        old = name_of(obj)
        stem = next((name_of(user) for user in members if _is_named_after(obj, user)), None)
        names.setdefault(old, old.replace(stem, names[stem], 1) if stem else old + suffix)
    copies = []
    for obj in members:
        new = with_value(obj, ("metadata", "name"), names[name_of(obj)])
        for child in named_children if is_custom(obj) else ():
            for path in naming_fields(obj, child):
                new = with_value(new, path, names.get(name_of(child), name_of(child) + suffix))
        for other in (other for other in members if other is not obj):
            for path in _references(obj, other):
                new = with_value(new, path, names[name_of(other)])
        copies.append(new)
    return copies


def naming_fields(resource: Object, other: Object) -> list[FieldPath]:
    """The references that could make an operator write the object. A label or a host name only points to it."""
    paths = (path for path in _references(resource, other) if path[0] != "metadata")
    return [path for path in paths if _ADDRESSES.isdisjoint(words(last_key(path))[-1:])]


def _is_named_after(obj: Object, user: Object) -> bool:
    return is_custom(user) and not is_custom(obj) and name_of(obj).startswith(f"{name_of(user)}-")


def _references(user: Object, other: Object) -> Iterator[FieldPath]:
    """A plain word such as `redis` counts only in a field that sounds like a reference."""
    name, hints = name_of(other), _REFERENCE_WORDS.union(words(other["kind"]))
    for path, value in leaves(user):
        is_label = path[:2] == ("metadata", "labels") and is_custom(user) and "kubernetes.io/" not in last_key(path)
        is_field = path[0] not in ("metadata", "data", "stringData") and "labels" not in words(path[:-1])
        if value == name and (is_label or is_field) and last_key(path) not in _NEVER_REFERENCES:
            is_selector = "selector" in words(path[:-1])
            if not is_selector and (not name.isalpha() or hints.intersection(words(path[-2:]))):
                yield path
