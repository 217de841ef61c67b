# SPDX-License-Identifier: GPL-3.0-or-later
"""The images stage: whether the nodes can pull and run each image."""

from __future__ import annotations

from ..._clients.registry.options import ImageSettings
from ..._release.images.api import check_images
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
    return StageReport(found.summary, found.findings, found.gaps, found.details)
