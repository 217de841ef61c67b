# SPDX-License-Identifier: GPL-3.0-or-later
"""What a connection to each port of a Service has shown."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Literal

from ..._base.objects import Object, condition, dig, each, is_terminating, labels_of, name_of, namespace_of
from ..._snapshot.questions import Connect, ConnectAnswer
from .network_policies import Peer, isolating_policies
from .view import View
from .workloads import is_ready

# `untried` is listed as not covered, and `unknown` is a gap.
PortState = Literal["accepted", "loopback", "dead", "untried", "unknown"]

_MOST_PODS = 5  # of one workload, for one port
_MESH_PROXIES = ("istio-proxy", "linkerd-proxy")
# How long a Ready pod may take to open a port, by the number of signs that its program has finished starting.
_SECONDS_TO_START = (math.inf, 30.0, 10.0)


@dataclass
class Endpoint:
    pod: Object
    number: int
    answer: ConnectAnswer
    state: PortState

    @property
    def declared_by(self) -> list[Object]:
        containers = each(self.pod, "spec", "containers")
        return [c for c in containers if any(port.get("containerPort") == self.number for port in each(c, "ports"))]

    @property
    def container(self) -> Object:
        """The one that has the port. Empty if the pod does not say which."""
        candidates = self.declared_by or each(self.pod, "spec", "containers")
        return candidates[0] if len(candidates) == 1 else {}

    @property
    def seconds_to_start(self) -> float:
        containers = self.declared_by or each(self.pod, "spec", "containers")
        # In a pod with several containers, another port may be a sidecar's.
        is_alone = len(each(self.pod, "spec", "containers")) == 1
        is_listening = self.state == "loopback" or (is_alone and bool(self.answer.listeners))
        return _SECONDS_TO_START[all(map(is_probed, containers)) + is_listening]

    def seconds_ready(self, view: View) -> float:
        return view.since(condition(self.pod, "Ready").get("lastTransitionTime"))


@dataclass
class ServicePort:
    service: Object
    port: Object
    state: PortState
    reason: str = ""  # why it is untried or unknown
    endpoints: list[Endpoint] = field(default_factory=list)  # one for each workload behind it

    @property
    def is_dead(self) -> bool:
        return self.state in ("loopback", "dead")

    @property
    def accepts_everywhere(self) -> bool:
        return {endpoint.state for endpoint in self.endpoints} == {"accepted"}

    def __str__(self) -> str:
        return f"port {self.port.get('port')} of Service {name_of(self.service)}"


def is_probed(container: Object) -> bool:
    return "readinessProbe" in container or "startupProbe" in container


def is_loopback(host: str) -> bool:
    return ip_address(host).is_loopback


def state_of(answer: ConnectAnswer, port: int, has_policy: bool) -> PortState:
    """A refusal alone proves little, because some network plugins refuse what a NetworkPolicy forbids."""
    if answer.outcome == "accepted":
        return "accepted"
    if answer.listeners is not None:
        hosts = [host for host, number in answer.listeners if number == port]
        return "dead" if not hosts else "loopback" if all(map(is_loopback, hosts)) else "untried"
    if answer.outcome == "refused" and (not has_policy or answer.on_loopback is False):
        return "loopback" if answer.on_loopback else "dead"
    return "unknown" if answer.outcome == "forbidden" and not answer.on_loopback else "untried"


def tried_ports(view: View) -> list[ServicePort]:
    return [port for service in view.judged("Service") for port in ports_of(view, service)]


def ports_of(view: View, service: Object) -> list[ServicePort]:
    """In the order of spec.ports. Empty where no connections are made, as for a Service outside the scope."""
    if Connect not in view.snapshot.askable or not view.in_scope(service) or is_terminating(service):
        return []
    ports = each(service, "spec", "ports")
    return view.cached(("ports", id(service)), lambda: [_try_port(view, service, port) for port in ports])


def _try_port(view: View, service: Object, port: Object) -> ServicePort:
    if port.get("protocol", "TCP") != "TCP":
        return ServicePort(service, port, "untried", f"its protocol is {port['protocol']}, and only TCP is tried")
    if dig(service, "spec", "type") == "ExternalName":
        return ServicePort(service, port, "untried", "it names an outside host")
    workloads = _pods_behind(view, service, port)
    if not workloads:
        return ServicePort(service, port, "untried", "no ready pod is behind it")
    endpoints = [endpoint for pods in workloads if (endpoint := _try_workload(view, pods))]
    if len(endpoints) < len(workloads):
        return ServicePort(service, port, "unknown", "the time for connections was over")
    best = min(endpoints, key=lambda e: ("accepted", "untried", "unknown", "loopback", "dead").index(e.state))
    if best.state == "accepted" and _is_in_mesh(best.pod):
        return ServicePort(service, port, "untried", "the proxy of a service mesh accepts in the program's place")
    return ServicePort(service, port, best.state, _why_untried(best.answer), endpoints)


def _pods_behind(view: View, service: Object, port: Object) -> list[list[tuple[Object, int]]]:
    """For each workload, the ready pods to which the Service sends this port, each with the pod's port."""
    namespace = namespace_of(service)
    by_workload: dict[object, list[tuple[Object, int]]] = {}
    for item in view.all("EndpointSlice", namespace):
        if labels_of(item).get("kubernetes.io/service-name") != name_of(service):
            continue
        number = next((p.get("port") for p in each(item, "ports") if p.get("name", "") == port.get("name", "")), None)
        for target in (endpoint.get("targetRef") or {} for endpoint in each(item, "endpoints")):
            pod = view.get("Pod", namespace, target["name"]) if target.get("kind") == "Pod" else None
            if number and pod and is_ready(pod) and not is_terminating(pod):
                by_workload.setdefault(view.workload_of(pod), []).append((pod, number))
    return [sorted(pods, key=lambda pair: name_of(pair[0]))[:_MOST_PODS] for pods in by_workload.values()]


def _try_workload(view: View, pods: list[tuple[Object, int]]) -> Endpoint | None:
    """The other pods are tried only if the first is dead, since some programs listen only on their leader."""
    first = _try_pod(view, *pods[0])
    if not first or first.state not in ("loopback", "dead"):
        return first
    others = [_try_pod(view, pod, number) for pod, number in pods[1:]]
    return next((other for other in others if other and other.state == "accepted"), first)


def _try_pod(view: View, pod: Object, number: int) -> Endpoint | None:
    answer = view.answer(Connect.to(pod, number), essential=False)
    if answer is None:
        return None
    peer = Peer(namespace_of(pod), labels_of(pod), pod["spec"])
    has_policy = answer.outcome == "refused" and bool(isolating_policies(view, "ingress", peer))
    return Endpoint(pod, number, answer, state_of(answer, number, has_policy))


def _is_in_mesh(pod: Object) -> bool:
    containers = each(pod, "spec", "containers") + each(pod, "spec", "initContainers")
    return any(container.get("name") in _MESH_PROXIES for container in containers)


def _why_untried(answer: ConnectAnswer) -> str:
    if answer.outcome == "forbidden":
        return "connecting to it needs the permission to get pods/proxy"
    listens = "the program listens, but " if answer.listeners else ""
    return f"{listens}a NetworkPolicy or a firewall shields it from the API server ({answer.message})"
