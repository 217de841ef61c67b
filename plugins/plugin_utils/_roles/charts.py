# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps of the role charts."""

from __future__ import annotations

import hashlib

from ...module_utils._base.ci_commands import unescape_ci_commands
from ...module_utils._base.errors import SeatrialError
from ...module_utils._clients.programs.api import PROGRAMS_SPEC
from ...module_utils._trial.cases.spec import CONTROLLER_SPEC, SET_FOR_EACH_CASE
from .._action import Arguments
from .._ansible import plain
from .._inputs import listed
from .._report.assemble import INTERRUPTED
from .._report.writing import write_summary
from .._role_options import CONNECTION_OPTIONS, NO_CLUSTER
from .._verdicts import did_not_answer, was_cut_short
from .parts import Result, Tolerance, first_failure
from .steps import Steps, removal_of, stopped, take_ansibles_keys

_SHARED_OPTIONS = (*PROGRAMS_SPEC, "redact")
_NOT_FOR_CASES = (*SET_FOR_EACH_CASE, "chart_username", "chart_password", "rollback_on_failure", "atomic", "fail_on")
_SCENARIO_OPTIONS = ("variables", "timeout", "cleanup_timeout", "parallel", "fail_fast", "custom_health")
_KIND_OF_CLUSTER = ("provider", "kubernetes_version", "node_image", "nodes", "kind_config", "egress")


class ChartsSteps(Steps):
    role = "charts"

    def begin(self) -> Result:
        """Until `report` replaces it, the summary says that the run was interrupted. Also names this host's group."""
        self.refuse_wrong_variables(self._write_refusal)
        try:
            if self._host == self.action.task_vars["ansible_play_hosts_all"][0] and self._replaces_summary():
                written = self._write_summary([INTERRUPTED], None)
                if written.get("failed"):
                    raise SeatrialError(written["msg"])
            return {"error": None, "group": self.variable("charts", "leg") or self._default_group()}
        except SeatrialError as error:
            return {"error": str(error), "group": self._host}

    def plan_cluster(self) -> Result:
        """A cluster is started only if a case needs one."""
        is_ready = self._uses_existing and not self.variable("cluster_setup", "addons")
        if self._merges or self._lists or is_ready or self._error():
            return {"listing": {}, "options": None}
        listing = self._run(list_only=True)
        if listing.get("failed") or not listing["needs_cluster"]:
            return {"listing": listing, "options": None}
        name = self.variable("cluster_setup", "name")
        if name == "seatrial" and self._is_matrix:  # several hosts may be one machine
            name = f"seatrial-{hashlib.sha1(self._host.encode(), usedforsecurity=False).hexdigest()[:6]}"
        lifetime = "kept" if listing["keep"] else "run"
        return {"listing": listing, "options": {"state": "present", "name": name, "lifetime": lifetime}}

    def verify(self) -> Result:
        """`share` is this host's part of the summary."""
        if self._merges:
            return {"share": {}, "removal": None}
        plan = self.registered("_charts_plan")
        cluster = self.registered("cluster_setup_result") if plan["options"] else {}
        self.show(cluster.get("text"))
        if error := self._error():
            share = stopped(error)
        elif plan["listing"].get("failed"):
            share = plan["listing"]
        elif did_not_answer(cluster):
            share = {**stopped(cluster["msg"]), "verdict": "incomplete", "not_checked": cluster["not_checked"]}
        elif cluster and cluster.get("verdict") != "passed":
            share = stopped(cluster.get("msg") or "The cluster did not start.")
        else:
            # With several cases, each must clean up, or its objects would be in the way of the next.
            is_throwaway = bool(removal_of(cluster)) and len(plan["listing"]["cases"]) == 1
            of_cluster = {"cluster_is_throwaway": is_throwaway, "show_cluster": not cluster}
            share = self._run(with_cluster=bool(cluster) or self._uses_existing, **of_cluster)
        if share.get("failed") or share.get("unreachable"):
            host = self._host if self._is_matrix else ""
            share = {**plan["listing"], "verdict": "failed", **share, "failed": True, "text": "", "host": host}
        for_ansible = take_ansibles_keys(share)
        return {"changed": bool(share.get("changed")), **for_ansible, "share": share, "removal": removal_of(cluster)}

    def report(self) -> Result:
        """Runs once, for all hosts."""
        if self._lists:
            return {}
        if self._merges:
            result = self._write_summary(None, listed(self.variable("charts", "merge")))
        else:
            result = self._write_summary([*map(self._share_of, self.action.task_vars["ansible_play_hosts_all"])], None)
        return {"changed": result["changed"], "result": result}

    def conclude(self) -> Result:
        if not self._lists and self._host != self.action.task_vars["ansible_play_batch"][0]:
            return {}
        result, tolerance = self.registered("charts_result"), self.tolerance("charts")
        self.show(result.get("text"))
        outages = filter(was_cut_short, map(self._share_of, self.action.task_vars["ansible_play_hosts_all"]))
        parts = [*((share, Tolerance()) for share in outages), (result, Tolerance(allow_incomplete=self._lists))]
        return self.ending(first_failure(parts, tolerance))

    @property
    def _host(self) -> str:
        return str(self.action.task_vars["inventory_hostname"])

    @property
    def _is_matrix(self) -> bool:
        return len(self.action.task_vars["ansible_play_batch"]) > 1

    @property
    def _merges(self) -> bool:
        return self.variable("charts", "merge") is not None

    @property
    def _lists(self) -> bool:
        return bool(self.variable("charts", "list_only")) and not self._merges

    @property
    def _uses_existing(self) -> bool:
        return bool(self.variable("cluster_setup", "provider") == "existing")

    def _error(self) -> str | None:
        """This host's, or that of the host which found that the summary cannot be written."""
        first = self.action.task_vars["ansible_play_hosts_all"][0]
        return self.registered("_charts_begun")["error"] or self._registered_on(first, "_charts_begun").get("error")

    def _registered_on(self, host: str, name: str) -> Result:
        return dict(unescape_ci_commands(plain(self.action.task_vars["hostvars"][host].get(name) or {})))

    def _share_of(self, host: str) -> Result:
        verified = self._registered_on(host, "_charts_verified")
        if "share" in verified:
            return dict(verified["share"])
        if (begun := self._registered_on(host, "_charts_begun")).get("failed"):  # and so it has left the play
            return {**stopped(begun["msg"]), "host": host}
        if not verified and host not in self.action.task_vars["ansible_play_batch"]:
            return {}  # a host of a later batch
        return {**stopped(verified.get("msg") or "The host ran no case."), "host": host}

    def _replaces_summary(self) -> bool:
        """A merge may read the summary that it is about to replace."""
        sources = [self.action.find(str(name)) for name in listed(self.variable("charts", "merge") or [])]
        return not self._lists and self.action.destination(self.variable("charts", "report_dir")) not in sources

    def _default_group(self) -> str:
        """Hosts that would run the same cases on the same kind of cluster are one group, and divide the cases."""
        if self._uses_existing or not self._is_matrix:
            return self._host
        settings = [self._options(), self.action.variables.of("cluster_setup", _KIND_OF_CLUSTER)]
        return hashlib.sha256(repr(settings).encode()).hexdigest()

    def _options(self) -> Arguments:
        """Those of charts_verify that say which cases run, and how."""
        variables, options = self.action.variables, {}
        if self.action.task_vars.get("_charts_is_playbook"):  # in another play these may be meant for chart_install
            spellings = {"stages": "stages", "release_namespace": "namespace"}
            given = [name for name in spellings if f"chart_install_{name}" in self.action.task_vars]
            options = {spellings[name]: value for name, value in variables.of("chart_install", given).items()}
        options.update(self.action.role_options("charts", "charts_verify"))
        left_out = {*_NOT_FOR_CASES, *CONNECTION_OPTIONS, *_SHARED_OPTIONS}
        chart = self.action.role_options("chart_install", "helm_verify")
        return {
            **{name: value for name, value in options.items() if name in CONTROLLER_SPEC},
            "chart_options": {name: value for name, value in chart.items() if name not in left_out},
            "scenario_options": variables.of("scenario_verify", _SCENARIO_OPTIONS),
        }

    def _run(self, list_only: bool = False, with_cluster: bool = False, **chart_options: bool) -> Result:
        variables, group = self.action.variables, self.registered("_charts_begun")["group"]
        hosts = self.action.task_vars["ansible_play_batch"] if self._is_matrix else ()
        same_group = [str(host) for host in hosts if self._registered_on(host, "_charts_begun").get("group") == group]
        try:
            given, options = self.action.role_options("charts", "charts_verify"), self._options()
            options["chart_options"].update(chart_options)
            # Without a cluster of this run's, an empty kubeconfig keeps the stages away from the user's own.
            connection = {name: given[name] for name in CONNECTION_OPTIONS if name in given}
            return self.run_module(
                {
                    **{name: given[name] for name in _SHARED_OPTIONS if name in given},
                    **variables.of("cluster_setup", _SHARED_OPTIONS),
                    **variables.of("chart_install", _SHARED_OPTIONS),
                    **(connection if with_cluster else {"kubeconfig": NO_CLUSTER, "context": "", "host": ""}),
                    **options,
                    "shared_with": same_group,
                    "list_only": list_only or self._lists,
                }
            )
        except SeatrialError as error:
            return stopped(str(error))

    def _write_refusal(self, shares: list[Result]) -> None:
        """With the default heading, since its variables may be the wrong ones."""
        if self._replaces_summary():
            write_summary(self.action, shares, None, self.variable("charts", "report_dir"), {"title": "charts"})

    def _write_summary(self, shares: list[Result] | None, sources: list[str] | None) -> Result:
        title, language = self.variable("charts", "report_title", "charts"), self.variable("charts", "report_language")
        try:
            dest = self.variable("charts", "report_dir")
            return write_summary(self.action, shares, sources, dest, {"title": title, "language": language})
        except SeatrialError as error:
            return {**stopped(str(error)), "changed": False}
