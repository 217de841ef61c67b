# SPDX-License-Identifier: GPL-3.0-or-later
"""Which nodes a pod spec admits, whatever else runs on them."""

from __future__ import annotations

from ..._base.objects import Object, dig, each, labels_of, mapping, name_of
from ..._base.selectors import meets

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def nodes_for(spec: Object, nodes: list[Object]) -> list[Object]:
    """By node name, selector, affinity and taints."""
    return [node for node in nodes if is_chosen(spec, node) and not blocking_taints(spec, node)]


def is_chosen(spec: Object, node: Object) -> bool:
    named = spec.get("nodeName") in (None, "", name_of(node))
    return named and not unmet_selector(spec, node) and not unmet_affinity(spec, node)


def unmet_selector(spec: Object, node: Object) -> Object:
    labels = labels_of(node)
    return {key: value for key, value in mapping(spec, "nodeSelector").items() if labels.get(key) != str(value)}


def unmet_affinity(spec: Object, node: Object) -> list[Object]:
    return unmet_terms(mapping(spec, "affinity", "nodeAffinity", _REQUIRED), node)


def unmet_terms(selector: Object, node: Object) -> list[Object]:
    """The requirements that the node does not meet, in the term that it comes closest to. One met term is enough."""
    fields = {"metadata.name": name_of(node)}
    lacking = (
        [need for need in each(term, "matchExpressions") if not meets(need, labels_of(node))]
        + [need for need in each(term, "matchFields") if not meets(need, fields)]
        for term in each(selector, "nodeSelectorTerms")
    )
    return min(lacking, key=len, default=[])


def blocking_taints(spec: Object, node: Object) -> list[Object]:
    return [
        taint
        for taint in each(node, "spec", "taints")
        if taint.get("effect") != "PreferNoSchedule"
        and not any(_tolerates(toleration, taint) for toleration in each(spec, "tolerations"))
    ]


def required_terms(spec: Object, kind: str) -> list[Object]:
    """`kind` is podAffinity or podAntiAffinity."""
    return each(spec, "affinity", kind, _REQUIRED)


def format_taint(taint: Object) -> str:
    value = f"={taint['value']}" if taint.get("value") else ""
    return f"{taint.get('key', '')}{value}:{taint.get('effect', '')}"


def _tolerates(toleration: Object, taint: Object) -> bool:
    if toleration.get("effect") not in (None, "", taint.get("effect")):
        return False
    if toleration.get("operator") == "Exists":
        return toleration.get("key") in (None, "", taint.get("key"))
    return toleration.get("key") == taint.get("key") and (dig(toleration, "value") or "") == taint.get("value", "")
