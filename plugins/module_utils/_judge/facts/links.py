# SPDX-License-Identifier: GPL-3.0-or-later
"""The objects that a custom resource names, in its spec or in its status, whatever its kind."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..._base.fields import FieldPath, format_field
from ..._base.objects import Object, annotations_of, each, group_of, grouped, labels_of, name_of, namespace_of
from ..._snapshot.kinds import BUILT_IN, KNOWN, Key, is_custom, key_of, kind_of
from ..health.vocabulary import words
from .view import View

GATEWAY_GROUP = "gateway.networking.k8s.io"
# The kinds that an API means when a reference gives none, where the field's name does not say it.
_DEFAULT_KINDS = {(GATEWAY_GROUP, "parent"): f"Gateway.{GATEWAY_GROUP}", (GATEWAY_GROUP, "certificate"): "Secret"}
_SUFFIXES = ("ref", "refs", "reference", "name", "key", "selector")
_NAME = r"[a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?"
# As in `Secret "tls"`, `issuer.cert-manager.io "ca"`, `dependency 'infra/base'` and `Deployment/shop/web`.
_MENTION = re.compile(rf"\b([A-Za-z]+)(?:\.[-a-z0-9.]+)?(?=(?:/|:? [\\\"']*)(?:({_NAME})/)?({_NAME}))")
_DEEPEST = 8


class Link(NamedTuple):
    kind: str
    namespace: str  # empty when a cluster-scoped resource gives none
    name: str
    field: str = ""  # empty when only the status names it
    is_stated: bool = False  # the field is a reference by its form, and not only by our reading of its name
    key: str = ""  # of a Secret or ConfigMap


def spec_links(view: View, resource: Object) -> list[Link]:
    """From fields such as `issuerRef`, `secretKeyRef`, `gatewayClassName`, `dependsOn` and `valuesFrom`."""
    return list(dict.fromkeys(_links_in(view, resource, resource.get("spec"), ("spec",))))


def inventory_links(view: View, resource: Object) -> list[Link]:
    """What a resource has deployed, from a list in its status such as Argo CD's `resources`."""
    entries = (entry for entry in each(resource, "status", "resources") if entry.get("kind") and entry.get("name"))
    return [link for entry in entries for link in _links_in(view, resource, entry, ("status", "resources"))]


def mentioned_links(view: View, resource: Object, message: str) -> Iterator[Link]:
    for word, namespace, name in _MENTION.findall(message):
        kinds = [kind_of(resource)] if word.lower() == "dependency" else _kinds_by_word(view).get(word.lower(), [])
        if not kinds and namespace:  # such as "source 'flux-system/apps' is not ready"
            kinds = [kind_of(obj) for obj in _custom_by_name(view).get((namespace, name), ())]
        yield from (Link(kind, namespace or namespace_of(resource), name) for kind in kinds)


def follow(view: View, link: Link) -> Object | None:
    """The object that a link names. A kind's scope need not be known: listing a cluster-scoped kind ignores it."""
    if link.kind in KNOWN:
        is_placed = link.namespace or not KNOWN[link.kind].namespaced
        return view.get(*link[:3]) if is_placed else None
    if not view.covers(link.kind, link.namespace):
        return None
    return view.snapshot.get(Key(*link[:3])) or view.snapshot.get(Key(link.kind, "", link.name))


def makers_of(view: View, resource: Object) -> list[Object]:
    """The custom resources that it was made from: its owners, or those that its labels or its numbered name give."""
    if owners := list(view.owners(resource)):
        return [owner for owner in owners[:1] if is_custom(kind_of(owner))]
    marks = {**labels_of(resource), **annotations_of(resource)}
    named = [(str(key).partition("/")[0], str(value)) for key, value in marks.items() if str(key).endswith("name")]
    if numbered := re.fullmatch(r"(.+)-\d+", name_of(resource)):
        named.append((group_of(resource.get("apiVersion")), numbered[1]))
    return [
        other
        for group, name in named
        for other in _custom_by_name(view).get((namespace_of(resource), name), ())
        if group.endswith(group_of(other.get("apiVersion"))) and kind_of(other) != kind_of(resource)
    ]


def made_from(view: View, resource: Object) -> list[Object]:
    def index() -> dict[Key, list[Object]]:
        return grouped((key_of(maker), obj) for obj in custom_resources(view) for maker in makers_of(view, obj))

    return view.cached("made from", index).get(key_of(resource), [])


def custom_resources(view: View) -> list[Object]:
    return [obj for kind in filter(is_custom, view.snapshot.kinds()) for obj in view.loaded(kind)]


def _custom_by_name(view: View) -> dict[tuple[str, str], list[Object]]:
    return view.cached("custom by name", lambda: grouped((key_of(obj)[1:], obj) for obj in custom_resources(view)))


def _kinds_by_word(view: View) -> dict[str, list[str]]:
    """Every kind that the cluster serves, by its name and its plural in lower case."""

    def index() -> dict[str, list[str]]:
        plurals = {**{kind: known.plural for kind, known in BUILT_IN.items()}, **view.snapshot.definitions}
        spellings = ((text, kind) for kind in sorted(plurals) for text in (kind, plurals[kind]))
        return grouped((text.partition(".")[0].lower(), kind) for text, kind in spellings)

    return view.cached("kinds by word", index)


def _links_in(view: View, resource: Object, value: object, path: FieldPath) -> Iterator[Link]:
    if len(path) > _DEEPEST:
        return
    if link := _link_at(view, resource, value, path):
        yield link
    if isinstance(value, (dict, list)):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _links_in(view, resource, item, (*path, step))


def _link_at(view: View, resource: Object, value: object, path: FieldPath) -> Link | None:
    ref = value if isinstance(value, dict) else {"name": value}
    name, field = ref.get("name"), next(step for step in reversed(path) if isinstance(step, str))
    if not isinstance(name, str) or not re.fullmatch(_NAME, name) or ref.get("optional"):
        return None
    group = group_of(resource.get("apiVersion"))
    if isinstance(ref.get("kind"), str):
        given = ref.get("group") or ref.get("apiGroup") or group_of(str(ref.get("apiVersion") or ""))
        kind = _stated_kind(view, str(ref["kind"]), str(given), group)
    elif field == "dependsOn":
        kind = kind_of(resource)
    else:
        kind = view.cached(("kind of field", group, field), lambda: _kind_of_field(view, field, group))
    if not kind:
        return None
    is_stated = field.endswith(("Ref", "Refs", "ClassName", "dependsOn"))
    key = str(ref.get("key") or "") if kind in ("Secret", "ConfigMap") else ""
    return Link(kind, str(ref.get("namespace") or namespace_of(resource)), name, format_field(path), is_stated, key)


def _stated_kind(view: View, kind: str, group: str, own_group: str) -> str | None:
    """Without a group, the referrer's own comes first, then Kubernetes, then the groups of the same project."""
    served = _kinds_by_word(view).get(kind.lower(), [])
    if "." in group and kind not in BUILT_IN:
        return f"{kind}.{group}"
    related = [other for other in served if other.endswith(own_group.partition(".")[2])]
    choices = (f"{kind}.{group or own_group}", kind, *related)
    if own_group == GATEWAY_GROUP and not group:  # which always states the group of a custom kind
        choices = (kind, *choices)
    return next((choice for choice in choices if choice in served), None)


def _kind_of_field(view: View, field: str, group: str) -> str | None:
    """`certSecretRef` names a Secret, and Argo CD's `project` an AppProject."""
    stem = words(field)
    while stem and stem[-1] in _SUFFIXES:
        stem.pop()
    if default := _DEFAULT_KINDS.get((group, "".join(stem))):
        return default
    for start in range(len(stem)):
        served = _kinds_by_word(view).get("".join(stem[start:]), [])
        if found := [kind for kind in served if kind in BUILT_IN or kind.partition(".")[2] == group]:
            return found[-1]
    own = (kind for kind in view.snapshot.definitions if kind.partition(".")[2] == group)
    return min((kind for kind in own if stem and words(kind.partition(".")[0])[-len(stem) :] == stem), default=None)
