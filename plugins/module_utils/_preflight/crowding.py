# SPDX-License-Identifier: GPL-3.0-or-later
"""Replicas that each want a node of their own, on a cluster with fewer nodes."""

from __future__ import annotations

from collections.abc import Iterator

from .._base.findings import Finding
from .._base.objects import Object, dig, labels_of, mapping
from .._base.selectors import selects
from .._judge.facts.node_fit import nodes_for, required_terms
from .plan import Entry, Plan, container_ports


def crowded_replicas(plan: Plan, nodes: list[Object]) -> Iterator[Finding]:
    for entry in plan.of_kind("Deployment", "StatefulSet", "ReplicaSet"):
        replicas = dig(entry.obj, "spec", "replicas")
        usable = nodes_for(entry.pod_spec, nodes) if isinstance(replicas, int) and replicas > 1 else []
        for code, field, reason, places in _limits(entry, usable) if usable else ():
            if places < replicas:
                yield plan.finding(
                    code,
                    "error",
                    entry,
                    f"{entry.title} has {replicas} replicas, but {reason} leaves room for {places} on this cluster's "
                    "nodes, so the rest will stay Pending.",
                    "Lower the replicas, add nodes, or let the pods share a node.",
                    field=(*entry.template_field, "spec", field),
                    likely=True,
                )
                break


def _limits(entry: Entry, nodes: list[Object]) -> Iterator[tuple[str, str, str, int]]:
    """The code, the field of the pod spec, the reason, and how many pods it admits."""
    for term in required_terms(entry.pod_spec, "podAntiAffinity"):
        selector, key = mapping(term, "labelSelector"), str(term.get("topologyKey"))
        own = selector and entry.namespace in (term.get("namespaces") or [entry.namespace])
        if own and selects(selector, labels_of(entry.template)) and all(key in labels_of(node) for node in nodes):
            domains = {labels_of(node)[key] for node in nodes}
            yield "pod-affinity-unmet", "affinity", f"its required podAntiAffinity on {key}", len(domains)
    for port in container_ports(entry):
        if number := port.get("hostPort") or (entry.pod_spec.get("hostNetwork") and port.get("containerPort")):
            yield "host-port-taken", "containers", f"its host port {number}", len(nodes)
