# SPDX-License-Identifier: GPL-3.0-or-later
"""From a field of a rendered object back to the line of its template, and to the value that feeds it."""

from __future__ import annotations

import contextlib
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.fields import value_at
from ..._base.findings import Source
from ..._base.objects import each
from .chart_files import Files, parse_metadata, read_chart
from .rendered import RenderedObject, RenderedRelease
from .set_syntax import ValuePath, format_path
from .values import leaves, merged, parse_values

_VALUE = re.compile(r"\.Values\.([\w.]*\w)")
_CONDITION = re.compile(r"\s*\{\{-?\s*(if|with|range)\b")
_END = re.compile(r"\s*\{\{-?\s*end\b")
_SHORTEST_DISTINCTIVE = 4


def field_holding(obj: Any, text: str) -> ValuePath:
    """The first field outside names and labels whose value is this text."""
    for path, value in leaves(obj, into_lists=True):
        if str(value) == text and not {"metadata", "matchLabels"} & set(path) and path[-3:-2] not in _NAMED_PARTS:
            return path
    return next((path for path, value in leaves(obj, into_lists=True) if str(value) == text), ())


_NAMED_PARTS = (("containers",), ("initContainers",), ("volumes",), ("volumeMounts",))


class Locator:
    """Helm keeps no map from output to template, so this reads the template's text and may miss."""

    def __init__(self, release: RenderedRelease) -> None:
        self._release = release

    @cached_property
    def files(self) -> Files:
        return read_chart(Path(self._release.chart_dir)) if self._release.chart_dir else {}

    def locate(self, item: RenderedObject, field: ValuePath = (), prefer: str = "") -> Source:
        """With no field, the value is the switch that turns the object on. `prefer` picks among a line's values."""
        chart = max((chart for chart in self._charts if item.template.startswith(chart)), key=len)
        text = self.files.get(self._charts[chart] + item.template[len(chart) :], b"").decode(errors="replace")
        lines = text.splitlines()
        start = _start_of(lines, item)
        line, reached = _follow(lines, start, item.obj, field)
        named = [] if line is None else _values_near(lines, line, reached) if field else _switches(lines, line)
        scope = tuple(chart.split("/")[1::2])
        paths: list[ValuePath] = [(*(() if name.startswith("global.") else scope), *name.split(".")) for name in named]
        chosen = self._choose(paths, prefer) or self._equal_value(scope, field, value_at(item.obj, field))
        return Source(item.template, None if line is None else line + 1, format_path(chosen))

    def _choose(self, paths: list[ValuePath], prefer: str) -> ValuePath:
        def rank(path: ValuePath) -> tuple[bool, bool]:
            return path[-1] != prefer, value_at(self._release.values, path) is None

        return min(paths, key=rank, default=())

    def _equal_value(self, scope: ValuePath, field: ValuePath, wanted: Any) -> ValuePath:
        """For a field that a helper or `toYaml` fills: the value that equals it, if only one is plausible."""
        if not field or isinstance(wanted, (dict, list)) or wanted in (None, ""):
            return ()
        distinctive = isinstance(wanted, str) and len(wanted) >= _SHORTEST_DISTINCTIVE
        scored = sorted(
            ((value_at(self._release.values, path) is not None, _shared_ending(path, field)), format_path(path), path)
            for path in self._paths_by_value.get(str(wanted), ())
            if path[: len(scope)] == scope and (distinctive or path[-1] == field[-1])
        )
        return scored[-1][2] if scored and (len(scored) == 1 or scored[-1][0] > scored[-2][0]) else ()

    @cached_property
    def _paths_by_value(self) -> dict[str, list[ValuePath]]:
        values: dict[str, Any] = {}
        for chart, folder in sorted(self._charts.items(), reverse=True):
            with contextlib.suppress(SeatrialError):
                defaults = parse_values(self.files.get(f"{folder}values.yaml", b"").decode(errors="replace"), folder)
                for name in reversed(chart.split("/")[1::2]):
                    defaults = {name: defaults}
                values = merged(values, defaults)
        index: dict[str, list[ValuePath]] = {}
        for path, value in leaves(merged(values, self._release.values), into_lists=True):
            if path:
                index.setdefault(str(value), []).append(path)
        return index

    @cached_property
    def _charts(self) -> dict[str, str]:
        return chart_folders(self.files)


def chart_folders(files: Files, chart: str = "", folder: str = "") -> dict[str, str]:
    """Each chart's folder, by the path that Helm gives it: a subchart goes by its name or its alias."""
    folders = {chart: folder}
    declared = parse_metadata(files.get(f"{folder}requirements.yaml", b""))
    dependencies = each({**declared, **parse_metadata(files.get(f"{folder}Chart.yaml", b""))}, "dependencies")
    for path, content in files.items():
        if path.endswith("/Chart.yaml") and re.fullmatch(rf"{re.escape(folder)}charts/[^/]+/Chart\.yaml", path):
            name = parse_metadata(content).get("name")
            for alias in [entry.get("alias") or name for entry in dependencies if entry.get("name") == name] or [name]:
                folders.update(chart_folders(files, f"{chart}charts/{alias}/", path.removesuffix("Chart.yaml")))
    return folders


def _start_of(lines: list[str], item: RenderedObject) -> int | None:
    """The `kind:` line. Among several, the one under which the most of the object's name is written out."""

    def likeness(start: int) -> int:
        name = next((line.partition("name:")[2] for line in lines[start : start + 12] if "name:" in line), "")
        parts = re.split(r"\{\{.*?\}\}", name.strip().strip("\"'"))
        return sum(len(part) if part in item.name else -len(part) for part in parts)

    kind = re.compile(rf"\s{{0,2}}kind:\s*[\"']?{re.escape(item.kind)}[\"']?\s*$")
    starts = [number for number, line in enumerate(lines) if kind.match(line)]
    starts = starts or [number for number, line in enumerate(lines) if line.startswith("kind:")]
    return max(starts, key=likeness, default=None)


def _follow(lines: list[str], start: int | None, obj: Any, field: ValuePath) -> tuple[int | None, bool]:
    """The line of the deepest key that is written out, and whether that is the field itself."""
    if start is None:
        return None, False
    line, indent = start, _indent(lines[start]) - 1
    for depth, step in enumerate(field):
        block = _block(lines, line, indent)
        if isinstance(step, int):
            line = _item_line(lines, block, step, value_at(obj, (*field[: depth + 1], "name"))) or line
            continue
        keys = [
            number for number in block if re.match(r"[\s-]*[\w\"']", lines[number]) and _indent(lines[number]) > indent
        ]
        level = min((_indent(lines[number]) for number in keys), default=0)
        key = re.compile(rf"[\s-]*[\"']?{re.escape(step)}[\"']?:")
        found = next((n for n in keys if _indent(lines[n]) == level and key.match(lines[n])), None)
        if found is None:
            return line, False
        line, indent = found, level
    return line, True


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" -"))


def _block(lines: list[str], start: int, indent: int) -> range:
    for number in range(start + 1, len(lines)):
        line = lines[number]
        if line.startswith("---") or (re.match(r"[\s-]*\w", line) and _indent(line) <= indent):
            return range(start, number)
    return range(start, len(lines))


def _item_line(lines: list[str], block: range, index: int, name: object) -> int | None:
    dashes = [number for number in block[1:] if lines[number].lstrip().startswith("- ")]
    level = min((_indent(lines[number]) for number in dashes), default=0)
    items = [number for number in dashes if _indent(lines[number]) == level]
    named = [number for number in items if lines[number].rstrip("\"' ").endswith((f": {name}", f': "{name}'))]
    return next(iter(named or items[index : index + 1]), None)


def _values_near(lines: list[str], line: int, reached: bool) -> list[str]:
    on_line = _VALUE.findall(lines[line])
    if on_line or (reached and lines[line].partition(":")[2].strip() and "{{" not in lines[line]):
        return on_line
    below = lines[line + 1] if line + 1 < len(lines) else ""
    above = lines[line - 1] if re.match(r"\s*\{\{-?\s*(with|range)\b", lines[line - 1]) else ""
    pasted = "toYaml" in below or "tplvalues" in below
    return (_VALUE.findall(below) if pasted else []) or (_VALUE.findall(above) if reached or pasted else [])


def _switches(lines: list[str], line: int) -> list[str]:
    """The values in the conditions that are open at a line, innermost first."""
    open_conditions: list[str] = []
    for text in lines[:line]:
        if _CONDITION.match(text) and not re.search(r"\{\{-?\s*end\b", text):
            open_conditions.append(text)
        elif _END.match(text) and open_conditions:
            open_conditions.pop()
    return [name for text in reversed(open_conditions) for name in reversed(_VALUE.findall(text))]


def _shared_ending(one: ValuePath, other: ValuePath) -> int:
    pairs = list(zip(reversed(one), reversed(other)))
    return next((count for count, (a, b) in enumerate(pairs) if a != b), len(pairs))
