# SPDX-License-Identifier: GPL-3.0-or-later
"""What the task's host is told to do for each case."""

from __future__ import annotations

import functools
import os
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.findings import Finding
from ...module_utils._clients.helm.chart_files import chart_metadata, parse_metadata
from ...module_utils._release.stage import StageReport
from ...module_utils._trial.cases.spec import CaseSpec
from .._inputs import ChartInputs, ScenarioInputs
from .cases import Case, slug_of
from .conventions import chart_settings, for_chart, scenario_folders, values_files
from .ct_config import CtConfig
from .git import Git
from .selection import CHANGED
from .versions import announces_break, missing_increment

_ADDED_UP = ("values_files", "set_values", "prerequisites", "waivers", "custom_health")


@dataclass(frozen=True, repr=False)
class OptionLayers:
    """Options of helm_verify. Each wins over those before it, and a chart's own come just before the task's."""

    ct: Mapping[str, Any]
    repository: Mapping[str, Any]
    task: Mapping[str, Any]

    def for_case(self, case: Case) -> dict[str, Any]:
        own = {"chart_ref": str(case.chart), "values_files": [str(case.values)] if case.values else []}
        if case.is_library:
            return _merged(own, self.ct, {**self.repository, "prerequisites": []}, self.task)
        declared = for_chart(self.repository, case.chart), chart_settings(case.chart, case.values)
        return _merged(own, self.ct, *declared, self.task)


class CaseSpecs:
    def __init__(self, root: Path, config: CtConfig, stages: Sequence[str], host: str, scratch: Path) -> None:
        self._root, self._config, self._scratch = root, config, scratch
        self._stages = [stage for stage in stages if stage != "upgrade" or config.upgrade]
        # The same for every run from this checkout, so the next run finds what a killed one left behind.
        self.owner = f"{socket.gethostname()} {os.geteuid()} {root} {host} {config.build_id}"

    def require_target(self) -> None:
        """Reports a missing branch once, before any work, and not once for each case."""
        if "upgrade" in self._stages:
            self._target  # noqa: B018

    def for_case(
        self,
        case: Case,
        options: OptionLayers,
        linted: StageReport,
        inputs: ChartInputs,
        scenarios: ScenarioInputs,
        scenario_options: Mapping[str, Any],
    ) -> CaseSpec:
        identity = f"{self.owner} {case.name}"
        namespace = self._config.namespace or slug_of(f"{case.chart.name}-{self._config.build_id}", identity, 59)
        spec = CaseSpec(case.name, slug_of(case.chart.name, identity, 53), namespace)
        try:
            chart = options.for_case(case)
            chart["stages"] = ["lint"] if case.is_library else self._stages
            if "upgrade" in chart["stages"]:
                self._add_upgrade(case, chart, spec)
            spec.options = inputs.for_host(chart)
            if "install" in chart["stages"] and (folders := scenario_folders(case.chart, case.values)):
                carried = scenarios.for_host(folders)
                spec.options["scenarios"] = carried.pop("scenarios")
                spec.options["scenario_options"] = {**scenario_options, **carried}
            if self._config.check_version_increment and case.reason == CHANGED:
                linted.findings += self._version_findings(case.chart)
            spec.add_lint_report(linted)
        except SeatrialError as error:
            spec.error = str(error)
        return spec

    @functools.cached_property
    def _git(self) -> Git:
        return Git(self._root)

    @functools.cached_property
    def _target(self) -> str:
        return self._git.commit(self._config.target, "the target branch")

    @functools.cached_property
    def _earlier_tree(self) -> Path:
        return self._git.export(self._target, self._scratch)

    def _version_findings(self, chart: Path) -> list[Finding]:
        text = self._git.file_at(self._target, chart.resolve() / "Chart.yaml")
        finding = text and missing_increment(chart, parse_metadata(text.encode()).get("version"), self._config.target)
        return [finding] if finding else []

    def _add_upgrade(self, case: Case, chart: dict[str, Any], spec: CaseSpec) -> None:
        """What the target branch does not have is upgraded from itself, which still runs the upgrade's hooks."""
        place = os.path.relpath(case.chart.resolve(), self._git.top)
        earlier = self._earlier_tree / place
        metadata = {} if place.startswith(os.pardir) else chart_metadata(earlier)
        pairs = _values_to_start_from(case.chart, earlier)
        if not metadata or metadata.get("type") == "library" or case.values not in pairs:
            chart["upgrade_from"] = {"chart_ref": chart["chart_ref"]}
            return
        shared = chart["values_files"][bool(case.values) :]
        chart["upgrade_from"] = {"chart_ref": str(earlier), "values_files": [*map(str, pairs[case.values]), *shared]}
        spec.upgrade_may_break = announces_break(metadata.get("version"), chart_metadata(case.chart).get("version"))


def _values_to_start_from(chart: Path, earlier: Path) -> dict[Path | None, list[Path]]:
    """Maps each values file to the earlier one of the same name. If no name is shared, the first files are paired, so
    that every chart is upgraded at least once."""
    before, now = {path.name: path for path in values_files(earlier)}, values_files(chart)
    pairs: dict[Path | None, list[Path]] = {path: [before[path.name]] for path in now if path.name in before}
    return pairs or {now[0] if now else None: list(before.values())[:1]}


def _merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    merged = {key: value for layer in layers for key, value in layer.items()}
    return {**merged, **{key: [item for layer in layers for item in layer.get(key) or ()] for key in _ADDED_UP}}
