# SPDX-License-Identifier: GPL-3.0-or-later
"""The images stage: whether the nodes can pull and run each image."""

from __future__ import annotations

from dataclasses import replace

from ..._base.errors import SeatrialError
from ..._base.objects import containers_of, mapping, pod_template
from ..._clients.helm.rendered import RenderedObject, RenderedRelease
from ..._clients.registry.options import ImageSettings
from ..._release.images.api import check_images, summary_of, table_of
from ..._release.images.cluster_facts import PLATFORMS
from ..._release.images.started import started_images
from ..._release.stage import StageReport
from ..trial import Trial


def run(trial: Trial) -> StageReport:
    context = trial.context
    if context.check_mode and trial.options.wants("install"):
        return StageReport.skip("check mode asks no registry")
    client = context.cluster.client if context.cluster else None
    settings = ImageSettings.from_params(context.params)
    found = check_images(trial.chart.rendered, client, settings, context.redactor, trial.prerequisite_objects())
    trial.returns["images"] = found.images
    report = StageReport(found.summary, found.findings, found.gaps, found.details)
    if earlier := _with_other_images(trial):
        old = check_images(earlier, client, settings, context.redactor, trial.prerequisite_objects())
        known = {image["reference"] for image in found.images}
        more = [image for image in old.images if image["reference"] not in known]
        trial.returns["images"] = [*found.images, *more]
        if more:
            report.summary += f"; {len(more)} more in the earlier chart"
        for finding in (finding for finding in old.findings if finding not in found.findings):
            is_excused = trial.policy.upgrades_from_target_branch and finding.severity == "error"
            summary = f"In the chart that the upgrade starts from: {finding.summary}"
            report.findings.append(
                replace(finding, summary=summary, severity="warning" if is_excused else finding.severity)
            )
        report.gaps += old.gaps
    return report


def close_gaps(trial: Trial) -> StageReport:
    """What no registry told us about an image, a pod that has started it has shown."""
    rows, report = trial.returns["images"], trial.results.report_of("images")
    if not report or not report.gaps or trial.context.check_mode:
        return StageReport()
    namespaces = {item.namespace or trial.release.namespace for item in trial.chart.rendered.objects if _images(item)}
    started = started_images(trial.release.client, namespaces, [row["reference"] for row in rows])
    closed = {f"image {reference}": reference for reference in started}
    closed.update({PLATFORMS: ""} if len(started) == len(rows) else {})
    if shown := {closed[gap.what] for gap in report.gaps if gap.what in closed}:
        rows[:] = [{**row, "status": "on_nodes"} if row["reference"] in shown else row for row in rows]
        gaps = [gap for gap in report.gaps if gap.what not in closed]
        details = [table_of(rows), *report.details[1:]]
        trial.results.replace("images", replace(report, summary=summary_of(rows), gaps=gaps, details=details))
    return StageReport()


def _with_other_images(trial: Trial) -> RenderedRelease | None:
    """The chart in upgrade_from, without the workloads whose images the chart under trial has too."""
    if not trial.options.upgrade_from or (trial.options.wants("install") and not trial.options.wants("upgrade")):
        return None
    try:
        earlier = trial.earlier_chart.rendered
    except SeatrialError:
        return None  # the upgrade stage reports it
    checked = {image for item in trial.chart.rendered.objects for image in _images(item)}
    objects = tuple(item for item in earlier.objects if not _images(item) or _images(item) - checked)
    return replace(earlier, objects=objects)


def _images(item: RenderedObject) -> set[str]:
    return {str(container.get("image")) for container in containers_of(mapping(pod_template(item.obj), "spec"))}
