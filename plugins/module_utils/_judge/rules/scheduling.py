# SPDX-License-Identifier: GPL-3.0-or-later
"""Pods that no node can take, even with nothing else running."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from ..._base.objects import Object, condition, containers_of, dig, each, labels_of, mapping, name_of
from ..._base.quantities import format_quantity
from ..._base.selectors import format_selector
from ..._base.suggest import nearest
from ..._snapshot.kinds import key_of
from ..facts.node_fit import blocking_taints, format_taint, is_chosen, nodes_for, unmet_affinity, unmet_selector
from ..facts.pod_resources import amounts, container_amounts, pod_amounts
from ..facts.view import View
from ..facts.workloads import Workload
from ..rule import BEFORE_INSTALL, LONG_WAIT, ON_CLUSTER, SHORT_WAIT, Cause, rule
from ..wording import evidence_of, kubectl, listed, pairs

CODES = {
    "no-node-matches": "No node meets the nodeName, nodeSelector or node affinity.",
    "taint-not-tolerated": "The nodes that would fit have a taint that the pods do not tolerate.",
    "node-cordoned": "The node that would fit is cordoned.",
    "request-exceeds-node": "A pod requests more than any node that it may use has.",
}

_CORDON = "node.kubernetes.io/unschedulable"
_HEALTH_TAINTS = "node.kubernetes.io/"


@rule(BEFORE_INSTALL, ON_CLUSTER)
def unplaceable_pods(view: View) -> Iterator[Cause]:
    nodes = view.loaded("Node")
    for workload in view.active if nodes else ():
        waiting = [] if view.before_install else unscheduled(workload)
        if workload.kind == "DaemonSet" and not waiting:
            continue
        pinned = workload.spec.get("nodeName") and not workload.is_serving
        if not (waiting or view.before_install or workload.owners_missing_pods or pinned):
            continue
        if any(view.events(pod, "TriggeredScaleUp", "Nominated") for pod in waiting[:1]):
            continue
        for cause in obstacles(view, workload, mapping(waiting[0], "spec") if waiting else workload.spec):
            cause.affected = [workload.obj, *waiting]
            cause.evidence = [
                evidence_of(pod, "status", text) for pod in waiting[:1] if (text := scheduler_message(pod))
            ]
            cause.confidence = "proven" if waiting else "likely"
            yield cause


def unscheduled(workload: Workload) -> list[Object]:
    return [pod for pod in workload.unready_pods if not dig(pod, "spec", "nodeName")]


def scheduler_message(pod: Object) -> str:
    message = str(condition(pod, "PodScheduled").get("message") or "")
    message = message.replace(". not found", ".")  # the scheduler appends this when it cannot try preemption
    return message.partition(" preemption:")[0].partition(" no new claims")[0]


def obstacles(view: View, workload: Workload, spec: Object) -> list[Cause]:
    """Why the node that comes closest does not accept the pod. The list is empty when some node accepts it."""
    nodes = view.loaded("Node")
    if name := spec.get("nodeName"):
        return [_no_such_node(workload, name, nodes)] if view.absent("Node", "", name) else []
    requests = pod_amounts(spec)

    def distance(node: Object) -> tuple[int, int]:
        unmet = len(unmet_selector(spec, node)) + len(unmet_affinity(spec, node))
        reserved = sum(not str(taint.get("key")).startswith(_HEALTH_TAINTS) for taint in blocking_taints(spec, node))
        lacking = len(blocking_taints(spec, node)) + len(_too_large(requests, node))
        return (0, 0) if not unmet + lacking else (1 + unmet, reserved + lacking)

    placement = str([requests, *(spec.get(field) for field in ("nodeSelector", "affinity", "tolerations"))])
    node = view.cached(("nearest node", placement), lambda: min(nodes, key=distance))
    causes = [_taint(workload, spec, node, taint) for taint in blocking_taints(spec, node)]
    if unmet_selector(spec, node) or unmet_affinity(spec, node):
        causes.append(_unmatched(workload, spec, node, nodes))
    if too_large := _too_large(requests, node):
        causes.append(_larger_than_node(workload, spec, node, too_large))
    return causes


@rule(BEFORE_INSTALL, ON_CLUSTER)
def daemon_sets_without_nodes(view: View) -> Iterator[Cause]:
    """A DaemonSet that selects no node is usually meant for other machines, unless its selector looks like a typo."""
    nodes = view.loaded("Node")
    for workload in view.workloads if nodes else ():
        if workload.kind != "DaemonSet" or not view.is_judged(workload.obj) or nodes_for(workload.spec, nodes):
            continue
        for cause in obstacles(view, workload, workload.spec):
            unmet = unmet_selector(workload.spec, nodes[0])
            has_typo = any(_similar_label(key, str(value), nodes) for key, value in unmet.items())
            if cause.code in ("no-node-matches", "taint-not-tolerated") and not workload.pods:
                cause.summary = cause.summary.replace("cannot be scheduled", "has no pods, on any node")
                is_fault = has_typo or (
                    cause.code == "taint-not-tolerated" and any(is_chosen(workload.spec, n) for n in nodes)
                )
                cause.severity, cause.affected = "error" if is_fault else "info", [workload.obj]
                yield cause


def _similar_label(key: str, value: str, nodes: list[Object]) -> str | None:
    labels = {f"{name}={text}" for node in nodes for name, text in labels_of(node).items()}
    return nearest(f"{key}={value}", labels, 0.93)


def _no_such_node(workload: Workload, name: str, nodes: list[Object]) -> Cause:
    return Cause(
        "no-node-matches",
        workload.obj,
        f"{workload.title} is pinned by nodeName to node {name}, which does not exist. "
        f"The cluster has {listed(map(name_of, nodes))}.",
        "Remove nodeName, or name a node that exists.",
        fail_after=SHORT_WAIT,
    )


def _unmatched(workload: Workload, spec: Object, node: Object, nodes: list[Object]) -> Cause:
    selector, affinity = unmet_selector(spec, node), unmet_affinity(spec, node)
    asked = [f"nodeSelector {pairs(selector)}"] if selector else []
    asked += [f"required node affinity {format_selector({'matchExpressions': affinity})}"] if affinity else []
    keys = [*selector, *(term.get("key") for term in affinity)]
    have = [f"{key}={labels_of(other)[key]}" for key in keys for other in nodes if key in labels_of(other)]
    have += filter(None, (_similar_label(key, str(value), nodes) for key, value in selector.items()))
    return Cause(
        "no-node-matches",
        workload.obj,
        f"{workload.title} cannot be scheduled: no node matches its {' and '.join(asked)}. "
        + (f"Nodes have the labels {listed(have)}." if have else f"No node has the label {listed(keys)}."),
        f"Correct or remove the {' and the '.join(asked)}, or give a node such as {name_of(node)} that label.",
        fail_after=2 * SHORT_WAIT,
        identity=("node labels", *asked),
    )


def _taint(workload: Workload, spec: Object, node: Object, taint: Object) -> Cause:
    name, key = name_of(node), str(taint.get("key"))
    if key == _CORDON:
        return Cause(
            "node-cordoned",
            node,
            f"Node {name} is cordoned (unschedulable), and no other node can take the pods of {workload.title}.",
            f"Uncordon Node {name} when its maintenance is over, or add a node.",
            commands=[kubectl("", "uncordon", name)],
            fail_after=LONG_WAIT,
        )
    own = listed(map(format_taint, (t for t in each(spec, "tolerations") if "tolerationSeconds" not in t)), "")
    return Cause(
        "taint-not-tolerated",
        workload.obj,
        f"{workload.title} cannot be scheduled: Node {name} has the taint {format_taint(taint)}, "
        "which its pods do not tolerate, and no other node fits." + (f" Their tolerations are {own}." if own else ""),
        f"Add a toleration for {format_taint(taint)} to the pod template, or remove the taint from Node {name}.",
        fail_after=LONG_WAIT * (3 if key.startswith(_HEALTH_TAINTS) else 1),
        identity=("taint", format_taint(taint)),
        caused_by=[key_of(node)] if key.startswith(_HEALTH_TAINTS) else [],
    )


def _too_large(requests: dict[str, Fraction], node: Object) -> list[str]:
    room = amounts(mapping(node, "status", "allocatable"))
    return sorted(name for name, amount in requests.items() if room and amount > room.get(name, 0))


def _larger_than_node(workload: Workload, spec: Object, node: Object, names: list[str]) -> Cause:
    name, room = names[0], amounts(mapping(node, "status", "allocatable"))
    largest = max(containers_of(spec), key=lambda item: container_amounts(item, "requests").get(name, 0))
    side = "requests" if dig(_in_template(workload, largest), "resources", "requests", name) else "limits"
    written = dig(largest, "resources", side, name) or dig(largest, "resources", "requests", name)
    total = format_quantity(pod_amounts(spec)[name])
    offer = f"Node {name_of(node)} has {format_quantity(room[name])} allocatable" if room.get(name) else None
    hint = " With no request set, the limit counts as the request." if side == "limits" else ""
    if name == "cpu" and str(written).isdigit():
        hint += f" If thousandths of a core were meant, write {written}m."
    return Cause(
        "request-exceeds-node",
        workload.obj,
        f"{workload.title} cannot be scheduled: its pod requests {total} of {name} (container {largest.get('name')}, "
        f"resources.{side}.{name}: {written}), more than any node that it may use has; "
        f"{offer or f'no such node offers {name}'}." + (f" It also lacks {listed(names[1:])}." if names[1:] else ""),
        f"Lower the {name} request, or add a larger node.{hint}"
        if offer
        else f"Add a node and a device plugin that offer {name}, or drop the request.",
        fail_after=SHORT_WAIT,
    )


def _in_template(workload: Workload, container: Object) -> Object:
    return next((item for item in containers_of(workload.spec) if item.get("name") == container.get("name")), container)
