# SPDX-License-Identifier: GPL-3.0-or-later
"""The cluster that a run is about: the user's settings, merged with what the hosts' records say exists."""

from __future__ import annotations

import ipaddress
import json
from dataclasses import dataclass, replace

from ..._judge.ownership import Origin, why_not_ours
from ..sandbox.processes import is_alive, this_machine
from .model import API_PORT, CONTROL_PLANE, Data, Node, Settings
from .options import NODE_PREFIX
from .run import Run


@dataclass(frozen=True)
class Layout:
    run: Run
    id: str
    settings: Settings
    nodes: list[Node]
    """Of the hosts that answered."""
    built: Data
    """The record of a control plane that has joined; empty while there is no cluster."""
    peers: dict[str, str]

    @property
    def leader(self) -> Node:
        """The control plane that runs `kubeadm init`, and on which kubectl is run."""
        planes = [node for node in self.nodes if node.role == CONTROL_PLANE] or self.nodes
        return next((node for node in planes if self.has_joined(node)), planes[0])

    @property
    def server(self) -> str:
        return self.settings.endpoint or f"{self.leader.address}:{API_PORT}"

    @property
    def why_it_stays(self) -> str | None:
        """A run may remove the throwaway cluster that it built only while no other run has been given it."""
        records = [self.record(node) for node in self.nodes] if self.run.state == "absent" else []
        shared = any(one.get("built_for_run") == self.run.id and one.get("used_by_others") for one in records)
        return why_not_ours(Origin(recorded=True, other_owner="another run too" if shared else ""))

    @property
    def is_throwaway(self) -> bool:
        """This run builds it from nothing, or takes it over from an interrupted run that alone had used it."""
        records = [record for record in map(self.record, self.nodes) if record]
        return self.run.ends_with_run and all(
            not record.get("used_by_others") and _has_ended(record.get("built_for_run")) for record in records
        )

    def facts(self, node: Node) -> Data:
        return self.run.facts(node.host)

    def record(self, node: Node) -> Data:
        return dict(self.facts(node)["record"] or {})

    def has_joined(self, node: Node) -> bool:
        return bool(self.record(node).get("joined"))


def lay_out(run: Run) -> Layout:
    answered = [member for member in run.members if run.facts(member.host)]
    records = {member.host: run.facts(member.host)["record"] or {} for member in answered}
    ours = [record for record in records.values() if record and record["settings"]["name"] == run.given["name"]]
    built = next((record for record in ours if record["joined"] and record["node"]["role"] == CONTROL_PLANE), {})
    settings = Settings(**{**built.get("settings", {}), **run.given, "packages": []})
    cluster_id = (built or next(iter(ours), {})).get("id", run.new_id)
    # A host that has left the inventory is still a node, and keeps its part of the pod network.
    peers = {
        pods: at for record in ours if built and record["id"] == cluster_id for pods, at in record["peers"].items()
    }
    nodes = []
    for member in answered:
        facts, record = run.facts(member.host), records[member.host]
        name = member.node_name or (record["node"]["name"] if record.get("joined") else facts["hostname"].lower())
        node = Node(member.host, member.role, member.takes_pods, name, facts["address"], facts["architecture"])
        nodes.append(replace(node, pods=_allot(peers, settings.pod_network, node.address)))
    return Layout(run, cluster_id, settings, nodes, built, peers)


def _allot(peers: dict[str, str], pod_network: str, address: str) -> str:
    """Empty when the network is used up."""
    held = (pods for pods, holder in peers.items() if holder == address)
    parts = map(str, ipaddress.ip_network(pod_network).subnets(new_prefix=NODE_PREFIX))
    pods = next(held, "") or next((part for part in parts if part not in peers), "")
    if pods:
        peers[pods] = address
    return pods


def _has_ended(run_id: str | None) -> bool:
    """Known only of a run on this controller."""
    process = json.loads(run_id or "{}")
    return process.get("machine") == this_machine() and not is_alive(process)
