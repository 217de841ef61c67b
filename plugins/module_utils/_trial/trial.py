# SPDX-License-Identifier: GPL-3.0-or-later
"""What the stages of one run share."""

from __future__ import annotations

import contextlib
import functools
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._base.errors import present
from .._base.objects import Object, mapping
from .._clients.helm.history import Revision, last_deployed, read_history
from .._clients.helm.rendered import RenderedObject
from .._clients.kube.errors import ApiError
from .._release.chart import Chart
from .._release.health import HealthCheck
from .._release.labels import Use
from .._release.namespace import prepare_namespace
from .._release.prerequisites import locks_for
from .._release.release import Release
from .._release.run_context import RunContext
from .._release.stage import StageReport
from .._release.uninstall import spare_data_of_kept_release
from .results import Results

if TYPE_CHECKING:
    from .._scenario.model import Scenario
    from .._scenario.results import RunResult

_NAMESPACE_ATTEMPTS = 10  # each run that gets the lock before us deletes the namespace when it ends


@dataclass(frozen=True)
class RepositoryPolicy:
    """What a chart repository adds to the lint and upgrade stages. The default adds nothing."""

    strict_lint: bool = False
    has_ct_config: bool = False
    linted: StageReport = field(default_factory=StageReport)  # by the repository's own rules, such as yamllint's
    upgrades_from_target_branch: bool = False  # then a fault of the earlier chart is not the fault of this change
    upgrade_may_break: bool = False  # the new version number announces it


class Trial:
    """One chart, with one set of values, on its way through the stages."""

    def __init__(self, context: RunContext, policy: RepositoryPolicy | None = None) -> None:
        options = context.options
        self.context, self.options, self.policy = context, options, policy or RepositoryPolicy()
        self.chart = Chart(context, options.chart, tuple(Chart(context, entry) for entry in options.prerequisites))
        self.use: Use = "lasting" if not options.throwaway else "kept" if options.keep else "trial"
        self.results = Results(options.waivers)
        self.returns: dict[str, Any] = {"images": []}  # return values of the module that the stages fill in
        self.unrenderable = False
        self.earlier_history: list[Revision] = []  # of the release, before the first stage
        self.release_existed: bool | None = None  # None until a stage has claimed the release
        self.claimed_at: float | None = None
        self.installed: Revision | None = None  # what the install stage left
        self.rollback_target: Revision | None = None
        self.is_first_install = False  # of a lasting release, by this run
        self.scenarios: list[Scenario] = []
        self.scenario_results: RunResult | None = None
        self.lost_release = False  # someone else has changed it during this run

    @functools.cached_property
    def release(self) -> Release:
        """Only for stages that need a release."""
        return Release(self.context, present(self.context.cluster), self.options.chart.name, self.chart.namespace)

    @functools.cached_property
    def earlier_chart(self) -> Chart:
        """Only with upgrade_from."""
        return Chart(self.context, present(self.options.upgrade_from), self.chart.goes_after)

    @functools.cached_property
    def health(self) -> HealthCheck:
        return HealthCheck(self.release)

    def read_earlier_history(self) -> None:
        """It decides whether the chart is rendered as an install or as an upgrade."""
        if self.context.cluster and not self.chart.plain:
            with contextlib.suppress(ApiError):  # the preflight stage reports it
                self.earlier_history = read_history(self.release.client, self.release.name, self.release.namespace)
        self.chart.as_upgrade = bool(last_deployed(self.earlier_history)) and not self.options.throwaway
        if self.chart.as_upgrade:
            self.chart.reuse_values_of(present(last_deployed(self.earlier_history)))

    def take_locks(self) -> None:
        """In an order that is the same for all runs, so that no two of them wait for each other."""
        needed = self.chart.goes_after if self.options.wants("install", "upgrade") else ()
        for ref in sorted({self.release.ref, *locks_for(self.release, needed, self.use)}):
            self.context.lock(ref)

    def claim_release(self) -> list[Revision]:
        """Returns the release's history. From here on no other run changes the release, on any host."""
        context, release = self.context, self.release
        if not context.check_mode:
            lock = context.lock(release.ref)
            for _ in range(_NAMESPACE_ATTEMPTS):
                if lock.needs_namespace:
                    prepare_namespace(release, self.chart.rendered, throwaway=self.use != "lasting")
                    lock.acquire(namespace_expected=True)
        history = release.history()
        if self.release_existed is None:
            if not history:
                spare_data_of_kept_release(release)
            self.release_existed, self.claimed_at = bool(history), time.time()
        return history

    def crds(self) -> tuple[RenderedObject, ...]:
        """Those in crds/, which Helm's record of the release does not hold."""
        content = self.chart.rendered_so_far
        return content.crds if content else ()

    def prerequisite_objects(self) -> tuple[Object, ...]:
        """Each with the namespace that it will be in."""
        objects, cluster = [], self.context.cluster
        for prerequisite in self.chart.goes_after:
            content = prerequisite.rendered
            for item in (*content.crds, *content.resources):
                placed = cluster.refs([item], self.namespace_of(prerequisite)) if cluster else []
                place = {"namespace": placed[0].namespace} if placed and placed[0].namespace else {}
                objects.append({**item.obj, "metadata": {**mapping(item.obj, "metadata"), **place}})
        return tuple(objects)

    def namespace_of(self, chart: Chart) -> str:
        """Plain manifests that name no namespace go into the release's."""
        return self.chart.namespace if chart.plain and not chart.options.namespace_given else chart.namespace
