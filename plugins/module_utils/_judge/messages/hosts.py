# SPDX-License-Identifier: GPL-3.0-or-later
"""Why a phase failed on a host, from kubeadm's output and the logs of what it started."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from ..._base.findings import Evidence, Finding, Fix, ObjectRef
from ..wording import LONGEST_EVIDENCE, cut, quoted
from .kubeadm_errors import PREFLIGHT, REFUSALS, SYMPTOMS
from .log_lines import fatal_lines, parse_log
from .matching import match_all
from .node_errors import AMBIGUOUS, CAUSES
from .node_logs import known_cause, log_lines, panic_in, stop_lines, unusual_errors
from .text import STARTUP_NOISE, gist, readable

# Each program depends on those before it, so the first one that stops is the cause.
_ORDER = ("containerd", "crio", "isulad", "kubelet", "etcd", "kube-apiserver")
_KUBEADM_PHASE = re.compile(r"error execution phase ([\w/-]+)")
_BAD_FLAG = re.compile(r"Error: unknown flag: |flag provided but not defined: ")
_OUTPUT = "output"


def explain_host_failure(host: str, phase: str, output: str, logs: Mapping[str, str] | None = None) -> list[Finding]:
    """At least one finding, the root cause first. `logs` is by program: kubelet, containerd, etcd and so on."""
    subject, logs, lines = ObjectRef("Host", host), _in_order(logs or {}), log_lines(output)
    panic = panic_in(readable(output), _OUTPUT, "The command")
    causes = match_all(PREFLIGHT, lines, _OUTPUT) or [
        known_cause({_OUTPUT: output}, REFUSALS)
        or known_cause({_OUTPUT: output, **logs}, CAUSES)
        or _crash(subject, logs)
        or known_cause({_OUTPUT: output, **logs}, AMBIGUOUS)
        or panic
        or _unexplained(subject, output, logs)
    ]
    if panic and panic not in causes:
        causes.append(panic)
    steps = [step for line in lines for step in _KUBEADM_PHASE.findall(line)]
    place = f"{phase} (kubeadm's {steps[-1]})" if steps else phase
    return [_on_host(cause, subject, place) for cause in causes]


def definite_causes(host: str, phase: str, logs: Mapping[str, str]) -> list[Finding]:
    """The causes that end a wait early. There are none while the node may still come up."""
    subject, logs = ObjectRef("Host", host), _in_order(logs)
    misconfigured = {program: log for program, log in logs.items() if _BAD_FLAG.search(log)}
    cause = known_cause(logs, final=True) or _crash(subject, misconfigured)
    return [_on_host(cause, subject, phase)] if cause else []


def _in_order(logs: Mapping[str, str]) -> dict[str, str]:
    return {name: logs[name] for name in (*_ORDER, *logs) if logs.get(name)}


def _crash(host: ObjectRef, logs: Mapping[str, str]) -> Finding | None:
    for program, log in logs.items():
        if panic := panic_in(readable(log), program, program):
            return panic
        if stops := [line for line in stop_lines(log_lines(log)) if not STARTUP_NOISE.search(line)]:
            return Finding(
                code="node-program-failed",
                severity="error",
                object=host,
                summary=f"{program} stops with {quoted(gist(stops[-1]))}.",
                fix=Fix(f"Fix the error that {program} reports. Its log is in the journal or under /var/log/pods."),
                evidence=(Evidence(host, program, cut(stops[-1], LONGEST_EVIDENCE)),),
            )
    return None


def _unexplained(host: ObjectRef, output: str, logs: Mapping[str, str]) -> Finding:
    """Reports the symptom, with the last error in each log that a healthy node would not have."""
    errors = {program: unusual_errors(log_lines(log)) for program, log in logs.items()}
    evidence = tuple(Evidence(host, name, f"{name}: {gist(lines[-1])}") for name, lines in errors.items() if lines)
    if symptom := known_cause({_OUTPUT: output}, SYMPTOMS):
        return replace(symptom, evidence=symptom.evidence + evidence)
    said = " ".join(fatal_lines(parse_log("\n".join(log_lines(output)))))
    summary = f"{quoted(said)}." if said else "The command printed nothing."
    fix = Fix("Fix the error that it reports. `journalctl -u kubelet` on that host may say more.")
    return Finding("error-unexplained", "error", host, summary, fix, "likely", evidence=evidence)


def _on_host(cause: Finding, host: ObjectRef, phase: str) -> Finding:
    return replace(
        cause,
        object=host,
        summary=f"{host.name} failed in phase {phase}: {cause.summary}",
        evidence=tuple(replace(item, object=host) for item in cause.evidence),
    )
