# SPDX-License-Identifier: GPL-3.0-or-later
"""Ports of a Service that accept no connection. Only the health stage makes such connections."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.objects import Object, dig, each, namespace_of
from ..._snapshot.kinds import ROUTE, key_of, kind_of
from ..facts.addresses import configured_addresses
from ..facts.service_ports import Endpoint, ServicePort, is_loopback, ports_of
from ..facts.service_users import service_users
from ..facts.settings import command_line, environment
from ..facts.view import View
from ..rule import ON_CLUSTER, Cause, rule
from ..wording import evidence_of, listed, title
from .service_addresses import service_of

CODES = {"service-port-dead": "Nothing listens on the port to which a Service sends its connections."}


@rule(ON_CLUSTER)
def dead_ports(view: View) -> Iterator[Cause]:
    for service in view.judged("Service"):
        ports = ports_of(view, service)
        for port in ports:
            dead = [endpoint for endpoint in port.endpoints if endpoint.state in ("loopback", "dead")]
            if port.is_dead:
                yield _weighed(view, _explain(view, port, dead[0], ports), port, dead[0], ports)
            elif dead and not _is_headless(service):
                yield _partly_dead(view, port, dead)


def _explain(view: View, port: ServicePort, endpoint: Endpoint, ports: list[ServicePort]) -> Cause:
    service, number, answer = port.service, endpoint.number, endpoint.answer
    workload, listeners = _workload(view, endpoint), answer.listeners or ()
    lead = f"{title(service)} sends port {port.port.get('port')} to port {number} of {title(workload)}, but"
    taken = {other.number for sibling in ports for other in sibling.endpoints}
    elsewhere = sorted({other for host, other in listeners if not is_loopback(host)} - taken)
    addresses = listed(f"[{host}]:{other}" if ":" in host else f"{host}:{other}" for host, other in listeners)
    if endpoint.state == "loopback":
        code, at = "listens-on-loopback", workload
        summary = f"{lead} the program listens only on the loopback (localhost) address, which no client can reach."
        fix = f"Make the program bind to 0.0.0.0:{number}, all interfaces."
    elif elsewhere:
        code, at = "service-port-mismatch", service
        summary = f"{lead} nothing listens there: the program listens on port {listed(elsewhere)}."
        fix = f"Set targetPort and containerPort to {listed(elsewhere)}, or make the program listen on {number}."
    else:
        code, at = "service-port-dead", service
        known = f"The pod listens only on {addresses}." if listeners else "The pod listens on no TCP port at all."
        unknown = "Where the program listens could not be read, which needs pods/exec and cat in the image."
        summary = f"{lead} it accepts no connection there. {unknown if answer.listeners is None else known}"
        fix = (
            f"Make the program listen on 0.0.0.0:{number}, or correct the port's targetPort or protocol, or remove it."
        )
        if endpoint.seconds_to_start > 10:
            fix += " If the program only starts slowly, give it a readinessProbe on this port."
    evidence = [evidence_of(endpoint.pod, "connection", answer.message)]
    if listeners:
        evidence.append(evidence_of(endpoint.pod, "sockets", f"listening on {addresses}"))
    cause = Cause(code, at, summary, fix, evidence=evidence, identity=(code, key_of(workload), number))
    cause.confidence = "likely" if answer.listeners is None else "proven"
    return cause


def _weighed(view: View, cause: Cause, port: ServicePort, endpoint: Endpoint, ports: list[ServicePort]) -> Cause:
    users = list(_users(view, port))
    # A headless Service may exist only for its DNS names, with a port that is a placeholder.
    is_meant = not _is_headless(port.service) or endpoint.state == "loopback" or bool(endpoint.declared_by)
    cause.affected = [port.service]
    if users:
        cause.summary += f" The port is used by {listed(map(title, users))}."
        cause.affected = [port.service, *users]
    elif is_meant and all(sibling.is_dead for sibling in ports):
        cause.summary += " The Service accepts nothing."
    else:
        cause.summary += " Nothing is known to use this port."
        cause.severity = "warning"
    return cause


def _partly_dead(view: View, port: ServicePort, dead: list[Endpoint]) -> Cause:
    workloads = listed(title(_workload(view, endpoint)) for endpoint in dead)
    return Cause(
        "service-selects-too-much",
        port.service,
        f"{title(port.service)} also sends port {port.port.get('port')} to the pods of {workloads}, which accept no "
        f"connection on port {dead[0].number}: some requests fail.",
        "Narrow the selector, or give targetPort a name that only the serving pods have.",
        affected=[port.service],
        evidence=[evidence_of(dead[0].pod, "connection", dead[0].answer.message)],
        severity="error" if any(_users(view, port)) else "warning",
    )


def _users(view: View, port: ServicePort) -> Iterator[Object]:
    key, number = key_of(port.service), port.port.get("port")
    for use in service_users(view):
        # An OpenShift Route names the pod's port.
        spellings = (port.port.get("name"), port.port.get("targetPort") if kind_of(use.user) == ROUTE else number)
        if use.service == key and use.port is not None and use.port in spellings:
            yield use.user
    for workload in view.workloads_in(namespace_of(port.service)):
        if workload.desired_replicas and workload not in view.backends(port.service):
            for container in each(workload.spec, "containers") + each(workload.spec, "initContainers"):
                settings = environment(view, workload, container)
                addresses = configured_addresses(command_line(container, settings), settings)
                if any(a.port == number and service_of(a.host, workload.namespace) == key for a in addresses):
                    yield workload.obj


def _workload(view: View, endpoint: Endpoint) -> Object:
    workload = view.workload_of(endpoint.pod)
    return workload.obj if workload else endpoint.pod


def _is_headless(service: Object) -> bool:
    return bool(dig(service, "spec", "clusterIP") == "None")
