# SPDX-License-Identifier: GPL-3.0-or-later
"""Whatever a pod template names that does not exist."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.findings import Evidence
from ..._base.helm_metadata import HOOK
from ..._base.objects import Object, annotations_of, dig, mapping, name_of
from ..._base.suggest import nearest
from ..._snapshot.kinds import KNOWN, key_of, stub
from ..facts.creators import stateful_set_of_pvc, writer_of
from ..facts.pod_references import Reference, keys_of, references_of
from ..facts.view import View
from ..facts.workloads import Workload, statuses_of
from ..rule import AT_ONCE, BEFORE_INSTALL, LONG_WAIT, NEVER, ON_CLUSTER, SHORT_WAIT, Cause, rule
from ..wording import event_evidence, evidence_of, kubectl, listed, target, title

CODES = {
    "service-account-missing": "A pod template names a ServiceAccount that does not exist.",
    "config-map-missing": "A pod template or a custom resource needs a ConfigMap that does not exist.",
    "secret-missing": "A pod template, an Ingress or a custom resource needs a Secret that does not exist.",
    "key-missing": "A ConfigMap or Secret lacks a key that a pod template or a custom resource asks for.",
    "claim-missing": "A pod template names a PersistentVolumeClaim that does not exist.",
    "priority-class-missing": "A pod template names a PriorityClass that does not exist.",
    "runtime-class-missing": "A pod template names a RuntimeClass that does not exist.",
}

CODE_OF_KIND = {
    "ServiceAccount": "service-account-missing",
    "ConfigMap": "config-map-missing",
    "Secret": "secret-missing",
    "PersistentVolumeClaim": "claim-missing",
    "PriorityClass": "priority-class-missing",
    "RuntimeClass": "runtime-class-missing",
}
_FAIL_AFTER = {"Secret": LONG_WAIT, "ConfigMap": 2 * SHORT_WAIT, "PersistentVolumeClaim": SHORT_WAIT}
_SAME_BUT_FOR_A_TYPO = 0.8


@rule(BEFORE_INSTALL, ON_CLUSTER)
def missing_references(view: View) -> Iterator[Cause]:
    for workload in view.active:
        references = references_of(workload.spec)
        if workload.unready_pods and not view.before_install and not dig(workload.obj, "spec", "paused"):
            references += _injected(workload, references)
        for reference in references:
            cause = None if reference.optional else _judge(view, workload, reference)
            if cause and workload.is_serving and not view.before_install:
                cause.severity = "warning"
                cause.summary += " Its pods still run, but no new one can start."
            if cause:
                yield cause


def _injected(workload: Workload, known: list[Reference]) -> list[Reference]:
    """What a webhook added to the pods. A DaemonSet's pod may be from an older template."""
    if workload.kind == "DaemonSet":
        return []
    added = references_of(mapping(workload.unready_pods[0], "spec"))
    return [ref for ref in added if ref not in known and ref.kind in ("Secret", "ConfigMap")]


def _judge(view: View, workload: Workload, reference: Reference) -> Cause | None:
    templates = dig(workload.obj, "spec", "volumeClaimTemplates") or ()
    if any(reference.field == f"volume {name_of(template)}" for template in templates):
        return None
    if view.absent(reference.kind, workload.namespace, reference.name):
        if reference.kind == "PersistentVolumeClaim" and _comes_with_stateful_set(view, workload, reference.name):
            return None
        return _missing_object(view, workload, reference)
    holder = view.get(reference.kind, workload.namespace, reference.name)
    filled_in_later = holder and holder.get("type") == "kubernetes.io/service-account-token"
    if holder and reference.key and reference.key not in keys_of(holder) and not filled_in_later:
        return _missing_key(view, workload, reference, holder)
    return None


def _comes_with_stateful_set(view: View, workload: Workload, pvc: str) -> bool:
    """A hook that runs before the ordinary objects would wait for the StatefulSet's PVC for ever."""
    stateful_set = stateful_set_of_pvc(view, workload.namespace, pvc)
    is_early_hook = "pre-install" in str(annotations_of(workload.obj).get(HOOK))
    return stateful_set is not None and not is_early_hook


def _missing_object(view: View, workload: Workload, reference: Reference) -> Cause:
    kind, name, namespace = reference.kind, reference.name, workload.namespace
    missing = stub(kind, namespace, name)
    typo, hints = view.cached(
        ("hints", kind, namespace, name),
        lambda: (
            nearest(name, view.names(kind, namespace), _SAME_BUT_FOR_A_TYPO),
            near_misses(view, kind, namespace, name),
        ),
    )
    place = f" in namespace {namespace}" if KNOWN[kind].namespaced else ""
    effect = "create" if kind in ("ServiceAccount", "PriorityClass", "RuntimeClass") else "start"
    cause = Cause(
        CODE_OF_KIND[kind],
        workload.obj if typo else missing,
        f"{workload.title} cannot {effect} pods because {kind} {name}, named in {reference.field}, does not exist."
        + hints,
        f"Change {reference.field} to {typo}, or create {kind} {name}."
        if typo
        else f"Create {kind} {name}{place}, or correct the name.",
        affected=[missing, workload.obj, *workload.unready_pods],
        evidence=_evidence(view, workload, reference),
        fail_after=_FAIL_AFTER.get(kind, AT_ONCE),
        identity=(kind, missing["metadata"]["namespace"], name),
        missing=key_of(missing),
    )
    if kind == "ServiceAccount":
        cause.fix += " A newly made ServiceAccount has no permissions: bind a Role to it if the pods call the API."
        cause.commands = [] if typo else [kubectl(namespace, "create", "serviceaccount", name), *_retry(workload)]
    elif kind in _FAIL_AFTER:
        _allow_for_writers(view, cause, workload, name)
    return cause


def near_misses(view: View, kind: str, namespace: str, name: str, near: str | None = None) -> str:
    """Sentences on what may have been meant: a like name, another kind or another namespace."""
    namespaced, noun = KNOWN[kind].namespaced if kind in KNOWN else bool(namespace), kind.partition(".")[0]
    names = [] if namespaced and not namespace else view.names(kind, namespace)
    names = [other for other in names if other not in ("default", "kube-root-ca.crt")]
    hints = []
    if near := near or nearest(name, names):
        hints.append(f"The nearest {noun} is {near}.")
    elif names and len(names) <= 4:
        hints.append(f"The {'namespace' if namespaced else 'cluster'} has {noun} {listed(names)}.")
    twin = {"Secret": "ConfigMap", "ConfigMap": "Secret"}.get(kind)
    if twin and namespace and view.get(twin, namespace, name):
        hints.append(f"There is a {twin} of that name.")
    if namespaced and (spaces := view.namespaces_with(kind, name)):
        hints.append(
            f"One of that name is in namespace {listed(spaces)}" + (f", not in {namespace}." if namespace else ".")
        )
    return "".join(f" {hint}" for hint in hints)


def _missing_key(view: View, workload: Workload, reference: Reference, holder: Object) -> Cause:
    keys = keys_of(holder)
    near = nearest(reference.key, keys)
    cause = Cause(
        "key-missing",
        workload.obj if near else holder,
        f"{workload.title} cannot start pods because {title(holder)} has no key {reference.key}, "
        f"which {reference.field} asks for. Its keys are: {listed(keys)}.",
        f"{f'Ask for key {near} instead, or add' if near else 'Add'} key {reference.key} to {title(holder)}.",
        affected=[holder, workload.obj, *workload.unready_pods],
        evidence=_evidence(view, workload, reference),
        fail_after=SHORT_WAIT if near else LONG_WAIT,
        identity=("keys", reference.kind, workload.namespace, reference.name),
        missing=key_of(holder),
    )
    also = {ref.key for ref in references_of(workload.spec) if ref[:2] == reference[:2] and not ref.optional}
    if others := sorted(also - {reference.key, "", *keys}):
        cause.summary += f" It lacks {listed(others)} too."
    if not near:
        _allow_for_writers(view, cause, workload, reference.name)
    return cause


def _allow_for_writers(view: View, cause: Cause, workload: Workload, name: str) -> None:
    """An operator or a Job may be about to write it. Before an install, the engine weighs that from `missing`."""
    writer = None if view.before_install else writer_of(view, workload.namespace, name, workload)
    if writer is None:
        return
    cause.fail_after = NEVER
    cause.summary += f" {title(writer)} names it, and may be meant to write it."
    cause.caused_by = [key_of(writer)]
    cause.confidence = "likely"


def _evidence(view: View, workload: Workload, reference: Reference) -> list[Evidence]:
    found = []
    for obj in (*workload.owners_missing_pods, *workload.unready_pods[:1]):
        found += [event_evidence(obj, e) for e in view.warnings(obj) if reference.name in str(e.get("message"))][:1]
        messages = (dig(status, "state", "waiting", "message") or "" for status in statuses_of(obj))
        found += [evidence_of(obj, "status", message) for message in messages if reference.name in message]
    return found[:1] or [evidence_of(workload.obj, "spec", f"{reference.field}: {reference.name} {reference.key}")]


def _retry(workload: Workload) -> list[str]:
    """A controller that failed to create pods backs off for up to 16 minutes."""
    restartable = workload.kind in ("Deployment", "StatefulSet", "DaemonSet")
    return [kubectl(workload.namespace, "rollout", "restart", target(workload.obj))] if restartable else []
