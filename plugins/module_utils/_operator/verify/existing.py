# SPDX-License-Identifier: GPL-3.0-or-later
"""Objects that no owner reference ties to a copy: those that were there before, and new ones with fixed names."""

from __future__ import annotations

from collections.abc import Iterable

from ..._base.objects import Object, each, is_terminating, name_of, namespace_of, uid_of
from ..._judge.operators.family import owner_uids
from ..._judge.operators.reach import named_by
from ..._judge.operators.samples import is_custom
from ..._judge.operators.writers import writers_of
from ..._judge.ownership import Contents, objects_of_others
from .session import Sample, Session

# Many operators make these once for all resources of a namespace.
SHARED_KINDS = ("ServiceAccount", "Role", "RoleBinding")


def avoid_existing(sample: Sample) -> None:
    """Makes the copies name other objects than the existing ones that the sample names, which could be overwritten.

    Nothing says whether the operator reads or writes such an object. A copy of a Secret or a ConfigMap serves both.
    """
    session = sample.session
    given = set(map(name_of, sample.needs))
    for resource in filter(is_custom, [sample.manifest, *sample.needs]):
        namespace = session.namespace if session.client.resource_of(resource).namespaced else ""
        for obj in named_by(resource, session.existing.values(), namespace):
            if name_of(obj) in given or session.record.owns(obj):
                continue
            sample.avoided.append(obj)
            is_child = any(link["kind"] == resource["kind"] for link in each(obj, "metadata", "ownerReferences"))
            if obj["kind"] in ("Secret", "ConfigMap") and namespace_of(obj) == session.namespace and not is_child:
                live = session.client.get(session.client.resource_of(obj), name_of(obj), session.namespace) or obj
                clone = {**live, "metadata": {"name": name_of(obj)}}
                sample.needs += [] if clone in sample.needs else [clone]
            else:
                sample.named_children.append(obj)


def strays(session: Session, objects: Iterable[Object]) -> list[Object]:
    """New objects without an owner that a program has made, and that bear no copy's token."""
    objects = list(objects)
    families = [copy.family(objects) for copy in session.copies if copy.original and not copy.is_gone]
    known = {uid_of(obj) for family in families for obj in family.descendants}
    new = [
        obj
        for obj in objects
        if namespace_of(obj) in ("", session.namespace)
        and uid_of(obj) not in session.existing
        and uid_of(obj) not in known
        and writers_of(obj)
        and not (owner_uids(obj) or is_terminating(obj) or session.record.owns(obj))
    ]
    return objects_of_others(Contents(new))
