# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether we may replace or delete something: an object, a Helm release or a cluster.

Ours is what we recorded before creating it. Each function returns None when the thing may go. Otherwise it returns
the reason why it stays, as a clause that completes "X stays, because ...".
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

from .._base.findings import some_of
from .._base.objects import Object, annotations_of, each, group_of, is_terminating, labels_of, name_of, uid_of

# Deleting an object of these kinds deletes other objects with it.
HOLDERS = ("Namespace", "CustomResourceDefinition")

# Kubernetes derives these kinds from other objects, or they hold only the state of a running process.
_TRANSIENT = {("", "Event"), ("events.k8s.io", "Event"), ("", "Endpoints"), ("coordination.k8s.io", "Lease")}
# Kubernetes, OpenShift and Istio put these into every namespace.
_IN_EVERY_NAMESPACE = {
    "ConfigMap": ("kube-root-ca.crt", "openshift-service-ca.crt", "istio-ca-root-cert", "istio-ca-crl"),
    "ServiceAccount": ("default", "builder", "deployer"),
    "RoleBinding": ("system:deployers", "system:image-builders", "system:image-pullers"),
}
# A label or an annotation with one of these keys shows that a controller generated the object from another one.
_GENERATED = {
    "kubernetes.io/service-account.uid",
    "openshift.io/internal-registry-auth-token.service-account",
    "generate.kyverno.io/policy-name",
    "trust.cert-manager.io/bundle",
    "reflector.v1.k8s.emberstack.com/reflects",
}


@dataclass(frozen=True)
class Origin:
    """What is known about where a thing came from."""

    recorded: bool
    """Our record names it, and was written before it was created."""
    existed_before: bool = False
    """It was already there when the record was written."""
    other_owner: str = ""
    """Who else has it now, by its labels or its record: "release shop/db", "another run"."""


@dataclass
class Contents:
    """What would be deleted along with a Namespace or a CustomResourceDefinition."""

    objects: list[Object] = field(default_factory=list)
    owners: list[Object] = field(default_factory=list)
    """The objects outside it that own some of `objects`, and their owners in turn."""
    unreadable: list[str] = field(default_factory=list)
    """The kinds that could not be listed."""


def why_not_ours(origin: Origin) -> str | None:
    if origin.other_owner:
        return f"it belongs to {origin.other_owner}"
    if origin.existed_before:
        return "it was there before"
    if not origin.recorded:
        return "there is no record that seatrial.k8s created it"
    return None


def why_holder_stays(contents: Contents, ours: Collection[str] = ()) -> str | None:
    """For a Namespace or a CRD that is itself ours. `ours` has the UIDs of our objects that still exist."""
    names = sorted(f"{obj['kind']} {name_of(obj)}" for obj in objects_of_others(contents, ours))
    if names:
        return f"it holds objects that seatrial.k8s did not create: {some_of(names)}"
    if contents.unreadable:
        return f"it may hold objects of others: {some_of(sorted(contents.unreadable))} could not be listed"
    return None


def objects_of_others(contents: Contents, ours: Collection[str] = ()) -> list[Object]:
    """Without the objects that their owner stands for: a Deployment is named, and its pods are not."""
    existing = {uid_of(obj): obj for obj in (*contents.owners, *contents.objects)}

    def is_going(obj: Object, seen: frozenset[str]) -> bool:
        """The garbage collector deletes an object when all its owners are gone."""
        if uid_of(obj) in ours or is_terminating(obj):
            return True
        owners, seen = _owner_uids(obj), seen | {uid_of(obj)}
        if not owners or owners & seen:
            return False
        return all(uid not in existing or is_going(existing[uid], seen) for uid in owners)

    others = {uid_of(obj): obj for obj in contents.objects if not _is_automatic(obj) and not is_going(obj, frozenset())}
    return [obj for obj in others.values() if not _owner_uids(obj) & others.keys()] or list(others.values())


def _owner_uids(obj: Object) -> set[str]:
    return {str(owner.get("uid")) for owner in each(obj, "metadata", "ownerReferences")}


def _is_automatic(obj: Object) -> bool:
    return (
        (group_of(obj.get("apiVersion")), obj["kind"]) in _TRANSIENT
        or name_of(obj) in _IN_EVERY_NAMESPACE.get(obj["kind"], ())
        or not _GENERATED.isdisjoint([*labels_of(obj), *annotations_of(obj)])
    )
