# SPDX-License-Identifier: GPL-3.0-or-later
"""Addresses, networks, ports in use, firewalls, and whether the hosts reach each other."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from ipaddress import ip_network

from ...._base.findings import Finding
from ..codes import about, joined
from ..layout import Layout
from ..model import Node
from ..ports import API, PURPOSES, Route, routes

_NETWORKS = ("pod_network", "service_network")


def check(layout: Layout) -> Iterator[Finding]:
    yield from _networks(layout)
    for node in layout.nodes:
        yield from _address(layout, node)
        if not layout.has_joined(node):
            yield from _overlaps(layout, node)
            yield from _in_use(layout, node)
    yield from reachability(layout, "probe")


def opens_a_firewall(layout: Layout) -> bool:
    return any(_will_open(layout, node) for node in layout.nodes)


def target_of(route: Route) -> str:
    return f"{route.target.address}:{route.port}"


def reachability(layout: Layout, phase: str) -> Iterator[Finding]:
    """From the answers of `probe`, or of `recheck` once the firewalls are opened."""
    waived = {node.host for node in layout.nodes if phase == "probe" and _will_open(layout, node)}
    answers = {
        route: said
        for route in routes(layout.nodes, layout.settings)
        if (said := layout.run.outcome(phase, route.source.host).get("answers", {}).get(target_of(route))) is not None
    }
    for node in layout.nodes:
        inward = {route: said for route, said in answers.items() if route.target == node}
        if node.host in waived:
            continue
        if any(inward.values()):
            yield _blocked(layout, node, inward, opened=phase != "probe")
        elif phase == "probe":
            yield from _firewall(layout, node, {route.port for route in inward})
    if not waived and not any(answers.values()):
        yield from _endpoint(layout, phase)


def _will_open(layout: Layout, node: Node) -> bool:
    firewall = layout.facts(node)["firewall"]
    return bool(layout.settings.open_firewall and firewall and firewall["commands"])


def _networks(layout: Layout) -> Iterator[Finding]:
    settings = layout.settings
    if ip_network(settings.pod_network).overlaps(ip_network(settings.service_network)):
        summary = f"pod_network {settings.pod_network} overlaps service_network {settings.service_network}."
        yield about(layout.leader.host, "host-network-overlap", summary, "Choose networks that are apart.")
    if left_out := [node.host for node in layout.nodes if not node.pods]:
        summary = f"pod_network {settings.pod_network} has no /24 left for {joined(left_out)}."
        yield about(left_out[0], "host-network-too-small", summary, "Choose a larger cluster_setup_pod_network.")


def _address(layout: Layout, node: Node) -> Iterator[Finding]:
    wanted, own = layout.run.member(node.host).node_address, layout.facts(node)["addresses"]
    if not own or (wanted and wanted not in own):
        has = f"only {joined(own)}" if own else "no IPv4 address"
        summary = f"{node.host} has {has}" + (f", and its node_address is {wanted}." if wanted else ".")
        fix = "Set cluster_setup_node_address to an address on one of its interfaces."
        yield about(node.host, "host-address-missing", summary, fix)


def _overlaps(layout: Layout, node: Node) -> Iterator[Finding]:
    facts, earlier = layout.facts(node), layout.record(node).get("settings")
    ours = [ip_network(earlier[option]) for option in _NETWORKS] if earlier else []
    used = [
        (route["network"], f"route {route['network']} on {route['interface']}", route["gateway"])
        for route in facts["routes"]
    ]
    used += [(address, f"address {address}", "0.0.0.0") for address in facts["addresses"]]
    for option in _NETWORKS:
        wanted = ip_network(getattr(layout.settings, option))
        clashes = [
            (gateway != "0.0.0.0", what)
            for text, what, gateway in used
            # Short prefixes are default routes, which a VPN splits in halves.
            if (network := ip_network(text)).prefixlen > 2
            and wanted.overlaps(network)
            and not any(map(network.overlaps, ours))
        ]
        if clashes:
            routed, what = min(clashes, key=lambda clash: clash[0])
            summary = f"{option} {wanted} overlaps the {what} of {node.host}."
            fix = f"Set cluster_setup_{option} to a network that the hosts do not use."
            yield about(node.host, "host-network-overlap", summary, fix, severity="warning" if routed else "error")


def _in_use(layout: Layout, node: Node) -> Iterator[Finding]:
    facts, record = layout.facts(node), layout.record(node)
    for port, holder in {} if record.get("started") else facts["ports_in_use"].items():
        if not (record and port.endswith("udp")):  # the pod network of an earlier attempt
            summary = f"Port {port} of {node.host}, which {PURPOSES[port]} needs, is in use by {holder}."
            command = f"ss --listening --processes --{port[-3:]} sport = :{port[:-4]}"
            yield about(node.host, "host-port-in-use", summary, "Stop what listens there.", commands=[command])
    # A runtime takes the first file by name.
    if layout.settings.has_built_in_network and facts["network_configs"] and not record.get("started"):
        first = facts["network_configs"][0]
        if first.rpartition("/")[2] < "05-seatrial.conflist":
            summary = f"{node.host} has the pod network {first} of another cluster, which would win over ours."
            yield about(node.host, "host-foreign-cluster", summary, "Move that file out of its folder.")


def _blocked(layout: Layout, node: Node, inward: dict[Route, str], opened: bool) -> Finding:
    failed = {route: said for route, said in inward.items() if said}
    sources, firewall = [route.source.host for route in failed], layout.facts(node)["firewall"]
    affected, why = dict.fromkeys(sources), joined(failed.values())
    ports = joined(f"{route.port} ({PURPOSES[route.port]})" for route in failed)
    if not firewall and all(said for route, said in inward.items() if route.source.host in sources):
        summary = f"{joined(sources)} cannot reach {node.host} at {node.address} on any port, that is {ports}: {why}."
        fix = "Check the routes and packet filters between them, or set cluster_setup_node_address."
        return about(node.host, "host-peer-unreachable", summary, fix, affected=affected)
    summary = f"{joined(sources)} cannot reach {node.host} at {node.address} on {ports}: {why}"
    summary += f"; {firewall['name']} is active there." if firewall else "."
    if firewall and firewall["commands"] and not opened:
        return about(
            node.host,
            "host-port-blocked",
            summary,
            _opening(firewall["closed"]),
            commands=list(map(shlex.join, firewall["commands"])),
            affected=affected,
        )
    fix = "Remove the rule that denies this, on either host or in the network between them."
    return about(node.host, "host-port-blocked", summary, fix, affected=affected)


def _firewall(layout: Layout, node: Node, answered: set[str]) -> Iterator[Finding]:
    """Rules that we do not read, such as services, may let in what seems closed."""
    firewall = layout.facts(node)["firewall"]
    if closed := [one for one in firewall["closed"] if one not in answered] if firewall else []:
        summary = f"{firewall['name']} is active on {node.host}, and has no rule that lets in {joined(closed)}."
        commands = [shlex.join(command) for command in firewall["commands"] if command[-1].endswith(tuple(closed))]
        # Without the API server's port, not even the pods of a host alone reach it.
        serious = API in closed and layout.settings.pod_network in closed and not layout.has_joined(node)
        yield about(
            node.host,
            "host-firewall-active",
            summary,
            _opening(closed),
            commands=commands,
            severity="error" if serious else "warning",
            confidence="likely",
        )


def _opening(closed: list[str]) -> str:
    return f"Let in {joined(closed)}, or set cluster_setup_open_firewall=true to have just that done."


def _endpoint(layout: Layout, phase: str) -> Iterator[Finding]:
    target = f"{layout.settings.endpoint}/tcp"
    answers = {
        host: outcome.get("answers", {}).get(target) for host, outcome in layout.run.outcomes.get(phase, {}).items()
    }
    if failed := {host: said for host, said in sorted(answers.items()) if said}:
        summary = f"{joined(failed)} cannot reach the endpoint {layout.settings.endpoint}: {joined(failed.values())}."
        fix = "Make it lead to port 6443 of the control-plane hosts, or correct cluster_setup_endpoint."
        # A load balancer may drop connections until its own checks have seen an API server.
        doubtful = set(failed.values()) == {"no answer"} and not layout.built
        yield about(
            next(iter(failed)), "host-endpoint-unreachable", summary, fix, severity="warning" if doubtful else "error"
        )
