# SPDX-License-Identifier: GPL-3.0-or-later
"""Pods that fit a node, but stay Pending because of other pods, their volumes or a missing scheduler."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fractions import Fraction

from ..._base.objects import Object, annotations_of, containers_of, dig, each, labels_of, mapping, name_of, namespace_of
from ..._base.quantities import format_quantity
from ..._base.selectors import format_selector, selects
from ..._snapshot.kinds import key_of
from ..facts.node_fit import nodes_for, required_terms
from ..facts.pod_references import references_of
from ..facts.pod_resources import amounts, pod_amounts
from ..facts.view import View
from ..facts.workloads import Workload
from ..rule import LONG_WAIT, NEVER, ON_CLUSTER, SHORT_WAIT, Cause, rule
from ..wording import counted, evidence_of, listed, pairs, patch, quoted, title
from .scheduling import obstacles, scheduler_message, unscheduled
from .storage import PVC, SELECTED_NODE, is_unbound

CODES = {
    "unschedulable": "The scheduler refuses the pods for a reason that has no code of its own.",
    "insufficient-resources": "The requests of other pods leave no room on any node.",
    "host-port-taken": "A host port is in use on every node that fits.",
    "pod-affinity-unmet": "A required pod affinity or anti-affinity cannot be met.",
    "topology-spread-unmet": "A topology spread constraint cannot be met.",
    "scheduler-absent": "The scheduler that schedulerName asks for is not running.",
    "scheduling-gated": "Nothing removes a scheduling gate.",
    "volume-in-use": "Another pod uses a PersistentVolumeClaim whose access mode is ReadWriteOncePod.",
}

_SCHEDULER_SECONDS = 15
_ROLLOUT_FIX = (
    "Let the rolling update stop an old pod first (maxSurge: 0 and maxUnavailable: 1, or the Recreate strategy)"
)


@rule(ON_CLUSTER)
def pending_pods(view: View) -> Iterator[Cause]:
    for workload in view.active:
        waiting = unscheduled(workload)
        if not waiting or view.events(waiting[0], "TriggeredScaleUp", "Nominated"):
            continue
        pod, message = waiting[0], scheduler_message(waiting[0])
        if dig(pod, "status", "nominatedNodeName"):
            continue
        if not message or each(pod, "spec", "schedulingGates"):
            cause = _not_considered(view, workload, pod)
        elif view.loaded("Node") and obstacles(view, workload, mapping(pod, "spec")):
            cause = None
        else:
            cause = _explain(view, workload, pod, message)
        if cause:
            cause.affected = [workload.obj, *waiting]
            cause.evidence = [evidence_of(pod, "status", message or "Pending, and no scheduler has set a condition")]
            yield cause


def _not_considered(view: View, workload: Workload, pod: Object) -> Cause | None:
    if view.age(pod) < _SCHEDULER_SECONDS:
        return None
    if gates := listed((gate.get("name") for gate in each(pod, "spec", "schedulingGates")), ""):
        return Cause(
            "scheduling-gated",
            workload.obj,
            f"{workload.title} is not scheduled because nothing has removed its scheduling gate {gates}.",
            "Start the controller that removes this gate, or take it out of schedulingGates.",
            confidence="likely",
        )
    if any(SELECTED_NODE in annotations_of(pvc) for pvc in _pvcs_of(view, pod) if is_unbound(pvc)):
        return None  # the scheduler has chosen a node, and waits for the volume before it binds the pod
    name = dig(pod, "spec", "schedulerName") or "default-scheduler"
    return Cause(
        "scheduler-absent",
        workload.obj,
        f"{workload.title} stays Pending: no scheduler has looked at its pods, so the one that its schedulerName "
        f"asks for, {name}, does not exist or is not running.",
        f"Start scheduler {name}" + ("." if name == "default-scheduler" else ", or remove schedulerName."),
        fail_after=LONG_WAIT,
        identity=("scheduler", name),
        caused_by=view.cached(
            ("scheduler", name), lambda: [other.key for other in view.workloads if other.name == name]
        ),
    )


def _pvcs_of(view: View, pod: Object) -> list[Object]:
    names = [ref.name for ref in references_of(mapping(pod, "spec")) if ref.kind == PVC]
    names += [
        f"{name_of(pod)}-{volume.get('name')}" for volume in each(pod, "spec", "volumes") if "ephemeral" in volume
    ]
    return [pvc for name in names if (pvc := view.get(PVC, namespace_of(pod), name))]


def _explain(view: View, workload: Workload, pod: Object, message: str) -> Cause:
    for pattern, explain in (
        (r"Insufficient|Too many pods", _no_room),
        (r"free ports", _host_port),
        (r"anti-affinity", _anti_affinity),
        (r"pod affinity", _affinity),
        (r"topology spread", _spread),
        (r"ReadWriteOncePod", _pvc_in_use),
    ):
        if re.search(pattern, message) and (cause := explain(view, workload, pod)):
            return cause
    about_volumes = bool(re.search("volume", message, re.IGNORECASE))
    return Cause(
        "unschedulable",
        workload.obj,
        f"{workload.title} cannot be scheduled: {quoted(message)}",
        "Change what the scheduler names, or add a node that meets it.",
        confidence="likely",
        caused_by=[workload.key, *map(key_of, _pvcs_of(view, pod))] if about_volumes else [],
        is_only_symptom=about_volumes and view.age(pod) < 2 * LONG_WAIT,
    )


def _scheduled_pods(view: View) -> list[Object]:
    over = ("Succeeded", "Failed")
    pods = (p for p in view.loaded("Pod") if dig(p, "spec", "nodeName") and dig(p, "status", "phase") not in over)
    return view.cached("placed", lambda: list(pods))


def _owners(view: View, pods: list[Object]) -> list[Workload]:
    return list(dict.fromkeys(filter(None, map(view.workload_of, pods))))


def _blocked_by_old_pods(workload: Workload, cause: Cause) -> Cause:
    """A rolling update that surges waits for a pod which can start only once an old one has gone."""
    if not workload.is_surging:
        return cause
    cause.summary += " The rollout is stuck: it will not stop an old pod until a new one is Ready."
    cause.fix = f"{_ROLLOUT_FIX}. Or: {cause.fix}"
    strategy = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
    cause.commands = [patch(workload.obj, {"spec": {"strategy": strategy}})]
    return cause


def _no_room(view: View, workload: Workload, pod: Object) -> Cause:
    lacking = re.findall(r"Insufficient ([\w./-]*\w)", scheduler_message(pod))
    requests = pod_amounts(mapping(pod, "spec"))
    asked = listed(f"{format_quantity(requests.get(name, Fraction()))} of {name}" for name in lacking)
    summary = f"{workload.title} cannot be scheduled: every node already runs as many pods as it may (Too many pods)."
    if lacking:
        name = lacking[0]
        room = max((amounts(mapping(n, "status", "allocatable")).get(name, 0) for n in view.loaded("Node")), default=0)
        largest = view.cached(("largest", name), lambda: _largest_requester(_scheduled_pods(view), name))
        holder = largest and view.workload_of(largest)
        summary = (
            f"{workload.title} cannot schedule {len(unscheduled(workload))} of its {workload.desired_replicas} "
            f"replicas: each pod requests {asked}, and other pods' requests leave insufficient room on every node."
            + (f" The largest node has {format_quantity(Fraction(room))} allocatable." if room else "")
            + (f" The largest request found is that of {holder.title}." if holder else "")
        )
    fix = "Lower the requests or the replica count, free capacity, or add a node."
    cause = Cause("insufficient-resources", workload.obj, summary, fix, fail_after=2 * LONG_WAIT)
    cause.identity = ("room", workload.namespace, *lacking)
    return _blocked_by_old_pods(workload, cause)


def _largest_requester(pods: list[Object], resource: str) -> Object | None:
    return max(pods, key=lambda pod: pod_amounts(mapping(pod, "spec")).get(resource, 0), default=None)


def _host_ports(pod: Object) -> set[object]:
    ports = (port for container in containers_of(mapping(pod, "spec")) for port in each(container, "ports"))
    return {port["hostPort"] for port in ports if port.get("hostPort")}


def _host_port(view: View, workload: Workload, pod: Object) -> Cause:
    ports = _host_ports(pod)
    holders = [other for other in _scheduled_pods(view) if ports & _host_ports(other)]
    taken = {port for other in holders for port in _host_ports(other)} & ports or ports
    who = listed(("its own other pods" if w is workload else w.title for w in _owners(view, holders)), "another pod")
    origin = " (hostNetwork makes every containerPort a hostPort)" if dig(pod, "spec", "hostNetwork") else ""
    cause = Cause(
        "host-port-taken",
        workload.obj,
        f"{workload.title} cannot be scheduled: hostPort {listed(sorted(map(str, taken)))}{origin} is already in use "
        f"by {who} on every node that fits; a node can give a host port to one pod only.",
        "Remove the hostPort and use a Service, choose a free port, or run no more replicas than there are nodes.",
        fail_after=LONG_WAIT,
    )
    return _blocked_by_old_pods(workload, cause) if workload in _owners(view, holders) else cause


def _matching(view: View, term: Object, owner: Object) -> list[Object]:
    spaces = term.get("namespaces") or [namespace_of(owner)]
    anywhere = "namespaceSelector" in term
    selector = mapping(term, "labelSelector")
    return [
        p for p in _scheduled_pods(view) if (anywhere or namespace_of(p) in spaces) and selects(selector, labels_of(p))
    ]


def _format(term: Object) -> str:
    return f"{format_selector(mapping(term, 'labelSelector'))}, topologyKey {term.get('topologyKey')}"


def _anti_affinity(view: View, workload: Workload, pod: Object) -> Cause | None:
    nodes = len(nodes_for(mapping(pod, "spec"), view.loaded("Node")))
    fix = "Make the anti-affinity preferred instead of required, narrow its selector, lower replicas, or add nodes."
    for term in required_terms(mapping(pod, "spec"), "podAntiAffinity"):
        if others := _owners(view, _matching(view, term, pod)):
            who = listed("its own pods" if holder is workload else holder.title for holder in others)
            summary = (
                f"{workload.title} cannot be scheduled: its required pod anti-affinity ({_format(term)}) keeps it "
                f"away from {who}, which are on every node. "
                f"It wants {counted(workload.desired_replicas, 'replica')} on {counted(nodes, 'node')}."
            )
            cause = Cause("pod-affinity-unmet", workload.obj, summary, fix, fail_after=LONG_WAIT)
            return (
                _blocked_by_old_pods(workload, cause)
                if others == [workload] and workload.desired_replicas <= nodes
                else cause
            )
    for other in _scheduled_pods(view):
        for term in required_terms(mapping(other, "spec"), "podAntiAffinity"):
            holder = view.workload_of(other)
            if holder and selects(mapping(term, "labelSelector"), labels_of(pod)):
                summary = (
                    f"{workload.title} cannot be scheduled: the required pod anti-affinity of {holder.title} "
                    f"({_format(term)}) matches its labels and keeps it off every node."
                )
                return Cause("pod-affinity-unmet", holder.obj, summary, fix, fail_after=LONG_WAIT)
    return None


def _affinity(view: View, workload: Workload, pod: Object) -> Cause | None:
    for term in required_terms(mapping(pod, "spec"), "podAffinity"):
        labelled = any(term.get("topologyKey") in labels_of(node) for node in view.loaded("Node"))
        if _matching(view, term, pod) and labelled:
            continue
        selector = mapping(term, "labelSelector")
        partners = [w for w in view.selected(workload.namespace, selector) if w is not workload]
        others = listed(
            f"{w.title} ({pairs(w.labels)})" for w in view.workloads_in(workload.namespace) if w is not workload
        )
        problem = (
            f"matches no running pod. The namespace has {others}" if labelled else "names a label that no node has"
        )
        return Cause(
            "pod-affinity-unmet",
            workload.obj,
            f"{workload.title} cannot be scheduled: its required pod affinity ({_format(term)}) {problem}.",
            "Correct the affinity's selector or topologyKey, start the pods that it asks for, or make it preferred.",
            fail_after=NEVER if partners else LONG_WAIT,
            caused_by=[partner.key for partner in partners],
        )
    return None


def _spread(view: View, workload: Workload, pod: Object) -> Cause | None:
    strict = [
        c for c in each(pod, "spec", "topologySpreadConstraints") if c.get("whenUnsatisfiable") != "ScheduleAnyway"
    ]
    for constraint in sorted(strict, key=lambda c: len(_domains(view, c))):
        key, domains = constraint.get("topologyKey"), _domains(view, constraint)
        limits = pairs({name: constraint[name] for name in ("maxSkew", "minDomains") if name in constraint})
        problem = (
            f"cannot be met ({limits}) by {counted(len(domains), 'domain')}"
            if domains
            else "names a label that no node has"
        )
        return Cause(
            "topology-spread-unmet",
            workload.obj,
            f"{workload.title} cannot be scheduled: its topology spread constraint on {key}, "
            f"with whenUnsatisfiable: DoNotSchedule, {problem}.",
            f"Label or add nodes for {key}, or set whenUnsatisfiable: ScheduleAnyway in topologySpreadConstraints.",
            fail_after=LONG_WAIT if domains else SHORT_WAIT,
        )
    return None


def _domains(view: View, constraint: Object) -> set[str]:
    return {labels_of(node).get(constraint.get("topologyKey", ""), "") for node in view.loaded("Node")} - {""}


def _pvc_in_use(view: View, workload: Workload, pod: Object) -> Cause | None:
    for pvc in _pvcs_of(view, pod):
        if "ReadWriteOncePod" in (dig(pvc, "spec", "accessModes") or ()):
            neighbours = (other for other in _scheduled_pods(view) if namespace_of(other) == workload.namespace)
            users = [other for other in neighbours if pvc in _pvcs_of(view, other)]
            cause = Cause(
                "volume-in-use",
                workload.obj,
                f"{workload.title} cannot be scheduled: {title(pvc)} has access mode ReadWriteOncePod "
                f"and is in use by Pod {listed(map(name_of, users))}.",
                "Run one pod at a time, give each pod its own PersistentVolumeClaim, or use another access mode.",
                fail_after=LONG_WAIT,
            )
            return _blocked_by_old_pods(workload, cause)
    return None
