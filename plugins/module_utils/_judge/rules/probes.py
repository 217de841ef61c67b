# SPDX-License-Identifier: GPL-3.0-or-later
"""Probes that fail, and whether the probe or the program is at fault."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..._base.objects import Object, containers_of, dig, each, mapping
from ..._snapshot.questions import Connect, Listeners
from ..facts.container_state import Container
from ..facts.listening import Listening, listening, resolve_port
from ..facts.service_ports import is_loopback
from ..facts.settings import PROBES, environment
from ..facts.standby import standby_pods
from ..facts.view import View, event_time
from ..messages.log_lines import fatal_lines, is_fault
from ..rule import AT_ONCE, BEFORE_INSTALL, LONG_WAIT, NEVER, ON_CLUSTER, SHORT_WAIT, Cause, rule
from ..wording import cut, evidence_of, listed, quoted, sentence
from .services import loopback_cause

CODES = {
    "probe-wrong": "A probe has the wrong port, path, scheme or command.",
    "probe-kills": "A liveness or startup probe kills the container before it answers.",
    "probe-failing": "A probe fails or times out, although its settings look right.",
}

_SETTLING_SECONDS = 25
_TIMING = ("initialDelaySeconds", "periodSeconds", "failureThreshold")
_SILENT = "no event says how, as when its command is not found in the image"
_REFUSED = re.compile(r"refused|no response|failed to connect", re.IGNORECASE)
_LOCAL_PORT = re.compile(r"(?:localhost|127\.0\.0\.1)(?::| port )(\d+)")
_KILL_CODES = (0, 1, 2, 137, 143)


@dataclass
class FailingProbe:
    container: Container
    name: str  # startupProbe, livenessProbe or readinessProbe
    message: str
    kills: bool

    def __post_init__(self) -> None:
        self.spec = mapping(self.container.spec, self.name)
        self.kind = next((kind for kind in ("httpGet", "tcpSocket", "grpc") if kind in self.spec), "exec")
        self.handler = mapping(self.spec, self.kind)
        self.port = resolve_port(self.container.spec, self.handler.get("port"))

    @property
    def budget(self) -> int:
        spec = self.spec
        return int(spec.get("initialDelaySeconds", 0) + spec.get("periodSeconds", 10) * spec.get("failureThreshold", 3))

    @property
    def is_overdue(self) -> bool:
        """A program that is still within the time that its probes allow it is only starting."""
        return self.kills or (self.container.running_for or 0) > max(self.budget, _SETTLING_SECONDS)

    def __str__(self) -> str:
        if self.kind == "exec":
            what = f"exec {cut(' '.join(map(str, self.handler.get('command') or ())), 160)}"
        else:
            scheme = f" with scheme {self.handler['scheme']}" if self.handler.get("scheme") == "HTTPS" else ""
            what = f"{self.kind} {self.handler.get('path', '')} on port {self.port or self.handler.get('port')}{scheme}"
        return f"the {self.name} ({' '.join(what.split())}) of {self.container.title}"

    def fault(self, code: str, reason: str, fix: str, fail_after: float) -> Cause:
        effect = "so the kubelet keeps killing and restarting it" if self.kills else "so the pod is not Ready"
        return Cause(
            code,
            self.container.workload.obj,
            f"{sentence(str(self))} fails, {effect}: {reason}",
            fix,
            evidence=[evidence_of(self.container.pod, "event", self.message)] if self.message else [],
            fail_after=fail_after,
        )


def failing_probe(view: View, container: Container) -> FailingProbe | None:
    """The probe that kills the container, or else the one that keeps a running container from being Ready."""
    events = view.container_events(container, "Unhealthy", "Killing")
    name = _killer(container, events) if container.has_crashed else None
    if not container.has_crashed and container.running_for is not None and not container.status.get("ready"):
        name = "readinessProbe" if container.status.get("started") else "startupProbe"
    if not name or name not in container.spec or id(container.pod) in standby_pods(view, container.workload):
        return None
    prefix = name.removesuffix("Probe").capitalize()
    messages = [str(event.get("message")) for event in events if str(event.get("message")).startswith(prefix)]
    # While a container starts or stops, any probe is refused; another answer says more.
    message = next((text for text in messages if not re.search("refused|CONTAINER_EXITED|stopped", text)), None)
    return FailingProbe(container, name, message or next(iter(messages), ""), container.has_crashed)


def _killer(container: Container, events: list[Object]) -> str | None:
    for event in events:
        match = re.search(r"failed (liveness|startup) probe", str(event.get("message")))
        code = container.ended.get("exitCode")
        # Events are dropped when there are many, so an old one counts for a container that died of a signal.
        recent = abs(event_time(event) - container.ended_at) < LONG_WAIT
        if match and code in _KILL_CODES and (recent or code in (137, 143)):
            return f"{match[1]}Probe"
    failed = (re.match("(Liveness|Startup) probe failed", str(event.get("message"))) for event in events)
    name = next((f"{match[1].lower()}Probe" for match in failed if match), None)
    return name if container.ended.get("exitCode") in (137, 143) else None


def wrong_probe(view: View, probe: FailingProbe) -> Cause | None:
    """A probe that asks the wrong thing, so that no wait would help."""
    container = probe.container
    heard = _heard(view, container)
    if probe.port in heard.loopback and not probe.handler.get("host"):
        lead = f"{sentence(str(probe))} fails, because the program"
        return loopback_cause(container.workload, probe.port, heard.loopback[probe.port], lead)
    if probe.handler.get("host") in ("localhost", "127.0.0.1") and not container.pod_spec.get("hostNetwork"):
        reason = f"it has host: {probe.handler['host']}, which for the kubelet is the node and not the pod."
        return probe.fault("probe-wrong", reason, "Remove host from the probe.", SHORT_WAIT)
    if probe.port and heard.main and not heard.mentions(probe.port) and "statuscode" not in probe.message:
        return _wrong_port(probe, probe.port, heard.main) if probe.is_overdue or "refused" in probe.message else None
    if re.search("executable file not found|no such file or directory: unknown|: not found|OCI runtime", probe.message):
        reason = f"its command is not found in the image: {quoted(probe.message)}"
        return probe.fault("probe-wrong", reason, "Probe with a program that the image has, or with httpGet.", AT_ONCE)
    if re.search("HTTP response to HTTPS client|TLS handshake|malformed HTTP response", probe.message):
        reason = f"its scheme is not the one that the port speaks, HTTP or HTTPS: {quoted(probe.message)}"
        return probe.fault("probe-wrong", reason, "Set the probe's scheme to what the program serves.", AT_ONCE)
    status = re.search(r"statuscode: (4\d\d)", probe.message)
    if status and probe.is_overdue:
        meaning = {"404": "404 Not Found", "401": "401 Unauthorized", "403": "403 Forbidden"}.get(status[1], status[1])
        path = probe.handler.get("path", "/")
        fix = f"Point the probe at a path that answers 200 without credentials, or make the program serve {path}."
        return probe.fault("probe-wrong", f"the server answers {path} with HTTP {meaning}.", fix, SHORT_WAIT)
    return _listens_elsewhere(view, probe)


def _listens_elsewhere(view: View, probe: FailingProbe) -> Cause | None:
    """By the pod's sockets, for a program that has its address from a file and does not log it."""
    container, dialled = probe.container, _LOCAL_PORT.search(probe.message)
    port = probe.port or (int(dialled[1]) if dialled else None)
    if not port or not _REFUSED.search(probe.message) or container.pod_spec.get("hostNetwork"):
        return None
    listeners = view.answer(Listeners(Connect.to(container.pod, port)), essential=False) or ()
    if hosts := [host for host, number in listeners if number == port]:
        if probe.kind == "exec" or not all(map(is_loopback, hosts)):
            return None
        return loopback_cause(container.workload, port, hosts[0], f"{sentence(str(probe))} fails, because the program")
    # A declared port may be one that opens earlier, and in a pod with a sidecar any port may be the sidecar's.
    declared = {item.get("containerPort") for item in each(container.spec, "ports")}
    others = {number for host, number in listeners if not is_loopback(host)} - declared
    running = each(container.pod, "status", "containerStatuses") + each(
        container.pod, "status", "initContainerStatuses"
    )
    is_alone = sum("running" in mapping(status, "state") for status in running) == 1
    return _wrong_port(probe, port, others) if others and is_alone else None


def _heard(view: View, container: Container) -> Listening:
    """Any container of the pod may answer a probe."""
    workload = container.workload
    heard = listening(container.spec, environment(view, workload, container.spec), view.log(container))
    for other in containers_of(container.pod_spec):
        if other is not container.spec:
            heard.text += f" {listening(other, environment(view, workload, other), []).text} {other.get('ports')}"
    return heard


def _wrong_port(probe: FailingProbe, asked: int, heard: set[int]) -> Cause:
    ports, container = sorted(heard), probe.container
    cause = probe.fault(
        "probe-wrong",
        f"nothing answers on port {asked}; the program listens on port {listed(ports)}.",
        f"Set the probes' port and the containerPort to {listed(ports)}, or make the program listen on {asked}.",
        2 * SHORT_WAIT,
    )
    cause.confidence = "likely"
    declared = [port.get("containerPort") for port in each(container.spec, "ports")]
    if len(ports) == 1 and probe.port and probe.port not in declared:
        same = [name for name in PROBES if dig(container.spec, name, probe.kind, "port") == probe.handler["port"]]
        cause.commands = container.patch({name: {probe.kind: {"port": ports[0]}} for name in same})
    return cause


def unanswered_probe(view: View, probe: FailingProbe) -> Cause:
    """The probe may be right, and the program slow or broken."""
    container, message = probe.container, probe.message.partition(": ")[2] or probe.message
    log = view.log(container)
    faults = [text for text in fatal_lines(log) if is_fault(text)] or [line.text for line in log[-1:]]
    said = f" Its log says {quoted(' | '.join(faults))}." if faults else ""
    declared = [port.get("containerPort") for port in each(container.spec, "ports")]
    if probe.port and declared and probe.port not in declared:
        said += f" The container declares only port {listed(declared)}."
    fail_after = LONG_WAIT if probe.kills and container.restarts >= 2 else NEVER
    if re.search("deadline exceeded|[Tt]imeout|timed out", message):
        reason = f"it gets no answer within timeoutSeconds: {probe.spec.get('timeoutSeconds', 1)}. {quoted(message)}."
        limit = dig(container.spec, "resources", "limits", "cpu")
        fix = "Raise the probe's timeoutSeconds, or make the check faster."
        if limit:
            fix += f" The CPU limit is {limit}."
        return probe.fault("probe-failing", reason + said, fix, fail_after)
    if probe.kills and ("statuscode: 5" not in message or probe.name == "startupProbe"):
        timing = ", ".join(f"{field}: {probe.spec.get(field, 0)}" for field in _TIMING)
        reason = f"it allows only about {probe.budget} s to start ({timing}). It gets {quoted(message)}.{said}"
        longer = "raise initialDelaySeconds or failureThreshold"
        if probe.name != "startupProbe":
            longer = f"add a startupProbe, or {longer}"
        fix = f"If the program is slow to start, {longer}; otherwise correct what the probe checks."
        cause = probe.fault("probe-kills", reason, fix, fail_after)
    else:
        fix = "Repair what the program waits for, or correct what the probe checks."
        cause = probe.fault("probe-failing", f"{quoted(message) if message else _SILENT}.{said}", fix, fail_after)
    cause.confidence = "likely"
    return cause


@rule(BEFORE_INSTALL, ON_CLUSTER)
def unknown_probe_ports(view: View) -> Iterator[Cause]:
    """A name that the container lacks fails a readiness probe for good, and turns a liveness probe off."""
    for workload in view.active:
        for container in containers_of(workload.spec):
            names = listed(filter(None, (port.get("name") for port in each(container, "ports"))))
            for name in PROBES:
                port = dig(container, name, "httpGet", "port") or dig(container, name, "tcpSocket", "port")
                if port and resolve_port(container, port) is None:
                    harmless = name == "livenessProbe"
                    yield Cause(
                        "probe-wrong",
                        workload.obj,
                        f"The {name} of container {container.get('name')} of {workload.title} uses the port name "
                        f"{port}, which that container does not declare, so it never runs. Its named ports: {names}.",
                        f"Give the probe a port number or a declared name, or name the container's port {port}.",
                        affected=[workload.obj, *([] if harmless else workload.unready_pods)],
                        evidence=[evidence_of(workload.obj, "spec", f"{name} port: {port}")],
                        severity="warning" if harmless else "error",
                        fail_after=AT_ONCE,
                        identity=(workload.key, container.get("name")),
                    )
