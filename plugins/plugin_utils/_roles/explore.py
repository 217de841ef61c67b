# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps of the role explore: a trial that only renders and explores, and that can do without a cluster."""

from __future__ import annotations

import functools
import os

from ...module_utils._base.errors import SeatrialError
from .._action import Arguments
from .._inputs import listed
from .._role_options import NO_CLUSTER
from .parts import Result
from .trial import TrialSteps


class ExploreSteps(TrialSteps):
    role = "explore"

    def check_input(self) -> Result:
        if not self._chart:
            raise SeatrialError("No chart is named: set explore_chart, or CHART for make explore.")
        return {"manages_cluster": self.variable(self.role, "cluster") and self._provider != "existing"}

    def plan_cluster(self) -> Result:
        """No pod runs, so a control plane is enough. The run's own name keeps it apart from other runs' clusters."""
        options = super().plan_cluster()["options"]
        if self._provider in ("auto", "embedded"):
            options.update(provider="embedded", name=f"seatrial-explore-{os.getppid()}", control_plane_only=True)
        return {"options": options}

    def note_cluster(self) -> Result:
        noted = super().note_cluster()
        if noted["cluster"].get("verdict") == "failed":
            self.show(f"No cluster has started, so the values are only rendered. {noted['cluster'].get('msg') or ''}")
        return noted

    def report(self) -> Result:
        report = super().report()
        return {**report, "explore": {**report["chart"].get("explore", {}), **report["trial"]}}

    @property
    def keeps(self) -> bool:
        return False

    def chart_options(self, given: Arguments, cluster: Result) -> Arguments:
        options: Arguments = {
            "chart_ref": self._chart,
            "values_files": listed(self.variable(self.role, "values_files", given["values_files"])),
            "explore_timeout": str(self.variable(self.role, "timeout")),
            "explore_severity": "error",
        }
        has_cluster = bool(cluster) if self._begun["manages_cluster"] else self.variable(self.role, "cluster")
        return options if has_cluster else {**options, "kubeconfig": NO_CLUSTER, "context": "", "host": ""}

    def scenario_sources(self, given: Arguments, cluster: Result) -> tuple[list[object], Arguments]:
        return [], {}

    def stages(self, given: Arguments) -> list[str]:
        return ["render", "explore"]

    def obstacles(self) -> list[Result]:
        return []

    @functools.cached_property
    def cluster(self) -> Result:
        """One that did not start is no failure here: the stage says that it only rendered."""
        cluster = self.registered("_trial_cluster")["cluster"] if self._begun["manages_cluster"] else {}
        return {**cluster, "verdict": "passed"} if cluster.get("verdict") in ("passed", "incomplete") else {}

    @functools.cached_property
    def _is_example(self) -> bool:
        return False

    @property
    def _chart(self) -> str:
        return str(self.variable(self.role, "chart") or self.variable("chart_install", "chart_ref") or "")

    @property
    def _provider(self) -> str:
        return str(self.variable("cluster_setup", "provider"))
