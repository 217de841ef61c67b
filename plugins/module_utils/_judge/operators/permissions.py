# SPDX-License-Identifier: GPL-3.0-or-later
"""Comparing what a role allows with the requests in an audit log."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import NamedTuple

from ..._base.objects import Object, each, mapping

# Admission checks the other verbs, such as bind and use, and the subresource finalizers. No request shows those.
_REQUEST_VERBS = ("get", "list", "watch", "create", "update", "patch", "delete", "deletecollection")
WRITES = ("create", "update", "patch")


class Use(NamedTuple):
    group: str
    resource: str  # with its subresource
    verb: str


def uses_in(events: Iterable[Object]) -> set[Use]:
    uses = set()
    for event in events:
        ref, verb = mapping(event, "objectRef"), event["verb"]
        resource = "/".join(filter(None, (ref.get("resource"), ref.get("subresource"))))
        # A server-side apply of a new object needs create. An informer lists where the server cannot stream a watch.
        is_created = mapping(event, "responseStatus").get("code") == 201
        verbs = {verb, "create" if is_created else verb, "list" if verb == "watch" else verb}
        uses |= {Use(ref.get("apiGroup", ""), resource, one) for one in verbs if resource}
    return uses


def unused_verbs(role: Object, uses: set[Use]) -> dict[str, list[str]]:
    """By resource, which is spelled as for kubectl."""
    unused: dict[str, list[str]] = {}
    for rule in each(role, "rules"):
        allowed = [verb for verb in _REQUEST_VERBS if {"*", verb} & set(rule.get("verbs") or ())]
        for group, resource in itertools.product(rule.get("apiGroups") or (), rule.get("resources") or ()):
            used = {use.verb for use in uses if group in ("*", use.group) and _covers(resource, use.resource)}
            plural, slash, subresource = resource.partition("/")
            name = f"{plural}.{group}".rstrip(".") + slash + subresource
            if subresource != "finalizers":
                unused.setdefault(name, [])
                unused[name] += [verb for verb in allowed if verb not in (*used, *unused[name])]
    return {name: verbs for name, verbs in unused.items() if verbs}


def grants_permissions(uses: set[Use]) -> bool:
    """Whether it writes roles or bindings. Kubernetes lets it grant only what it holds, which no request shows."""
    return any(use.group == "rbac.authorization.k8s.io" and use.verb in WRITES for use in uses)


def _covers(allowed: str, resource: str) -> bool:
    return allowed in ("*", resource, "*/" + resource.partition("/")[2])
