# SPDX-License-Identifier: GPL-3.0-or-later
"""A chart's templates, and what it says about its values: defaults, commented examples, the schema and CI files."""

from __future__ import annotations

import contextlib
import json
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._base.errors import SeatrialError
from .._base.fields import value_at
from .._base.objects import Object, each, mapping
from .._base.yamlio import Node, load_documents, parse
from .._clients.helm.chart_files import Files, parse_metadata
from .._clients.helm.locate import chart_folders
from .._clients.helm.values import merged, parse_values
from .syntax import Node as TemplateNode
from .syntax import parse_template

Keys = tuple[str, ...]

_KEY_LINE = re.compile(r"( *(?:- +)*)[\"']?([\w./-]+)[\"']?:(?: +(.*))?$")
_COMMENT = re.compile(r"^( *)#+")


@dataclass(frozen=True)
class TemplateFile:
    name: str  # as Helm calls it, with a subchart under its alias
    file: str  # where it is among the chart's files
    scope: Keys  # the keys that lead to its chart's values


@dataclass(frozen=True)
class OpenKey:
    """A YAML key in a template's text, whose value is still being written."""

    indent: int
    name: str
    line: int


class ChartModel:
    def __init__(self, files: Files, own_values: Object) -> None:
        self.files = files
        self.name = str(parse_metadata(files.get("Chart.yaml", b"")).get("name"))
        self.rendered_files: list[TemplateFile] = []
        self.scopes: dict[Keys, str] = {}  # the folder of the chart and of each subchart
        self.conditions: dict[Keys, Keys] = {}  # for a subchart's scope, the value that switches it on
        self.libraries: list[str] = []
        self.defaults: Object = {}
        self.key_lines: dict[Keys, int] = {}  # in the values.yaml of the key's chart
        self.own_key_lines: dict[Keys, int] = {}  # in the top chart's values.yaml
        self._open_keys: dict[str, list[tuple[OpenKey, ...]]] = {}
        self._values_lines: dict[Keys, list[str]] = {}
        self._lines: dict[str, list[str]] = {}
        self._schemas: dict[Keys, Object] = {}
        for chart, folder in sorted(chart_folders(files).items(), reverse=True):
            self._add_chart(chart, folder)
        self.values = merged(self.defaults, own_values)
        # Helm parses and runs the deepest files first, so a parent's definition replaces that of a subchart.
        self.rendered_files.sort(key=lambda item: (item.name.count("/"), item.name), reverse=True)
        self.templates = {item.file: parse_template(self.text(item.file), item.file) for item in self.rendered_files}
        self._files_by_name = {item.name: item.file for item in self.rendered_files}
        self.definitions: dict[str, list[TemplateNode]] = {}
        for item in self.rendered_files:
            self.definitions.update(self.templates[item.file].definitions)
            self.definitions[f"{self.name}/{item.name}"] = self.templates[item.file].body
        self.rendered_files = [item for item in self.rendered_files if not Path(item.file).name.startswith("_")]

    def text(self, file: str) -> str:
        return self.files.get(file, b"").decode(errors="replace").removeprefix("\ufeff")

    def line(self, file: str, number: int) -> str:
        if file not in self._lines:
            self._lines[file] = self.text(file).split("\n")
        return self._lines[file][number - 1].rstrip("\r")

    def file_of(self, template: str) -> str:
        return self._files_by_name.get(template, template)

    def template_of(self, file: str) -> str:
        return next((name for name, own in self._files_by_name.items() if own == file), file)

    def scope_of(self, path: Keys) -> Keys:
        return max((scope for scope in self.scopes if path[: len(scope)] == scope), key=len)

    def ci_values(self) -> Iterator[Object]:
        for file in sorted(file for file in self.files if re.fullmatch(r"ci/[^/]*values[^/]*\.ya?ml", file)):
            with contextlib.suppress(SeatrialError):
                yield parse_values(self.text(file), file)

    def schema_of(self, path: Keys) -> Object:
        scope = self.scope_of(path)
        schema = self._schemas.get(scope, {})
        for key in path[len(scope) :]:
            schema = mapping(schema, "properties", key)
            if reference := str(schema.get("$ref") or "").removeprefix("#/"):
                schema = mapping(self._schemas[scope], *reference.split("/"))
        return schema

    def example_of(self, path: Keys) -> Any:
        """What values.yaml shows in a comment below an empty key, or in a key that is commented out."""
        lines = self._values_lines[self.scope_of(path)]
        line, default = self.key_lines.get(path), value_at(self.defaults, path)
        if line is None:
            start = self.key_lines.get(path[:-1], 0)
            pattern = re.compile(rf" *#+ *{re.escape(path[-1])}:")
            line = next((n for n in range(start, min(start + 40, len(lines))) if pattern.match(lines[n])), None)
            return None if line is None else mapping(_uncommented(lines, line, -1)).get(path[-1])
        example = _uncommented(lines, line, len(lines[line - 1]) - len(lines[line - 1].lstrip()))
        if isinstance(example, dict) and list(example) == [path[-1]]:
            example = example[path[-1]]
        return example if default is None or type(example) is type(default) else None

    def open_keys(self, file: str, line: int) -> tuple[OpenKey, ...]:
        """The keys that enclose a line of a template, and the key on that line itself, outermost first."""
        if file not in self._open_keys:
            self._open_keys[file] = list(_open_keys(self.text(file)))
        return self._open_keys[file][line - 1]

    def _add_chart(self, chart: str, folder: str) -> None:
        scope = tuple(chart.split("/")[1::2])
        metadata = {**self._metadata(f"{folder}requirements.yaml"), **self._metadata(f"{folder}Chart.yaml")}
        self.scopes[scope] = folder
        if metadata.get("type") == "library":
            self.libraries.append(folder)
        for entry in each(metadata, "dependencies"):
            tags = [f"tags.{tag}" for tag in entry.get("tags") or ()]
            if condition := str(entry.get("condition") or "").split(",")[0].strip() or next(iter(tags), ""):
                self.conditions[(*scope, str(entry.get("alias") or entry.get("name")))] = (
                    *scope,
                    *condition.split("."),
                )
        for file in self.files:
            if file.startswith(f"{folder}templates/") and not Path(file).name.startswith("."):
                self.rendered_files.append(TemplateFile(chart + file[len(folder) :], file, scope))
        text = self.text(f"{folder}values.yaml")
        self._values_lines[scope] = text.splitlines()
        with contextlib.suppress(SeatrialError):
            defaults = parse_values(text, "values.yaml")
            for key in reversed(scope):
                defaults = {key: defaults}
            self.defaults = merged(self.defaults, defaults)
            for root in parse(text, "values.yaml"):
                self.key_lines.update(pair for pair in _key_lines(root, scope) if self.scope_of(pair[0]) == scope)
                self.own_key_lines.update(() if scope else _key_lines(root, ()))
        with contextlib.suppress(ValueError):
            self._schemas[scope] = json.loads(self.text(f"{folder}values.schema.json"))

    def _metadata(self, file: str) -> Object:
        return parse_metadata(self.files.get(file, b""))


def write_files(files: Files, folder: Path) -> None:
    for file, content in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(content)


def _key_lines(node: Node, path: Keys) -> Iterator[tuple[Keys, int]]:
    for key, value in node.pairs if node.kind == "mapping" else ():
        yield (*path, key.text), key.line
        yield from _key_lines(value, (*path, key.text))


def _uncommented(lines: list[str], start: int, key_indent: int) -> Any:
    """The comment from a line on, as data. One that is not indented below its key describes the next key."""
    block = []
    for line in lines[start : start + 40]:
        if not _COMMENT.match(line) or re.match(r" *(##|# --)", line):
            break
        block.append(_COMMENT.sub(r"\1", line))
    first = block[0] if block else ""
    repeats_key = first.strip().rstrip(":") == lines[start - 1].strip().partition(":")[0]
    if len(first) - len(first.lstrip()) <= key_indent + 1 and not (first.lstrip().startswith("- ") or repeats_key):
        return None
    for end in range(len(block), 0, -1):
        with contextlib.suppress(SeatrialError, IndexError):
            data = load_documents(textwrap.dedent("\n".join(block[:end])), "values.yaml")[0]
            if isinstance(data, list) or (isinstance(data, dict) and not any(" " in key for key in data)):
                return data
    return None


def _open_keys(text: str) -> Iterator[tuple[OpenKey, ...]]:
    keys: list[OpenKey] = []
    for number, line in enumerate(text.split("\n"), 1):
        found, content = _KEY_LINE.match(line.rstrip()), line.strip()
        if re.match(r"\{\{-? *define\b|---", content):
            keys = []
        elif content and not content.startswith(("{{", "#")):
            indent = len(line) - len(line.lstrip(" -"))
            keys = [key for key in keys if key.indent < indent]
        own = [OpenKey(len(found[1]), found[2], number)] if found else []
        yield (*keys, *own)
        if found and (found[3] or "#").startswith(("#", "|", ">")):
            keys += own if (found[3] or "#").startswith("#") else [OpenKey(len(found[1]), "|", number)]
