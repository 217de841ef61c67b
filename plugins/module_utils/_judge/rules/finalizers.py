# SPDX-License-Identifier: GPL-3.0-or-later
"""Objects and namespaces that stay in Terminating."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.objects import Object, dig, each, is_terminating, mapping, name_of, namespace_of
from ..._base.suggest import did_you_mean
from ..._snapshot.kinds import BUILT_IN, Key, key_of, stub
from ..facts.pod_references import references_of
from ..facts.view import View
from ..rule import LONG_WAIT, ON_CLUSTER, STARTING, UNEXPLAINED, Cause, rule
from ..wording import cut, evidence_of, listed, patch, title

CODES = {
    "namespace-missing": "The namespace does not exist.",
    "finalizer-stuck": "An object stays in Terminating because of a finalizer.",
}

OVERDUE_SECONDS = 20
_NAMESPACE_SECONDS = 90
_WAITS_FOR_OTHERS = ("foregroundDeletion", "orphan", "kubernetes.io/pv-protection")


def is_overdue(view: View, obj: Object) -> bool:
    """For a pod, deletionTimestamp is the end of its grace period."""
    return is_terminating(obj) and view.since(obj["metadata"]["deletionTimestamp"]) > OVERDUE_SECONDS


@rule(ON_CLUSTER)
def stuck_deletions(view: View) -> Iterator[Cause]:
    for kind in BUILT_IN:
        for obj in view.loaded(kind) if kind not in ("Event", "Namespace") else ():
            if "deletionTimestamp" in obj["metadata"] and is_overdue(view, obj) and (cause := _stuck(view, obj)):
                yield cause


def _stuck(view: View, obj: Object) -> Cause | None:
    finalizers = obj["metadata"].get("finalizers") or []
    if finalizers == ["kubernetes.io/pvc-protection"]:
        return _pvc_in_use(view, obj)
    if set(finalizers) - set(_WAITS_FOR_OTHERS):
        return stuck_finalizer(view, obj)
    node = Key("Node", "", dig(obj, "spec", "nodeName") or "")
    return Cause(
        UNEXPLAINED,
        obj,
        f"{title(obj)} stays in Terminating: it waits for {listed(finalizers, f'the kubelet of Node {node.name}')}."
        + "".join(f" An event says: {cut(event.get('message'))}" for event in view.warnings(obj)[:1]),
        "Look at what it waits for: the objects that depend on it, or its node.",
        affected=[obj],
        severity="error" if view.since(obj["metadata"]["deletionTimestamp"]) > _NAMESPACE_SECONDS else "info",
        confidence="likely",
        caused_by=[key_of(obj), node],
    )


def stuck_finalizer(view: View, obj: Object) -> Cause:
    finalizers = listed(obj["metadata"].get("finalizers") or ())
    namespace = view.snapshot.get(Key("Namespace", "", namespace_of(obj))) or {}
    held = [namespace] if is_terminating(namespace) else []
    return Cause(
        "finalizer-stuck",
        obj,
        f"{title(obj)} is stuck in Terminating, because nothing removes its finalizer {finalizers}."
        + "".join(f" That keeps {title(namespace)} from being deleted." for namespace in held),
        "Run the controller that owns the finalizer. If that will not come back, remove the finalizer: "
        "the controller's clean-up is then skipped.",
        affected=[obj, *held],
        evidence=[
            evidence_of(
                obj, "spec", f"deletionTimestamp: {obj['metadata']['deletionTimestamp']}; finalizers: {finalizers}"
            )
        ],
        commands=[patch(obj, {"metadata": {"finalizers": None}}, "merge")],
        fail_after=2 * LONG_WAIT,
        identity=(namespace_of(obj), finalizers),
    )


def _pvc_in_use(view: View, pvc: Object) -> Cause | None:
    wanted = ("PersistentVolumeClaim", name_of(pvc))
    pods = [
        p for p in view.all("Pod", namespace_of(pvc)) if wanted in [r[:2] for r in references_of(mapping(p, "spec"))]
    ]
    holders = [pod for pod in pods if dig(pod, "spec", "nodeName")]
    owners = listed(workload.title for pod in holders if (workload := view.workload_of(pod)))
    if not holders:
        return None
    return Cause(
        "finalizer-stuck",
        pvc,
        f"{title(pvc)} is stuck Terminating: finalizer kubernetes.io/pvc-protection holds it, because it is in "
        f"use by Pod {listed(map(name_of, holders))} of {owners}. No new pod can mount it.",
        "Stop the pods that use it, and keep the finalizer. If it was deleted by mistake, save its data first.",
        affected=[pvc, *(pod for pod in pods if pod not in holders)],
        caused_by=[key_of(pod) for pod in holders if is_terminating(pod)],
    )


@rule(ON_CLUSTER)
def absent_namespaces(view: View) -> Iterator[Cause]:
    for name in view.snapshot.scope.namespaces:
        if view.absent("Namespace", "", name):
            hint = did_you_mean(name, view.names("Namespace"))
            missing = stub("Namespace", "", name)
            yield Cause(
                "namespace-missing",
                missing,
                f"Namespace {name} does not exist.{hint}",
                "Correct the name or the context.",
            )


@rule(ON_CLUSTER)
def terminating_namespaces(view: View) -> Iterator[Cause]:
    for namespace in filter(is_terminating, view.loaded("Namespace")):
        said = "; ".join(
            str(c.get("message")) for c in each(namespace, "status", "conditions") if c.get("status") == "True"
        )
        overdue = view.since(namespace["metadata"]["deletionTimestamp"]) > _NAMESPACE_SECONDS
        extra = listed(namespace["metadata"].get("finalizers") or (), "") or listed(
            set(dig(namespace, "spec", "finalizers") or ()) - {"kubernetes"}, ""
        )
        if extra and is_overdue(view, namespace) and not said:
            summary = f"{title(namespace)} is stuck in Terminating, because nothing removes its finalizer {extra}."
            yield Cause(
                "finalizer-stuck",
                namespace,
                summary,
                "Run the controller that owns it, or remove the finalizer.",
                affected=[namespace],
            )
            continue
        yield Cause(
            UNEXPLAINED if overdue else STARTING,
            namespace,
            f"{title(namespace)} stays in Terminating: {cut(said)}" if overdue else "it is being deleted",
            "Remove the objects that its conditions name.",
            affected=[namespace],
            severity="error" if overdue else "info",
            confidence="likely",
            caused_by=[key_of(namespace)],
        )
