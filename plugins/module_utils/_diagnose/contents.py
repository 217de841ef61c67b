# SPDX-License-Identifier: GPL-3.0-or-later
"""Listing what Kubernetes would delete along with a Namespace or a CustomResourceDefinition."""

from __future__ import annotations

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

from .._base.objects import Object, dig, each, name_of, namespace_of, uid_of
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import Resource
from .._clients.kube.errors import ApiError, UnknownKind
from .._judge.ownership import HOLDERS, Contents, why_holder_stays

_PARALLEL_LISTS = 8


def why_it_must_stay(client: KubeClient, obj: Object, ours: Collection[str] = ()) -> str | None:
    """Ask this before deleting an object of ours. It is None at once for a kind that holds no other objects."""
    return why_holder_stays(read_contents(client, obj), ours) if obj["kind"] in HOLDERS else None


def read_contents(client: KubeClient, holder: Object) -> Contents:
    """The objects in it have only their metadata."""
    contents = Contents()
    if holder["kind"] == "Namespace":
        namespace = name_of(holder)
        served = client.discovery(refresh=True).preferred()
        kinds = [kind for kind in served if kind.namespaced and {"list", "delete"} <= set(kind.verbs)]
    else:
        namespace, kinds = None, [_resource_defined_by(holder)]

    def listed(kind: Resource) -> list[Object]:
        try:
            return client.list(kind, namespace, metadata_only=True)
        except ApiError as error:
            if error.status != 404:  # 404: the kind's CRD has just been deleted
                contents.unreadable.append(str(kind))
            return []

    with ThreadPoolExecutor(_PARALLEL_LISTS) as pool:
        contents.objects = [obj for objects in pool.map(listed, kinds) for obj in objects]
    _read_owners(client, contents)
    return contents


def _resource_defined_by(crd: Object) -> Resource:
    version = next((version["name"] for version in each(crd, "spec", "versions") if version.get("served")), "v1")
    names = dig(crd, "spec", "names")
    return Resource(f"{dig(crd, 'spec', 'group')}/{version}", names["kind"], names["plural"])


def _read_owners(client: KubeClient, contents: Contents) -> None:
    known, waiting = set(map(uid_of, contents.objects)), list(contents.objects)
    while waiting:
        obj = waiting.pop()
        for link in each(obj, "metadata", "ownerReferences"):
            if link["uid"] in known:
                continue
            known.add(link["uid"])
            try:
                owner = client.get(client.resource_of(link), link["name"], namespace_of(obj))
            except UnknownKind:
                continue
            except ApiError:
                contents.unreadable.append(f"{link['kind']} {link['name']}")
                continue
            if owner and uid_of(owner) == link["uid"]:
                contents.owners.append(owner)
                waiting.append(owner)
