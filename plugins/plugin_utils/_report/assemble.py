# SPDX-License-Identifier: GPL-3.0-or-later
"""Merges the results of several tasks into one report: the content of report.json."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import Any

from ...module_utils._base.codes import RUN_STOPPED
from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.findings import SEVERITIES, Finding, Fix, ObjectRef, verdict_of
from ...module_utils._base.records import RecordFormat
from .._verdicts import did_not_answer
from .command import repeat_command

Data = dict[str, Any]
REPORT = RecordFormat("report", if_damaged="give a report.json that a trial wrote")
INTERRUPTED: Data = {
    "verdict": "incomplete",
    "stages": [{"name": "run", "status": "incomplete", "summary": "interrupted, or still running"}],
    "not_checked": [{"what": "the whole run", "reason": "It was interrupted before its end, or it is still running."}],
}
"""Reported at the start of a run, so that a run that is killed never leaves the verdict of the run before."""

_AFTER_SCENARIOS = ("operator", "upgrade", "uninstall")


def assemble(results: list[Data], cluster: Data, heading: Data) -> Data:
    """`heading` has title, language, command and created."""
    if cluster.get("verdict") == "failed":
        results, cluster = [cluster, *results], {}
    results = [_normalized(result) for result in results if result and not _was_skipped(result)]
    stages = _merged_stages(results)
    scenarios = _gathered(results, "scenarios")
    findings = sorted(_findings(results), key=lambda finding: SEVERITIES.index(finding["severity"]))
    gaps = _unique(_gathered(results, "not_checked"))
    if not results:
        gaps.append({"what": "everything", "reason": "The report was given no results."})
    statuses = [result["verdict"] for result in results] + [stage["status"] for stage in stages]
    chart = _first(results, "chart") or {}
    report = {
        "format": REPORT.version,
        "verdict": verdict_of(statuses) if results else "incomplete",
        **heading,
        "title": heading.get("title") or f"{chart.get('name', '')} {chart.get('version', '')}".strip() or "seatrial",
        "stages": stages,
        "environment": _environment(results, cluster),
        "chart": chart,
        # As the install left it, and not as the uninstall did.
        "release": {**(_first(results, "release") or {}), **(_first(results, "installed") or {})},
        "inventory": _first(results, "inventory") or {},
        "images": _first([result for result in results if "provider" not in result], "images") or [],
        "overridden": _first(results, "overridden") or [],
        **({"explore": explored} if (explored := _first(results, "explore")) else {}),
        "scenarios": scenarios,
        "findings": findings,
        "waived": _unique(_gathered(results, "waived")),
        "not_checked": gaps,
        "cluster": {key: cluster[key] for key in ("name", "provider", "outcome") if cluster.get(key)},
    }
    not_tried = [
        {"code": "not-tried", "detail": f"{item['what']}: {item['reason']}"}
        for item in _unique(_gathered(results, "not_covered"))
    ]
    return {**report, "not_covered": not_tried + _not_covered(report, _first(results, "all_stages") or [])}


def heading_for(results: list[Data], chosen: Data) -> Data:
    timed = (item for result in results for key in ("stages", "scenarios") for item in result.get(key) or ())
    # From the run and not the clock, so that the same results give the same report.
    started = min((item["started"] for item in timed if item.get("started")), default=time.time())
    created = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(started))
    return {"language": "en", "created": created, "command": repeat_command(), **chosen}


def _was_skipped(result: Data) -> bool:
    return bool(result.get("skipped")) and "verdict" not in result


def _normalized(result: Data) -> Data:
    """Gives a diagnosis, and a task that failed before it could judge anything, a stage and a verdict."""
    if "healthy" in result:
        status = {True: "passed", False: "failed", None: "incomplete"}[result["healthy"]]
        return {**result, "verdict": status, "stages": [{"name": "diagnose", "status": status}]}
    if did_not_answer(result):
        stage = {"name": "cluster", "status": "incomplete", "summary": result.get("msg", "")}
        return {"verdict": "incomplete", "stages": [stage], "not_checked": result["not_checked"]}
    if result.get("verdict", "failed") != "failed":
        return result
    findings = result.get("findings") or []
    if result.get("stages") or result.get("scenarios"):
        # Bad input that a stage met is in `msg` alone.
        unexplained = result.get("msg") and not any(finding["severity"] == "error" for finding in findings)
        return {**result, "findings": [stopped(result), *findings]} if unexplained else result
    if not (result.get("failed") or result.get("verdict")):
        raise SeatrialError(
            "Each of `results` must come from helm_verify, k8s_scenario, k8s_diagnose or a failed task."
        )
    stage = {"name": "cluster" if "provider" in result else "run", "status": "failed"}
    return {"verdict": "failed", "stages": [stage], "findings": findings or [stopped(result)]}


def stopped(result: Data) -> Data:
    message, fix = str(result.get("msg") or "A task failed."), Fix("Correct this, and run again.")
    return Finding(RUN_STOPPED, "error", ObjectRef("Host", "controller"), message, fix).to_dict()


def _gathered(results: list[Data], key: str) -> list[Data]:
    return [item for result in results for item in result.get(key) or ()]


def _first(results: list[Data], key: str) -> Any:
    return next((result[key] for result in results if result.get(key)), None)


def _unique(items: Iterable[Data]) -> list[Data]:
    return list({repr(item): item for item in items}.values())


def _merged_stages(results: list[Data]) -> list[Data]:
    """A stage that one call skipped and another ran appears once. Of two runs the worse, else the first, stays."""
    rank = ("skipped", "passed", "incomplete", "failed").index
    merged: dict[str, Data] = {}
    for stage in [*_gathered(results, "stages"), *_scenarios_stage(results)]:
        known = merged.get(stage["name"])
        if known is None or rank(stage["status"]) > rank(known["status"]):
            merged[stage["name"]] = {"seconds": 0, "summary": "", "details": [], **stage}
    return sorted(merged.values(), key=lambda stage: stage["name"] in _AFTER_SCENARIOS)


def _scenarios_stage(results: list[Data]) -> list[Data]:
    """For results of k8s_scenario. Those of helm_verify have this stage already."""
    results = [result for result in results if not result.get("stages")]
    scenarios = _gathered(results, "scenarios")
    if not scenarios:
        return []
    statuses = [scenario["status"] for scenario in scenarios]
    verdict = verdict_of(result["verdict"] for result in results if result.get("scenarios"))
    stage: Data = {
        "name": "scenarios",
        "status": "skipped" if set(statuses) == {"skipped"} else verdict,
        "summary": f"{statuses.count('passed')} of {len(statuses)} passed",
    }
    if timed := [scenario for scenario in scenarios if scenario.get("started")]:
        stage["started"] = min(scenario["started"] for scenario in timed)
        stage["seconds"] = round(max(item["started"] + item["seconds"] for item in timed) - stage["started"], 2)
    return [stage]


def _findings(results: list[Data]) -> list[Data]:
    """Each once, under the stage that first found it."""
    found: dict[str, Data] = {}
    for result in results:
        failed = [stage["name"] for stage in result.get("stages") or () if stage["status"] == "failed"]
        stage = failed[0] if failed else "scenarios" if result.get("scenarios") else ""
        for finding in result.get("findings") or ():
            key = repr([finding[field] for field in ("code", "severity", "object", "summary")])
            found.setdefault(key, {"stage": stage, **finding})
    return list(found.values())


def _environment(results: list[Data], cluster: Data) -> Data:
    known = {"context": cluster.get("context"), "server": cluster.get("server")}
    known |= {"kubernetes_version": cluster.get("version"), "nodes": cluster.get("nodes") or []}
    for result in reversed(results):
        known |= {key: value for key, value in (result.get("environment") or {}).items() if value}
    return {key: value for key, value in known.items() if value is not None}


def _not_covered(report: Data, all_stages: list[str]) -> list[Data]:
    """The limits of this run, as codes, so that each language has its own sentence."""
    nodes = report["environment"]["nodes"]
    architectures = {node["architecture"] for node in nodes if node.get("architecture")}
    ran = {stage["name"] for stage in report["stages"] if stage["status"] != "skipped"}
    known = dict.fromkeys([*all_stages, *(stage["name"] for stage in report["stages"])])
    skipped = [name for name in known if name not in {*ran, "scenarios", "operator"}] if report["chart"] else []
    limits = (
        ("single-node", len(nodes) == 1, nodes[0].get("name", "") if nodes else ""),
        ("one-architecture", len(architectures) == 1, ", ".join(architectures)),
        ("skipped-stages", bool(skipped), ", ".join(skipped)),
        ("no-scenarios", "install" in ran and not {"scenarios", "operator"} & ran, ""),
    )
    return [{"code": code, "detail": detail} for code, applies, detail in limits if applies]
