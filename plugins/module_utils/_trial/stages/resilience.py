# SPDX-License-Identifier: GPL-3.0-or-later
"""The resilience stage: it disturbs the release, so it runs only on a throwaway one."""

from __future__ import annotations

from ..._clients.kube.nodes import NO_NODES
from ..._release.health import not_deployed
from ..._release.install import is_kept
from ..._release.labels import is_throwaway
from ..._release.resilience import ResilienceTrial
from ..._release.stage import StageReport
from ..trial import Trial


def run(trial: Trial) -> StageReport:
    release, history = trial.release, trial.release.locked_history()
    if not history or history[-1].status != "deployed":
        return not_deployed(release, history)
    if not release.cluster.runs_pods:
        return StageReport.unchecked("resilience", NO_NODES)
    if trial.use == "lasting" or not is_throwaway(history):
        return StageReport.unchecked("resilience", f"it deletes pods, and release {release.name} is not a throwaway")
    if trial.use == "trial" and is_kept(release, history):
        return StageReport.unchecked("resilience", f"release {release.name} was kept by an earlier run; set keep")
    trial.context.changed = True
    return ResilienceTrial(release, trial.chart, trial.use, trial.health).run()
