# SPDX-License-Identifier: GPL-3.0-or-later
"""Ingresses, Gateway API routes and OpenShift Routes that lead nowhere."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.objects import Object, annotations_of, dig, each, name_of, namespace_of
from ..._snapshot.kinds import ROUTE, Key, key_of, kind_of, stub
from ..facts.controllers import controllers_of
from ..facts.creators import writer_of
from ..facts.service_users import ServiceUse, front_ends
from ..facts.view import View
from ..rule import BEFORE_INSTALL, LONG_WAIT, NEVER, ON_CLUSTER, SHORT_WAIT, Cause, rule
from ..wording import addon_hint, evidence_of, listed, quoted, title
from .references import near_misses
from .services import format_ports, port_named

CODES = {
    "backend-missing": "An Ingress or a route names a Service that does not exist.",
    "backend-port-missing": "An Ingress or a route names a port that the Service lacks.",
    "ingress-class-missing": "An Ingress names an IngressClass that does not exist, or none while none is the default.",
    "route-rejected": "OpenShift's routers do not admit a Route.",
}

_ISSUED_BY = ("cert-manager.io/", "kubernetes.io/tls-acme", "certmanager.k8s.io/")
_DEFAULT = "ingressclass.kubernetes.io/is-default-class"
# Others, such as Traefik, also serve an Ingress that has no class.
_NEED_A_CLASS = ("k8s.io/ingress-nginx", "nginx.org/ingress-controller", "ingress.k8s.aws/alb")
_INGRESS_API = {"spec": {"group": "networking.k8s.io", "names": {"kind": "Ingress", "plural": "ingresses"}}}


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
    hint = "" if classes else addon_hint(name)
    yield Cause(
        "ingress-class-missing",
        ingress,
        f"{title(ingress)} has ingressClassName {name}, but IngressClass {name} does not exist, so no controller "
        f"serves it. The cluster's IngressClasses are: {listed(classes)}.",
        f"Name a class that exists, or install the ingress controller for {name}.{hint}",
        evidence=[evidence_of(ingress, "spec", f"ingressClassName: {name}")],
        # A test cluster often has no ingress controller at all, on purpose.
        severity="error" if classes else "warning",
        identity=("IngressClass", name),
    )


@rule(ON_CLUSTER)
def unserved_ingresses(view: View) -> Iterator[Cause]:
    """A controller that takes an Ingress gives it an address, or writes an event about it."""
    for ingress in filter(view.in_scope, view.judged("Ingress")):
        is_taken = each(ingress, "status", "loadBalancer", "ingress") or view.events(ingress)
        if not is_taken and view.age(ingress) > LONG_WAIT and (cause := _why_unserved(view, ingress)):
            cause.affected, cause.confidence = [ingress], "likely"
            yield cause


def _why_unserved(view: View, ingress: Object) -> Cause | None:
    classes = {name_of(item): item for item in view.all("IngressClass")}
    name = dig(ingress, "spec", "ingressClassName") or annotations_of(ingress).get("kubernetes.io/ingress.class")
    if not name and classes and not any(annotations_of(item).get(_DEFAULT) == "true" for item in classes.values()):
        is_ignored = all(dig(item, "spec", "controller") in _NEED_A_CLASS for item in classes.values())
        return Cause(
            "ingress-class-missing",
            ingress,
            f"{title(ingress)} has no address: it sets no ingressClassName, and no IngressClass is the default.",
            f"Set ingressClassName to one of {listed(classes)}, or give that class the annotation {_DEFAULT}: 'true'.",
            severity="error" if is_ignored else "warning",
        )
    if name not in classes:
        return None
    found = view.cached("ingress controllers", lambda: controllers_of(view, _INGRESS_API, ""))
    running = [workload for workload in found.workloads if workload.desired_replicas]
    controller = dig(classes[name], "spec", "controller")
    return Cause(
        "operator-absent",
        classes[name],
        f"{title(ingress)} has no address, and the controller of IngressClass {name}, {controller}, is not running: "
        "no running workload has permission to update Ingresses.",
        f"Install or start {controller}, or name a class whose controller runs. The IngressClass alone does nothing.",
        severity="warning",
        caused_by=[workload.key for workload in running],
        is_only_symptom=bool(running) or not found.searched,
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
