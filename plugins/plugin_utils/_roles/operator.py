# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps of the role operator_build: a trial of the chart and the image that the role has just built."""

from __future__ import annotations

import functools
from typing import Any

from ansible.utils.vars import merge_hash

from ...module_utils._base.errors import SeatrialError
from .._action import Arguments
from .._inputs import entries
from .parts import NOT_RUN, Result, Tolerance
from .steps import stopped
from .trial import TrialSteps


class OperatorSteps(TrialSteps):
    role = "operator_build"

    def check_input(self) -> Result:
        project = self._own("dest") or self._own("name")
        if not project:
            raise SeatrialError(
                "Name a project in operator_build_dest, or declare one with operator_build_name, "
                "operator_build_domain and operator_build_apis."
            )
        return {"manages_cluster": True, "project": project}

    def plan_cluster(self) -> Result:
        starts_one = self._deploys and not self._begun["earlier_cluster"]
        return super().plan_cluster() if starts_one else {"options": None}

    def note_cluster(self) -> Result:
        if not self._deploys:
            return {"cluster": {}, "image_loading": None, "removal": None}
        if earlier := self._begun["earlier_cluster"]:
            noted: Result = {"cluster": {**earlier, "created": False, "throwaway": False}, "removal": None}
        else:
            noted = super().note_cluster()
        return {**noted, "image_loading": self._image_loading(noted["cluster"])}

    def report(self) -> Result:
        report = super().report()
        built = self.registered("_operator_build_image")
        operator = {
            **({} if built.get("skipped") else built),
            "scaffold": self.registered("_operator_build_scaffold"),
            "install": {} if report["chart"].get("skipped") else report["chart"],
            "scenarios": report["scenarios"].get("scenarios", []),
            "checks": report["chart"].get("operator_checks", []),
            "report": report["trial"],
            **{key: report["trial"][key] for key in ("verdict", "findings", "not_checked")},
        }
        return {**report, "operator": operator}

    def verify(self) -> Result:
        if not self._deploys:
            return {"result": NOT_RUN}
        loading = self.registered("cluster_setup_result")
        if self.registered("_trial_cluster")["image_loading"] and loading.get("verdict") != "passed":
            return {"result": stopped(loading.get("msg") or "The operator's image could not be loaded.")}
        return super().verify()

    @property
    def keeps(self) -> bool:
        return bool(self._own("keep", bool(self._begun["earlier_cluster"])))

    def chart_options(self, given: Arguments, cluster: Result) -> Arguments:
        built = self._build
        # A release that is removed again takes its CRDs with it. Its name differs, so it never adopts a kept CRD.
        name = built["name"] if self.keeps else f"{built['name']}-trial"
        values = {"crds": {"keep": False}} if built["scaffolded"] and not self.keeps else {}
        return {
            "chart_ref": built["chart_path"],
            "remote_src": True,
            "throwaway": not self.keeps,
            "samples": entries(self._own("samples", built.get("sample_paths", []))) if self._own("verify") else [],
            "release_name": self._own("release_name", name),
            "release_namespace": self._own("release_namespace", built["namespace"]),
            "release_values": merge_hash(merge_hash(values, self._own("release_values")), built["chart_values"]),
        }

    def scenario_sources(self, given: Arguments, cluster: Result) -> tuple[list[object], Arguments]:
        own = self._own("scenarios")
        return [*self._build["scenario_paths"], *(own if isinstance(own, list) else [own])], {"remote_src": True}

    def own_results(self, result: Result) -> tuple[list[Result], list[Result]]:
        if self._begun["error"]:
            return [], []
        if result.get("skipped") and self._build.get("verdict") == "passed" and not self.obstacles():
            return [self._build], [_NOT_INSTALLED]
        untried = result.get("verdict") in ("passed", "incomplete") and not tried_custom_resource(result)
        return [self._build], [_NOTHING_TRIED] if untried else []

    def tolerance(self, role: str) -> Tolerance:
        """A build alone is incomplete, which does not fail the play of a user who asked for no more."""
        return super().tolerance(role).within(Tolerance(allow_incomplete=not self._own("deploy")))

    def _own(self, name: str, default: Any = None) -> Any:
        return self.variable(self.role, name, default)

    @functools.cached_property
    def _build(self) -> Result:
        """The result of operator_image, or of the scaffold if that failed first."""
        scaffold, image = self.registered("_operator_build_scaffold"), self.registered("_operator_build_image")
        return stopped(scaffold["msg"]) if scaffold.get("msg") else image

    @property
    def _deploys(self) -> bool:
        return self._own("deploy") and self._build.get("verdict") == "passed" and not self.action.check_mode

    def _image_loading(self, cluster: Result) -> Arguments | None:
        """The options of cluster_setup that load the image, unless the nodes pull it from a registry."""
        if cluster.get("verdict") != "passed" or not cluster["nodes"]:
            return None
        if self._own("push") and cluster["provider"] in ("existing", "hosts"):
            return None
        archives = self._build["archives"]
        return {
            **{key: cluster[key] for key in ("name", "provider", "lifetime") if cluster.get(key)},
            "state": "present",
            "replace": False,
            "image_archives": [archives.get(cluster["nodes"][0].get("architecture")) or next(iter(archives.values()))],
            "remote_src": True,
        }


_NOT_INSTALLED: Result = {
    "verdict": "incomplete",
    "not_checked": [{"what": "the operator on a cluster", "reason": "This run only builds it, and installs nothing."}],
}
_NOTHING_TRIED: Result = {
    "verdict": "incomplete",
    "not_checked": [
        {
            "what": "the operator's reconciler",
            "reason": "Nothing tried one of its custom resources. Give operator_build_samples, or a scenario.",
        }
    ],
}


def tried_custom_resource(result: Result) -> bool:
    """Whether a check or a scenario worked on a kind that the chart defines. Without CRDs, any object counts."""
    if result.get("operator_checks"):
        return True
    objects = result["inventory"]["objects"]
    groups = {item["name"].partition(".")[2] for item in objects if item["kind"] == "CustomResourceDefinition"}
    tried = {kind.partition(".")[2] for scenario in result.get("scenarios", ()) for kind in scenario["kinds"]}
    return bool(tried & groups if groups else tried)
