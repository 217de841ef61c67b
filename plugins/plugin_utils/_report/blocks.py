# SPDX-License-Identifier: GPL-3.0-or-later
"""The pieces of a report that Markdown and HTML each draw. Every string in them is plain text."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Union

from ...module_utils._base.findings import Finding

# Control characters, lone surrogates, what XML forbids, and marks that reorder the text around them.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(value: object) -> str:
    return _INVISIBLE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(value).replace("\r\n", "\n"))


@dataclass(frozen=True)
class Status:
    name: str


@dataclass(frozen=True)
class Link:
    text: str
    target: str  # a relative address, percent-encoded


Cell = Union[str, Status, Link]


@dataclass(frozen=True)
class Heading:
    text: str
    status: Status | None = None


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: list[str]


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[list[Cell]]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Findings:
    items: list[Finding]


@dataclass(frozen=True)
class Fold:
    title: str
    blocks: list[Block]
    opened: bool = False


Block = Union[Heading, Paragraph, Bullets, Table, Code, Findings, Fold]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)
