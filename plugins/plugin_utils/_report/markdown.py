# SPDX-License-Identifier: GPL-3.0-or-later
"""The report as Markdown that fits a pull request comment."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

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

T = TypeVar("T")
COMMENT_LIMIT = 65_536
_MARKS = {"passed": "✅", "failed": "❌", "incomplete": "⚠️", "skipped": "⏭️"}
# An underscore inside a word is no emphasis, and names read better without the backslash.
_INLINE_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_MARKUP = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+=])")
# GitHub and GitLab act on these even after a backslash, and leave them alone only in code: mentions, references to
# issues, merge requests and labels, links, emoji, and a quick action such as /close at the start of a line.
_ACTIVE = r"@\w|[#!&%$~][\w\"]|\bGH-\d|://|\bwww\.|:[a-z][\w+-]*:(?!\w)"
_ACTIVE_WORD = re.compile(rf"(?<![^\s`|])(?=/\w|[^\s`|]*?(?:{_ACTIVE}))([^\s`|]+)", re.IGNORECASE)
_REST_CUT = "[cut: the rest is in report.html and report.json]"


@dataclass(frozen=True)
class _Budget:
    items: int  # of a table or list
    characters: int  # of one text


# Each is tried until the report fits, so every section survives as long as it can.
_BUDGETS = (_Budget(10**6, 10**6), _Budget(100, 6000), _Budget(30, 2000), _Budget(12, 600), _Budget(5, 250))


def render_markdown(report: Data, labels: Labels) -> str:
    return _fitted(lambda writer: writer.report(report), labels, COMMENT_LIMIT)


def render_markdown_sections(subject: str, verdict: str, sections: list[Section], labels: Labels, limit: int) -> str:
    return _fitted(lambda writer: [writer.opening(subject, verdict), *writer.sections(sections)], labels, limit)


def _fitted(write: Callable[[_Writer], list[list[str]]], labels: Labels, limit: int) -> str:
    for budget in _BUDGETS:
        sections = write(_Writer(labels, budget))
        if _size(sections) <= limit:
            break
    while _size(sections) > limit:
        longest = max(sections, key=lambda pieces: _size([pieces]))
        longest[len(longest) * 3 // 4 - 1 :] = [escape(labels(_REST_CUT))]
    return _joined(sections)


def escape(text: str) -> str:
    """One line that shows as it was written."""
    escaped = "".join(
        f"`{part}`" if active else html.escape(_INLINE_MARKUP.sub(r"\\\g<0>", part), quote=False)
        for part, active in _parts(visible(text).strip())
    )
    return _BLOCK_MARKUP.sub(r"\1\\\2", escaped).replace("\n", "<br>")


def _escape_in_html(text: str) -> str:
    """For the inside of an HTML element, where Markdown is not read and mentions still are."""
    parts = ((html.escape(part, quote=False), active) for part, active in _parts(text.replace("\n", " ")))
    return "".join(f"<code>{part}</code>" if active else part for part, active in parts)


def _parts(text: str) -> Iterator[tuple[str, bool]]:
    """The words that a forge would act on, marked true, and the text between them."""
    return ((part, index % 2 == 1) for index, part in enumerate(_ACTIVE_WORD.split(text)))


def _joined(sections: list[list[str]]) -> str:
    return "\n\n".join(piece for pieces in sections for piece in pieces) + "\n"


def _size(sections: list[list[str]]) -> int:
    """In bytes, which is never less than the characters by anyone's count."""
    return len(_joined(sections).encode())


class _Writer:
    def __init__(self, labels: Labels, budget: _Budget) -> None:
        self._say = labels
        self._budget = budget

    def report(self, report: Data) -> list[list[str]]:
        outline = Outline(report, self._say)
        opening = [*self.opening(report["title"], report["verdict"]), *self._block(outline.stage_table())]
        if causes := [finding.summary for finding in root_causes(report)]:
            opening += [f"**{self._say('Root causes')}**", *self._block(Bullets(causes))]
        return [opening, *self.sections(outline.sections())]

    def opening(self, subject: str, verdict: str) -> list[str]:
        title = self._text(self._say.pair("Trial report", subject))
        return [f"# {title}", f"**{self._say.pair('Verdict', self._cell(Status(verdict)))}**"]

    def sections(self, sections: list[Section]) -> list[list[str]]:
        return [[f"## {section.title}", *self._blocks(section.blocks)] for section in sections]

    def _blocks(self, blocks: list[Block]) -> list[str]:
        return [piece for block in blocks for piece in self._block(block)]

    def _block(self, block: Block) -> Iterator[str]:
        if isinstance(block, Heading):
            yield f"### {self._text(block.text)}" + (f": {self._cell(block.status)}" if block.status else "")
        elif isinstance(block, Paragraph):
            yield self._text(block.text)
        elif isinstance(block, Code):
            yield self._code(block.text)
        elif isinstance(block, Fold):
            title = _escape_in_html(self._short(visible(block.title)))
            opening = f"<details{' open' if block.opened else ''}><summary>{title}</summary>"
            yield "\n\n".join([opening, *self._blocks(block.blocks), "</details>"])
        else:
            yield from self._collection(block)

    def _collection(self, block: Table | Bullets | Findings) -> Iterator[str]:
        if isinstance(block, Table):
            lines = [[self._text(column) for column in block.columns], ["---"] * len(block.columns)]
            lines += [[self._cell(cell) for cell in row] for row in self._some(block.rows)]
            yield "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        elif isinstance(block, Bullets):
            yield "\n".join(f"- {self._text(item)}" for item in self._some(block.items))
        else:
            yield from map(self._finding, self._some(block.items))
        count = len(block.rows if isinstance(block, Table) else block.items)
        if count > self._budget.items:
            yield escape(self._say("[cut: {} more in report.html and report.json]", count - self._budget.items))

    def _finding(self, finding: Finding) -> str:
        doubt = f", {self._say('likely')}" if finding.confidence == "likely" else ""
        title = self._say.pair(finding.severity, finding.object)
        facts = {
            "Where": finding.source,
            "Affects": ", ".join(map(str, finding.affected)),
            "Fix": finding.fix.description,
        }
        pieces = [
            f"**{self._text(title)}** ({self._text(finding.code + doubt)})<br>{self._text(finding.summary)}",
            "\n".join(f"- {self._text(self._say.pair(label, fact))}" for label, fact in facts.items() if fact),
        ]
        if finding.log_tail:
            pieces.append(self._code(finding.log_tail))
        if finding.fix.commands:
            pieces.append(self._code("\n".join(finding.fix.commands)))
        return "\n\n".join(pieces)

    def _code(self, text: str) -> str:
        shown = self._short(visible(text).rstrip("\n"))
        fence = "`" * max([2, *map(len, re.findall("`+", shown))]) + "`"
        return f"{fence}text\n{shown}\n{fence}"

    def _cell(self, cell: Cell) -> str:
        if isinstance(cell, Link):
            return f"[{self._text(cell.text)}]({cell.target})"
        return f"{_MARKS[cell.name]} {self._say(cell.name)}" if isinstance(cell, Status) else self._text(cell)

    def _text(self, text: str) -> str:
        return escape(self._short(text))

    def _short(self, text: str) -> str:
        limit = self._budget.characters
        return text if len(text) <= limit else f"{text[:limit]} {self._say(_REST_CUT)}"

    def _some(self, items: Sequence[T]) -> Sequence[T]:
        return items[: self._budget.items]
