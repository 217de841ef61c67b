# SPDX-License-Identifier: GPL-3.0-or-later
"""Which charts of a repository are to be tested, and why."""

from __future__ import annotations

import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.suggest import did_you_mean
from ...module_utils._clients.helm.chart_files import chart_metadata, local_dependencies
from ...module_utils._clients.helm.helmignore import ignore_rules, is_packaged
from .ct_config import CtConfig
from .git import Git

CHANGED = "changed"


@dataclass(frozen=True)
class Selection:
    reasons: dict[Path, str]  # by the chart's folder
    description: str


def select_charts(root: Path, config: CtConfig, warnings: list[str]) -> Selection:
    if config.charts:
        reasons = {_named_chart(root, config, name): "listed" for name in "\n".join(config.charts).splitlines()}
        description = "the listed charts"
    elif config.all:
        reasons, description = dict.fromkeys(_all_charts(root, config, warnings), "all"), "all charts"
    else:
        git = Git(root)
        charts, base = _all_charts(root, config, warnings), git.merge_base(config.target, config.since)
        reasons = _affected(charts, git.changed_since(base), config.use_helmignore)
        description = f"the charts changed since the merge base with {config.target} ({base[:7]})"
        new = [path.parent for path in git.untracked("Chart.yaml") if path.parent in set(charts) - set(reasons)]
        warnings += [f"{os.path.relpath(chart, root)} is not tested, as git does not track it yet." for chart in new]
    if config.exclude_deprecated:
        reasons = {chart: why for chart, why in reasons.items() if chart_metadata(chart).get("deprecated") is not True}
    return Selection(dict(sorted(reasons.items())), description)


def _charts_in(root: Path, config: CtConfig) -> list[Path]:
    folders = [Path(os.path.normpath(root / name)) for name in config.chart_dirs]
    found = {path.parent for folder in folders for path in folder.glob("*/Chart.yaml")}
    return sorted(found | ({root} if root in folders and (root / "Chart.yaml").is_file() else set()))


def _all_charts(root: Path, config: CtConfig, warnings: list[str]) -> list[Path]:
    charts = _charts_in(root, config)
    if not charts:
        raise SeatrialError(
            f"No folder in {', '.join(config.chart_dirs) or 'chart-dirs'} holds a chart, seen from {root}: "
            "set chart-dirs to the folders that hold the charts, or list the charts."
        )
    warnings += [f"{name}, in chart-dirs, does not exist." for name in config.chart_dirs if not (root / name).is_dir()]
    misnamed = (path for name in config.chart_dirs for path in sorted((root / name).glob("*/[Cc]hart.y*ml")))
    warnings += [
        f"{os.path.relpath(path, root)} is no chart: Helm reads Chart.yaml."
        for path in misnamed
        if path.parent not in charts
    ]
    return [chart for chart in charts if chart.name not in config.excluded_charts]


def _named_chart(root: Path, config: CtConfig, name: str) -> Path:
    """By its path, as chart-testing wants it, or by its folder's name."""
    path = Path(os.path.normpath(root / name))
    if (path / "Chart.yaml").is_file():
        return path
    known = {os.path.relpath(chart, root): chart for chart in _charts_in(root, config)}
    same = [chart for chart in known.values() if chart.name == name]
    if len(same) == 1:
        return same[0]
    problem = "names several charts" if same else "holds no Chart.yaml"
    raise SeatrialError(f"The listed chart {name} {problem}: give its path from {root}.{did_you_mean(name, known)}")


def _affected(charts: list[Path], changed_files: list[Path], use_helmignore: bool) -> dict[Path, str]:
    """A file:// dependency counts wherever it lies, and also when it is excluded or gone."""
    inside: dict[Path, list[Path]] = defaultdict(list)
    for file in changed_files:
        for folder in (file, *file.parents):
            inside[folder].append(file)

    def has_changed(chart: Path) -> bool:
        folder = chart.resolve()  # git knows a linked chart by its real place
        rules = ignore_rules(folder) if use_helmignore else []
        return any(is_packaged(rules, file.relative_to(folder)) for file in inside[folder])

    reasons = {}
    for chart in charts:
        if has_changed(chart):
            reasons[chart] = CHANGED
        elif changed := next(filter(has_changed, _all_dependencies(chart)), None):
            reasons[chart] = f"depends on {changed.name}"
    return reasons


def _all_dependencies(chart: Path) -> list[Path]:
    found = [chart]
    for folder in found:
        inner = (path.parent for path in folder.glob("charts/*/Chart.yaml"))
        named = [*local_dependencies(folder), *inner, *_linked_from(folder)]
        found += [other for other in named if other.resolve() not in {known.resolve() for known in found}]
    return found[1:]


def _linked_from(chart: Path) -> list[Path]:
    """Helm follows links."""
    paths = (Path(parent, name) for parent, folders, files in os.walk(chart) for name in (*folders, *files))
    targets = (Path(os.path.realpath(path)) for path in paths if path.is_symlink()) if chart_metadata(chart) else ()
    return [target for target in targets if target.exists()]
