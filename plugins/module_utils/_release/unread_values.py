# SPDX-License-Identifier: GPL-3.0-or-later
"""Values that the user set and the chart never reads. A value behind a condition that is off now counts as read."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .._base.errors import SeatrialError
from .._base.findings import Finding, Fix, ObjectRef, Source
from .._base.objects import each, mapping
from .._base.redact import strings_in
from .._base.suggest import nearest
from .._clients.helm.chart_files import TEMPLATE_ACTION, parse_metadata
from .._clients.helm.rendered import RenderedRelease
from .._clients.helm.set_syntax import assign, format_path
from .._clients.helm.values import leaves, merged, parse_values
from .secrets import secret_contents

Keys = tuple[str, ...]

_CHAIN = re.compile(r"\bValues\b((?:\.\w+)*)")
_PROBE = "seatrial-probe-{}-"


@dataclass(frozen=True)
class _Reads:
    chains: frozenset[Keys]  # every .Values.a.b in the chart and its subcharts
    words: frozenset[str]
    subcharts: frozenset[str]
    defaults: dict[str, Any]

    def reach(self, path: Keys) -> int | None:
        """How many keys of the path the chart spells out; None where it leaves the path before its end."""
        depths = [
            len(path) if chain[: len(path)] == path else len(chain) for chain in self.chains if _meet(chain, path)
        ]
        if path[0] in self.subcharts:
            inner = self.reach(path[1:]) if path[1:] else 0
            depths += [] if inner is None else [inner + 1]
        return max(depths, default=None)

    def near_miss(self, path: Keys, depth: int) -> str | None:
        known = set(mapping(self.defaults, *path[:depth]))
        known |= {chain[depth] for chain in self.chains if len(chain) > depth and chain[:depth] == path[:depth]}
        return None if path[depth] in known else nearest(path[depth], known, cutoff=0.65)


def unread_values(
    values: dict[str, Any],
    files: Mapping[str, bytes],
    chart: ObjectRef,
    render: Callable[[dict[str, Any]], RenderedRelease],
) -> list[Finding]:
    # A null removes a default, and `global` is often shared between charts that each read only part of it.
    paths = [tuple(map(str, path)) for path, value in leaves(values) if value not in (None, {}) and path[0] != "global"]
    if not paths:
        return []
    reads = _reads_of(files, values)
    unread, doubtful = [], []
    for path in paths:
        depth = reads.reach(path)
        if depth is None:
            unread.append(path)
        elif _looks_mistyped(path, depth, reads):
            doubtful.append(path)
    unread += _without_effect(doubtful, values, render)
    return list(dict.fromkeys(_finding(path, reads, chart) for path in unread))


def _meet(chain: Keys, path: Keys) -> bool:
    return chain[: len(path)] == path[: len(chain)]


def _looks_mistyped(path: Keys, depth: int, reads: _Reads) -> bool:
    """The chart reads a whole parent (`with`, `toYaml`, a helper's argument), so only the key's name can tell."""
    at_top = depth == 0 or (depth == 1 and path[0] in reads.subcharts)
    return any(
        path[index] not in reads.words and ((at_top and index == depth) or reads.near_miss(path, index))
        for index in range(depth, len(path))
    )


def _without_effect(
    paths: list[Keys], values: dict[str, Any], render: Callable[[dict[str, Any]], RenderedRelease]
) -> list[Keys]:
    if not paths:
        return []
    for number, path in enumerate(paths):
        values = assign(values, path, _PROBE.format(number))
    try:
        release = render(values)
    except SeatrialError:
        return []  # something did read one of them
    output = json.dumps([[item.obj for item in release.objects], list(secret_contents(release))])
    return [path for number, path in enumerate(paths) if _PROBE.format(number) not in output]


def _reads_of(files: Mapping[str, bytes], values: dict[str, Any]) -> _Reads:
    # Every file, and the values too: `tpl` turns any of them into a template.
    texts = [content.decode(errors="replace") for name, content in files.items() if not name.endswith(".md")]
    code = "\n".join(action for text in (*texts, *strings_in(values)) for action in TEMPLATE_ACTION.findall(text))
    chains = {tuple(chain.split(".")[1:]) for chain in _CHAIN.findall(code)}
    subcharts: set[str] = set()
    defaults = _defaults(files, "values.yaml")
    for name in (name for name in files if name.endswith(("Chart.yaml", "requirements.yaml"))):
        metadata = parse_metadata(files[name])
        if name.endswith("/Chart.yaml"):
            subcharts.add(str(metadata.get("name")))
            defaults = merged({str(metadata.get("name")): _defaults(files, name[:-10] + "values.yaml")}, defaults)
        for dependency in each(metadata, "dependencies"):
            subcharts.add(str(dependency.get("alias") or dependency.get("name")))
            chains |= {tuple(path.strip().split(".")) for path in str(dependency.get("condition") or "").split(",")}
            chains |= {("tags", str(tag)) for tag in dependency.get("tags") or ()}
    return _Reads(frozenset(chains), frozenset(re.findall(r"[\w-]+", code)), frozenset(subcharts), defaults)


def _defaults(files: Mapping[str, bytes], name: str) -> dict[str, Any]:
    with contextlib.suppress(SeatrialError):
        return parse_values(files.get(name, b"").decode(errors="replace"), name)
    return {}


def _finding(path: Keys, reads: _Reads, chart: ObjectRef) -> Finding:
    """At the first key that is wrong, so that a whole mistyped section is one finding."""
    wrong = next((depth for depth in range(len(path)) if reads.reach(path[: depth + 1]) is None), len(path) - 1)
    hint, advice = "", "Remove it, or correct its name or its place in the values."
    for depth in range(wrong + 1):
        if (depth == wrong or path[depth] not in reads.words) and (near := reads.near_miss(path, depth)):
            meant = format_path((*path[:depth], near))
            wrong, hint, advice = depth, f"; it reads {meant}", f"Rename it to {meant}."
            break
    name = format_path(path[: wrong + 1])
    summary = f"The value {name} is set, but chart {chart.name} never reads it{hint}."
    return Finding("value-unread", "warning", chart, summary, Fix(advice), source=Source(value_path=name))
