# SPDX-License-Identifier: GPL-3.0-or-later
"""Whose each host is, and whether the inventory agrees with the cluster that was built."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict

from ...._base.findings import Finding
from ...._judge.wording import listed
from ..codes import about, joined
from ..layout import Layout
from ..model import CONTROL_PLANE, Node
from ..options import DNS_NAME
from ..programs import fits
from ..run import Run

_FIXED_SETTINGS = (
    *("endpoint", "runtime", "runtime_socket", "cgroup_driver", "image_repository"),
    *("pod_network", "service_network", "network_plugin"),
)
_REBUILD = "remove the cluster (cluster_action=down) and build it again"


def unreachable_hosts(run: Run) -> Iterator[Finding]:
    for member in run.members:
        outcome = run.outcome("inspect", member.host)
        if "unreachable" in outcome:
            summary = f"{member.host} cannot be reached: {outcome['unreachable']}"
            yield about(member.host, "host-unreachable", summary, "Check its address, port, user and key.")
        elif "facts" not in outcome:
            summary = f"{member.host} cannot be inspected: {outcome.get('error', 'no task ran for it')}"
            yield about(member.host, "host-unusable", summary, "A host needs Linux, Python 3.9 and root by `become`.")


def foreign_clusters(layout: Layout) -> Iterator[Finding]:
    removing = layout.run.state == "absent"
    for node in layout.nodes:
        record, leftovers = layout.record(node), layout.facts(node)["leftovers"]
        if leftovers:
            summary = (
                f"{node.host} has a cluster that seatrial.k8s did not build, or its leftovers: {listed(leftovers)}."
            )
            fix = "Take the host out of the inventory, or remove that cluster with the tool that built it."
            yield about(
                node.host, "host-foreign-cluster", f"{summary} Nothing was removed." if removing else summary, fix
            )
        elif record and (name := record["settings"]["name"]) != layout.settings.name:
            summary = f"{node.host} belongs to cluster {name}, not to {layout.settings.name}."
            fix = f"Set cluster_setup_name to {name}, or take the host out of the inventory."
            yield about(node.host, "host-foreign-cluster", summary, fix)
        elif record.get("joined") and record["id"] != layout.id and not removing:
            summary = f"{node.host} belongs to another cluster of the name {name} than {layout.leader.host} does."
            yield about(node.host, "host-foreign-cluster", summary, "Remove it with an inventory of that cluster.")


def conflicts(layout: Layout) -> Iterator[Finding]:
    yield from _names(layout)
    if layout.built:
        yield from _changed_settings(layout)
    for node in layout.nodes:
        yield from _changed_node(layout, node)
    planes = [member.host for member in layout.run.members if member.role == CONTROL_PLANE]
    if len(planes) > 1 and not layout.settings.endpoint:
        summary = f"{joined(planes)} are all control planes, and there is no endpoint that leads to them."
        fix = "Set cluster_setup_endpoint to a load balancer's address or a DNS name"
        yield about(planes[1], "host-endpoint-missing", summary, fix + (f", and {_REBUILD}." if layout.built else "."))


def _names(layout: Layout) -> Iterator[Finding]:
    for index, node in enumerate(layout.nodes):
        earlier = layout.nodes[:index]
        if twin := next((other for other in earlier if node.address and other.address == node.address), None):
            summary = f"{node.host} and {twin.host} both have the address {node.address}."
            fix = "List each machine once, or set cluster_setup_node_address to an address that is its own."
            yield about(node.host, "host-duplicate", summary, fix, affected=[twin.host])
        elif twin := next((other for other in earlier if other.name == node.name), None):
            summary = f"{node.host} and {twin.host} would both be the node {node.name}."
            fix = "Give each its own host name, or set cluster_setup_node_name for each."
            yield about(node.host, "host-duplicate", summary, fix, affected=[twin.host])
        if not DNS_NAME.fullmatch(node.name) or len(node.name) > 63:
            summary = f"{node.host} would be the node '{node.name}', which Kubernetes refuses as a name."
            fix = "Set cluster_setup_node_name to at most 63 lower-case letters, digits, dots and hyphens."
            yield about(node.host, "host-name-invalid", summary, fix)


def _changed_settings(layout: Layout) -> Iterator[Finding]:
    was, now = layout.built["settings"], asdict(layout.settings)
    changes = [f"{name} '{was[name]}', not '{now[name]}'" for name in _FIXED_SETTINGS if was[name] != now[name]]
    if not fits(layout.built["version"], layout.settings.kubernetes_version):
        changes.append(f"Kubernetes {layout.built['version']}, not {layout.settings.kubernetes_version}")
    if changes:
        summary = f"Cluster {layout.settings.name} was built with {'; '.join(changes)}."
        yield about(layout.leader.host, "host-settings-differ", summary, f"Restore the settings, or {_REBUILD}.")


def _changed_node(layout: Layout, node: Node) -> Iterator[Finding]:
    record = layout.record(node)
    if record.get("removing"):
        summary = f"The removal of the cluster from {node.host} was cut short."
        yield about(node.host, "host-partial-cluster", summary, "Finish it with cluster_action=down.")
    elif record.get("joined"):
        was, now = record["node"], asdict(node)
        if changes := [
            f"{key} {was[key]}, not {now[key]}" for key in ("role", "name", "address") if was[key] != now[key]
        ]:
            summary = f"{node.host} joined the cluster with the {'; '.join(changes)}."
            yield about(node.host, "host-settings-differ", summary, f"Restore the inventory, or {_REBUILD}.")
        elif not layout.built and len(layout.nodes) == len(layout.run.members):
            summary = f"{node.host} is a node of a cluster whose control plane is on none of these hosts."
            yield about(node.host, "host-partial-cluster", summary, f"List that control plane, or {_REBUILD}.")
