# SPDX-License-Identifier: GPL-3.0-or-later
"""A custom resource that is in trouble because of another object: one that is missing, broken, or refuses it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import cached_property

from ..._base.objects import Object, annotations_of, each, group_of, labels_of, namespace_of
from ..._base.redact import strings_in
from ..._base.suggest import nearest
from ..._snapshot.kinds import KNOWN, Key, is_custom, key_of, kind_of, stub
from ..facts.creators import declares
from ..facts.links import (
    GATEWAY_GROUP,
    Link,
    follow,
    inventory_links,
    made_from,
    makers_of,
    mentioned_links,
    spec_links,
)
from ..facts.pod_references import keys_of
from ..facts.view import View
from ..facts.workloads import WORKLOAD_KINDS
from ..rule import LONG_WAIT, Cause
from ..wording import cut, evidence_of, listed, title
from .references import CODE_OF_KIND, near_misses

CODES = {"reference-missing": "A custom resource, a claim or a waiting container names an object that does not exist."}

_NOT_FOUND = re.compile(r"not ?found|not exist|doesn't exist|missing|no such|(not|n't|unable to) (find|get)", re.I)
_MOST_NAMESPACES = 8
# Gateway API's reasons for refusing a route: the field of a listener that decides, and the fix.
_REFUSALS = {
    "NotAllowedByListeners": (
        "allowedRoutes",
        "Let a listener's allowedRoutes admit this kind of route and its namespace, or give the namespace the labels "
        "that it selects. By default a listener admits only routes of the Gateway's own namespace.",
    ),
    "NoMatchingListenerHostname": ("hostname", "Give the route a host name that a listener's hostname matches."),
    "NoMatchingParent": ("port", "Set sectionName and port in parentRefs to those of a listener, or remove them."),
    "RefNotPermitted": ("", "Create a ReferenceGrant in the namespace of the object that it refers to."),
}


class Links:
    """What one custom resource that is not ready depends on."""

    def __init__(self, view: View, resource: Object) -> None:
        self._view, self._resource = view, resource
        self._state = view.health(resource).state
        self._in_spec = spec_links(view, resource)
        self.said = _complaints(view, resource)

    @cached_property
    def targets(self) -> list[Object]:
        """The objects whose faults would explain its own."""
        view, resource = self._view, self._resource
        # A Secret or a Service in a spec may be the resource's output, so it counts only if the status names it.
        links = [link for link in self._in_spec if is_custom(link.kind) or self._is_named(link)]
        links += mentioned_links(view, resource, self.said)
        if "health" in view.health(resource).message.lower():
            links += inventory_links(view, resource)
        places = dict.fromkeys(link.namespace for link in links if link.kind in (*WORKLOAD_KINDS, "Job", "Service"))
        for place in list(filter(None, places))[:_MOST_NAMESPACES]:
            view.load_namespace(place)
        makers = makers_of(view, resource)
        found = [obj for link in links if (obj := follow(view, link)) and not any(obj is m for m in makers)]
        # Of a resource and one that is made from it, the latter is nearer to the cause, unless it only waits.
        found += [obj for obj in made_from(view, resource) if self._state != "failed" or self._has_failed(obj)]
        found += [obj for obj in makers if self._state != "failed" and self._has_failed(obj)]
        return [obj for obj in found if obj is not resource]

    def _has_failed(self, obj: Object) -> bool:
        return self._view.health(obj).state == "failed"

    def _is_named(self, link: Link) -> bool:
        return bool(re.search(rf"(?<![\w.-]){re.escape(link.name)}(?![\w-])", self.said))

    def missing(self, symptom: str, has_waited: bool) -> Iterator[Cause]:
        """The status bears out that a reference is broken, or else the field can be nothing but an input."""
        for link in self._in_spec:
            is_confirmed = self._is_named(link) and bool(_NOT_FOUND.search(self.said))
            is_input = link.is_stated and (is_custom(link.kind) or link.field.endswith("ClassName"))
            is_input = is_input or (link.is_stated and kind_of(self._resource).endswith(GATEWAY_GROUP))
            is_back_end = link.kind == "Service" and "backendRefs" in link.field  # `broken_backends` reports it
            reads_key = bool(link.key) and (self._state == "failed" or self._is_named(link))
            if (is_confirmed or reads_key or (is_input and has_waited)) and not is_back_end and self._is_absent(link):
                yield missing_target(self._view, self._resource, link, f" It {symptom}.")
            elif reads_key and (holder := follow(self._view, link)) and link.key not in keys_of(holder):
                yield _missing_key(self._view, self._resource, link, holder, f" It {symptom}.")

    def _is_absent(self, link: Link) -> bool:
        view = self._view
        if link.kind in KNOWN and KNOWN[link.kind].namespaced and not link.namespace:
            # A cluster-scoped resource reads from a namespace that only its controller knows.
            return _complains_of(view, self._resource, link)
        return is_absent(view, link)

    def explained(self, cause: Cause) -> Cause:
        """Adds what the objects that it names say about its fault."""
        view, resource = self._view, self._resource
        for target in (obj for obj in self.targets if is_custom(kind_of(obj))):
            if view.health(target).state == "suspended":
                cause.summary += f" It depends on {title(target)}, which is suspended: {view.health(target).message}."
        reason = next((reason for reason in _REFUSALS if reason in self.said), None)
        if reason and group_of(resource.get("apiVersion")) == GATEWAY_GROUP:
            field, cause.fix = _REFUSALS[reason]
            for gateway in (obj for obj in self.targets if field and obj["kind"] == "Gateway"):
                listeners = (
                    f"{one.get('name')} ({field}: {json.dumps(one.get(field))})"
                    for one in each(gateway, "spec", "listeners")
                )
                cause.summary += f" {title(gateway)} in namespace {namespace_of(gateway)} has the listeners "
                cause.summary += f"{cut(listed(listeners))}."
        return cause


def _complains_of(view: View, resource: Object, link: Link) -> bool:
    mentioned = mentioned_links(view, resource, _complaints(view, resource))
    return any((other.kind, other.name) == (link.kind, link.name) for other in mentioned)


def _complaints(view: View, resource: Object) -> str:
    """Its health, its other conditions that are not true, and its latest warning."""
    unmet = (entry.get("message") for entry in each(resource, "status", "conditions") if entry.get("status") != "True")
    warnings = [event.get("message") for event in view.warnings(resource)[:1]]
    return " ".join(cut(text, 2000) for text in strings_in([view.health(resource).message, *unmet, *warnings]))


def is_absent(view: View, link: Link) -> bool:
    if link.kind in KNOWN:
        return view.absent(*link[:3])
    if follow(view, link) or not view.covers(link.kind, link.namespace):
        return False
    return bool(link.namespace) or not view.namespaces_with(link.kind, link.name)


def missing_target(view: View, user: Object, link: Link, symptom: str = "") -> Cause:
    kind, name = link.kind.partition(".")[0], link.name
    missing = stub(link.kind, link.namespace, name)
    is_cluster_wide = bool(re.fullmatch("Cluster.+|.+Class", kind))
    namespace = "" if is_cluster_wide else link.namespace
    place = f" in namespace {namespace}" if namespace else ""
    hints = view.cached(("near", *link[:3]), lambda: near_misses(view, link.kind, namespace, name))
    fix = f"Create {kind} {name}{place}, or correct {link.field}."
    if twin := _twin(view, link):
        there = f" in namespace {namespace_of(twin)}" if namespace_of(twin) else ""
        hints = f" There is a {twin['kind']} of that name{there}.{hints}"
        fix = f"Set the kind in {link.field} to {twin['kind']}, or create {kind} {name}{place}."
    if is_custom(link.kind) and link.kind not in view.snapshot.definitions:
        hints, fix = f" The cluster does not serve the kind {link.kind}.", f"Install its CRD, or correct {link.field}."
    elif not namespace and not is_cluster_wide and link.kind in KNOWN:
        place = " where its controller looks"
        fix = f"Create {kind} {name} in the namespace from which its controller reads, which is usually its own."
    for owner in list(view.owners(user))[:1]:
        marks = [key for key, value in {**labels_of(owner), **annotations_of(owner)}.items() if value == name]
        fix += f" {title(user)} is made from {title(owner)}, so change it there" + (f": {marks[0]}." if marks else ".")
    is_own_code = link.kind in CODE_OF_KIND
    return Cause(
        CODE_OF_KIND.get(link.kind, "reference-missing"),
        missing if is_own_code and namespace else user,
        f"{title(user)} names {kind} {name} in {link.field}, which does not exist{place}.{hints}{symptom}",
        fix,
        affected=[missing] if is_own_code else [],
        evidence=[evidence_of(user, "spec", f"{link.field}: {name}")],
        fail_after=3 * LONG_WAIT,
        identity=(link.kind, namespace, name),
        caused_by=view.cached(("writers", *link[:3]), lambda: _writers(view, link)),
    )


def _missing_key(view: View, user: Object, link: Link, holder: Object, symptom: str) -> Cause:
    keys = keys_of(holder)
    other = nearest(link.key, keys) or "one of its keys"
    return Cause(
        "key-missing",
        user,
        f"{title(user)} asks for key {link.key} of {title(holder)} in {link.field}, which has no such key. "
        f"Its keys are: {listed(keys)}.{symptom}",
        f"Set {link.field}.key to {other}, or add key {link.key} to {title(holder)}.",
        evidence=[evidence_of(user, "spec", f"{link.field}: {link.name} {link.key}")],
        fail_after=3 * LONG_WAIT,
        identity=("keys", *link[:3]),
        caused_by=[key_of(owner) for owner in view.owners(holder) if owner is not user],
    )


def _twin(view: View, link: Link) -> Object | None:
    """An object of that name and of a like kind: a ClusterIssuer for an Issuer, or an OCIRepository for a Git one."""
    kind, _, group = link.kind.partition(".")
    noun = re.sub(".*(?=[A-Z][a-z])", "", kind)
    alike = [other for other in view.snapshot.definitions if other != link.kind and other.endswith(f"{noun}.{group}")]
    found = [follow(view, link._replace(kind=other)) for other in alike]  # a list, to request all in one pass
    return next(filter(None, found), None)


def _writers(view: View, link: Link) -> list[Key]:
    """The custom resources that name a missing Secret or ConfigMap, and do not complain of it: they write it."""
    kinds = filter(is_custom, view.snapshot.kinds() if link.kind in ("Secret", "ConfigMap") else ())
    naming = (obj for kind in kinds for obj in view.loaded(kind, link.namespace) if declares(obj, link.name))
    return [key_of(obj) for obj in naming if obj["kind"] != "Gateway" and not _complains_of(view, obj, link)]
