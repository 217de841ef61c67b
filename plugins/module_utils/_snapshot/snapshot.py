# SPDX-License-Identifier: GPL-3.0-or-later
"""An indexed set of objects, log tails and access reviews, which knows what it does not know."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from .._base.findings import Gap
from .._base.objects import Object
from .kinds import Key, is_custom, key_of
from .needs import Access, Listing, LogOf, Need
from .scope import Scope


@dataclass
class Snapshot:
    scope: Scope
    taken_at: float = 0.0
    covered: set[Listing] = field(default_factory=set)
    logs: dict[LogOf, str] = field(default_factory=dict)
    reviews: dict[Access, bool] = field(default_factory=dict)
    refused: dict[Need, str] = field(default_factory=dict)  # asked for in vain, with the reason
    gaps: list[Gap] = field(default_factory=list)
    definitions: dict[str, str] = field(default_factory=dict)  # the name that each custom kind's CRD would have
    planned: set[Key] = field(default_factory=set)  # rendered, not yet applied
    _objects: dict[str, dict[str, dict[str, Object]]] = field(default_factory=dict)  # by kind, namespace and name

    def add(self, objects: Iterable[Object], listing: Listing | None = None) -> None:
        """Take in trimmed objects. With a listing they are all that it holds, so any other name is absent."""
        for obj in objects:
            key = key_of(obj)
            if key not in self.planned:
                self._objects.setdefault(key.kind, {}).setdefault(key.namespace, {})[key.name] = obj
        if listing:
            self.covered.add(listing)

    def plan(self, objects: Iterable[Object]) -> None:
        """Lay trimmed, rendered objects over the live ones, now and in later passes."""
        laid = list(objects)
        self.add(laid)
        self.planned.update(map(key_of, laid))

    def covers(self, listing: Listing) -> bool:
        return any(
            Listing(listing.kind, namespace, name) in self.covered
            for name in ("", listing.name)
            for namespace in ("", listing.namespace)
        )

    def knows(self, need: Need) -> bool:
        return self.covers(need) if isinstance(need, Listing) else need in self.logs or need in self.reviews

    def unanswered(self, needs: Iterable[Need]) -> list[Gap]:
        """A gap for each need that it cannot meet. Logs and custom kinds come by the hundred, and are counted."""
        groups: dict[object, list[Need]] = {}
        for need in needs:
            if not self.knows(need):
                apart = isinstance(need, Listing) and not is_custom(need.kind)
                groups.setdefault(need if apart else type(need), []).append(need)
        gaps = []
        for first, *more in groups.values():
            reason = self.refused.get(first) or self.refused.get(_wider(first)) or "the snapshot does not hold it"
            gaps.append(Gap(f"{first} and {len(more)} more" if more else str(first), reason))
        return gaps

    def get(self, key: Key) -> Object | None:
        return self._objects.get(key.kind, {}).get(key.namespace, {}).get(key.name)

    def of_kind(self, kind: str, namespace: str = "") -> list[Object]:
        """In a fixed order, so that a saved snapshot gives the same findings. No namespace means all."""
        spaces = self._objects.get(kind, {})
        chosen = [spaces.get(namespace, {})] if namespace else [spaces[name] for name in sorted(spaces)]
        return [space[name] for space in chosen for name in sorted(space)]

    def kinds(self) -> list[str]:
        return sorted(self._objects)

    def __iter__(self) -> Iterator[Object]:
        return (obj for kind in self.kinds() for obj in self.of_kind(kind))


def _wider(need: Need) -> Need:
    return Listing(need.kind) if isinstance(need, Listing) else need
