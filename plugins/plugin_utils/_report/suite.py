# SPDX-License-Identifier: GPL-3.0-or-later
"""Merges what hosts and shards ran of a chart repository into one summary: the content of its report.json."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.findings import SEVERITIES, verdict_of
from .._verdicts import WORST_FIRST, was_cut_short
from .assemble import REPORT, Data, stopped
from .files import NAMES, load_report

KIND = "charts"
_SHARD_MISSING = "none of the given reports is this shard of the same list of cases"
_SHOWN_OF_A_FINDING = ("code", "severity", "confidence", "object", "summary", "fix", "source", "location")


def summarize(shares: list[Data], folder: Path, heading: Data, every_shard: bool = False) -> Data:
    """`shares` are results of charts_verify. The paths in the summary start at `folder`."""
    rows = [row for share in shares for row in share.get("cases") or ()]
    rows.sort(key=lambda row: (WORST_FIRST.index(row["verdict"]), row["name"], row["host"]))
    findings = [finding for share in shares for finding in _own_findings(share)]
    gaps = _missing_shards(shares) if every_shard else []
    gaps += {repr(gap): gap for share in shares for gap in share.get("not_checked", ()) if _is_of_the_run(gap)}.values()
    for row, report in case_reports(rows, folder):
        about = {"case": row["name"], "host": row["host"]}
        shown = (finding for finding in report["findings"] if finding["severity"] != "info")
        findings += [{**{key: item[key] for key in _SHOWN_OF_A_FINDING if key in item}, **about} for item in shown]
        gaps += [{**gap, **about} for gap in report["not_checked"]]
    gaps += [
        {"what": "the whole case", "reason": "it was not run", "case": row["name"], "host": row["host"]}
        for row in rows
        if row["seconds"] is None
    ]
    failed = ["failed" for finding in findings if "case" not in finding]
    shards = _shards(shares)
    return {
        "format": REPORT.version,
        "kind": KIND,
        "verdict": verdict_of([*failed, *(row["verdict"] for row in rows), *("incomplete" for _ in gaps[:1])]),
        **heading,
        "selection": next((share["selection"] for share in shares if share.get("selection")), ""),
        "shard": shards[0] if len(shards) == 1 else None,
        "cases": [{**row, "report": row["report"] and os.path.relpath(folder / row["report"], folder)} for row in rows],
        "findings": sorted(findings, key=lambda finding: SEVERITIES.index(finding["severity"])),
        "not_checked": gaps,
        "notes": list(dict.fromkeys(note for share in shares for note in share.get("notes") or ())),
    }


def case_reports(rows: list[Data], folder: Path) -> Iterator[tuple[Data, Data]]:
    """One at a time, so that memory does not grow with their number."""
    return ((row, load_report(_json_of(row, folder))) for row in rows if row["report"])


def _json_of(row: Data, folder: Path) -> Path:
    """Without `..`, which would lead through a `folder` that may not exist yet."""
    return Path(os.path.normpath(folder / row["report"] / NAMES["json"]))


def load_share(folder: Path) -> Data:
    """A stored summary, as one share of a larger one."""
    stored = load_report(folder / NAMES["json"])
    if stored.get("kind") != KIND:
        raise SeatrialError(f"{folder} holds no summary of a chart repository: give a folder that `charts` wrote.")
    cases = [{**row, "report": row["report"] and str(folder / row["report"])} for row in stored["cases"]]
    return {**stored, "cases": cases, "findings": [item for item in stored["findings"] if "case" not in item]}


def _own_findings(share: Data) -> list[Data]:
    """Why a whole share did not run."""
    if (share.get("failed") or share.get("unreachable")) and not was_cut_short(share):
        finding = stopped(share)
        if share.get("host"):
            finding.update(
                object={"kind": "Host", "name": share["host"]}, summary=f"{share['host']}: {finding['summary']}"
            )
        return [finding]
    return list(share.get("findings") or ())


def _is_of_the_run(gap: Data) -> bool:
    """The gaps of cases and of missing shards are worked out anew for each summary."""
    return "case" not in gap and gap["reason"] != _SHARD_MISSING


def _shards(shares: list[Data]) -> list[Data]:
    return list({repr(share["shard"]): share["shard"] for share in shares if share.get("shard")}.values())


def _missing_shards(shares: list[Data]) -> list[Data]:
    seen = _shards(shares)
    wanted = ({**shard, "number": number} for shard in seen for number in range(1, shard["count"] + 1))
    missing = sorted({(shard["number"], shard["count"]) for shard in wanted if shard not in seen})
    return [{"what": f"shard {number} of {count}", "reason": _SHARD_MISSING} for number, count in missing]
