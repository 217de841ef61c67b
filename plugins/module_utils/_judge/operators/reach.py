# SPDX-License-Identifier: GPL-3.0-or-later
"""What a sample can reach apart from its own children, so that no copy of it reaches further.

A guard is a field that chooses the objects to act on, or that says whether anything is deleted. No variant of a sample
changes or drops one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..._base.fields import FieldPath
from ..._base.objects import Object, each, mapping, name_of, namespace_of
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
_PERHAPS_DELETING = _word_set("age evict expire expiry keep retention ttl")
_DEEPEST = 3


def is_guard(path: FieldPath, schema: Object, value: object) -> bool:
    """A number neither selects nor switches, unless it is a part of a guard."""
    is_number = schema.get("type") in ("integer", "number") or type(value) in (int, float)
    keys = path[:-1] if is_number else path
    return bool(_GUARDS & _words_in(keys) or _DELETING & _words_in(schema.get("enum") or ()))


def acts_on_others(family: Family, schema: Object) -> bool:
    """Such as a clean-up policy. Any other value in it, even an age, changes what happens to existing objects."""
    said = _words_in([family.resource.get("kind"), *_keys_in(schema, _DEEPEST)])
    selects, deletes = said & (_SELECTING | _PERHAPS_SELECTING), said & _DELETING
    if all(map(is_task, family.children)):
        return bool(selects or deletes or said & _PERHAPS_DELETING)
    return bool(selects and deletes) and not family.workloads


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


def _words_in(texts: Iterable[object]) -> set[str]:
    return {word for text in texts for word in words(text)}


def _keys_in(schema: Object, levels: int) -> Iterator[str]:
    for key, part in mapping(schema.get("items") or schema, "properties").items() if levels else ():
        yield key
        yield from _keys_in(part, levels - 1)
