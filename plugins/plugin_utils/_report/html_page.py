# SPDX-License-Identifier: GPL-3.0-or-later
"""The report as one HTML file, drawn by report.html.j2."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import jinja2

from ...module_utils._base.durations import format_duration
from .assemble import Data
from .blocks import Findings, Section, visible
from .labels import Labels
from .outline import Outline, root_causes

_LONGEST_UNBROKEN_WORD = 40  # a table cell breaks a longer word, such as a digest, and keeps the others whole


@dataclass(frozen=True)
class Bar:
    name: str
    status: str
    offset: float
    seconds: float
    depth: int


@dataclass(frozen=True)
class Timeline:
    bars: list[Bar]
    seconds: float


def render_html(report: Data, labels: Labels) -> str:
    outline, causes, timeline = Outline(report, labels), root_causes(report), _timeline(report, labels)
    opening = {
        "Root causes": [Findings(causes)] if causes else [],
        "Stages": [outline.stage_table()],
        "Timeline": [timeline] if timeline.bars else [],
    }
    sections = [{"title": labels(title), "blocks": blocks} for title, blocks in opening.items() if blocks]
    return _template().render(
        subject=report["title"], verdict=report["verdict"], sections=[*sections, *outline.sections()], say=labels
    )


def render_html_sections(subject: str, verdict: str, sections: list[Section], labels: Labels) -> str:
    return _template().render(subject=subject, verdict=verdict, sections=sections, say=labels)


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        # A macro's output is markup already. Everything else is text, and may hold control characters.
        finalize=lambda value: value if hasattr(value, "__html__") else visible(value),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(class_name=lambda value: type(value).__name__, duration=format_duration)
    environment.tests["has_long_word"] = _has_long_word
    return environment.get_template("report.html.j2")


def _has_long_word(cell: object) -> bool:
    return isinstance(cell, str) and any(len(word) > _LONGEST_UNBROKEN_WORD for word in cell.split())


def _timeline(report: Data, say: Labels) -> Timeline:
    stages = [{**stage, "name": say(stage["name"])} for stage in report["stages"] if stage["name"] != "scenarios"]
    items = sorted(filter(_took_time, [*stages, *report["scenarios"]]), key=lambda item: item["started"])

    def bars() -> Iterator[Bar]:
        for item in items:
            for depth, part in [(0, item), *((1, step) for step in item.get("steps", ()) if _took_time(step))]:
                yield Bar(part["name"], part["status"], part["started"] - items[0]["started"], part["seconds"], depth)

    drawn = list(bars())
    return Timeline(drawn, max((bar.offset + bar.seconds for bar in drawn), default=0) or 1)


def _took_time(item: Data) -> bool:
    return bool(item.get("started")) and item["status"] != "skipped"
