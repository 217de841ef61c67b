# SPDX-License-Identifier: GPL-3.0-or-later
"""Why kind could not create a cluster, from what it and the nodes logged."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..._judge.messages.node_errors import HOST_LIMITS
from ..._judge.messages.node_logs import as_sentence, known_cause, stop_lines, unusual_errors
from ..._judge.messages.text import gist, lines_of, readable

_MOST_LINES = 3
_PORT_TAKEN = re.compile(
    r"Bind for (\S+) failed: port is already allocated|(?:listen tcp[46]?|listen udp[46]?|host port(?: for)?) (\S+:\d+)"
    r"\S* (?:bind: )?address already in use"
)
_ERROR_STARTS = ("ERROR:", "Error:", "error", "Command Output:", "docker: Error")
_PODMAN_ERROR = re.compile(r"^(?:Command Output: )?Error: .*(?:\n.+)+", re.MULTILINE)
_ENGINE_RUN = re.compile(r'command "(?:docker|podman) run ')

_ENGINE_CAUSES = (
    (
        re.compile(r"requires cgroup v2|requires setting systemd property \"Delegate=yes\""),
        "A rootless engine needs cgroup v2 with delegated controllers ({line}); set that up, or use a rootful engine.",
    ),
    (
        re.compile(r"Unable to find image '.*(?:haproxy|envoy)"),
        "The load balancer image that several control planes need cannot be pulled ({line}); load it into the "
        "engine, or ask for one control plane.",
    ),
)


@dataclass(frozen=True)
class Logs:
    kind: str
    consoles: Mapping[str, str] = field(default_factory=dict)
    kubelets: Mapping[str, str] = field(default_factory=dict)
    """By node, like `consoles`."""


def explain(logs: Logs, stopped_because: str = "") -> str:
    """One sentence. `stopped_because` is set where we, and not kind, gave up."""
    everything = "\n".join([logs.kind, *logs.consoles.values(), *logs.kubelets.values()])
    lines = _lines(everything)
    if taken := next(filter(None, map(_PORT_TAKEN.search, lines)), None):
        return port_in_use(taken[1] or taken[2])
    for pattern, sentence in _ENGINE_CAUSES:
        if line := next(filter(pattern.search, lines), None):
            return sentence.format(line=gist(line))
    if limit := known_cause({"kind": everything}, HOST_LIMITS):
        return as_sentence(limit)
    for node, log in logs.kubelets.items():
        if fatal := _last_distinct(stop_lines(_lines(log))):
            return f"The kubelet on {node} never came up ({fatal}); correct the node image or the kind configuration."
    if "could not find a log line that matches" in logs.kind:
        said = _last_distinct(_lines("\n".join(logs.consoles.values()))) or "its console is empty"
        if jobs := re.findall(r"Job (\S+)/start running", said):
            return f"A node was still starting {jobs[-1]} after kind's 30 s; try again when the machine is less busy."
        return f"A node did not boot ({said}); check that the image is a kind node image for the engine's processor."
    cause = known_cause({"kind": logs.kind, **logs.kubelets})
    return as_sentence(cause) if cause else _unexplained(logs, stopped_because)


def port_in_use(address: str) -> str:
    return f"The port {address} is already in use; stop what listens there, or choose another port."


def _unexplained(logs: Logs, stopped_because: str) -> str:
    # kind indents the further lines of an error, such as each field that it does not know. Podman does not.
    text = _PODMAN_ERROR.sub(lambda error: " ".join(error[0].split()), logs.kind)
    lines = _lines(re.sub(r"\n  +", " ", text))
    errors = [line for line in lines if line.startswith(_ERROR_STARTS)]
    # kubeadm's output opens with debugging lines, and its error comes last.
    details = [line for line in errors if not re.match(r"Command Output: [IW]\d{4}", line)] or lines
    cause = stopped_because or f"kind could not create the cluster ({_last_distinct(details) or 'it said nothing'})"
    for node, log in logs.kubelets.items():
        if said := _last_distinct(unusual_errors(_lines(log))):
            return f"{cause}; the kubelet on {node} says: {said}"
    suspects = "the engine and the kind options" if _ENGINE_RUN.search(logs.kind) else "the kind options"
    return f"{cause}; check {suspects}{', or raise timeout' if stopped_because else ''}."


def _lines(text: str) -> list[str]:
    return lines_of(readable(text))


def _last_distinct(lines: list[str]) -> str:
    return " | ".join(list(dict.fromkeys(map(gist, lines)))[-_MOST_LINES:])
