# SPDX-License-Identifier: GPL-3.0-or-later
"""What a sample can reach apart from its own children, so that no copy of it reaches further.

A guard is a field that may choose the objects to act on, or say whether anything is deleted. No variant of a sample
changes or drops one. No name can prove that a field is none, so every field is a guard until its first copy has shown
that the field is a setting of the resource's own children.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..._base.fields import FieldPath
from ..._base.objects import Object, each, mapping, name_of, namespace_of, secret_text
from ..health.vocabulary import words
from .family import Family, is_task
from .samples import leaves, naming_fields


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SELECTING = _word_set("selector selectors namespace namespaces match matches exclude excludes excluded except scope")
_DELETING = _word_set(
    """
    clean cleaner cleanup delete deletion destroy drain dry dryrun enforce garbage gc janitor orphan overwrite prune
    pruning purge reaper reclaim remove retain simulate wipe
    """
)
_GUARDS = _SELECTING | _DELETING | _word_set("adopt force pause paused protect protected suspend suspended unmanaged")
# An application's own settings have these words too, so they count only where a resource runs no workload.
_PERHAPS_SELECTING = _word_set("filter filters ignore include includes pattern prefix regex target targets")
# A name that is made of these words alone is that of a setting of children, even where its value shows in none.
_SETTINGS = _word_set(
    """
    account auth autoscaling budget cpu dashboard debug disruption expose exporter gateway headless hpa http https image
    ingress level log logging memory metrics monitor monitoring network pdb persistence pod policy port probe prometheus
    pull replicas route schedule service sidecar size ssl storage tag tls type ui verbose version
    """
)
_SWITCHES = _word_set("create disable disabled enable enabled")
_DEEPEST = 3


@dataclass(frozen=True)
class Reach:
    """What the first copy of a sample has shown of where its fields go."""

    may_act_on_others: bool = True  # then any other value, even an age, could change what happens to existing objects
    has_workload: bool = False
    shown: str = ""  # the values in its children

    @classmethod
    def of(cls, family: Family, schema: Object) -> Reach:
        said = _words_in([family.resource.get("kind"), *_keys_in(schema, _DEEPEST)])
        is_cleaner = said & (_SELECTING | _PERHAPS_SELECTING) and said & _DELETING and not family.workloads
        # What a Job does with a value cannot be seen.
        lasting = [obj for obj in family.children if not is_task(obj) and obj["kind"] != "CronJob"]
        shown = "\n".join(text for obj in lasting for text in _texts_in(obj))
        return cls(bool(is_cleaner) or all(map(is_task, family.children)), bool(family.workloads), shown)

    def is_guard(self, path: FieldPath, schema: Object, value: object) -> bool:
        """A map or a list that is set is judged by its name here, and each of its parts by a call of its own."""
        is_number = schema.get("type") in ("integer", "number") or type(value) in (int, float)
        keys = path[:-1] if is_number else path  # a number neither selects nor switches, unless it is part of a guard
        if _GUARDS & _words_in(keys) or _DELETING & _words_in(schema.get("enum") or ()):
            return True
        if isinstance(value, (dict, list)) or _is_setting(path) or (is_number and self.has_workload):
            return False
        if isinstance(value, bool) or schema.get("type") == "boolean":
            return True
        if value in (None, ""):  # it would get a text that we make up, which selects nothing
            return is_number or "enum" in schema or not self.shown
        return not re.search(rf"(?<![^\W_]){re.escape(str(value))}(?![^\W_])", self.shown)


def named_by(resource: Object, objects: Iterable[Object], namespace: str) -> list[Object]:
    """The objects that its fields name, and that its operator could write. `namespace` is empty if it has none."""
    texts = {value for _, value in leaves(resource) if isinstance(value, str)} - {"default"}

    def is_near(obj: Object) -> bool:
        is_made_for_kind = any(
            link.get("kind") == resource["kind"] for link in each(obj, "metadata", "ownerReferences")
        )
        if namespace_of(obj) and namespace_of(obj) in (namespace, *texts):
            return True
        return is_made_for_kind and not (namespace and namespace_of(obj))

    return [obj for obj in objects if name_of(obj) in texts and is_near(obj) and naming_fields(resource, obj)]


def _is_setting(path: FieldPath) -> bool:
    """A key such as `enabled` has the meaning of the key above it."""
    names = (set(words(key)) - _SWITCHES for key in reversed(path) if isinstance(key, str))
    return next(filter(None, names), {""}) <= _SETTINGS


def _texts_in(child: Object) -> Iterator[str]:
    """Without what the server has added to its metadata, and without its status."""
    metadata = {key: child["metadata"].get(key) for key in ("labels", "annotations")}
    for path, value in leaves({**child, "apiVersion": "", "kind": "", "metadata": metadata, "status": ""}):
        is_encoded = child["kind"] == "Secret" and path[0] == "data"
        yield secret_text(child, str(path[-1])) if is_encoded else str(value)


def _words_in(texts: Iterable[object]) -> set[str]:
    return {word for text in texts for word in words(text)}


def _keys_in(schema: Object, levels: int) -> Iterator[str]:
    for key, part in mapping(schema.get("items") or schema, "properties").items() if levels else ():
        yield key
        yield from _keys_in(part, levels - 1)
