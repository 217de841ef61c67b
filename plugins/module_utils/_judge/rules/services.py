# SPDX-License-Identifier: GPL-3.0-or-later
"""Services that select nothing, or send traffic to a port where nothing listens."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..._base.findings import SEVERITIES
from ..._base.objects import (
    Object,
    controller_of,
    dig,
    each,
    is_terminating,
    labels_of,
    mapping,
    name_of,
    namespace_of,
)
from ..._base.suggest import nearest
from ..._snapshot.kinds import Key, key_of
from ..._snapshot.questions import PortAccepts
from ..facts.container_state import Container
from ..facts.creators import may_get_other_pods, ordinal_of, permitted_workloads
from ..facts.listening import Listening, listening, resolve_port
from ..facts.service_ports import ports_of
from ..facts.settings import PROBES, environment
from ..facts.view import View
from ..facts.workloads import Workload
from ..rule import BEFORE_INSTALL, LONG_WAIT, NEVER, ON_CLUSTER, SHORT_WAIT, Cause, rule
from ..wording import evidence_of, listed, pairs, replace, title

CODES = {
    "listens-on-loopback": "A program listens only on the loopback address.",
    "service-selects-nothing": "A Service has no endpoints, because its selector matches no pod.",
    "service-selects-too-much": "A Service also selects pods that do not serve its port.",
    "service-port-mismatch": "A Service's targetPort or protocol is not what the pods serve.",
}

# Labels that a controller puts on pods while they run, so that no template has them.
_RUN_TIME_LABELS = ("role", "leader", "master", "primary", "active", "pod-name", "pod-index", "hash", "job-name")
_POD_NAME = "statefulset.kubernetes.io/pod-name"
_POD_INDEX = "apps.kubernetes.io/pod-index"
_SHARED_LABELS = ("instance", "release", "managed-by", "part-of", "heritage", "chart", "version")


@rule(BEFORE_INSTALL, ON_CLUSTER)
def broken_services(view: View) -> Iterator[Cause]:
    for service in view.judged("Service"):
        selector = mapping(service, "spec", "selector")
        if not selector or dig(service, "spec", "type") == "ExternalName" or is_terminating(service):
            continue
        backends = view.backends(service) or _stateful_sets_selected(view, service, selector)
        if not backends and (view.covers("Pod", namespace_of(service)) or view.before_install):
            causes = [_selects_nothing(view, service, selector)]
        else:
            running = [backend for backend in backends if backend.desired_replicas]
            causes = list(_wrong_ports(view, service, running)) if running else []
        for cause in causes[:1]:
            cause.affected = [service]
            cause.evidence = [
                evidence_of(service, "spec", f"selector {pairs(selector)}; ports {format_ports(service)}")
            ]
            yield cause


def port_named(service: Object, port: object) -> Object | None:
    """A Service's port, by its number or name."""
    ports = each(service, "spec", "ports")
    return next((item for item in ports if str(port) in (str(item.get("port")), item.get("name"))), None)


def meant_service(view: View, missing: Key, port: int | None, caller: Workload | None) -> str | None:
    """The Service that a wrong host name was meant for. The names in a release share a long prefix, so the port and
    the words that set a name apart count for more than its spelling.
    """
    services = {name_of(service): service for service in view.all("Service", missing.namespace)}
    own = [name for name, service in services.items() if caller in view.backends(service)]
    wanted = set(missing.name.split("-")).difference(*(name.split("-") for name in own))

    def fit(name: str) -> tuple[bool, int, bool]:
        shared = [word for word in wanted for part in name.split("-") if word.startswith(part) or part.startswith(word)]
        is_headless = dig(services[name], "spec", "clusterIP") == "None"
        return bool(port and port_named(services[name], port)), len(shared), not is_headless

    fits = {name: fit(name) for name in services if name not in own}
    highest = max(fits.values(), default=None)
    best = [name for name, found in fits.items() if found == highest]
    if best and (fits[best[0]][1] or (fits[best[0]][0] and len(best) == 1 and port not in (80, 443, 8080))):
        return nearest(missing.name, best, 0)
    return nearest(missing.name, services)


def format_ports(service: Object) -> str:
    ports = each(service, "spec", "ports")
    return listed(f"{item.get('port')} ({item['name']})" if item.get("name") else item.get("port") for item in ports)


def _stateful_sets_selected(view: View, service: Object, selector: Object) -> list[Workload]:
    """A StatefulSet labels each of its pods with the pod's name and index, so its template has neither."""
    own = {key: value for key, value in selector.items() if key not in (_POD_NAME, _POD_INDEX)}
    if not view.before_install or own == selector:
        return []
    candidates = (w for w in view.selected(namespace_of(service), own) if w.kind == "StatefulSet")
    pods = {w: str(selector.get(_POD_NAME) or f"{w.name}-{selector[_POD_INDEX]}") for w in candidates}
    return [workload for workload, pod in pods.items() if ordinal_of(workload.obj, pod) is not None]


def _selects_nothing(view: View, service: Object, selector: Object) -> Cause:
    namespace = namespace_of(service)
    candidates = view.cached(("distinct", namespace), lambda: _distinct(view.workloads_in(namespace)))
    near = max(candidates, key=lambda w: _likeness(service, selector, w), default=None)
    summary = f"{title(service)} has no endpoints: its selector {pairs(selector)} matches no pod's labels."
    cause = Cause(
        "service-selects-nothing", service, summary, "Deploy the pods that it is for, or correct its selector."
    )
    unmet = dict(selector)
    if near and _likeness(service, selector, near) >= 1:
        unmet = {key: value for key, value in selector.items() if near.labels.get(key) != value}
        actual = listed(f"{key}={near.labels[key]}" if key in near.labels else f"no label {key}" for key in unmet)
        right = mapping(near.obj, "spec", "selector", "matchLabels") or near.labels
        cause.summary += f" It asks for {pairs(unmet)}, and the pods of {near.title} have {actual}."
        cause.fix = f"Set the Service's selector to {pairs(right)}, or give the pods the labels that it selects."
        cause.commands = [replace(service, "/spec/selector", right)]
        cause.fail_after = 2 * SHORT_WAIT
    else:
        near, cause.confidence = None, "likely"
    set_later = all(key.endswith(_RUN_TIME_LABELS) and not (near and key in near.labels) for key in unmet)
    if view.before_install:
        _allow_for_run_time(view, cause, near, set_later or (near is not None and _labels_its_pods(view, near, unmet)))
    elif controller_of(service):
        cause.severity, cause.commands, cause.fail_after = "info", [], NEVER  # its pods or labels come at run time
    elif set_later and near:
        cause.caused_by, cause.commands, cause.fail_after = [near.key], [], NEVER
    elif not near and not view.covers("Pod", namespace):
        cause.severity = "warning"
    return cause


def _labels_its_pods(view: View, workload: Workload, unmet: Object) -> bool:
    """As Patroni or Vault label their leader."""
    is_only_absent = not set(unmet) & set(workload.labels)
    return is_only_absent and bool(permitted_workloads(view, ("patch", "update"), "", "pods", workload.namespace))


def _allow_for_run_time(view: View, cause: Cause, near: Workload | None, is_labelled_later: bool) -> None:
    """Before an install it is an error only if the Service is clearly meant for one of the release's workloads."""
    service, namespace = cause.at, namespace_of(cause.at)
    selector, targets = mapping(service, "spec", "selector"), _targets(service)
    neighbours = [workload for workload in view.install.workloads if workload.namespace == namespace]
    has_namesake = any(workload.name == name_of(service) for workload in neighbours)
    is_meant = has_namesake or any(
        any(labels_of(workload.pod_template).get(key) == value for key, value in selector.items())
        or any(port.get(part) in targets[:1] for port in workload.container_ports for part in ("name", "containerPort"))
        for workload in neighbours
    )
    if is_labelled_later:
        cause.severity, note = "info", "Its pods may get those labels at run time."
    elif not neighbours and namespace != view.install.namespace:
        cause.severity, note = "info", "It is for pods that the release does not bring."
    elif not has_namesake and may_get_other_pods(view, namespace):
        cause.severity, note = (
            "warning" if near and is_meant else "info",
            "An operator may create its pods at run time.",
        )
    elif not is_meant:
        cause.severity, note = "warning", "It may be for pods that are installed separately."
    else:
        return
    cause.summary, cause.confidence = f"{cause.summary} {note}", "likely"


def _targets(service: Object) -> list[object]:
    return [port.get("targetPort") or port.get("port") for port in each(service, "spec", "ports")]


def _distinct(workloads: list[Workload]) -> list[Workload]:
    """Bare pods with the same labels are taken for replicas of one another."""
    return list({w.key if w.kind != "Pod" else str(w.labels): w for w in workloads}.values())


def _likeness(service: Object, selector: Object, workload: Workload) -> float:
    score = 1.5 if nearest(name_of(service), [workload.name], 0.8) or workload.name == name_of(service) else 0.0
    values = [str(value) for value in workload.labels.values()]
    for key, value in selector.items():
        weight = 0.3 if key.endswith(_SHARED_LABELS) else 1.0
        if workload.labels.get(key) == value:
            score += 2 * weight
        elif str(value) in values or nearest(str(value), [str(workload.labels.get(key))], 0.7):
            score += weight
    return score - workload.is_batch


@dataclass
class _PodPorts:
    """What is known of the ports of one workload's pods."""

    workload: Workload
    names: dict[str, int] = field(default_factory=dict)
    declared: dict[int, set[str]] = field(default_factory=dict)  # protocols by number
    probed: set[int] = field(default_factory=set)
    heard: Listening = field(default_factory=Listening)  # by all containers together
    heard_instead: dict[int, set[int]] = field(default_factory=dict)  # where the container that has a port listens
    known: list[int] = field(default_factory=list)  # empty when nothing tells where the main container listens

    def serves(self, port: int) -> bool:
        return port in self.declared or port in self.probed or self.heard.mentions(port)


def _ports_of(view: View, workload: Workload) -> _PodPorts:
    served = _PodPorts(workload)
    pods = [] if view.before_install else workload.ready_pods[:1]
    pod_spec = mapping(pods[0], "spec") if pods else workload.spec
    sidecars = [spec for spec in each(pod_spec, "initContainers") if spec.get("restartPolicy") == "Always"]
    known, reachable = [], set()
    for spec in (*each(pod_spec, "containers"), *sidecars):
        for port in each(spec, "ports"):
            served.names[port.get("name", "")] = port.get("containerPort", 0)
            served.declared.setdefault(port.get("containerPort", 0), set()).add(port.get("protocol") or "TCP")
        handlers = (mapping(spec, probe, kind) for probe in PROBES for kind in ("httpGet", "tcpSocket", "grpc"))
        probed = set(filter(None, (resolve_port(spec, handler.get("port")) for handler in handlers if handler)))
        own = probed | {port.get("containerPort", 0) for port in each(spec, "ports")}
        log = view.log_if_loaded(Container(workload, pods, spec)) if pods else []
        heard = listening(spec, environment(view, workload, spec), log)
        served.probed |= probed
        served.heard.main |= heard.main
        served.heard.loopback.update(heard.loopback)
        served.heard.text += f" {heard.text}"
        served.heard_instead.update(dict.fromkeys(own, heard.main))
        known.append(heard.main or own)
        reachable |= (heard.open | own) - set(heard.loopback)
    # A proxy in the pod may serve, on the pod's address, the port that the program has on loopback.
    served.heard.loopback = {port: host for port, host in served.heard.loopback.items() if port not in reachable}
    served.known = sorted(set().union(*known)) if known and known[0] else []
    return served


def _wrong_ports(view: View, service: Object, backends: list[Workload]) -> Iterator[Cause]:
    ports = each(service, "spec", "ports")
    headless = dig(service, "spec", "clusterIP") == "None"
    every = [_ports_of(view, backend) for backend in _distinct(backends)] if ports else []
    targets = _targets(service)
    causes = []
    tried = ports_of(view, service)
    for index, (port, wanted) in enumerate(zip(ports, targets)):
        if tried and (tried[index].is_dead or tried[index].accepts_everywhere):
            continue  # a connection has settled what the guesses below are about
        if isinstance(wanted, int):
            right = [served for served in every if served.serves(wanted)]
        else:
            right = [served for served in every if wanted in served.names]
        if right:
            number = wanted if isinstance(wanted, int) else right[0].names[str(wanted)]
            cause = _listens_elsewhere(view, service, port, number, right[0], len(ports))
            cause = cause or (
                _selects_too_much(view, service, number, right, every) if wanted == number and not headless else None
            )
        elif isinstance(wanted, int) and any(_accepts(view, served.workload, wanted) for served in every):
            cause = None
        else:
            cause = _no_such_port(service, index, targets, max(every, key=lambda served: len(served.known)))
        if cause is None:
            continue
        if cause.code == "service-port-mismatch":
            cause.field = ("spec", "ports", index, "targetPort")
        if headless and isinstance(wanted, int):
            cause.severity = "info"  # clients of a headless Service go straight to the pod, on a port of their choice
        elif view.before_install and (right or isinstance(wanted, int)):
            # Only the running program shows where it listens. Its command line and containerPort are claims.
            is_undeclared = not right and _is_second_service(view, service, every)
            cause.severity, cause.confidence = "info" if is_undeclared else "warning", "likely"
        causes.append(cause)
    yield from sorted(causes, key=lambda cause: SEVERITIES.index(cause.severity))


def _accepts(view: View, workload: Workload, port: int) -> bool:
    """A running pod can refute what its spec and its command line suggest."""
    pods = [] if view.before_install else workload.ready_pods[:1]
    return any(view.answer(PortAccepts(workload.namespace, name_of(pod), port), essential=False) for pod in pods)


def _is_second_service(view: View, service: Object, every: list[_PodPorts]) -> bool:
    """Whether another Service reaches these pods, while this one's ports are named like none of theirs."""
    spellings = [spelling for served in every for spelling in (*served.names, *served.declared) if spelling]
    if any(port.get("name") in spellings for port in each(service, "spec", "ports")):
        return False
    workloads = {served.workload for served in every}
    return any(
        any(target in spellings for target in _targets(other)) and workloads & set(view.backends(other))
        for other in view.loaded("Service", namespace_of(service))
        if other is not service and dig(other, "spec", "clusterIP") != "None"
    )


def _no_such_port(service: Object, index: int, targets: list[object], served: _PodPorts) -> Cause | None:
    wanted, port = targets[index], service["spec"]["ports"][index]
    taken = {served.names.get(str(other), other) for other in targets}
    spare = [number for number in served.known if number not in taken]
    have = listed(f"{name} ({number})" for name, number in served.names.items() if name)
    subject = f"{title(service)} sends port {port.get('port')} to targetPort {wanted}"
    if isinstance(wanted, str):
        summary = f"{subject}, but no container port of {served.workload.title} has that name. Its named ports: {have}."
    elif served.known:
        verb = "listens on" if served.heard.main else "declares only"
        summary = f"{subject}, but {served.workload.title} {verb} port {listed(served.known)}."
    else:
        return None
    proven = isinstance(wanted, str)
    # A program may serve more ports than it declares: a doubt remains while the Service's other ports are right.
    useless = len(targets) == 1 or not taken & {*served.known} or (spare and (proven or served.heard.main))
    return Cause(
        "service-port-mismatch",
        service,
        summary,
        f"Set targetPort to {listed(spare or served.known, 'the number of the port that the container listens on')}, "
        f"or make the container {'name its port' if proven else 'listen on'} {wanted}.",
        commands=[replace(service, f"/spec/ports/{index}/targetPort", spare[0])] if len(spare) == 1 else [],
        severity="error" if useless else "warning",
        confidence="proven" if proven else "likely",
        fail_after=SHORT_WAIT if proven else NEVER,
    )


def _listens_elsewhere(
    view: View, service: Object, port: Object, number: int, served: _PodPorts, count: int
) -> Cause | None:
    """The port is declared, but the program says that it listens elsewhere."""
    heard, workload = served.heard, served.workload
    subject = f"{title(service)} sends port {port.get('port')} to port {number} of {workload.title}"
    protocol = port.get("protocol") or "TCP"
    if number in heard.loopback and number not in served.probed:
        return loopback_cause(workload, number, heard.loopback[number], f"{subject}, but that")
    if count == 1 and protocol not in served.declared.get(number, {protocol}):
        other = listed(served.declared[number])
        summary = f"{subject} with protocol {protocol}, but the container declares that port as {other}."
        return Cause(
            "service-port-mismatch",
            service,
            summary,
            f"Set the Service port's protocol to {other}.",
            confidence="likely",
        )
    instead = served.heard_instead.get(number, set())
    if count > 1 or not instead or heard.mentions(number) or instead & set(served.declared):
        return None
    if (number in served.probed and workload.ready_pods) or _accepts(view, workload, number):
        return None
    return Cause(
        "service-port-mismatch",
        service,
        f"{subject} (its targetPort), but the program listens on port {listed(sorted(instead))}.",
        f"Set targetPort and containerPort to {listed(sorted(instead))}, or make the program listen on {number}.",
        confidence="likely",
        caused_by=[key_of(service)],
    )


def loopback_cause(workload: Workload, port: int, host: str, lead: str) -> Cause:
    return Cause(
        "listens-on-loopback",
        workload.obj,
        f"{lead} listens only on {host}:{port}, the loopback (localhost) address, "
        "which neither a Service nor a probe can reach.",
        f"Make the program bind to 0.0.0.0:{port}, all interfaces.",
        fail_after=LONG_WAIT / 3,
    )


def _selects_too_much(
    view: View, service: Object, number: int, right: list[_PodPorts], every: list[_PodPorts]
) -> Cause | None:
    """A selector that is too wide sends a share of the requests to pods of another kind."""
    wrong = [s.workload for s in every if not s.serves(number) and (s.workload.ready_pods or not s.workload.is_batch)]
    same_program = {str(each(s.workload.spec, "containers")[:1]) for s in right}
    wrong = [workload for workload in wrong if str(each(workload.spec, "containers")[:1]) not in same_program]
    wrong = [workload for workload in wrong if not _accepts(view, workload, number)]
    if not wrong:
        return None
    meant = right[0].workload
    narrower = {key: value for key, value in meant.labels.items() if wrong[0].labels.get(key) != value}
    return Cause(
        "service-selects-too-much",
        service,
        f"The selector {pairs(service['spec']['selector'])} of {title(service)} matches the pods of {meant.title}, but "
        f"also those of {listed(w.title for w in wrong)}, which do not serve port {number}: some requests fail.",
        f"Narrow the selector with a label that only the pods of {meant.title} have ({pairs(narrower)}).",
        confidence="likely",
    )
