# SPDX-License-Identifier: GPL-3.0-or-later
"""Go templates as a tree. Helm has parsed them before, so the syntax is taken to be right."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Union

_STRING = r'"(?:\\.|[^"\\])*"|`[^`]*`|\'(?:\\.|[^\'\\])+\''
_ACTION = re.compile(rf"\{{\{{(-\s)?(\s*/\*.*?\*/\s*?|(?:{_STRING}|[^\"`'])*?)(\s-)?\}}\}}", re.S)
_TOKEN = re.compile(rf"{_STRING}|(?:if|with|range)(?=\.)|:=|\)(?:\.\w+)*|[(|=,]|[^\s()|=,\"`:]+", re.S)
_OPENING = ("if", "with", "range", "define", "block")
_KEYWORDS = (*_OPENING, "else", "end", "template", "break", "continue")


@dataclass(frozen=True)
class Group:
    """A pipeline in parentheses, and the fields that follow it."""

    pipeline: Pipeline
    fields: str = ""


Term = Union[str, Group]
Pipeline = list[list[Term]]


@dataclass(eq=False)
class Action:
    """What stands between two pairs of braces."""

    file: str
    line: int
    span: tuple[int, int]
    keywords: tuple[str, ...]  # such as ("else", "if"); none for an action that prints or assigns
    declaration: list[str]  # such as ["$key", ",", "$value", ":="]
    pipeline: Pipeline

    @property
    def id(self) -> str:
        return f"{self.file}:{self.span[0]}"


@dataclass(eq=False)
class Branch:
    action: Action
    body: list[Node] = field(default_factory=list)
    last_line: int = 0


Block = list[Branch]  # from `if`, `with` or `range`, through each `else`, to `end`
Node = Union[str, Action, Block]


@dataclass
class Template:
    body: list[Node] = field(default_factory=list)
    definitions: dict[str, list[Node]] = field(default_factory=dict)
    branches: list[Branch] = field(default_factory=list)


def parse_template(text: str, file: str) -> Template:
    template = Template()
    opened: list[Block] = []
    for node in _nodes(text, file):
        body = opened[-1][-1].body if opened else template.body
        keyword = node.keywords[0] if isinstance(node, Action) and node.keywords else ""
        if isinstance(node, str) or keyword not in (*_OPENING, "else", "end"):
            body.append(node)
            continue
        branch = Branch(node)
        if keyword in ("define", "block"):
            template.definitions[str(node.pipeline[0][0])[1:-1]] = branch.body
            if keyword == "block":
                body.append(Action(file, node.line, node.span, ("template",), [], node.pipeline))
            opened.append([branch])
        elif keyword in _OPENING:
            opened.append([branch])
            body.append(opened[-1])
            template.branches.append(branch)
        elif opened:
            opened[-1][-1].last_line = node.line
            if keyword == "end":
                opened.pop()
            else:
                opened[-1].append(branch)
                template.branches.append(branch)
    return template


def _nodes(text: str, file: str) -> Iterator[str | Action]:
    """Text comes without the white space that its neighbours trim."""
    position, counted_to, line, trims = 0, 0, 1, False
    for found in _ACTION.finditer(text):
        before = text[position : found.start()]
        before = before.lstrip(" \t\r\n") if trims else before
        yield before.rstrip(" \t\r\n") if found[1] else before
        line += text.count("\n", counted_to, found.start())
        position, counted_to, trims = found.end(), found.start(), bool(found[3])
        if found[2].lstrip().startswith("/*"):
            continue
        tokens, keywords = _TOKEN.findall(found[2]), []
        while tokens and tokens[0] in _KEYWORDS:
            keywords.append(tokens.pop(0))
        declared = next((count for count in (2, 4) if tokens[count - 1 : count] in ([":="], ["="])), 0)
        declared = declared if tokens and tokens[0].startswith("$") else 0
        pipeline = _group(iter(tokens[declared:])).pipeline
        yield Action(file, line, found.span(), tuple(keywords), tokens[:declared], pipeline)
    yield text[position:].lstrip(" \t\r\n") if trims else text[position:]


def _group(tokens: Iterator[str]) -> Group:
    pipeline: Pipeline = [[]]
    fields = ""
    for token in tokens:
        if token.startswith(")"):
            fields = token[1:]
            break
        if token == "|":
            pipeline.append([])
        else:
            pipeline[-1].append(_group(tokens) if token == "(" else token)
    return Group([command for command in pipeline if command], fields)
