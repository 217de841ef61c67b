# SPDX-License-Identifier: GPL-3.0-or-later
"""What `ct lint` does besides `helm lint`. It runs on the controller, which has the repository and the user's tools."""

from __future__ import annotations

import contextlib
import functools
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.findings import Finding, Gap, some_of
from ...module_utils._clients.helm.chart_files import read_chart
from ...module_utils._clients.helm.runner import Helm
from ...module_utils._clients.helm.sources import ChartSource, obtain_chart
from ...module_utils._clients.programs.api import ProgramSettings, find_program
from ...module_utils._release.stage import StageReport
from ...module_utils._trial.cases.helm_repositories import helm_environment
from .cases import Case
from .commands import fields_of, run_command, split_command
from .ct_config import CtConfig, find_config
from .git import remote_url
from .linters import schema_findings, style_findings
from .maintainers import Maintainers, forge_of


@dataclass(frozen=True, repr=False)  # the repositories hold passwords
class Tools:
    programs: ProgramSettings
    helm: str | None  # that the user named
    repositories: list[dict[str, Any]]
    check_mode: bool


class CtLint:
    def __init__(self, root: Path, config: CtConfig, tools: Tools, scratch: Path, warnings: list[str]) -> None:
        self._root, self._config, self._tools, self._scratch, self._warnings = root, config, tools, scratch, warnings
        self._reports: dict[Path | None, StageReport] = defaultdict(StageReport)  # by file or chart; None for all

    def run(self, cases: Sequence[Case]) -> None:
        config, charts = self._config, list(dict.fromkeys(case.chart for case in cases))
        if config.validate_chart_schema:
            schema = self._settings_file("chart-yaml-schema", config.chart_yaml_schema, "chart_schema.yaml")
            findings = functools.partial(schema_findings, charts=charts, schema=schema, scratch=self._scratch)
            self._lint("validate-chart-schema", "yamale", findings, schema)
        if config.validate_yaml:
            rules = self._settings_file("lint-conf", config.lint_conf, "lintconf.yaml")
            files = {file: case.chart for case in cases for file in _linted_files(case)}
            self._lint("validate-yaml", "yamllint", lambda at: style_findings(at, self._root, files, rules), rules)
        if config.validate_maintainers and (config.has_file or "validate-maintainers" in config.given):
            self._check_maintainers(charts)
        for chart in charts if config.additional_commands else ():
            try:
                self._run_commands(chart)
            except SeatrialError as error:
                self._reports[chart].gaps.append(Gap("the additional commands", str(error).rstrip(".")))

    def report_for(self, case: Case) -> StageReport:
        report = StageReport()
        for subject in (None, case.chart, *_linted_files(case)):
            report.absorb(self._reports[subject])
        return report

    def _settings_file(self, key: str, named: str, usual_name: str) -> Path | None:
        if named and not (self._root / named).is_file():
            raise SeatrialError(f"{key} names {named}, which does not exist in {self._root}: correct the path.")
        return self._root / named if named else find_config(self._root, (usual_name,))

    def _lint(
        self, key: str, program: str, findings: Callable[[str], Iterable[tuple[Path, Finding]]], rules: Path | None
    ) -> None:
        """A repository with no setting of chart-testing has not chosen these rules, so they only warn there."""
        is_chosen = self._config.has_file or key in self._config.given or bool(rules)
        try:
            for file, finding in findings(find_program(program, self._tools.programs)):
                self._reports[file].findings.append(finding if is_chosen else replace(finding, severity="warning"))
        except SeatrialError as error:
            shared = self._reports[None]
            (shared.gaps if is_chosen else shared.not_covered).append(Gap(key, str(error).rstrip(".")))

    def _check_maintainers(self, charts: Sequence[Path]) -> None:
        """Where the key is not written, it is often set to false on chart-testing's command line."""
        is_asked_for = "validate-maintainers" in self._config.given
        forge = forge_of(remote_url(self._root, self._config.remote))
        maintainers = Maintainers(forge, "error" if is_asked_for else "warning")
        for chart in charts:
            findings, gaps = maintainers.check(chart)
            report = self._reports[chart]
            report.findings += findings
            (report.gaps if is_asked_for else report.not_covered).extend(gaps)

    def _run_commands(self, chart: Path) -> None:
        """chart-testing builds the dependencies into the user's chart first. We build them in a copy."""
        if self._tools.check_mode:
            raise SeatrialError("check mode runs no command")
        report, helm = self._reports[chart], Helm(self._tools.helm or find_program("helm", self._tools.programs))
        with contextlib.ExitStack() as stack:
            stack.enter_context(_environment(helm_environment(helm, self._tools.repositories, stack)))
            folder = chart
            if not self._config.skip_helm_dependencies:
                folder = obtain_chart(helm, ChartSource(str(chart)), self._scratch, refresh=True)
            is_copy = folder != chart
            before = read_chart(folder) if is_copy else {}
            fields = fields_of(chart, str(folder) if is_copy else os.path.relpath(chart, self._root))
            path = {"PATH": os.pathsep.join([os.environ["PATH"], os.path.dirname(helm.binary)])}
            for number, command in enumerate(self._config.additional_commands, 1):
                try:
                    words = split_command(command, fields, self._warnings)
                    report.findings += filter(None, [run_command(words, fields[".Yaml.Name"], self._root, path)])
                except SeatrialError as error:
                    report.gaps.append(Gap(f"additional command {number}", str(error).rstrip(".")))
            after = read_chart(folder) if is_copy else {}
        if changed := [name for name, content in before.items() if after.get(name) != content]:
            why = f"they changed {some_of(changed)} in a copy of the chart, which git does not see"
            raise SeatrialError(f"{why}: run helm dependency build first, and set skip-helm-dependencies")


def _linted_files(case: Case) -> list[Path]:
    files = (case.chart / "Chart.yaml", case.chart / "values.yaml", case.values)
    return [file for file in files if file and file.is_file()]


@contextlib.contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    saved = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(saved)
