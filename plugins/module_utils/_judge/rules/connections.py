# SPDX-License-Identifier: GPL-3.0-or-later
"""Callers that fail because of what they call: names, ports, DNS settings and NetworkPolicies."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..._base.objects import Object, condition, dig, each, epoch, name_of, namespace_of
from ..._snapshot.kinds import Key, key_of, stub
from ..facts.addresses import Address, Symptom, addresses_in_log, configured_addresses, symptom_of
from ..facts.container_state import Container, containers_in
from ..facts.creators import writer_of
from ..facts.network_policies import Block, blocking_policy, dns_block
from ..facts.settings import command_line, environment, probe_commands
from ..facts.view import View
from ..facts.workloads import Workload
from ..messages.log_lines import RECENT_SECONDS
from ..rule import LONG_WAIT, NEVER, ON_CLUSTER, Cause, rule, still_starting
from ..wording import evidence_of, kubectl, listed, pairs, quoted, sentence, target, title
from .references import near_misses
from .service_endpoints import has_no_endpoints
from .services import format_ports, meant_service, port_named

CODES = {
    "service-missing": "A program calls, or a StatefulSet names, a Service that does not exist.",
    "wrong-address": "A program calls an existing Service by the wrong port, domain or host name.",
    "dns-policy": "A pod's DNS settings bypass cluster DNS.",
    "peers-not-published": (
        "Pods need each other's DNS names to become Ready, but their headless Service publishes only Ready pods."
    ),
    "network-policy-blocks": "A NetworkPolicy blocks a call, or DNS.",
    "dependency-scaled-down": "A program calls a Service whose workload is scaled to zero.",
    "dependency-unreachable": "A program cannot reach what it calls, and the objects do not show why.",
}

_LOOPBACK = ("localhost", "127.0.0.1")
_ANSWERED = {
    "dns": re.compile(r"no such host|NXDOMAIN|ENOTFOUND"),
    "http": re.compile(r"\b50[0234] (Internal|Bad Gateway|Service Unavailable|Gateway Time)"),
}
_CLUSTER_DNS = Key("Service", "kube-system", "kube-dns")


@dataclass
class _Call:
    view: View
    container: Container
    address: Address
    symptom: Symptom
    line: str = ""  # of the log

    @property
    def caller(self) -> Workload:
        return self.container.workload

    @property
    def got_answer(self) -> bool:
        """An answer shows that no NetworkPolicy dropped the request: not every network plugin enforces them."""
        return bool(_ANSWERED["dns" if self.symptom == "dns" else "http"].search(self.line))

    @property
    def subject(self) -> str:
        origin = f", set in {self.address.origin}" if self.address.origin else ""
        return f"{sentence(self.container.title)} cannot reach {self.address}{origin}"

    def fault(self, code: str, reason: str, fix: str, at: Object | None = None) -> Cause:
        return Cause(code, at or self.caller.obj, f"{self.subject}: {reason}", fix, fail_after=LONG_WAIT)


@rule(ON_CLUSTER)
def failing_calls(view: View) -> Iterator[Cause]:
    """Checks Ready pods. Logs are full of temporary errors, so an error must repeat, and an object must explain it."""
    for container in view.healthy_containers:
        recent = [line for line in view.log(container)[-30:] if view.now - (line.time or view.now) < RECENT_SECONDS]
        failures = [line.text for line in recent if symptom_of(line.text)]
        persists = len(failures) >= 2 and any(symptom_of(line.text) for line in recent[-3:])
        cause = failed_call(view, container, failures[-4:]) if persists else None
        if cause and cause.code != "dependency-unreachable":
            cause.affected, cause.fail_after = [*cause.affected, *_with_services(view, container.workload)], NEVER
            cause.severity = "warning" if cause.confidence == "likely" else cause.severity
            yield cause
        elif cause and cause.caused_by:
            cause.is_only_symptom, cause.affected = True, _with_services(view, container.workload)
            yield cause


def _with_services(view: View, workload: Workload) -> list[Object]:
    """The workload and its Services: although it is Ready, its own callers get errors."""
    return [workload.obj, *(s for s in view.all("Service", workload.namespace) if workload in view.backends(s))]


def failed_call(view: View, container: Container, lines: Sequence[str], scripted_only: bool = False) -> Cause | None:
    """Why the calls in these log lines fail. If the lines name no address, the container's settings are used.

    With `scripted_only`, a setting counts only when the container's command or a probe uses it.
    """
    symptoms = [(line, symptom) for line in reversed(lines) if (symptom := symptom_of(line))]
    line, symptom = min(symptoms, key=lambda pair: pair[1] == "waiting", default=("", "waiting"))
    settings = environment(view, container.workload, container.spec)
    command = f"{command_line(container.spec, settings)} {probe_commands(container.spec, settings)}"
    configured = configured_addresses(command, settings)
    logged = [_with_origin(view, container, a, configured) for text, _ in symptoms for a in addresses_in_log(text)]
    calls = [_Call(view, container, address, symptom, line) for address in dict.fromkeys(logged)]
    if not calls:  # a program may be configured with addresses that it does not need
        configured = [address for address in configured if not scripted_only or address.host in command]
        mentioned = [address for address in configured if any(address.host.split(".")[0] in text for text in lines)]
        guesses = [address for address in mentioned or configured if address.host not in _LOOPBACK or symptoms]
        calls = [_Call(view, container, address, symptom, line) for address in guesses]
    causes = [cause for call in calls[:6] if (cause := _trace(call))]
    if not causes:
        return None
    cause = min(causes, key=lambda cause: (cause.code == "dependency-unreachable", not cause.caused_by))
    if line:
        cause.summary += f" Its log says {quoted(line)}."
        cause.evidence = [evidence_of(container.pod, "log", line)]
    return cause


def _with_origin(view: View, container: Container, address: Address, configured: list[Address]) -> Address:
    """Finds the setting behind a logged address, which may have gained a search domain or become an IP address."""
    service = service_for(view, container.namespace, address.host)
    for known in configured:
        same = service is not None and service_for(view, container.namespace, known.host) is service
        if same or address.host == known.host or address.host.startswith(f"{known.host}."):
            return Address(known.host, address.port or known.port, known.origin)
    return address


def _service_keys(namespace: str, host: str) -> list[Key]:
    """What a name may stand for: service, service.namespace or pod.service, each with or without .svc and more."""
    stem, is_qualified, _ = f"{host}.".partition(".svc.")
    labels = stem.rstrip(".").split(".")
    if is_qualified:
        return [Key("Service", labels[-1], labels[-2])] if len(labels) > 1 else [Key("Service", namespace, labels[0])]
    keys = [Key("Service", namespace, labels[-1])] if len(labels) <= 2 else []
    return keys + ([Key("Service", labels[-1], labels[-2])] if len(labels) in (2, 3) else [])


def service_for(view: View, namespace: str, host: str) -> Object | None:
    if re.fullmatch(r"[\d.]+", host):
        return next((s for s in view.loaded("Service") if dig(s, "spec", "clusterIP") == host), None)
    return next(filter(None, (view.get(*key) for key in _service_keys(namespace, host))), None)


def _trace(call: _Call) -> Cause | None:
    view, host = call.view, call.address.host
    if host in _LOOPBACK:
        return _to_itself(call)
    service = service_for(view, call.caller.namespace, host)
    if service is None:
        return _unknown_host(call)
    if call.symptom in ("dns", "waiting") and (cause := _unresolved(call, service)):
        return cause
    return _unanswered(call, service)


def _to_itself(call: _Call) -> Cause | None:
    siblings = [c for c in containers_in(call.caller, call.container.pods) if c.name != call.container.name]
    if any(sibling.has_crashed or sibling.waiting for sibling in siblings if not call.container.is_init):
        cause = call.fault("dependency-unreachable", "another container of its pod is down.", "Fix that container.")
        cause.caused_by, cause.fail_after = [key_of(call.container.pod)], NEVER
        return cause
    services = [s for s in call.view.all("Service", call.caller.namespace) if port_named(s, call.address.port)]
    others = [service for service in services if call.caller not in call.view.backends(service)]
    if not others or len(each(call.container.pod_spec, "containers")) > 1:
        return None
    name = name_of(others[0])
    reason = f"localhost is its own pod, while port {call.address.port} is served by Service {name}."
    return call.fault("wrong-address", reason, f"Call {name}:{call.address.port} instead of localhost.")


def _unknown_host(call: _Call) -> Cause | None:
    view, host, namespace = call.view, call.address.host, call.caller.namespace
    keys = _service_keys(namespace, host)
    spaces = {namespace_of(obj) for obj in view.loaded("Service")} | {namespace, "default"}
    inside = [key for key in keys[-1:] if "." not in host or ".svc" in host or key.namespace in spaces]
    inside += keys[:1] if re.match(r"[^.]+-\d+\.[^.]+$", host) else []
    if not inside or re.fullmatch(r"[\d.]+", host) or not view.absent(*inside[0]):
        return _outside(call)
    key = inside[0]
    near: str | None
    if key.namespace != namespace and view.get("Service", namespace, key.name):
        hints, near = f" Service {key.name} is in namespace {namespace}.", f"{key.name}.{namespace}"
    else:
        near = meant_service(view, key, call.address.port, call.caller)
        hints = near_misses(view, *key, near)
        near = near or next((f"{key.name}.{space}" for space in view.namespaces_with("Service", key.name)), None)
    unexposed = [w for w in view.workloads_in(key.namespace) if key.name in (w.name, dig(w.obj, "spec", "serviceName"))]
    hints += "".join(f" {workload.title} runs without such a Service." for workload in unexposed[:1])
    cause = call.fault(
        "service-missing",
        f"the name does not resolve in DNS, because no Service {key.name} exists in namespace {key.namespace}.{hints}",
        (f"Use the host name {near}" if near else "Correct the host name")
        + f", or create Service {key.name}. A short name resolves only within the caller's own namespace.",
    )
    cause.identity, cause.affected = key, [stub(*key)]
    cause.confidence = "proven" if near or unexposed or call.address.origin else "likely"
    if writer := writer_of(view, key.namespace, key.name):
        cause.caused_by, cause.fail_after = [key_of(writer)], NEVER
    return cause


def _outside(call: _Call) -> Cause | None:
    if call.symptom == "dns" and not call.got_answer and (block := dns_block(call.view, call.caller)):
        return _blocked(call, block, "DNS (UDP and TCP port 53)")
    if call.symptom == "waiting":
        return None
    what = {
        "dns": "the name does not resolve in DNS",
        "refused": "the connection is refused",
        "timeout": "it times out",
    }
    fix = "Correct the address, or make it reachable from the cluster."
    cause = call.fault("dependency-unreachable", f"{what[call.symptom]}, and it is not a Service of this cluster.", fix)
    cause.fail_after, cause.identity = NEVER, (call.caller.namespace, call.address.host)
    return cause


def _unresolved(call: _Call, service: Object) -> Cause | None:
    """Why the name of a Service that exists does not resolve."""
    spec, host = call.container.pod_spec, call.address.host
    policy = spec.get("dnsPolicy") or "ClusterFirst"
    if re.fullmatch(r"[\d.]+", host):
        return None
    if (
        policy == "Default"
        or (policy == "ClusterFirst" and spec.get("hostNetwork"))
        or (policy, call.symptom) == ("None", "dns")
    ):
        right = "ClusterFirstWithHostNet" if spec.get("hostNetwork") else "ClusterFirst"
        setting = f"hostNetwork: true and dnsPolicy: {policy}" if spec.get("hostNetwork") else f"dnsPolicy: {policy}"
        servers = listed(dig(spec, "dnsConfig", "nameservers") or (), "the node's resolver")
        reason = f"with {setting} the pod asks {servers} instead of cluster DNS, so {title(service)} does not resolve."
        cause = call.fault("dns-policy", reason, f"Set dnsPolicy: {right} in the pod template.")
        cause.commands = [] if policy == "None" else call.caller.patch_pods({"dnsPolicy": right})
        return cause
    if not call.got_answer and (block := dns_block(call.view, call.caller)):
        return _blocked(call, block, "DNS (UDP and TCP port 53)")
    if alias := dig(service, "spec", "externalName"):
        reason = f"{title(service)} is an ExternalName for {alias}, which does not resolve in DNS."
        if call.symptom == "dns" and not service_for(call.view, "", alias):
            return call.fault("wrong-address", reason, "Correct the Service's externalName.", service)
    domain = host.partition(".svc.")[2].rstrip(".")
    if call.symptom == "dns" and domain not in ("", "cluster.local"):
        reason = f"{title(service)} exists, so {domain} is probably not this cluster's DNS domain."
        return call.fault("wrong-address", reason, f"Use {host.partition('.svc.')[0]}.svc, which needs no domain.")
    return _peer_name(call, service)


def _peer_name(call: _Call, service: Object) -> Cause | None:
    """Names of single pods, as the members of a StatefulSet use them."""
    sets = [w for w in call.view.backends(service) if w.kind == "StatefulSet"]
    headless = dig(service, "spec", "clusterIP") == "None"
    for workload in sets if not call.address.host.startswith(f"{name_of(service)}.") else ():
        governing = dig(workload.obj, "spec", "serviceName")
        if call.address.host.startswith(f"{workload.name}-") and governing != name_of(service):
            reason = (
                f"{workload.title} has serviceName {governing}, so its pods get no DNS names under {title(service)}."
            )
            fix = f"Create the StatefulSet again with serviceName: {name_of(service)}, naming a headless Service."
            return call.fault("wrong-address", reason, fix, workload.obj)
    deadlocked = call.caller in sets and not call.caller.ready_pods
    if headless and deadlocked and not dig(service, "spec", "publishNotReadyAddresses"):
        reason = f"headless {title(service)} publishes DNS names only for Ready pods, and they need them to get Ready."
        return call.fault("peers-not-published", reason, "Set publishNotReadyAddresses: true on the Service.", service)
    return None


def _unanswered(call: _Call, service: Object) -> Cause | None:
    view, port = call.view, call.address.port
    entry = port_named(service, port) if port else next(iter(each(service, "spec", "ports")), None)
    proxied = dig(service, "spec", "clusterIP") not in ("None", None)
    if port and not entry and proxied:
        reason = f"{title(service)} has no port {port}, only {format_ports(service)}."
        cause = call.fault(
            "wrong-address", reason, f"Call port {format_ports(service)}, or add port {port} to the Service."
        )
        cause.identity = (key_of(service), port)
        return cause
    if call.symptom == "dns" and (resolver := view.get(*_CLUSTER_DNS)) and resolver is not service:
        for idle in (workload for workload in view.backends(resolver)[:1] if not workload.desired_replicas):
            reason = f"cluster DNS is down, because {idle.title} in kube-system is scaled to 0 replicas."
            return call.fault("dependency-scaled-down", reason, f"Scale {idle.title} up.", idle.obj)
    backends = view.backends(service)
    if backends and not any(backend.desired_replicas for backend in backends):
        idle = backends[0]
        reason = f"{title(service)} has no endpoints, because {idle.title} is scaled to 0 replicas."
        cause = call.fault("dependency-scaled-down", reason, f"Scale {idle.title} up.", idle.obj)
        cause.commands = [kubectl(idle.namespace, "scale", target(idle.obj), "--replicas=1")]
        return cause
    arrival = (entry or {}).get("targetPort", port) if proxied else port
    blocks = [blocking_policy(view, call.caller, backend, arrival) for backend in backends]
    if blocks and all(blocks) and blocks[0] and not call.got_answer:
        return _blocked(call, blocks[0], f"{backends[0].title} ({pairs(backends[0].labels)}) on port {arrival}")
    if proxied and has_no_endpoints(view, service):
        reason = f"{title(service)} has no selector, and nobody has written endpoints for it."
        return call.fault(
            "service-selects-nothing", reason, "Give it a selector, or create its EndpointSlice.", service
        )
    is_up = any(backend.ready_pods for backend in backends)
    if call.caller in backends or (call.symptom == "waiting" and is_up and not call.container.has_crashed and not port):
        return None
    came_up = (epoch(condition(pod, "Ready").get("lastTransitionTime")) for b in backends for pod in b.ready_pods)
    if call.container.has_crashed and min(filter(None, came_up), default=0) > call.container.ended_at - 3 > 0:
        return still_starting(call.caller.obj, f"it failed before {title(service)} was up, and will be restarted")
    state = "has Ready pods now" if is_up else "has no Ready pod"
    cause = call.fault(
        "dependency-unreachable", f"{title(service)} {state}.", f"Check what {title(service)} serves there."
    )
    cause.confidence, cause.fail_after, cause.identity = "likely", NEVER, call.container.identity
    cause.caused_by = [
        key_of(service),
        *([_CLUSTER_DNS] if call.symptom == "dns" and view.load_namespace("kube-system") else []),
    ]
    return cause


def _blocked(call: _Call, block: Block, destination: str) -> Cause:
    reason = (
        f"{title(block.policy)} blocks {block.direction} traffic from its pods ({pairs(call.caller.labels)}) "
        f"to {destination}. It allows only: {block.allows()}."
    )
    fix = f"Add an {block.direction} rule that allows this traffic, to {title(block.policy)} or in a policy of its own."
    return call.fault("network-policy-blocks", reason, fix, block.policy)


@rule(ON_CLUSTER)
def blocked_by_policy(view: View) -> Iterator[Cause]:
    """Calls that the settings name and a policy forbids, although no log shows an error yet."""
    for container in view.healthy_containers if view.loaded("NetworkPolicy") else ():
        settings = environment(view, container.workload, container.spec)
        for address in configured_addresses(command_line(container.spec, settings), settings):
            service = service_for(view, container.namespace, address.host) if address.host not in _LOOPBACK else None
            cause = _trace(_Call(view, container, address, "waiting")) if service else None
            if cause and cause.code == "network-policy-blocks":
                cause.severity, cause.confidence, cause.affected = "warning", "likely", [container.workload.obj]
                yield cause
