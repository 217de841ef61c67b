# SPDX-License-Identifier: GPL-3.0-or-later
"""Services that wait for something other than pods: manual endpoints, a load balancer, or their creation."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.objects import Object, controller_of, dig, each, labels_of, mapping, name_of, namespace_of
from ..._snapshot.kinds import Key
from ..facts.view import View
from ..rule import ON_CLUSTER, Cause, rule
from ..wording import event_evidence, evidence_of, pairs, title
from .references import near_misses

CODES = {
    "load-balancer-pending": "Nothing gives a LoadBalancer Service an address.",
}

_SETTLING_SECONDS = 10
_BALANCER_SECONDS = 60


@rule(ON_CLUSTER)
def services_without_addresses(view: View) -> Iterator[Cause]:
    for service in view.judged("Service"):
        waited = view.age(service)
        is_load_balancer = dig(service, "spec", "type") == "LoadBalancer"
        if is_load_balancer and waited > _BALANCER_SECONDS and not each(service, "status", "loadBalancer", "ingress"):
            yield Cause(
                "load-balancer-pending",
                service,
                f"{title(service)} has type LoadBalancer, and its external IP is still pending: "
                "no cloud or load balancer controller has given it an address.",
                "Install or repair such a controller, for example MetalLB, or use the type NodePort or ClusterIP.",
                evidence=[event_evidence(service, event) for event in view.warnings(service)[:1]],
                severity="warning",
            )
        if not mapping(service, "spec", "selector") and waited > _SETTLING_SECONDS and not controller_of(service):
            yield from _forgot_selector(view, service)


def _forgot_selector(view: View, service: Object) -> Iterator[Cause]:
    same_name = [
        w for w in view.workloads_in(namespace_of(service)) if w.name == name_of(service) and w.desired_replicas
    ]
    if same_name and has_no_endpoints(view, service):
        yield Cause(
            "service-selects-nothing",
            service,
            f"{title(service)} has no endpoints: it has no selector, and nobody has written an EndpointSlice for it.",
            f"To reach {same_name[0].title}, give it the selector {pairs(same_name[0].labels)}.",
            affected=[service],
            evidence=[evidence_of(service, "spec", "no selector")],
            confidence="likely",
            caused_by=[same_name[0].key],
        )


def has_no_endpoints(view: View, service: Object) -> bool:
    """For a Service without a selector."""
    if mapping(service, "spec", "selector") or dig(service, "spec", "type") == "ExternalName":
        return False
    slices = view.all("EndpointSlice", namespace_of(service))
    own = [item for item in slices if labels_of(item).get("kubernetes.io/service-name") == name_of(service)]
    return view.covers("EndpointSlice", namespace_of(service)) and not any(each(item, "endpoints") for item in own)


@rule(ON_CLUSTER)
def missing_headless_services(view: View) -> Iterator[Cause]:
    for workload in (workload for workload in view.active if workload.kind == "StatefulSet"):
        key = Key("Service", workload.namespace, dig(workload.obj, "spec", "serviceName") or "")
        if key.name and view.absent(*key):
            yield Cause(
                "service-missing",
                workload.obj,
                f"{workload.title} has serviceName {key.name}, but no such Service exists, so its pods have no DNS "
                f"names of their own.{near_misses(view, *key)}",
                f"Create a headless Service {key.name} (clusterIP: None) that selects its pods.",
                severity="warning" if workload.desired_replicas > 1 else "info",
                identity=key,
            )
