# SPDX-License-Identifier: GPL-3.0-or-later
"""Telling the operator's writes and finalizers from those of other controllers, by their field managers."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ..._base.objects import Object, dig, each, mapping
from .family import Family

_KUBERNETES_AND_WE = ("kube-", "kubelet", "k3s", "seatrial")
_NO_OPERATORS = (*_KUBERNETES_AND_WE, "kubectl")
_FRAMEWORKS = ("kopf.zalando.org", "sdk.operatorframework.io")


def writers_of(obj: Object) -> set[str]:
    """Its field managers, but for Kubernetes' own and ours."""
    return {name for name, _ in _managers(obj)}


def has_another_author(obj: Object) -> bool:
    """Whether some of its content is from someone who has not given it an owner, and is neither Kubernetes nor we."""
    entries = [(str(one.get("manager")), mapping(one, "fieldsV1")) for one in each(obj, "metadata", "managedFields")]
    authors = {name for name, fields in entries if fields.keys() - {"f:metadata", "f:status"}}
    owning = {name for name, fields in entries if "f:ownerReferences" in mapping(fields, "f:metadata")}
    return any(not name.startswith(_KUBERNETES_AND_WE) for name in authors - owning)


def operator_managers(family: Family) -> set[str]:
    """Those that write the resource's status or make its children. Others only add metadata, or a child's status."""
    found = {name for name, fields in _managers(family.resource) if "f:status" in fields}
    for name, fields in (pair for child in family.children for pair in _managers(child)):
        if fields.keys() - {"f:metadata", "f:status"} or "f:ownerReferences" in mapping(fields, "f:metadata"):
            found.add(name)
    return found or writers_of(family.resource)


def operator_finalizers(obj: Object, managers: Collection[str], groups: Collection[str]) -> list[str]:
    """`managers` and the API `groups` are the operator's. Another finalizer may guard a load balancer or a disk."""
    domains = (*_FRAMEWORKS, *map(_domain_of, groups))

    def is_operators(name: str) -> bool:
        key = f'v:"{name}"'
        setters = {one for one, fields in _managers(obj) if key in mapping(fields, "f:metadata", "f:finalizers")}
        return name.partition("/")[0].endswith(domains) or not setters.isdisjoint(managers)

    return [name for name in dig(obj, "metadata", "finalizers") or () if is_operators(name)]


def _domain_of(group: str) -> str:
    parent = group.partition(".")[2]
    return parent if "." in parent and not parent.endswith("k8s.io") else group


def _managers(obj: Object) -> Iterator[tuple[str, Object]]:
    for entry in each(obj, "metadata", "managedFields"):
        if not str(entry.get("manager")).startswith(_NO_OPERATORS):
            yield str(entry.get("manager")), mapping(entry, "fieldsV1")
