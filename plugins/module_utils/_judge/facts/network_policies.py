# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether NetworkPolicies let one workload reach another."""

from __future__ import annotations

from typing import NamedTuple

from ..._base.objects import Object, containers_of, dig, each, labels_of, mapping
from ..._base.selectors import format_selector, selects
from ..wording import listed
from .listening import resolve_port
from .view import View
from .workloads import Workload


class Peer(NamedTuple):
    namespace: str
    labels: dict[str, str]
    spec: Object

    @classmethod
    def of(cls, workload: Workload) -> Peer:
        return cls(workload.namespace, workload.labels, workload.spec)


class Block(NamedTuple):
    policy: Object
    direction: str  # ingress or egress

    def allows(self) -> str:
        rules = each(self.policy, "spec", self.direction)
        return "; ".join(_format_rule(rule) for rule in rules) or "nothing"


def blocking_policy(view: View, caller: Workload, callee: Workload, port: object) -> Block | None:
    if caller.spec.get("hostNetwork") or callee.spec.get("hostNetwork"):
        return None
    source, destination = Peer.of(caller), Peer.of(callee)
    number = _number(destination, port)
    return _block(view, "egress", source, destination, number) or _block(view, "ingress", destination, source, number)


def dns_block(view: View, caller: Workload) -> Block | None:
    """Any rule that lets UDP port 53 out of the namespace is taken to be meant for DNS."""
    policies = isolating_policies(view, "egress", Peer.of(caller))
    for policy in policies:
        for rule in each(policy, "spec", "egress"):
            leaves = not each(rule, "to") or any(set(peer) != {"podSelector"} for peer in each(rule, "to"))
            ports = each(rule, "ports")
            if leaves and (not ports or any(_covers(p, None, 53, "UDP") or p.get("port") == 5353 for p in ports)):
                return None
    return Block(max(policies, key=lambda p: len(each(p, "spec", "egress"))), "egress") if policies else None


def isolating_policies(view: View, direction: str, peer: Peer) -> list[Object]:
    def applies(spec: Object) -> bool:
        types = spec.get("policyTypes") or ["Ingress", *(["Egress"] if spec.get("egress") else [])]
        return direction.capitalize() in types and selects(mapping(spec, "podSelector"), peer.labels)

    return [policy for policy in view.all("NetworkPolicy", peer.namespace) if applies(mapping(policy, "spec"))]


def _block(view: View, direction: str, own: Peer, other: Peer, port: int | None) -> Block | None:
    policies = isolating_policies(view, direction, own)
    destination = own if direction == "ingress" else other
    for policy in policies:
        for rule in each(policy, "spec", direction):
            peers, ports = each(rule, "from") + each(rule, "to"), each(rule, "ports")
            reaches = not peers or any(_matches(view, peer, own.namespace, other) for peer in peers)
            if reaches and (not ports or port is None or any(_covers(p, destination, port) for p in ports)):
                return None
    # A default-deny policy works as intended, so the fix belongs in the policy that has the most rules.
    return Block(max(policies, key=lambda p: len(each(p, "spec", direction))), direction) if policies else None


def _matches(view: View, peer: Object, home: str, other: Peer) -> bool:
    if "ipBlock" in peer:
        return True  # whether it covers pods depends on the network plugin
    if "namespaceSelector" in peer:
        labels = labels_of(view.get("Namespace", "", other.namespace) or {})
        inside = selects(mapping(peer, "namespaceSelector"), {**labels, "kubernetes.io/metadata.name": other.namespace})
    else:
        inside = other.namespace == home
    return inside and selects(mapping(peer, "podSelector"), other.labels)


def _number(peer: Peer | None, port: object) -> int | None:
    containers = containers_of(peer.spec) if peer else [{}]
    return next(filter(None, (resolve_port(container, port) for container in containers)), None)


def _covers(entry: Object, destination: Peer | None, port: int, protocol: str = "TCP") -> bool:
    if entry.get("protocol", "TCP") != protocol:
        return False
    first = _number(destination, entry.get("port"))
    return "port" not in entry or (first is not None and first <= port <= entry.get("endPort", first))


def _format_rule(rule: Object) -> str:
    peers = [
        " with ".join(
            f"{field} {dig(peer, field, 'cidr') or format_selector(mapping(peer, field)) or '(all)'}" for field in peer
        )
        for peer in each(rule, "from") + each(rule, "to")
    ]
    ports = (f"{entry.get('protocol', 'TCP')} {entry.get('port', '')}".strip() for entry in each(rule, "ports"))
    return f"{listed(peers, 'any peer')} on {listed(ports, 'any port')}"
