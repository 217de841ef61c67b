# SPDX-License-Identifier: GPL-3.0-or-later
"""Nodes that are not Ready, or under pressure."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._base.objects import Object, condition, dig, each, name_of
from ..facts.view import View
from ..rule import LONG_WAIT, ON_CLUSTER, Cause, rule, still_starting
from ..wording import cut, evidence_of, title

CODES = {
    "node-unhealthy": "A node is not Ready, or is under pressure.",
}

_JOINING_SECONDS = 30
_NEVER_REPORTED = {"type": "Ready", "status": "Unknown", "reason": "NoStatus", "message": "it has never reported"}
_PRESSURES = {
    "MemoryPressure": "Free memory on it, and give its pods requests that cover what they use.",
    "DiskPressure": "Free disk space on it: unused images, logs and emptyDir volumes.",
    "PIDPressure": "Find the pod that leaks processes, and set podPidsLimit.",
    "NetworkUnavailable": "Repair the network plugin on it.",
}


@rule(ON_CLUSTER)
def unhealthy_nodes(view: View) -> Iterator[Cause]:
    for node in view.loaded("Node"):
        ready = condition(node, "Ready")
        problems = [
            c for c in each(node, "status", "conditions") if c.get("type") in _PRESSURES and c.get("status") == "True"
        ]
        if ready.get("status") != "True":
            problems.insert(0, ready or _NEVER_REPORTED)
        if problems:
            yield _unhealthy(view, node, problems)


def _pods_by_node(view: View) -> dict[str, list[Object]]:
    found: dict[str, list[Object]] = {}
    for pod in (pod for workload in view.workloads if workload.desired_replicas for pod in workload.pods):
        found.setdefault(dig(pod, "spec", "nodeName"), []).append(pod)
    return found


def _unhealthy(view: View, node: Object, problems: list[Object]) -> Cause:
    is_down = problems[0]["type"] == "Ready"
    pods = view.cached("pods by node", lambda: _pods_by_node(view)).get(name_of(node), [])
    pods = [pod for pod in pods if is_down or dig(pod, "status", "reason") == "Evicted"]
    is_joining = (
        problems[0].get("reason") in (None, "NoStatus", "KubeletNotReady") and view.age(node) < _JOINING_SECONDS
    )
    if is_down and not pods and is_joining:
        return replace(still_starting(node, "it is still joining the cluster"), affected=[node])
    said = "; ".join(
        f"{c.get('type')}={c.get('status')} {c.get('reason', '')}: {c.get('message', '')}" for c in problems
    )
    fix = "Check that the machine is up, and read its kubelet's log (journalctl -u kubelet); or remove the node."
    if "cni" in said.lower() or "NetworkPluginNotReady" in said:
        fix = "Install or repair the network (CNI) plugin."
    return Cause(
        "node-unhealthy",
        node,
        f"{title(node)} is {'NotReady' if is_down else 'under pressure'}: {cut(said)}",
        _PRESSURES.get(problems[0]["type"], fix),
        affected=[node, *pods],
        evidence=[evidence_of(node, "status", said)],
        fail_after=2 * LONG_WAIT,
    )
