# SPDX-License-Identifier: GPL-3.0-or-later
"""Selectors, ports and names by which a chart's add-on objects should meet its own."""

from __future__ import annotations

from collections.abc import Iterator

from .._base.findings import Finding
from .._base.objects import Object, dig, each, labels_of, mapping
from .._base.selectors import format_selector, selects
from .._judge.wording import listed
from .._snapshot.kinds import Key
from .plan import CERTIFICATE, Entry, Plan, container_ports, numbered
from .trust import callers

_SERVICE_MONITOR = "ServiceMonitor.monitoring.coreos.com"
_POD_MONITOR = "PodMonitor.monitoring.coreos.com"


def monitors(plan: Plan) -> Iterator[Finding]:
    """A monitor may be meant for what an operator or another release makes, so it is judged only beside its target."""
    for monitor in plan.of_kind(_SERVICE_MONITOR, _POD_MONITOR):
        of_pods = monitor.kind == _POD_MONITOR
        selector, spaces = mapping(monitor.obj, "spec", "selector"), mapping(monitor.obj, "spec", "namespaceSelector")
        candidates = plan.workloads if of_pods else plan.of_kind("Service")
        matching = [entry for entry in candidates if selects(selector, labels_of(entry.template or entry.obj))]
        watched = spaces.get("matchNames") or [monitor.namespace]
        targets = [entry for entry in matching if spaces.get("any") or entry.namespace in watched]
        namesakes = [entry for entry in candidates if entry.name == monitor.name]
        if targets:
            yield from _monitor_ports(plan, monitor, targets)
        elif meant := matching or namesakes:
            why = (
                f"is in namespace {meant[0].namespace}" if matching else f"lacks the labels {format_selector(selector)}"
            )
            yield plan.finding(
                "monitor-matches-nothing",
                "warning",
                monitor,
                f"{monitor.title} selects nothing in the release, so nothing is scraped: {meant[0].title} {why}.",
                f"Make its {'namespaceSelector' if matching else 'selector'} match {meant[0].title}.",
                field=("spec", "namespaceSelector" if matching else "selector"),
                affected=meant,
                likely=True,
            )


def _monitor_ports(plan: Plan, monitor: Entry, targets: list[Entry]) -> Iterator[Finding]:
    names = [
        port.get("name") for entry in targets for port in container_ports(entry) or each(entry.obj, "spec", "ports")
    ]
    part = "podMetricsEndpoints" if monitor.kind == _POD_MONITOR else "endpoints"
    for index, endpoint in numbered(monitor.obj, "spec", part):
        if endpoint.get("port") and endpoint["port"] not in names:
            yield plan.finding(
                "monitor-matches-nothing",
                "warning",
                monitor,
                f"{monitor.title} scrapes the port named {endpoint['port']}, but the ports of "
                f"{listed(entry.title for entry in targets)} are named: {listed(filter(None, names))}.",
                "Give the name of one of those ports.",
                field=("spec", part, index, "port"),
                affected=targets,
            )


def issuer_of(certificate: Entry) -> Key | None:
    issuer = mapping(certificate.obj, "spec", "issuerRef")
    kind = issuer.get("kind") or "Issuer"
    if issuer.get("group") not in (None, "", "cert-manager.io") or not issuer.get("name"):
        return None
    return Key(f"{kind}.cert-manager.io", certificate.namespace if kind == "Issuer" else "", str(issuer["name"]))


def issuers(plan: Plan) -> Iterator[Finding]:
    for certificate in plan.of_kind(CERTIFICATE):
        key = issuer_of(certificate)
        if key and plan.never_exists(key) and (certificate.resource or plan.definition_of(certificate.item)):
            kind = key.kind.partition(".")[0]
            summary = f"{certificate.title} will never be issued, as {kind} {key.name} does not exist."
            fix = f"Create {kind} {key.name}, or correct issuerRef."
            yield plan.finding(
                "issuer-missing", "error", certificate, summary, fix, field=("spec", "issuerRef", "name")
            )


def closed_ports(plan: Plan) -> Iterator[Finding]:
    """A NetworkPolicy sees the pod's port and not the Service's, and must let the API server in to a webhook."""
    policies = [
        p for p in plan.of_kind("NetworkPolicy") if "Ingress" in (dig(p.obj, "spec", "policyTypes") or ["Ingress"])
    ]
    called = [(caller.service, dig(caller.config, "service", "port") or 443) for caller in callers(plan)]
    for service in plan.of_kind("Service") if policies else ():
        for workload in plan.backends(service.obj):
            guarding = [
                policy
                for policy in policies
                if policy.namespace == workload.namespace
                and selects(mapping(policy.obj, "spec", "podSelector"), labels_of(workload.template))
            ]
            for port in each(service.obj, "spec", "ports") if guarding else ():
                target = port.get("targetPort") or port.get("port")
                declared = [(p.get("name"), p.get("containerPort")) for p in container_ports(workload)]
                spellings = next((pair for pair in declared if target in pair), (target,))
                is_webhook = (service.key, port.get("port")) in called
                mistaken = _opens(guarding, port.get("port")) and not any(port.get("port") in pair for pair in declared)
                if (is_webhook or mistaken) and not _opens(guarding, *spellings):
                    yield plan.finding(
                        "network-policy-blocks",
                        "warning",
                        guarding[0],
                        f"{guarding[0].title} does not open port {target} of {workload.title}, to which port "
                        f"{port.get('port')} of {service.title} leads{' for a webhook' * is_webhook}.",
                        f"Allow ingress to port {target}: a policy names the pod's port, not the Service's.",
                        field=("spec", "ingress"),
                        affected=[service, workload],
                    )


def _opens(policies: list[Entry], *spellings: object) -> bool:
    def covers(allowed: Object, port: object) -> bool:
        first, last = allowed.get("port"), allowed.get("endPort")
        in_range = isinstance(first, int) and isinstance(last, int) and isinstance(port, int) and first <= port <= last
        return first is None or first == port or in_range

    rules = [rule for policy in policies for rule in each(policy.obj, "spec", "ingress")]
    return any(covers(allowed, port) for rule in rules for allowed in each(rule, "ports") or [{}] for port in spellings)


def node_ports(plan: Plan) -> Iterator[Finding]:
    """Each passes its own dry run, as a dry run reserves nothing."""
    taken: dict[str, Entry] = {}
    for service in (entry for entry in plan.of_kind("Service") if entry.is_ordinary):
        for index, port in numbered(service.obj, "spec", "ports"):
            other = taken.setdefault(str(port.get("nodePort")), service)
            if port.get("nodePort") and other.key != service.key:
                summary = f"{service.title} and {other.title} both ask for nodePort {port['nodePort']}."
                fix, field = "Give each its own, or let the cluster choose.", ("spec", "ports", index, "nodePort")
                yield plan.finding("node-port-clash", "error", service, summary, fix, field=field, affected=[other])
