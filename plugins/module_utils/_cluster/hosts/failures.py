# SPDX-License-Identifier: GPL-3.0-or-later
"""What went wrong in a run, as findings that name host, phase and cause."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._base.findings import Finding
from ..._base.objects import dig
from ..._judge.messages.hosts import explain_host_failure
from .codes import about
from .layout import Layout
from .model import PHASES, SHOWN_AS
from .ports import VXLAN
from .preflight.network import reachability
from .run import Run

_PROOF_FIXES = {
    "dns": "Check that CoreDNS and kube-proxy run, and that nothing filters the pod network on or between the hosts.",
    "traffic": f"Check that the hosts forward the pod network, and that nothing drops it (by default {VXLAN}).",
}


def failed_hosts(run: Run, phase: str) -> dict[str, str]:
    """What was said about each host that failed in a phase. The proof runs on one host and judges all."""
    failed = {}
    for host, outcome in sorted(run.outcomes.get(phase, {}).items()):
        if said := outcome.get("unreachable") or outcome.get("error"):
            failed[host] = said
        failed.update(dig(outcome, "proof", "faults") or {})
    return failed


def findings_so_far(layout: Layout, before: str = "close") -> list[Finding]:
    findings = [Finding.from_dict(finding) for finding in layout.run.judgement.get("findings", ())]
    for phase in PHASES[1 : PHASES.index(before)]:
        for host, said in failed_hosts(layout.run, phase).items():
            findings += _explained(layout, phase, host, said)
        if phase == "recheck" and phase in layout.run.outcomes:
            findings += reachability(layout, phase)
    return findings


def _explained(layout: Layout, phase: str, host: str, said: str) -> Iterator[Finding]:
    run, name = layout.run, SHOWN_AS[phase]
    if "unreachable" in run.outcome(phase, host):
        summary = f"{host} failed in phase {name}: the connection to it was lost ({said})."
        yield about(host, "host-unreachable", summary, "Run again once it answers; the run continues from there.")
        return
    explained = explain_host_failure(host, name, said, run.outcome("close", host).get("logs"))
    check = dig(run.outcome(phase, layout.leader.host), "proof", "failed")
    if check and explained[0].confidence != "proven":
        fix = _PROOF_FIXES.get(check, "Read `journalctl -u kubelet` on that host, and describe the pod or node.")
        own = about(host, "host-proof-failed", f"{host} failed in phase {name}: {said}.", fix)
        # The pods run by then, so the node's logs have nothing to add about the network.
        yield own if check in _PROOF_FIXES else replace(own, evidence=explained[0].evidence)
    else:
        yield from explained
