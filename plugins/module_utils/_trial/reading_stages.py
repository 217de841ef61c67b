# SPDX-License-Identifier: GPL-3.0-or-later
"""The stages that only read: lint, render, images and preflight."""

from __future__ import annotations

import contextlib

from .._base.findings import Gap
from .._base.objects import Object, mapping
from .._clients.helm.history import Revision, last_deployed, read_history
from .._clients.kube.errors import ApiError
from .._clients.registry.options import ImageSettings
from .._preflight.api import preflight
from .._preflight.context import InstallContext
from .._release.chart import Chart
from .._release.chart_checks import lint_stage, render_stage
from .._release.images.api import check_images
from .._release.marks import ends_with_ours
from .._release.run_context import RunContext
from .._release.stage import StageReport


class ReadingStages:
    def __init__(self, context: RunContext, chart: Chart) -> None:
        self.found_images: list[Object] = []
        self._context, self._chart = context, chart
        self._client = context.cluster.client if context.cluster else None
        self._image_settings = ImageSettings.from_params(context.params)
        self._history: list[Revision] = []
        if self._client and not chart.plain:
            with contextlib.suppress(ApiError):  # preflight says so
                self._history = read_history(self._client, chart.options.name, chart.namespace)
        chart.as_upgrade = bool(last_deployed(self._history)) and not context.options.throwaway

    def lint(self) -> StageReport:
        return lint_stage(self._context, self._chart)

    def render(self) -> StageReport:
        report = render_stage(self._context, self._chart)
        if self._context.cluster_is_down and not self._context.options.kube_version and not self._chart.plain:
            report.gaps.append(Gap("the render for the cluster's version and APIs", self._context.why_no_cluster))
        return report

    def images(self) -> StageReport:
        if self._context.check_mode and self._context.options.wants("install"):
            return StageReport.skip("check mode asks no registry")
        release, redactor = self._chart.rendered, self._context.redactor
        found = check_images(release, self._client, self._image_settings, redactor, self._going_first())
        self.found_images = found.images
        return StageReport(found.summary, found.findings, found.gaps, found.details)

    def preflight(self) -> StageReport:
        context, chart = self._context, self._chart
        release = chart.rendered
        install = InstallContext(
            helm_major=0 if chart.plain else context.helm.major,
            render=None if chart.plain else chart.render,
            prerequisites=self._going_first(),
            may_upgrade=not context.options.throwaway,
            repairs_release=bool(self._history) and ends_with_ours(self._history),
        )
        found = preflight(release, self._client, install, context.redactor)
        return StageReport(found.summary, found.findings, found.gaps, found.details)

    def _going_first(self) -> tuple[Object, ...]:
        """The prerequisites' objects, each with its namespace."""
        objects = []
        for earlier in self._chart.goes_after:
            content = earlier.rendered
            namespace = (
                content.namespace if earlier.options.namespace_given or not earlier.plain else self._chart.namespace
            )
            for item in (*content.crds, *content.resources):
                placed = self._context.cluster.refs([item], namespace) if self._context.cluster else []
                place = {"namespace": placed[0].namespace} if placed and placed[0].namespace else {}
                objects.append({**item.obj, "metadata": {**mapping(item.obj, "metadata"), **place}})
        return tuple(objects)
