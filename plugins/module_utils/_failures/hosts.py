# SPDX-License-Identifier: GPL-3.0-or-later
"""Why a phase failed on a host, from kubeadm's output and the logs of what it started."""

from __future__ import annotations

from collections.abc import Mapping

from .._findings import Evidence, Finding, Fix, ObjectRef
from .._rules.log_lines import parse_log, telling_lines
from .._rules.wording import LONGEST_EVIDENCE, cut, quoted


def explain_host_failure(host: str, phase: str, output: str, logs: Mapping[str, str] | None = None) -> list[Finding]:
    """At least one finding, the root cause first. `logs` is by program: kubelet, containerd, etcd and so on."""
    subject = ObjectRef("Host", host)
    texts = {"output": output, **(logs or {})}
    said = {source: " ".join(telling_lines(parse_log(text))) for source, text in texts.items()}
    evidence = tuple(Evidence(subject, source, cut(text, LONGEST_EVIDENCE)) for source, text in said.items() if text)
    summary = f"{host} failed in phase {phase}: {quoted(said['output'])}."
    fix = Fix("Read `journalctl -u kubelet` on that host.")
    return [Finding("error-unexplained", "error", subject, summary, fix, "likely", evidence=evidence)]
