# SPDX-License-Identifier: GPL-3.0-or-later
"""Whatever a pod template names that does not exist."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.findings import Evidence
from ..._base.objects import Object, annotations_of, dig, mapping, name_of
from ..._base.redact import strings_in
from ..._base.suggest import nearest
from ..._snapshot.kinds import KNOWN, is_custom, key_of, stub
from .cause import A_WHILE, AT_ONCE, BRIEFLY, NEVER, Cause
from .pod_references import Reference, keys_of, references_of
from .view import View
from .wording import kubectl, listed, seen, seen_event, target, title
from .workloads import Workload, statuses_of

_CODES = {
    "ServiceAccount": "service-account-missing",
    "ConfigMap": "config-map-missing",
    "Secret": "secret-missing",
    "PersistentVolumeClaim": "claim-missing",
    "PriorityClass": "priority-class-missing",
    "RuntimeClass": "runtime-class-missing",
}
_PATIENCE = {"Secret": A_WHILE, "ConfigMap": 2 * BRIEFLY, "PersistentVolumeClaim": BRIEFLY}
_ONLY_READ = ("ServiceMonitor.", "PodMonitor.", "PrometheusRule.", "Issuer.", "HTTPRoute.")
_SAME_BUT_FOR_A_SLIP = 0.8


def missing_references(view: View) -> Iterator[Cause]:
    for workload in view.active:
        references = references_of(workload.spec)
        if workload.troubled and not view.predicting and not dig(workload.obj, "spec", "paused"):
            references += _injected(workload, references)
        for reference in references:
            cause = None if reference.optional else _judge(view, workload, reference)
            if cause and workload.is_serving and not view.predicting:
                cause.severity = "warning"
                cause.summary += " Its pods still run, but no new one can start."
            if cause:
                yield cause


def _injected(workload: Workload, known: list[Reference]) -> list[Reference]:
    """What a webhook added to the pods. A StatefulSet makes its own claims, and a DaemonSet's pod may be old."""
    if workload.kind == "DaemonSet":
        return []
    added = references_of(mapping(workload.troubled[0], "spec"))
    return [ref for ref in added if ref not in known and ref.kind in ("Secret", "ConfigMap")]


def _judge(view: View, workload: Workload, reference: Reference) -> Cause | None:
    templates = dig(workload.obj, "spec", "volumeClaimTemplates") or ()
    if any(reference.field == f"volume {name_of(template)}" for template in templates):
        return None
    if view.absent(reference.kind, workload.namespace, reference.name):
        return _missing_object(view, workload, reference)
    holder = view.get(reference.kind, workload.namespace, reference.name)
    filled_in_later = holder and holder.get("type") == "kubernetes.io/service-account-token"
    if holder and reference.key and reference.key not in keys_of(holder) and not filled_in_later:
        return _missing_key(view, workload, reference, holder)
    return None


def _missing_object(view: View, workload: Workload, reference: Reference) -> Cause:
    kind, name, namespace = reference.kind, reference.name, workload.namespace
    missing = stub(kind, namespace, name)
    slip, hints = view.once(
        ("hints", kind, namespace, name),
        lambda: (
            nearest(name, view.names(kind, namespace), _SAME_BUT_FOR_A_SLIP),
            whereabouts(view, kind, namespace, name),
        ),
    )
    effect = "create" if kind in ("ServiceAccount", "PriorityClass", "RuntimeClass") else "start"
    cause = Cause(
        _CODES[kind],
        workload.obj if slip else missing,
        f"{workload.title} cannot {effect} pods because {kind} {name}, named in {reference.field}, does not exist."
        + hints,
        f"Change {reference.field} to {slip}, or create {kind} {name}."
        if slip
        else f"Create {kind} {name}{f' in namespace {namespace}' * KNOWN[kind].namespaced}, or correct the name.",
        victims=[missing, workload.obj, *workload.troubled],
        evidence=_evidence(view, workload, reference),
        patience=_PATIENCE.get(kind, AT_ONCE),
        identity=(kind, missing["metadata"]["namespace"], name),
    )
    if kind == "ServiceAccount":
        cause.fix += " A newly made ServiceAccount has no permissions: bind a Role to it if the pods call the API."
        cause.commands = [] if slip else [kubectl(namespace, "create", "serviceaccount", name), *_retry(workload)]
    elif kind in _PATIENCE:
        _allow_for_writers(view, cause, workload, name)
    return cause


def whereabouts(view: View, kind: str, namespace: str, name: str) -> str:
    """Sentences on what may have been meant: a like name, another kind or another namespace."""
    namespaced = KNOWN[kind].namespaced
    names = [other for other in view.names(kind, namespace) if other not in ("default", "kube-root-ca.crt")]
    hints = []
    if near := nearest(name, names):
        hints.append(f"The nearest {kind} is {near}.")
    elif names and len(names) <= 4:
        hints.append(f"The {'namespace' if namespaced else 'cluster'} has {kind} {listed(names)}.")
    twin = {"Secret": "ConfigMap", "ConfigMap": "Secret"}.get(kind)
    if twin and view.get(twin, namespace, name):
        hints.append(f"There is a {twin} of that name.")
    if namespaced and (spaces := view.elsewhere(kind, name)):
        hints.append(f"One of that name is in namespace {listed(spaces)}, not in {namespace}.")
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
        victims=[holder, workload.obj, *workload.troubled],
        evidence=_evidence(view, workload, reference),
        patience=BRIEFLY if near else A_WHILE,
        identity=("keys", reference.kind, workload.namespace, reference.name),
    )
    also = {ref.key for ref in references_of(workload.spec) if ref[:2] == reference[:2] and not ref.optional}
    if others := sorted(also - {reference.key, "", *keys}):
        cause.summary += f" It lacks {listed(others)} too."
    if not near:
        _allow_for_writers(view, cause, workload, reference.name)
    return cause


def _allow_for_writers(view: View, cause: Cause, workload: Workload, name: str) -> None:
    """An operator or a Job may be about to write it. Then the fault is theirs, or none."""
    writer = writer_of(view, workload.namespace, name, workload)
    if writer is None:
        return
    cause.patience = NEVER
    cause.summary += f" {title(writer)} names it, and may be meant to write it."
    cause.behind = [key_of(writer)]
    cause.confidence = "likely"
    if view.predicting:
        cause.severity = "info"


def writer_of(view: View, namespace: str, name: str, reader: Workload | None = None) -> Object | None:
    """The custom resource, or the Job or annotated Service, that is likely to create an object of this name."""
    for kind in (kind for kind in view.snapshot.kinds() if is_custom(kind) and not kind.startswith(_ONLY_READ)):
        for resource in view.snapshot.of_kind(kind, namespace):
            if reader and any(owner is resource for owner in (reader.obj, *view.owners(reader.obj))):
                continue
            if kind == "Certificate.cert-manager.io":
                if name == dig(resource, "spec", "secretName"):
                    return resource
            elif name == name_of(resource) or name in strings_in(resource.get("spec")):
                return resource
    for job in view.workloads_in(namespace):
        if job.kind == "Job" and job is not reader and job.wanted:
            reads = any(reference.name == name for reference in references_of(job.spec))
            if not reads and any(name in text for text in strings_in(job.spec.get("containers"))):
                return job.obj
    annotated = (
        s
        for s in view.snapshot.of_kind("Service", namespace)
        for key, value in annotations_of(s).items()
        if value == name and "secret" in key
    )
    return next(annotated, None)


def _evidence(view: View, workload: Workload, reference: Reference) -> list[Evidence]:
    found = []
    for obj in (*workload.short_makers, *workload.troubled[:1]):
        found += [seen_event(obj, e) for e in view.warnings(obj) if reference.name in str(e.get("message"))][:1]
        messages = (dig(status, "state", "waiting", "message") or "" for status in statuses_of(obj))
        found += [seen(obj, "status", message) for message in messages if reference.name in message]
    return found[:1] or [seen(workload.obj, "spec", f"{reference.field}: {reference.name} {reference.key}")]


def _retry(workload: Workload) -> list[str]:
    """A controller that failed to create pods backs off for up to 16 minutes."""
    restartable = workload.kind in ("Deployment", "StatefulSet", "DaemonSet")
    return [kubectl(workload.namespace, "rollout", "restart", target(workload.obj))] if restartable else []
