# SPDX-License-Identifier: GPL-3.0-or-later
"""Ingresses, Gateway API routes and OpenShift Routes that lead nowhere."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.objects import Object, annotations_of, dig, each, name_of, namespace_of
from ..._snapshot.kinds import ROUTE, Key, key_of, kind_of, stub
from ..facts.creators import writer_of
from ..facts.service_users import ServiceUse, front_ends
from ..facts.view import View
from ..rule import BEFORE_INSTALL, LONG_WAIT, NEVER, ON_CLUSTER, SHORT_WAIT, Cause, rule
from ..wording import evidence_of, listed, quoted, title
from .references import near_misses
from .services import format_ports, port_named

CODES = {
    "backend-missing": "An Ingress or a route names a Service that does not exist.",
    "backend-port-missing": "An Ingress or a route names a port that the Service lacks.",
    "ingress-class-missing": "An Ingress names an IngressClass that does not exist.",
    "route-rejected": "OpenShift's routers do not admit a Route.",
}

_ISSUED_BY = ("cert-manager.io/", "kubernetes.io/tls-acme", "certmanager.k8s.io/")


@rule(BEFORE_INSTALL, ON_CLUSTER)
def broken_backends(view: View) -> Iterator[Cause]:
    for use in (use for use in front_ends(view) if view.is_judged(use.user)):
        if cause := _backend_fault(view, use):
            cause.affected = [use.user, *cause.affected]
            cause.evidence = [
                evidence_of(use.user, "spec", f"{use.field}: Service {use.service.name}, port {use.port}")
            ]
            yield cause


def _backend_fault(view: View, use: ServiceUse) -> Cause | None:
    _, namespace, name = use.service
    subject = f"{title(use.user)} sends {use.field} to Service {name}"
    if view.absent(*use.service):
        return Cause(
            "backend-missing",
            use.user,
            f"{subject}, which does not exist.{near_misses(view, *use.service)}",
            f"Name a Service that exists in namespace {namespace}, or create Service {name}.",
            affected=[stub(*use.service)],
            missing=use.service,
            fail_after=LONG_WAIT,
            identity=use.service,
        )
    service = view.get(*use.service)
    if not service or use.port is None or dig(service, "spec", "type") == "ExternalName":
        return None
    ports, have = each(service, "spec", "ports"), format_ports(service)
    if kind_of(use.user) == ROUTE:  # a Route names the endpoint's port, not the Service's
        targets = [port.get("targetPort", port.get("port")) for port in ports]
        found = use.port in (*targets, *(port.get("name") for port in ports))
        found = found or (isinstance(use.port, int) and any(isinstance(target, str) for target in targets))
        have = f"{have}, with target ports {listed(targets)}"
    else:
        found = bool(port_named(service, use.port))
    if found:
        return None
    return Cause(
        "backend-port-missing",
        use.user,
        f"{subject} on port {use.port}, but the Service has no such port: it has {have}.",
        f"Name one of the ports of Service {name}, or add port {use.port} to it.",
        fail_after=SHORT_WAIT,
        identity=(use.service, use.port),
    )


@rule(BEFORE_INSTALL, ON_CLUSTER)
def broken_ingresses(view: View) -> Iterator[Cause]:
    for ingress in view.judged("Ingress"):
        for cause in (*_missing_class(view, ingress), *_missing_certificates(view, ingress)):
            cause.affected = [ingress]
            yield cause


def _missing_class(view: View, ingress: Object) -> Iterator[Cause]:
    name = dig(ingress, "spec", "ingressClassName")
    if not name or each(ingress, "status", "loadBalancer", "ingress") or not view.absent("IngressClass", "", name):
        return
    classes = view.names("IngressClass")
    yield Cause(
        "ingress-class-missing",
        ingress,
        f"{title(ingress)} has ingressClassName {name}, but IngressClass {name} does not exist, so no controller "
        f"serves it. The cluster's IngressClasses are: {listed(classes)}.",
        f"Name a class that exists, or install the ingress controller for {name}.",
        evidence=[evidence_of(ingress, "spec", f"ingressClassName: {name}")],
        # A test cluster often has no ingress controller at all, on purpose.
        severity="error" if classes else "warning",
        identity=("IngressClass", name),
    )


def _missing_certificates(view: View, ingress: Object) -> Iterator[Cause]:
    namespace = namespace_of(ingress)
    for name in filter(None, (entry.get("secretName") for entry in each(ingress, "spec", "tls"))):
        if not view.absent("Secret", namespace, name):
            continue
        writer = writer_of(view, namespace, name)
        issued = writer or any(key.startswith(_ISSUED_BY) for key in annotations_of(ingress))
        yield Cause(
            "secret-missing",
            stub("Secret", namespace, name),
            f"{title(ingress)} names TLS Secret {name}, which does not exist, so its hosts have no certificate of "
            f"their own.{near_misses(view, 'Secret', namespace, name)}",
            f"Create Secret {name} of type kubernetes.io/tls in namespace {namespace}, or correct secretName.",
            evidence=[evidence_of(ingress, "spec", f"tls.secretName: {name}")],
            severity="info" if issued and (view.before_install or view.age(ingress) < 4 * LONG_WAIT) else "error",
            fail_after=NEVER,
            identity=("Secret", namespace, name),
            missing=Key("Secret", namespace, name),
            caused_by=[key_of(writer)] if writer else [],
        )


@rule(ON_CLUSTER)
def rejected_routes(view: View) -> Iterator[Cause]:
    for route in view.judged(ROUTE):
        verdicts = [
            (router, entry)
            for router in each(route, "status", "ingress")
            for entry in each(router, "conditions")
            if entry.get("type") == "Admitted"
        ]
        if verdicts and all(entry.get("status") == "False" for _, entry in verdicts):
            router, entry = verdicts[0]
            yield Cause(
                "route-rejected",
                route,
                f"Router {router.get('routerName')} rejects Route {name_of(route)} for host "
                f"{dig(route, 'spec', 'host')} with {entry.get('reason')}: {quoted(entry.get('message'))}",
                "Choose a host and path that no older Route claims, or correct what the router names.",
                affected=[route],
                evidence=[
                    evidence_of(route, "status", f"Admitted=False {entry.get('reason')}: {entry.get('message')}")
                ],
                fail_after=SHORT_WAIT,
            )
