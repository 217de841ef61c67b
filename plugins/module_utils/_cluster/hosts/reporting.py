# SPDX-License-Identifier: GPL-3.0-or-later
"""A run as people read it: a line per host, the time of each phase, and the report's stages."""

from __future__ import annotations

from ..._base.durations import format_duration
from ..._base.findings import Finding, Gap, render_findings
from ..._base.objects import dig
from ..result import headline, usage_hint
from .failures import failed_hosts
from .layout import Layout
from .model import SHOWN_AS, Data, Node
from .run import Run

_PROVED = {
    "nodes": "nodes Ready",
    "pods": "a pod on each",
    "dns": "cluster DNS",
    "traffic": "requests between pods on different nodes",
}


def host_rows(layout: Layout, findings: list[Finding], ready: dict[str, bool]) -> list[Data]:
    run, nodes = layout.run, {node.host: node for node in layout.nodes}
    faulty = {finding.object.name for finding in findings if finding.severity == "error"}

    def row(node: Node) -> Data:
        return {
            "name": node.host,
            "node": node.name,
            "role": node.role,
            "address": node.address,
            "architecture": node.architecture,
            "status": "failed" if node.host in faulty else _status(layout, node, ready),
            "changed": any(run.outcome(phase, node.host).get("changed") for phase in SHOWN_AS),
            "phases": _times(run, node.host),
        }

    return [row(nodes.get(member.host) or Node(member.host, member.role)) for member in run.members]


def _status(layout: Layout, node: Node, ready: dict[str, bool]) -> str:
    done = {name for phase, name in SHOWN_AS.items() if layout.run.outcome(phase, node.host)}
    if "remove" in done:
        return "removed"
    if node.name in ready:
        return "ready" if ready[node.name] else "not ready"
    if layout.has_joined(node) or done & {"init", "join"}:
        return "joined"
    return "not joined" if "install" in done or layout.record(node) else "untouched"


def _times(run: Run, host: str) -> dict[str, float]:
    seconds: dict[str, float] = {}
    for phase, name in SHOWN_AS.items():
        if outcome := run.outcome(phase, host):
            seconds[name] = round(seconds.get(name, 0) + outcome["answered"] - outcome["asked"], 2)
    return seconds


def stages(run: Run, rows: list[Data], findings: list[Finding]) -> list[Data]:
    made = []
    for name in dict.fromkeys(SHOWN_AS.values()):
        phases = [phase for phase, shown in SHOWN_AS.items() if shown == name]
        outcomes = [outcome for phase in phases for outcome in run.outcomes.get(phase, {}).values()]
        if not outcomes:
            continue
        started = min(outcome["asked"] for outcome in outcomes)
        ended = run.judgement["ended"] if name == "preflight" else max(outcome["answered"] for outcome in outcomes)
        failed = any(failed_hosts(run, phase) for phase in phases)
        times = [[row["name"], format_duration(row["phases"][name])] for row in rows if name in row["phases"]]
        made.append(
            {
                "name": f"cluster {name}",
                "status": "failed" if failed else "passed",
                "started": started,
                "seconds": round(ended - started, 2),
                "summary": proved(run) if name == "prove" else ", ".join(host for host, _ in times),
                "details": [{"title": "Hosts", "columns": ["host", "time"], "rows": times}],
            }
        )
    if made and any(finding.severity == "error" for finding in findings):
        # Nothing runs after a failure, so one that no phase has reported belongs to the last.
        made[-1]["status"] = "failed"
    return made


def proved(run: Run) -> str:
    passed = [
        name for outcome in run.outcomes.get("prove", {}).values() for name in dig(outcome, "proof", "passed") or ()
    ]
    return ", ".join(_PROVED[name] for name in passed)


def text(run: Run, result: Data) -> str:
    findings = [Finding.from_dict(finding) for finding in result["findings"] if finding["severity"] != "info"]
    lines = [*_table(result["hosts"]), _headline(run, result)]
    if result["verdict"] == "passed" and proved(run):
        lines.append(f"Proved: {proved(run)}.")
    if result["verdict"] == "passed" and result["state"] == "present" and not result["throwaway"]:
        lines.append(usage_hint(result))
    said = render_findings(findings, [Gap(**gap) for gap in result["not_checked"]])
    return "\n".join([*([said, ""] if said else []), *lines])


def _table(rows: list[Data]) -> list[str]:
    cells = [[row[key] for key in ("name", "role", "address", "architecture", "status")] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    times = (", ".join(f"{name} {format_duration(took)}" for name, took in row["phases"].items()) for row in rows)
    return ["  ".join([*map(str.ljust, line, widths), took]) for line, took in zip(cells, times)]


def _headline(run: Run, result: Data) -> str:
    subject = f"Cluster {result['name']}"
    if result["verdict"] == "failed":
        return f"{subject} {_after_failure(run, result['changed'])}"
    if run.state == "absent" and result["state"] == "present":
        return f"{subject} is left as it is."
    if run.check_mode and result["changed"] and not (result["created"] or result["removed"]):
        return f"{subject} would be changed."
    return headline(result, run.check_mode)


def _after_failure(run: Run, changed: bool) -> str:
    if run.state == "status":
        return "is incomplete."
    existed = any(dig(run.facts(member.host), "record", "joined") for member in run.members)
    lacking = "removed" if run.state == "absent" else "proved" if existed else "up"
    or_remove = "" if run.state == "absent" else ", or remove it with cluster_action=down"
    return f"is not {lacking}. " + (
        f"Run again to continue from here{or_remove}." if changed else "No host was changed."
    )
