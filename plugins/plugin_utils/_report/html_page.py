# SPDX-License-Identifier: GPL-3.0-or-later
"""The report as one HTML file, with no script and no outside request."""

from __future__ import annotations

import html
from collections.abc import Iterable
from pathlib import Path

from ...module_utils._base.durations import format_duration
from ...module_utils._base.findings import Finding
from .assemble import Data
from .blocks import (
    Block,
    Bullets,
    Cell,
    Code,
    Findings,
    Fold,
    Heading,
    Link,
    Paragraph,
    Section,
    Status,
    Table,
    visible,
)
from .labels import Labels
from .outline import Outline, root_causes

_MARKS = {"passed": "✓", "failed": "✗", "incomplete": "!", "skipped": "-"}


def render_html(report: Data, labels: Labels) -> str:
    page, outline = _Page(labels), Outline(report, labels)
    sections = [
        page.section(labels("Root causes"), page.block(Findings(root_causes(report)))),
        page.section(labels("Stages"), page.block(outline.stage_table())),
        page.section(labels("Timeline"), page.timeline(report)),
        *(page.section(section.title, page.blocks(section.blocks)) for section in outline.sections()),
    ]
    return _document(report["title"], report["verdict"], sections, labels)


def render_html_sections(subject: str, verdict: str, sections: list[Section], labels: Labels) -> str:
    page = _Page(labels)
    return _document(
        subject, verdict, [page.section(item.title, page.blocks(item.blocks)) for item in sections], labels
    )


def _document(subject: str, verdict: str, sections: list[str], labels: Labels) -> str:
    title = _text(labels.pair("Trial report", subject))
    return f"""<!doctype html>
<html lang="{labels.language}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
{Path(__file__).with_name("report.css").read_text(encoding="utf-8")}</style>
</head>
<body>
<header class="{_text(verdict)}">
<p class="verdict">{_MARKS[verdict]} {_text(labels.pair("Verdict", labels(verdict)))}</p>
<h1>{title}</h1>
</header>
<main>
{"".join(sections)}</main>
</body>
</html>
"""


def _text(value: object) -> str:
    return html.escape(visible(value))


def _each(tag: str, contents: Iterable[str]) -> str:
    return "".join(f"<{tag}>{content}</{tag}>" for content in contents)


class _Page:
    def __init__(self, labels: Labels) -> None:
        self._say = labels

    def section(self, title: str, content: str) -> str:
        return f"<section>\n<h2>{_text(title)}</h2>\n{content}\n</section>\n" if content else ""

    def blocks(self, blocks: list[Block]) -> str:
        return "\n".join(map(self.block, blocks))

    def block(self, block: Block) -> str:
        if isinstance(block, Heading):
            return f"<h3>{_text(block.text)} {self._cell(block.status or '')}</h3>"
        if isinstance(block, Paragraph):
            return f"<p>{_text(block.text)}</p>"
        if isinstance(block, Code):
            return f"<pre>{_text(block.text)}</pre>"
        if isinstance(block, Bullets):
            return f"<ul>{_each('li', map(_text, block.items))}</ul>"
        if isinstance(block, Table):
            rows = _each("tr", (_each("td", map(self._cell, row)) for row in block.rows))
            return f'<div class="wide"><table><tr>{_each("th", map(_text, block.columns))}</tr>{rows}</table></div>'
        if isinstance(block, Fold):
            summary = f"<summary>{_text(block.title)}</summary>"
            return f"<details{' open' if block.opened else ''}>{summary}{self.blocks(block.blocks)}</details>"
        return "\n".join(map(self._finding, block.items))

    def timeline(self, report: Data) -> str:
        bars = [(0, self._say(stage["name"]), stage) for stage in report["stages"] if stage["name"] != "scenarios"]
        for scenario in report["scenarios"]:
            bars += [(0, scenario["name"], scenario), *((1, step["name"], step) for step in scenario.get("steps", ()))]
        bars = [bar for bar in bars if bar[2].get("started") and bar[2]["status"] != "skipped"]
        if not bars:
            return ""
        start = min(item["started"] for _, _, item in bars)
        span = max(item["started"] + item["seconds"] - start for _, _, item in bars) or 1
        rows = [
            f'<div class="name depth{depth}" title="{_text(name)}">{_text(name)}</div>'
            f'<div class="track"><span class="bar depth{depth} {_text(item["status"])}" '
            f'style="left:{(item["started"] - start) / span:.2%};width:{item["seconds"] / span:.2%}"></span></div>'
            f'<div class="time">{format_duration(item["seconds"])}</div>'
            for depth, name, item in _in_time_order(bars)
        ]
        axis = f'<div></div><div class="axis"><span>0</span><span>{format_duration(span)}</span></div><div></div>'
        return f'<div class="timeline">{"".join(rows)}{axis}</div>'

    def _cell(self, cell: Cell) -> str:
        if isinstance(cell, Status):
            return f'<span class="status {cell.name}">{_MARKS[cell.name]} {_text(self._say(cell.name))}</span>'
        if isinstance(cell, Link):
            return f'<a href="{_text(cell.target)}">{_text(cell.text)}</a>'
        return _text(cell)

    def _finding(self, finding: Finding) -> str:
        doubt = f", {self._say('likely')}" if finding.confidence == "likely" else ""
        commands = self.block(Code("\n".join(finding.fix.commands))) if finding.fix.commands else ""
        facts = {
            "Affects": " ".join(f'<span class="object">{_text(ref)}</span>' for ref in finding.affected),
            "Where": _text(finding.source or ""),
            "Fix": _text(finding.fix.description) + commands,
        }
        listed = "".join(f"<dt>{self._say(label)}</dt><dd>{fact}</dd>" for label, fact in facts.items() if fact)
        severity = _text(finding.severity)
        return (
            f'<article class="finding {severity}"><h3><span class="status {severity}">{self._say(severity)}</span> '
            f"{_text(finding.object)} <small>{_text(finding.code + doubt)}</small></h3>"
            f"<p>{_text(finding.summary)}</p><dl>{listed}</dl></article>"
        )


def _in_time_order(bars: list[tuple[int, str, Data]]) -> list[tuple[int, str, Data]]:
    """Steps stay under their scenario."""
    groups: list[list[tuple[int, str, Data]]] = []
    for bar in bars:
        if bar[0] == 0 or not groups:
            groups.append([])
        groups[-1].append(bar)
    return [bar for group in sorted(groups, key=lambda group: group[0][2]["started"]) for bar in group]
