# SPDX-License-Identifier: GPL-3.0-or-later
"""Deleting a custom resource of ours without the objects of others that its operator has adopted.

The garbage collector would delete those with it, and so might the operator's finalizer. Taking the owner reference away
first does not help, because the operator would set it again.
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

from .._base.errors import SeatrialError
from .._base.objects import Object, dig, each, grouped, name_of, namespace_of, uid_of
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import Resource
from .._clients.kube.errors import ApiError
from .._judge.facts.workloads import created
from .._judge.operators.family import owner_uids
from .._judge.operators.samples import is_custom
from .._judge.operators.writers import has_another_author
from .record import Record

# Kubernetes derives these from other objects, or a running process keeps its own state in them.
_NEVER_CHILDREN = ("Event", "Endpoints", "EndpointSlice", "Lease", "ControllerRevision", "Node", "CiliumEndpoint")
_PARALLEL_LISTS = 6
_ORPHANING_SECONDS = 45  # the garbage collector takes up to 30 s to learn of a new CRD
_MOST_ATTEMPTS = 50


def list_everything(client: KubeClient, *namespaces: str) -> list[Object]:
    """The metadata of each kind, from the first of `namespaces` where it may be listed. "" is the whole cluster."""

    def listed(kind: Resource) -> list[Object]:
        for namespace in namespaces:
            with contextlib.suppress(ApiError):
                return client.list(kind, namespace or None, metadata_only=True)
        return []

    kinds = [kind for kind in client.discovery().preferred() if "watch" in kind.verbs]
    kinds = [kind for kind in kinds if kind.kind not in _NEVER_CHILDREN and (kind.namespaced or "" in namespaces)]
    with ThreadPoolExecutor(_PARALLEL_LISTS) as pool:
        return list({uid_of(obj): obj for objects in pool.map(listed, kinds) for obj in objects}.values())


def delete_if_adopting(client: KubeClient, record: Record, ours: Sequence[Object], objects: Iterable[Object]) -> bool:
    """Deletes `ours` and their dependents if they have adopted any of `objects`, and returns whether they have.

    After an error, they must not be deleted in another way.
    """
    going, adopted = _dependents(record, ours, objects)
    if not adopted:
        return False
    # Operators overwrite owners and finalizers, so each object gets both another owner and a deletion that orphans it.
    for obj in adopted:
        _set_owners(client, obj, without=(), owns_itself=True)
    holders = {uid for obj in adopted for uid in owner_uids(obj)}
    orphaning = [obj for obj in going.values() if record.owns(obj) or uid_of(obj) in holders]
    for obj in (*orphaning, *(obj for obj in going.values() if obj not in orphaning)):
        if record.owns(obj):
            _orphan_without_finalizers(client, obj)
        else:
            propagation, grace = "Orphan" if obj in orphaning else "Background", 1 if obj["kind"] == "Pod" else None
            client.delete(*_place(client, obj), uid=uid_of(obj), propagation=propagation, grace_seconds=grace)
    deadline = time.monotonic() + _ORPHANING_SECONDS
    if any(await_gone(client, obj, deadline) for obj in orphaning):
        raise SeatrialError("the garbage collector has not yet freed what it has adopted")
    for obj in adopted:
        _set_owners(client, obj, without=going, owns_itself=False)
    return True


def await_gone(client: KubeClient, obj: Object, deadline: float) -> Object | None:
    """The object if it stays. It polls, because this also runs after an interrupt, which ends every other wait."""
    while (left := client.get(*_place(client, obj))) and uid_of(left) == uid_of(obj):
        if time.monotonic() >= deadline:
            return left
        time.sleep(0.2)
    return None


def _dependents(
    record: Record, ours: Sequence[Object], objects: Iterable[Object]
) -> tuple[dict[str, Object], list[Object]]:
    """What may go with `ours`, by UID and with the owners first; and what they have adopted."""
    owned = grouped((uid, obj) for obj in objects for uid in owner_uids(obj))
    began, going, adopted = min(map(created, ours)), {uid_of(obj): obj for obj in ours}, {}
    owners = list(ours)
    for owner in owners:  # the list grows
        for obj in owned.get(uid_of(owner), ()):
            # What a killed run has left may also have adopted an object that someone has created since.
            is_foreign = created(obj) < began or (record.is_abandoned and has_another_author(obj))
            if is_foreign and not record.owns(obj) and not record.made_namespace(namespace_of(obj)):
                adopted[uid_of(obj)] = obj
            elif uid_of(obj) not in going and owner_uids(obj) <= going.keys():
                going[uid_of(obj)] = obj
                owners.append(obj)
    return going, list(adopted.values())


def _set_owners(client: KubeClient, obj: Object, without: Collection[str], owns_itself: bool) -> None:
    """The garbage collector leaves an object that has one living owner, even if that is the object itself."""
    live = client.get(*_place(client, obj)) or {}
    owners = [link for link in each(live, "metadata", "ownerReferences") if link["uid"] not in (*without, uid_of(obj))]
    if owns_itself:
        owners.append({"apiVersion": obj["apiVersion"], "kind": obj["kind"], "name": name_of(obj), "uid": uid_of(obj)})
    if uid_of(live) == uid_of(obj):
        client.patch(*_place(client, obj), {"metadata": {"uid": uid_of(obj), "ownerReferences": owners}})


def _orphan_without_finalizers(client: KubeClient, obj: Object) -> None:
    """The deletion is refused if the operator has put its finalizer back. Afterwards, none can be added."""
    place = _place(client, obj)
    for _ in range(_MOST_ATTEMPTS):
        live = client.get(*place) or {}
        if uid_of(live) != uid_of(obj):
            return
        if is_custom(obj) and set(dig(live, "metadata", "finalizers") or ()) - {"orphan"}:
            kept = ["orphan"] if "orphan" in live["metadata"]["finalizers"] else []
            live = client.patch(*place, {"metadata": {"uid": uid_of(obj), "finalizers": kept}})
        version = dig(live, "metadata", "resourceVersion")
        if client.delete(*place, uid=uid_of(obj), propagation="Orphan", resource_version=version):
            return
    raise SeatrialError("its operator keeps adding a finalizer, which might delete what it has adopted")


def _place(client: KubeClient, obj: Object) -> tuple[Resource, str, str]:
    return client.resource_of(obj), name_of(obj), namespace_of(obj)
