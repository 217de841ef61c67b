# SPDX-License-Identifier: GPL-3.0-or-later
"""An indexed set of objects, log tails, access reviews and other answers, which knows what it does not know."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from .._base.findings import Gap
from .._base.objects import Object
from .install import Install
from .kinds import Key, is_custom, key_of
from .needs import Access, Listing, LogOf, Need, Question
from .scope import Scope

NOT_IN_SNAPSHOT = "the snapshot does not hold it"
_Index = dict[str, dict[str, dict[str, Object]]]  # by kind, namespace and name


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
    answers: dict[Question[Any], Any] = field(default_factory=dict)
    askable: frozenset[type] = field(default=frozenset(), compare=False)  # the sorts of questions that get answers
    install: Install | None = None  # the install that is predicted
    planned: set[Key] = field(default_factory=set)  # the objects that it will leave on the cluster
    _live: _Index = field(default_factory=dict)
    _planned: _Index = field(default_factory=dict)

    def add(self, objects: Iterable[Object], listing: Listing | None = None) -> None:
        """Take in trimmed objects. With a listing they are all that it holds, so any other name is absent."""
        _index(self._live, objects)
        if listing:
            self.covered.add(listing)

    def for_install(self, install: Install, scope: Scope) -> Snapshot:
        """A snapshot that shares with this one all that is read from the cluster, and nothing about an install."""
        refused: dict[Need, str] = {need: why for need, why in self.refused.items() if not isinstance(need, Question)}
        return replace(self, scope=scope, install=install, refused=refused, answers={}, planned=set(), _planned={})

    def plan(self, objects: list[Object]) -> None:
        """Lay trimmed, rendered objects over the live ones."""
        _index(self._planned, objects)
        self.planned.update(map(key_of, objects))

    def planned_install(self) -> Install:
        if self.install is None:
            raise RuntimeError("Only a rule that is declared BEFORE_INSTALL has an install to look at.")
        return self.install

    def covers(self, listing: Listing) -> bool:
        return any(
            Listing(listing.kind, namespace, name) in self.covered
            for name in ("", listing.name)
            for namespace in ("", listing.namespace)
        )

    def knows(self, need: Need) -> bool:
        if isinstance(need, Listing):
            return self.covers(need)
        return need in self.logs or need in self.reviews or need in self.answers

    def unanswered(self, needs: Iterable[Need]) -> list[Gap]:
        """A gap for each need that it cannot meet. Logs and custom kinds come by the hundred, and are counted."""
        groups: dict[object, list[Need]] = {}
        for need in needs:
            if not self.knows(need):
                apart = isinstance(need, Listing) and not is_custom(need.kind)
                groups.setdefault(need if apart else type(need), []).append(need)
        gaps = []
        for first, *more in groups.values():
            reason = self.refused.get(first) or self.refused.get(_wider(first)) or NOT_IN_SNAPSHOT
            gaps.append(Gap(f"{first} and {len(more)} more" if more else str(first), reason))
        return gaps

    def get(self, key: Key) -> Object | None:
        """As it will be after the install, if one is planned."""
        index = self._planned if key in self.planned else self._live
        return index.get(key.kind, {}).get(key.namespace, {}).get(key.name)

    def live(self, key: Key) -> Object | None:
        return self._live.get(key.kind, {}).get(key.namespace, {}).get(key.name)

    def is_absent(self, key: Key) -> bool:
        """True only when it is known not to be on the cluster now."""
        return self.live(key) is None and self.covers(Listing(*key))

    def of_kind(self, kind: str, namespace: str = "") -> list[Object]:
        """In a fixed order, so that a saved snapshot gives the same findings. No namespace means all."""
        live, planned = self._live.get(kind, {}), self._planned.get(kind, {})
        places = [namespace] if namespace else sorted({*live, *planned})
        spaces = ({**live.get(place, {}), **planned.get(place, {})} for place in places)
        return [space[name] for space in spaces for name in sorted(space)]

    def kinds(self) -> list[str]:
        return sorted({*self._live, *self._planned})

    def __iter__(self) -> Iterator[Object]:
        return (obj for kind in self.kinds() for obj in self.of_kind(kind))


def _index(index: _Index, objects: Iterable[Object]) -> None:
    for obj in objects:
        key = key_of(obj)
        index.setdefault(key.kind, {}).setdefault(key.namespace, {})[key.name] = obj


def _wider(need: Need) -> Need:
    return Listing(need.kind) if isinstance(need, Listing) else need
