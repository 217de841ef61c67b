# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the repository on the controller, has the task's host run its share of the cases, and writes their reports."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleConnectionFailure

from ..module_utils._base.errors import SeatrialError
from ..module_utils._base.files import scratch_folder
from ..module_utils._base.findings import Gap, verdict_of
from ..module_utils._clients.programs.api import PROGRAMS_SPEC, ProgramSettings
from ..module_utils._release.run_context import Needs
from ..module_utils._trial.cases.spec import CONTROLLER_SPEC, SET_FOR_EACH_CASE, unpack
from ..module_utils._trial.stage_table import needs_of, select_stages
from ..plugin_utils._action import Arguments, SeatrialAction
from ..plugin_utils._inputs import ChartInputs, ScenarioInputs, listed
from ..plugin_utils._report.case import CaseReports
from ..plugin_utils._repository import helm_arguments
from ..plugin_utils._repository.case_specs import CaseSpecs, OptionLayers
from ..plugin_utils._repository.cases import Case, cases_of, digest_of, shard, slug_of
from ..plugin_utils._repository.conventions import repository_settings
from ..plugin_utils._repository.ct_config import CtConfig, find_config, read_config
from ..plugin_utils._repository.ct_lint import CtLint, Tools
from ..plugin_utils._repository.selection import select_charts
from ..plugin_utils._repository.skips import without_skipped

_CT_KEYS = {"only": "charts", "dirs": "chart-dirs", "excluded": "excluded-charts", "keep": "skip-clean-up"}
_NAMED_AS_IN_CT = ("all", "remote", "target_branch", "since", "upgrade", "check_version_increment", "namespace")


class ActionModule(SeatrialAction):
    module = "charts_verify"
    label = "testing the charts"

    def perform(self, args: Arguments) -> dict[str, Any]:
        own = self._checked({name: value for name, value in args.items() if name in CONTROLLER_SPEC})
        self._warnings: list[str] = []
        self._gaps: list[Gap] = []  # what ct.yaml asks for and is not done
        root = self.resolve(own["repository"], "repository").resolve()
        config = self._config(root, own)
        selection = select_charts(root, config, self._warnings)
        self._settings = repository_settings(root)
        every = cases_of(selection, root, self._warnings)
        every = without_skipped(every, self._settings.pop("skip", ()), self._warnings)
        cases = self._share(every, own)
        host = self.task_vars["inventory_hostname"] if len(self.task_vars.get("ansible_play_hosts_all", ())) > 1 else ""
        reports = CaseReports(self, root, own, host)
        try:
            ran = self._run(args, root, config, own, cases)
        except AnsibleConnectionFailure as error:  # as a failure, the result can list the cases that did not run
            ran = {"changed": False, "failed": True, "msg": str(error)}
        packed = ran.pop("packed", None)
        rows = [reports.write(case, [unpack(one)]) for case, one in zip(cases, packed or ())]
        for warning in dict.fromkeys(self._warnings):
            self.warn(warning)
        if reports.error:
            ran.update(failed=True, verdict="failed", msg=reports.error)
        rows = rows or [reports.unrun(case) for case in cases]
        gaps = [gap.to_dict() for gap in dict.fromkeys(self._gaps) if packed]
        verdicts = [*(row["verdict"] for row in rows), *("incomplete" for _ in gaps)]
        return {
            **ran,
            "verdict": verdict_of([*verdicts, ran.get("verdict", "failed")] if ran.get("failed") else verdicts),
            "cases": rows,
            "not_checked": [*ran.get("not_checked", ()), *gaps],
            "host": host,
            "text": "\n".join(": ".join(filter(None, (host, row["name"], row["reason"]))) for row in rows)
            or f"There is no case among {selection.description}.",
            "selection": selection.description,
            "shard": {"number": own["shard_number"], "count": own["shard_count"], "of": digest_of(every)},
            "keep": config.skip_clean_up,
            "needs_cluster": needs_of(select_stages(_stages_of(cases, own))) > Needs.NOTHING,
            "notes": list(dict.fromkeys(self._warnings)),
        }

    def _run(self, args: Arguments, root: Path, config: CtConfig, own: Arguments, cases: list[Case]) -> Arguments:
        with scratch_folder() as scratch:
            suite, connection = self._suite(root, config, {**args, **own}, cases, scratch)
            if own["list_only"] or not cases:
                return {"changed": False}
            given = {name: value for name, value in args.items() if name not in CONTROLLER_SPEC}
            return super().perform({**connection, **given, "suite": suite})

    def _checked(self, given: Arguments) -> Arguments:
        own = self.validated(CONTROLLER_SPEC, given)
        if own["parallel"] < 1:
            raise SeatrialError(f"parallel is {own['parallel']}, so nothing would run: give at least 1.")
        for name in set(own["chart_options"]) & set(SET_FOR_EACH_CASE):
            raise SeatrialError(f"chart_options cannot hold {name}, which is set for each case: leave it out.")
        for name in set(own["chart_options"]) & {
            "values_files",
            "set_values",
            "prerequisites",
            "waivers",
            "custom_health",
        }:
            own["chart_options"][name] = listed(own["chart_options"][name])
        return {**own, "stages": [stage.name for stage in select_stages(own["stages"])]}

    def _config(self, root: Path, own: Arguments) -> CtConfig:
        named = own["config"] and self.resolve(str(root / own["config"]), "configuration")
        keys = {**_CT_KEYS, **{name: name.replace("_", "-") for name in _NAMED_AS_IN_CT}}
        return read_config(named or find_config(root), {key: own[name] for name, key in keys.items()}, self._warnings)

    def _share(self, cases: list[Case], own: Arguments) -> list[Case]:
        cases = [case for case in cases if "lint" in own["stages"] or not case.is_library]
        host = self.task_vars["inventory_hostname"]
        hosts = sorted({host, *(own["shared_with"] or ())})
        return shard(shard(cases, own["shard_number"], own["shard_count"]), hosts.index(host) + 1, len(hosts))

    def _suite(
        self, root: Path, config: CtConfig, own: Arguments, cases: list[Case], scratch: Path
    ) -> tuple[Arguments, Arguments]:
        """The module's option `suite`, and the connection options that ct.yaml gives."""
        installs, lints = "install" in own["stages"], "lint" in own["stages"]
        from_ct = helm_arguments.chart_options(config, root, self._gaps if installs else [])
        connection: Arguments = {name: from_ct.pop(name) for name in ("context", "kubeconfig") if name in from_ct}
        repositories = helm_arguments.repositories(config, root, self._gaps)
        strict = helm_arguments.lints_strictly(config, self._gaps if lints else [])
        specs = CaseSpecs(root, config, own["stages"], self.task_vars["inventory_hostname"], scratch)
        if cases:
            specs.require_target()
        if own["list_only"]:
            return {}, {}
        self.secrets += [entry["password"] for entry in repositories if entry.get("password")]
        lint = CtLint(root, config, self._tools(own, repositories), scratch, self._warnings)
        if lints and cases:
            lint.run(cases)
        for entry in repositories:
            files = (key for key in helm_arguments.REPOSITORY_FILES.values() if key in entry)
            entry.update({key: self.carry(self.resolve(entry[key])) for key in files})
        variables = {"release_name": "a", "release_namespace": "a", **own["scenario_options"].get("variables", {})}
        inputs = ChartInputs(self), ScenarioInputs(self, variables)
        layers = OptionLayers(from_ct, self._settings, own["chart_options"])
        scenario_options = {"keep": config.skip_clean_up, **own["scenario_options"]}
        suite = {
            "name": slug_of("charts", specs.owner),
            "stages": _stages_of(cases, own),
            "parallel": own["parallel"],
            "keep": config.skip_clean_up,
            "shared_namespace": config.namespace,
            "strict_lint": strict,
            "has_ct_config": config.has_file,
            "refresh_dependencies": not config.skip_helm_dependencies,
            "chart_options": {**from_ct, **own["chart_options"]},
            "repositories": repositories,
            "cases": [
                asdict(specs.for_case(case, layers, lint.report_for(case), *inputs, scenario_options)) for case in cases
            ],
        }
        return suite, connection

    def _tools(self, own: Arguments, repositories: list[Arguments]) -> Tools:
        """The cache folder and the Helm that the task names lie on its host, which may not be the controller."""
        names = ("allow_downloads",) if self.remote else tuple(PROGRAMS_SPEC)
        settings = self.validated(PROGRAMS_SPEC, {name: own[name] for name in names if name in own})
        helm = None if self.remote else own["chart_options"].get("binary_path")
        return Tools(ProgramSettings.from_params(settings, self.check_mode), helm, repositories, self.check_mode)


def _stages_of(cases: list[Case], own: Arguments) -> list[str]:
    return ["lint"] if all(case.is_library for case in cases) else list(own["stages"])
