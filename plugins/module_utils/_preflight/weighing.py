# SPDX-License-Identifier: GPL-3.0-or-later
"""How much a shared rule's finding weighs before install, given what the release's own pods will go on to create."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from .._base.findings import Finding, Fix, ObjectRef, Severity
from .._base.objects import Object, dig, each, labels_of, mapping
from .._base.redact import strings_in
from .._judge.facts.pod_references import Reference, references_of
from .._snapshot.kinds import Key, is_custom
from .grants import bindings_by_account, holders
from .plan import Entry, Plan, container_ports
from .timeline import moments_of, severity_at

_WRITTEN_AT_RUN_TIME = {"Secret": "secrets", "ConfigMap": "configmaps"}
_POD_MAKERS = (("", "pods"), ("apps", "deployments"), ("apps", "statefulsets"), ("apps", "daemonsets"))


def weighed(plan: Plan, finding: Finding, touched: list[Entry]) -> Finding:
    """`touched` holds the release's objects that the finding is about, its subject first."""
    if weigh := _BY_CODE.get(finding.code):
        finding = weigh(plan, finding, touched)
    moments = [moment for entry in touched for moment in moments_of(plan, entry)]
    return replace(finding, severity=severity_at(moments, plan.is_upgrade)) if finding.severity == "error" else finding


def _noted(finding: Finding, why: str) -> Finding:
    return replace(finding, severity="info", confidence="likely", summary=f"{finding.summary} {why}")


def _missing_reference(plan: Plan, finding: Finding, touched: list[Entry]) -> Finding:
    """A pod of the release that may write the object probably does, if it can run before the object is needed."""
    wanted = next((ref for ref in (finding.object, *finding.affected) if ref.kind in _WRITTEN_AT_RUN_TIME), None)
    readers = [entry for entry in touched if wanted and _references_to(entry, wanted)]
    if wanted is None or not readers:
        return finding
    verbs = "update patch" if finding.code == "key-missing" else "create"
    able = holders(plan, verbs, "", _WRITTEN_AT_RUN_TIME[wanted.kind], wanted.namespace, wanted.name)
    in_time = [writer for writer in able if _runs_first(plan, writer, readers, wanted)]
    told = [writer for writer in in_time if _is_told_of(plan, writer, wanted)]
    # With a near miss among the keys, or a writer that the rule has named, a mere permission explains nothing.
    is_explained = finding.severity == "info" or (finding.code == "key-missing" and finding.object != wanted)
    if writers := told or ([] if is_explained else in_time):
        writer = min(writers, key=lambda entry: entry.kind != "Job")
        severity: Severity = "info" if told or writer.kind == "Job" else "warning"
        summary = (
            f"{readers[0].title} needs {'a key of ' * (finding.code == 'key-missing')}{wanted.kind} {wanted.name}, "
            f"which the release does not render. {writer.title} is allowed to write it at run time"
            f"{'' if told else ', though nothing tells it that name'}."
        )
        fix = Fix(f"If {writer.title} does not write it, create it or correct the name.")
        return replace(finding, severity=severity, confidence="likely", summary=summary, fix=fix)
    for job in plan.of_kind("Job"):
        rights_are_known = plan.planned(Key("ServiceAccount", job.namespace, job.account)) or job.account == "default"
        if f"{job.title} names it" in finding.summary and (job in able or rights_are_known):
            why = "runs only once the pods are ready" if job in able else "is given no permission to"
            return replace(finding, severity="error", summary=f"{finding.summary} But it {why}.")
    return finding


def _references_to(entry: Entry, wanted: ObjectRef) -> list[Reference]:
    references = references_of(entry.pod_spec)
    return [ref for ref in references if (ref.kind, ref.name) == (wanted.kind, wanted.name) and not ref.optional]


def _runs_first(plan: Plan, writer: Entry, readers: list[Entry], wanted: ObjectRef) -> bool:
    """A post-install hook waits for the ordinary pods. An init container can write its own pod's environment."""
    if writer in readers:
        in_volume = any(ref.field.startswith("volume") for ref in _references_to(writer, wanted))
        return not in_volume and _names(each(writer.pod_spec, "initContainers"), wanted, ("command", "args"))
    early = not writer.hooks or ("pre-upgrade" if plan.is_upgrade else "pre-install") in writer.hooks
    return early or all(reader.hooks for reader in readers)


def _is_told_of(plan: Plan, writer: Entry, wanted: ObjectRef) -> bool:
    keys = (Key(ref.kind, writer.namespace, ref.name) for ref in references_of(writer.pod_spec))
    settings = [entry.obj for entry in map(plan.planned, keys) if entry and entry.kind == "ConfigMap"]
    return _names([writer.pod_spec, *settings], wanted, ("containers", "initContainers", "volumes", "data"))


def _names(holders: list[Object], wanted: ObjectRef, parts: tuple[str, ...]) -> bool:
    return any(wanted.name in text for holder in holders for part in parts for text in strings_in(holder.get(part)))


def _selects_nothing(plan: Plan, finding: Finding, touched: list[Entry]) -> Finding:
    """It is a slip only if the Service shares a name, a label or its port with one of the release's workloads."""
    service = touched[0]
    selector, first = mapping(service.obj, "spec", "selector"), next(iter(each(service.obj, "spec", "ports")), {})
    neighbours = [entry for entry in plan.workloads if entry.namespace == service.namespace]
    target = first.get("targetPort") or first.get("port")
    is_meant = any(
        entry.name == service.name
        or any(labels_of(entry.template).get(key) == value for key, value in selector.items())
        or any(target and target in (port.get("name"), port.get("containerPort")) for port in container_ports(entry))
        for entry in neighbours
    )
    if is_meant:
        return finding
    if not neighbours and service.namespace != plan.release.namespace:
        return _noted(finding, "It is for pods that the release does not bring.")
    operated = any(is_custom(entry.kind) and "Monitor" not in entry.kind for entry in plan.entries)
    if operated or any(holders(plan, "create", *maker, service.namespace) for maker in _POD_MAKERS):
        return _noted(finding, "An operator may create its pods at run time.")
    return finding


def _undeclared_port(plan: Plan, finding: Finding, touched: list[Entry]) -> Finding:
    """A program may serve a port that it does not declare. That is the likelier story for a second Service whose
    ports are named like none of the container's."""
    service, backends = touched[0], plan.backends(touched[0].obj)
    declared = [port for backend in backends for port in container_ports(backend)]
    spellings = [port.get(part) for port in declared for part in ("name", "containerPort") if port.get(part)]
    if finding.confidence == "proven" or any(
        port.get("name") in spellings for port in each(service.obj, "spec", "ports")
    ):
        return finding
    for other in plan.of_kind("Service"):
        targets = [port.get("targetPort") or port.get("port") for port in each(other.obj, "spec", "ports")]
        serves = dig(other.obj, "spec", "clusterIP") != "None" and any(target in spellings for target in targets)
        if other is not service and serves and {*backends} & {*plan.backends(other.obj)}:
            return _noted(finding, f"{other.title} does reach these pods, which may serve this port undeclared.")
    return finding


def _dangling_binding(plan: Plan, finding: Finding, touched: list[Entry]) -> Finding:
    """Charts bind accounts that the user may create later. It matters when a pod is left without any binding."""
    bound = bindings_by_account(plan)
    unbound = [entry for entry in plan.workloads if not entry.hooks and (entry.namespace, entry.account) not in bound]
    if finding.severity == "warning" and finding.summary.startswith("The subject") and not unbound:
        return _noted(finding, "Every workload of the release has a binding of its own.")
    return finding


def _blocking_budget(_plan: Plan, finding: Finding, _touched: list[Entry]) -> Finding:
    """Charts guard a single replica on purpose, and nothing is being drained."""
    return replace(finding, severity="info") if "the 1 replica" in finding.summary else finding


_BY_CODE: dict[str, Callable[[Plan, Finding, list[Entry]], Finding]] = {
    "secret-missing": _missing_reference,
    "config-map-missing": _missing_reference,
    "key-missing": _missing_reference,
    "service-selects-nothing": _selects_nothing,
    "service-port-mismatch": _undeclared_port,
    "binding-wrong": _dangling_binding,
    "disruption-budget-blocks": _blocking_budget,
}
