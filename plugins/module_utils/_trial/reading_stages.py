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
from .._release.chart_checks import lint_stage, render_stage
from .._release.images.api import check_images
from .._release.marks import ends_with_ours
from .._release.stage import StageReport
from .._release.subject import Subject
from .._release.workbench import Workbench


class ReadingStages:
    def __init__(self, bench: Workbench, subject: Subject) -> None:
        self.found_images: list[Object] = []
        self._bench, self._subject = bench, subject
        self._client = bench.cluster.client if bench.cluster else None
        self._image_settings = ImageSettings.from_params(bench.params)
        self._history: list[Revision] = []
        if self._client and not subject.plain:
            with contextlib.suppress(ApiError):  # preflight says so
                self._history = read_history(self._client, subject.options.name, subject.namespace)
        subject.as_upgrade = bool(last_deployed(self._history)) and not bench.options.throwaway

    def lint(self) -> StageReport:
        return lint_stage(self._bench, self._subject)

    def render(self) -> StageReport:
        report = render_stage(self._bench, self._subject)
        if self._bench.cluster_is_down and not self._bench.options.kube_version and not self._subject.plain:
            report.gaps.append(Gap("the render for the cluster's version and APIs", self._bench.why_no_cluster))
        return report

    def images(self) -> StageReport:
        if self._bench.check_mode and self._bench.options.wants("install"):
            return StageReport.skip("check mode asks no registry")
        release, redactor = self._subject.rendered, self._bench.redactor
        found = check_images(release, self._client, self._image_settings, redactor, self._going_first())
        self.found_images = found.images
        return StageReport(found.summary, found.findings, found.gaps, found.details)

    def preflight(self) -> StageReport:
        bench, subject = self._bench, self._subject
        release = subject.rendered
        context = InstallContext(
            helm_major=0 if subject.plain else bench.helm.major,
            render=None if subject.plain else subject.render,
            prerequisites=self._going_first(),
            may_upgrade=not bench.options.throwaway,
            repairs_release=bool(self._history) and ends_with_ours(self._history),
        )
        found = preflight(release, self._client, context, bench.redactor)
        return StageReport(found.summary, found.findings, found.gaps, found.details)

    def _going_first(self) -> tuple[Object, ...]:
        """The prerequisites' objects, each with its namespace."""
        objects = []
        for earlier in self._subject.goes_after:
            content = earlier.rendered
            namespace = (
                content.namespace if earlier.options.namespace_given or not earlier.plain else self._subject.namespace
            )
            for item in (*content.crds, *content.resources):
                placed = self._bench.cluster.refs([item], namespace) if self._bench.cluster else []
                place = {"namespace": placed[0].namespace} if placed and placed[0].namespace else {}
                objects.append({**item.obj, "metadata": {**mapping(item.obj, "metadata"), **place}})
        return tuple(objects)
