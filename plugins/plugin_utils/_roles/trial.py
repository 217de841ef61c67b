# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps of the role trial."""

from __future__ import annotations

import functools
from typing import Any

from ...module_utils._base.errors import SeatrialError
from .._action import Arguments
from .._ansible import COLLECTION
from .._inputs import ScenarioInputs, checked_stages, listed
from .._report.assemble import INTERRUPTED
from .._report.writing import write_report
from .parts import NOT_RUN, Result, Tolerance, chart_part, first_failure, scenario_part
from .steps import Steps, removal_of, stopped, take_ansibles_keys

_EXAMPLE = COLLECTION / "examples" / "web"
_EXAMPLE_IMAGE = "seatrial.local/busybox:1"
_EXPLORE_TIMEOUT = "10s"
_MISTAKEN_FOR_THE_CHART = ("trial_chart_ref", "trial_chart_path", "trial_charts", "chart_install_chart")


class TrialSteps(Steps):
    role = "trial"

    def begin(self) -> Result:
        """Until `report` replaces it, the report says that the run was interrupted."""
        folder = str(self.variable(self.role, "report_dir"))
        self.refuse_wrong_variables(lambda results: write_report(self.action, results, {}, folder, {}))
        try:
            written = self._write_report([INTERRUPTED], {})
            if written.get("failed"):
                raise SeatrialError(written["msg"])
            if "cluster_setup" in self.action.task_vars.get("ansible_skip_tags", ()):
                raise SeatrialError(
                    "A trial cannot skip the tag cluster_setup; to use a cluster of your own, set "
                    "cluster_setup_provider to existing."
                )
            for role in ("chart_install", "scenario_verify"):
                self.tolerance(role)  # a wrong value is refused now, and not after the work
            if "chart_install_stages" in self.action.task_vars:
                checked_stages(self._asked_stages())
            return {"error": None, "earlier_cluster": self._cluster_of_the_play(), **self.check_input()}
        except SeatrialError as error:
            return {"error": str(error), "earlier_cluster": self._cluster_of_the_play(), "manages_cluster": False}

    def check_input(self) -> Result:
        """An existing cluster needs no task of its own, unless the trial has to know what is on it."""
        setup = self.action.variables.of("cluster_setup", ["provider", "images", "image_archives", "addons"])
        is_existing = setup.pop("provider") == "existing"
        if self._is_example:
            self._refuse_misnamed_chart()
        ran_earlier = "_cluster_setup_connection" in self.action.task_vars
        manages_cluster = not is_existing or self._is_example or any(setup.values()) or ran_earlier
        scenarios, options = self._scenarios({})
        if scenarios and not is_existing and not self._is_example and not options.get("remote_src"):
            names = {"release_name": "a", "release_namespace": "a"}
            ScenarioInputs(self.action, {**names, **options["variables"]}).for_host(scenarios)
        return {"manages_cluster": manages_cluster, "looks_for_cluster": self._is_example and not is_existing}

    def plan_cluster(self) -> Result:
        options: Arguments = {"state": "present", "lifetime": "kept" if self.keeps else "run"}
        # The example pulls no image. A cluster that was kept is taken as it is, with its egress.
        if self._begun.get("looks_for_cluster") and self.registered("_trial_found").get("lifetime") != "kept":
            options["egress"] = self.action.role_options("cluster_setup", "k8s_cluster").get("egress", False)
        return {"options": options}

    def note_cluster(self) -> Result:
        cluster = self.registered("cluster_setup_result")
        self._show_cluster(cluster)
        return {"cluster": cluster, "image_loading": None, "removal": removal_of(cluster)}

    def verify(self) -> Result:
        """The one call of the pipeline."""
        if self._begun["error"] or self.obstacles() or not (options := self._pipeline_options()):
            return {"result": NOT_RUN}
        try:
            result = self.run_module(options)
        except SeatrialError as error:
            result = stopped(str(error))
        if result.get("unreachable"):
            return result
        for_ansible = take_ansibles_keys(result)
        if result.get("failed"):
            result = {**stopped("The module helm_verify failed."), **result}
        return {"changed": bool(result.get("changed")), **for_ansible, "result": result}

    def report(self) -> Result:
        """Also gives the results that the role leaves as facts."""
        verified = self.registered("_trial_verified")
        result = verified.get("result") or stopped(verified.get("msg") or "The trial's task failed.")
        cluster, problems = self._cluster_at_end(result)
        if self._begun["error"]:
            problems.append(stopped(self._begun["error"]))
        before, after = self.own_results(result)
        written = self._write_report([*before, result, *after, *problems], cluster)
        if written.pop("failed", False):
            problems.append(stopped(written.pop("msg")))
        chart, scenarios = chart_part(result), scenario_part(result)
        parts = [(part, Tolerance()) for part in (*before, *after, *problems)]
        if cluster.get("verdict"):
            parts.insert(0, (cluster, Tolerance()))
        if not self._begun["error"]:
            parts[:0] = [(chart, self.tolerance("chart_install")), (scenarios, self.tolerance("scenario_verify"))]
        if all(part.get("skipped") or part is cluster for part, _ in parts):
            parts.append((written, Tolerance()))  # nothing ran, which the report calls incomplete
        return {
            "changed": written["changed"],
            "trial": {**written, "failed": False},
            "chart": chart,
            "scenarios": scenarios,
            "cluster": self._cluster_fact(cluster),
            "failure": first_failure(parts, self.tolerance(self.role)),
        }

    def conclude(self) -> Result:
        report = self.registered("_trial_report")
        self.show(report["scenarios"].get("text"))
        self.show(report["trial"]["text"])
        return self.ending(report["failure"])

    # The roles operator_build and explore answer the following in their own way.

    @property
    def keeps(self) -> bool:
        return bool(self.variable("trial", "keep"))

    def chart_options(self, given: Arguments, cluster: Result) -> Arguments:
        """The options of helm_verify that this role sets. `given` are those of chart_install."""
        options = {"chart_ref": self.variable("trial", "chart") or given.get("chart_ref", ""), "throwaway": True}
        if samples := self.variable("trial", "samples"):
            options["samples"] = samples
        if self._is_example:
            options["chart_ref"] = str(_EXAMPLE / "chart")
            if _EXAMPLE_IMAGE not in cluster.get("images", ()):
                options["values_files"] = [str(_EXAMPLE / "public-image.yaml"), *given["values_files"]]
        return options

    def scenario_sources(self, given: Arguments, cluster: Result) -> tuple[Any, Arguments]:
        """The scenarios, and the options of k8s_scenario that this role sets. `given` are those of scenario_verify."""
        scenarios = self.variable("trial", "scenarios")
        options: Arguments = {"keep": True} if self.keeps else {}
        if self._is_example and _EXAMPLE_IMAGE not in cluster.get("images", ()):
            options["variables"] = {"image": "busybox:1.36", **given["variables"]}
        if scenarios is None:
            scenarios = given.get("scenarios") or ([str(_EXAMPLE / "scenarios")] if self._is_example else [])
        return scenarios, options

    def stages(self, given: Arguments) -> list[str]:
        """Without the scenarios and the uninstall."""
        stages = [name for name in self._asked_stages() if name != "uninstall"]
        is_default = self.role == "trial" and "chart_install_stages" not in self.action.task_vars
        if is_default and self.variable("trial", "explore"):
            stages.append("explore")
        return [*stages, "upgrade"] if given.get("upgrade_from") else stages

    def obstacles(self) -> list[Result]:
        """The failures after which the pipeline does not run."""
        return [self.cluster] if self.cluster and self.cluster.get("verdict") != "passed" else []

    def own_results(self, result: Result) -> tuple[list[Result], list[Result]]:
        """Further results for the report: those before the pipeline's `result`, and those after it."""
        return [], []

    @functools.cached_property
    def cluster(self) -> Result:
        """As it was when it had been started or found. It is empty if no task of this trial looked at it."""
        return dict(self.registered("_trial_cluster")["cluster"]) if self._begun["manages_cluster"] else {}

    @functools.cached_property
    def _begun(self) -> Result:
        return self.registered("_trial_begun")

    @functools.cached_property
    def _is_example(self) -> bool:
        return self.variable("trial", "chart") is None and self.variable("chart_install", "chart_ref") is None

    def _refuse_misnamed_chart(self) -> None:
        """Otherwise the example would pass in the place of the user's chart."""
        for name in _MISTAKEN_FOR_THE_CHART:
            if isinstance(self.action.task_vars.get(name), str):
                raise SeatrialError(f"{name} is not a variable of the trial. Name the chart in trial_chart.")

    def _tag_is_selected(self, tag: str) -> bool:
        """Whether Ansible would run a task with this tag in the place of this step."""
        tags = {tag, *self.action.task.tags} - {"always"}
        wanted, skipped = (set(self.action.task_vars[name]) for name in ("ansible_run_tags", "ansible_skip_tags"))
        return bool(wanted & {"all", "tagged", *tags}) and tag not in skipped

    def _asked_stages(self) -> list[str]:
        return [name for entry in listed(self.variable("chart_install", "stages")) for name in str(entry).split()]

    def _scenarios(self, cluster: Result) -> tuple[list[Any], Arguments]:
        given = {"variables": {}, **self.action.role_options("scenario_verify", "k8s_scenario")}
        if not isinstance(given["variables"], dict):
            raise SeatrialError("scenario_verify_variables must be a map of names to values: correct it.")
        scenarios, own = self.scenario_sources(given, cluster)
        names = ("variables", "timeout", "cleanup_timeout", "parallel", "keep", "fail_fast", "remote_src", "cache_dir")
        options = {name: given[name] for name in (*names, "custom_health") if name in given}
        if not scenarios or not self._tag_is_selected("scenario_verify"):
            return [], {}
        return scenarios if isinstance(scenarios, list) else [scenarios], {**options, **own}

    def _pipeline_options(self) -> Arguments | None:
        """None if the tags leave nothing to run."""
        given = self.action.role_options("chart_install", "helm_verify")
        given["values_files"] = listed(self.variable("trial", "values_files", given.get("values_files")) or [])
        scenarios, scenario_options = self._scenarios(self.cluster)
        stages = ["scenarios"] if scenarios else []
        if self._tag_is_selected("chart_install"):
            stages += self.stages(given)
            if {"install", "upgrade"} & set(stages) and not self.keeps:
                stages.append("uninstall")
        if not stages:
            return None
        secrets = [given.get("redact") or [], self.variable("scenario_verify", "redact") or []]
        return {
            "explore_timeout": _EXPLORE_TIMEOUT,
            **given,
            **self.chart_options(given, self.cluster),
            "stages": stages,
            "scenarios": scenarios,
            "scenario_options": scenario_options,
            "keep": self.keeps,
            "cluster_is_throwaway": bool(removal_of(self.cluster)),
            "show_cluster": not self.cluster,
            "redact": [secret for some in secrets for secret in (some if isinstance(some, list) else [some])],
            "fail_on": "never",
        }

    def _cluster_of_the_play(self) -> Result:
        """The one that the role cluster_setup brought up earlier in this play, and not as a part of a trial."""
        result = self.registered("cluster_setup_result")
        return result if result.get("state") == "present" and "outcome" not in result else {}

    def _cluster_at_end(self, result: Result) -> tuple[Result, list[Result]]:
        """The cluster with its `outcome`, and the result of its removal if that failed."""
        cluster = self.cluster or _existing_cluster(result)
        if not removal_of(cluster):
            return cluster and {**cluster, "outcome": "kept" if cluster.get("created") else "found"}, []
        removal = self.registered("cluster_setup_result")
        self._show_cluster(removal)
        if removal.get("verdict") == "passed":
            # It stays if someone has brought it up as a kept cluster in the meantime.
            return {**cluster, "outcome": "kept" if removal.get("state") == "present" else "removed"}, []
        return {**cluster, "outcome": "left"}, [removal]

    def _cluster_fact(self, cluster: Result) -> Result:
        earlier = self._begun["earlier_cluster"]
        if earlier and cluster.get("server", earlier.get("server")) == earlier.get("server"):
            return dict(earlier) if cluster.get("verdict") != "failed" else cluster
        if removal_of(cluster):
            return {**self.registered("cluster_setup_result"), "outcome": cluster["outcome"]}
        return cluster or NOT_RUN

    def _show_cluster(self, cluster: Result) -> None:
        """The hosts of one cluster share a result, which is shown once."""
        variables = self.action.task_vars
        if cluster.get("provider") != "hosts" or variables["inventory_hostname"] == variables["ansible_play_batch"][0]:
            self.show(cluster.get("text"))

    def _write_report(self, results: list[Result], cluster: Result) -> Result:
        heading = {
            "title": self.variable("trial", "report_title"),
            "notes": self.variable("trial", "report_notes"),
            "language": self.variable("trial", "report_language"),
        }
        return write_report(self.action, results, cluster, self.variable(self.role, "report_dir"), heading)


def _existing_cluster(result: Result) -> Result:
    """What k8s_cluster would have returned, from what the pipeline saw."""
    seen = result.get("environment") or {}
    if not seen.get("server"):
        return {}
    return {
        "name": "seatrial",
        "provider": "existing",
        "verdict": "passed",
        "state": "present",
        **{key: seen[key] for key in ("context", "server", "nodes")},
        **dict.fromkeys(("changed", "created", "throwaway"), False),
        "version": seen["kubernetes_version"],
    }
