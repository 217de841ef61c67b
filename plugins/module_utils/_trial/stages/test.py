# SPDX-License-Identifier: GPL-3.0-or-later
"""The test stage: the chart's own `helm test` hooks."""

from __future__ import annotations

from ..._release.chart_tests import run_tests
from ..._release.stage import StageReport
from ..trial import Trial


def run(trial: Trial) -> StageReport:
    return run_tests(trial.release)
