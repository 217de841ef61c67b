# SPDX-License-Identifier: GPL-3.0-or-later
"""The summary of a chart repository: as files, as a job summary, and for the terminal."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from ...module_utils._base.codes import RUN_STOPPED
from ...module_utils._base.durations import format_duration
from ...module_utils._base.findings import Finding, render_findings
from ...module_utils._base.objects import dig, grouped
from .assemble import Data
from .blocks import Block, Bullets, Cell, Code, Findings, Heading, Link, Paragraph, Section, Status, Table
from .files import NAMES, as_bytes, as_json
from .html_page import render_html_sections
from .junit import render_junit
from .labels import Labels
from .markdown import COMMENT_LIMIT, render_markdown_sections
from .suite import case_reports
from .summary import paths_text


def render_summary(summary: Data, folder: Path) -> dict[str, bytes]:
    say, verdict = Labels(summary["language"]), summary["verdict"]
    reports = (report for _, report in case_reports(summary["cases"], folder))
    texts = {
        "markdown": summary_markdown(summary, NAMES["markdown"]),
        "html": render_html_sections(summary["title"], verdict, _sections(summary, say, NAMES["html"]), say),
        "junit": render_junit(itertools.chain(reports, _what_no_case_reports(summary)), summary["title"]),
        "json": as_json(summary),
    }
    return as_bytes(texts)


def summary_markdown(summary: Data, page: str, limit: int = COMMENT_LIMIT) -> str:
    """Each case links to its `page`, unless that is empty."""
    say = Labels(summary["language"])
    return render_markdown_sections(summary["title"], summary["verdict"], _sections(summary, say, page), say, limit)


def summary_text(summary: Data, paths: list[Path]) -> str:
    blocks = []
    for title, findings in _by_case(summary["findings"]):
        told = [finding for finding in findings if title or finding.code != RUN_STOPPED]  # the last line says that
        blocks += [f"== {title}\n{render_findings(told)}"] if told else []
    gaps = [f"  - {gap}" for gap in _gaps(summary)]
    blocks += ["\n".join(["NOT CHECKED", *gaps])] if gaps else []
    closing = [f"Verdict: {summary['verdict']}. {_tally(summary)}".rstrip(), *paths_text(paths)]
    return "\n" + "\n\n".join([*blocks, "\n".join(closing)])


def _sections(summary: Data, say: Labels, page: str) -> list[Section]:
    def found(severity: str) -> Iterator[Block]:
        for title, findings in _by_case([item for item in summary["findings"] if item["severity"] == severity]):
            yield from ([Heading(title)] if title else [])
            yield Findings(findings)

    table = [_table(summary["cases"], say, page)] if summary["cases"] else []
    contents: dict[str, list[Block]] = {
        "Cases": [*([Paragraph(_tally(summary))] if _tally(summary) else []), *table],
        "Root causes": list(found("error")),
        "Risks": list(found("warning")),
        "Not checked": [Bullets(_gaps(summary))] if summary["not_checked"] else [],
        "Configuration": [Bullets(summary["notes"])] if summary["notes"] else [],
        "Repeat this run": [Code(summary["command"])],
    }
    return [Section(say(title), blocks) for title, blocks in contents.items() if blocks]


def _table(rows: list[Data], say: Labels, page: str) -> Table:
    def cells(row: Data) -> dict[str, Cell]:
        return {
            "Case": Link(row["name"], quote(f"{row['report']}/{page}")) if page and row["report"] else row["name"],
            "Host": row["host"],
            "Kubernetes": row["kubernetes_version"] or "",
            "Status": Status(row["verdict"]),
            "Time": format_duration(row["seconds"]) if row["seconds"] else "",
            "Chosen": row["reason"] if row["reason"] not in ("all", "listed") else "",
            "Summary": row["summary"],
        }

    filled = [cells(row) for row in rows]
    columns = [column for column in filled[0] if any(row[column] for row in filled)]
    return Table([say(column) for column in columns], [[row[column] for column in columns] for row in filled])


def _tally(summary: Data) -> str:
    if not summary["selection"]:
        return ""
    shard, counts = summary["shard"], Counter(row["verdict"] for row in summary["cases"])
    part = f", shard {shard['number']} of {shard['count']}" if shard and shard["count"] > 1 else ""
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
    return f"Cases of {summary['selection']}{part}: {tally or 'none'}."


def _title(item: Data) -> str:
    return " on ".join(filter(None, (item.get("case"), item.get("host"))))


def _by_case(findings: list[Data]) -> list[tuple[str, list[Finding]]]:
    """A fault that a value sets off in a template is told once, under the names of all cases that found it."""
    faults = grouped((_fault_of_value(item) or index, item) for index, item in enumerate(findings)).values()
    titled = ((", ".join(dict.fromkeys(map(_title, same))), Finding.from_dict(same[0])) for same in faults)
    return list(grouped(titled).items())


def _fault_of_value(item: Data) -> object:
    value, place = dig(item, "source", "value_path"), item.get("location")
    return value and place and (item["severity"], item["summary"], repr(place))


def _gaps(summary: Data) -> list[str]:
    return [": ".join(filter(None, (_title(gap), gap["what"], gap["reason"]))) for gap in summary["not_checked"]]


def _what_no_case_reports(summary: Data) -> Iterator[Data]:
    """As a report of its own, or a CI system would show a run that never started as green."""
    findings = [{**item, "stage": "run"} for item in summary["findings"] if "case" not in item]
    unrun = {_title({"case": row["name"], "host": row["host"]}) for row in summary["cases"] if not row["report"]}
    gaps = [
        {**gap, "what": _title(gap) or gap["what"]} for gap in summary["not_checked"] if _title(gap) in (*unrun, "")
    ]
    if findings or gaps:
        status = "failed" if findings else "incomplete"
        stages = [{"name": "run", "status": status, "summary": ""}]
        yield {
            **summary,
            "verdict": status,
            "stages": stages,
            "scenarios": [],
            "findings": findings,
            "not_checked": gaps,
        }
