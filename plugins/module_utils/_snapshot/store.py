# SPDX-License-Identifier: GPL-3.0-or-later
"""A snapshot as a versioned JSON file."""

from __future__ import annotations

import os
from dataclasses import asdict, astuple
from typing import Any

from .._base.errors import SeatrialError
from .._base.files import read_text, write_atomically
from .._base.findings import Gap, ObjectRef
from .._base.objects import Object, name_of
from .._base.records import RecordFormat
from .needs import Access, Listing, LogOf, Need, Question
from .questions import LastUpgrade, PortAccepts, QuotedKeys
from .scope import Scope
from .snapshot import Snapshot

SNAPSHOT = RecordFormat("snapshot", if_damaged="give a whole file that save_snapshot wrote")
KIND = "seatrial.k8s/snapshot"
LARGEST_FILE = 256 * 2**20
_NEEDS = {kind.__name__: kind for kind in (Listing, LogOf, Access)}


def dump_snapshot(snapshot: Snapshot) -> str:
    document = {
        "kind": KIND,
        "taken_at": snapshot.taken_at,
        "scope": asdict(snapshot.scope),
        "covered": sorted(map(astuple, snapshot.covered)),
        "refused": sorted(
            [type(need).__name__, astuple(need), why]
            for need, why in snapshot.refused.items()
            if not isinstance(need, Question)
        ),
        "gaps": [astuple(gap) for gap in snapshot.gaps],
        "logs": sorted([astuple(need), text] for need, text in snapshot.logs.items()),
        "reviews": sorted([astuple(need), allowed] for need, allowed in snapshot.reviews.items()),
        "ports": sorted([astuple(q), answer] for q, answer in snapshot.answers.items() if isinstance(q, PortAccepts)),
        "upgrades": sorted([astuple(q), found] for q, found in snapshot.answers.items() if isinstance(q, LastUpgrade)),
        "quoted": sorted([astuple(q), keys] for q, keys in snapshot.answers.items() if isinstance(q, QuotedKeys)),
        "definitions": snapshot.definitions,
        "objects": list(snapshot),
    }
    text = SNAPSHOT.dumps(document, separators=(",", ":"))
    _check_size(len(text), "The snapshot")
    return text


def save_snapshot(snapshot: Snapshot, path: str) -> None:
    write_atomically(path, dump_snapshot(snapshot), 0o600)


def load_snapshot(path: str) -> Snapshot:
    if os.path.isfile(path):
        _check_size(os.path.getsize(path), f"The snapshot {path}")
    return parse_snapshot(read_text(path, "snapshot"), path)


def parse_snapshot(text: str, name: str) -> Snapshot:
    return SNAPSHOT.loads(text, name, _restore)


def _restore(document: Object) -> Snapshot:
    if document["kind"] != KIND:
        raise ValueError("it is another kind of record")
    scope = document["scope"]
    scope.update(namespaces=tuple(scope["namespaces"]), objects=tuple(map(ObjectRef.from_dict, scope["objects"])))
    snapshot = Snapshot(
        Scope(**scope),
        float(document["taken_at"]),
        covered={Listing(*_texts(fields)) for fields in document["covered"]},
        logs={LogOf(*fields): str(text) for fields, text in document["logs"]},
        reviews={Access(*_texts(fields)): bool(allowed) for fields, allowed in document["reviews"]},
        answers={PortAccepts(*fields): bool(answer) for fields, answer in document.get("ports", ())},
        refused={_need(kind, fields): str(why) for kind, fields, why in document["refused"]},
        definitions={kind: str(name) for kind, name in document["definitions"].items()},
        gaps=[Gap(*_texts(fields)) for fields in document["gaps"]],
    )
    snapshot.answers.update((LastUpgrade(*fields), dict(found)) for fields, found in document.get("upgrades", ()))
    snapshot.answers.update((QuotedKeys(*fields), dict(keys)) for fields, keys in document.get("quoted", ()))
    for obj in document["objects"]:
        if not all(isinstance(part, str) for part in (obj["kind"], obj["metadata"]["name"])) or not name_of(obj):
            raise ValueError("an object has no kind or name")
    snapshot.add(document["objects"])
    return snapshot


def _need(kind: str, fields: list[Any]) -> Need:
    need: Need = _NEEDS[kind](*fields)
    return need


def _texts(fields: list[object]) -> list[str]:
    return [str(field) for field in fields]


def _check_size(size: int, what: str) -> None:
    if size > LARGEST_FILE:
        raise SeatrialError(
            f"{what} has {size // 2**20} MiB, over the limit of {LARGEST_FILE // 2**20} MiB: narrow its scope."
        )
