# SPDX-License-Identifier: GPL-3.0-or-later
"""The stages, in the order in which they run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .._base.errors import SeatrialError
from .._base.suggest import did_you_mean
from .._release.run_context import Needs
from .._release.stage import StageReport
from .stages import (
    explore,
    health,
    images,
    install,
    lint,
    operator,
    preflight,
    render,
    resilience,
    scenarios,
    test,
    uninstall,
    upgrade,
)
from .trial import Trial

SkipRule = Callable[[Trial], "str | None"]
"""Gives the reason to skip a stage, or None."""


@dataclass(frozen=True)
class Stage:
    name: str
    run: Callable[[Trial], StageReport]
    needs: Needs
    skip_if: tuple[SkipRule, ...]
    reads_chart: bool = True  # the other stages work from Helm's record of the release
    rolls_back: bool = False  # its failure sets off rollback_on_failure
    replaces_pods: bool = False  # so container restarts are counted before it starts
    judges_chart: bool = True  # if not, the chart's waivers do not apply, and its failure skips no later stage


def stopped(trial: Trial) -> str | None:
    """An error ended an earlier stage, or the chart does not render."""
    if trial.results.error or trial.unrenderable:
        return f"{trial.results.first_failed() or 'an earlier stage'} failed"
    return None


def failed(trial: Trial) -> str | None:
    first = trial.results.first_failed()
    return f"{first} failed" if first else stopped(trial)


def check_mode(trial: Trial) -> str | None:
    return "check mode" if trial.context.check_mode else None


STAGES = (
    Stage("lint", lint.run, Needs.NOTHING, (stopped,)),
    Stage("render", render.run, Needs.NOTHING, (render.skip_after_error,)),
    Stage("images", images.run, Needs.CLUSTER_IF_ANY, (stopped,)),
    Stage("preflight", preflight.run, Needs.CLUSTER_IF_ANY, (stopped,)),
    Stage("explore", explore.run, Needs.CLUSTER_IF_ANY, (stopped, explore.skip_reason)),
    Stage("install", install.run, Needs.RELEASE, (failed,), rolls_back=True),
    Stage("health", health.run, Needs.RELEASE, (failed, check_mode), reads_chart=False, rolls_back=True),
    Stage("test", test.run, Needs.RELEASE, (failed, check_mode), reads_chart=False, rolls_back=True),
    Stage("scenarios", scenarios.run, Needs.CLUSTER, (failed,), reads_chart=False, judges_chart=False),
    Stage("operator", operator.run, Needs.CLUSTER, (failed, check_mode), reads_chart=False, replaces_pods=True),
    Stage("resilience", resilience.run, Needs.RELEASE, (failed, check_mode), replaces_pods=True),
    Stage("upgrade", upgrade.run, Needs.RELEASE, (failed, check_mode), replaces_pods=True),
    Stage("uninstall", uninstall.run, Needs.RELEASE, (), reads_chart=False, replaces_pods=True),
)
STAGE_NAMES = tuple(stage.name for stage in STAGES)


def select_stages(asked: Iterable[str]) -> tuple[Stage, ...]:
    """The named stages, in the table's order."""
    names, choices = [word for entry in asked for word in entry.split()], ", ".join(STAGE_NAMES)
    for name in names:
        if name not in STAGE_NAMES:
            raise SeatrialError(f"There is no stage '{name}': choose from {choices}.{did_you_mean(name, STAGE_NAMES)}")
    if not names:
        raise SeatrialError(f"stages is empty, so nothing would be checked: choose from {choices}.")
    return tuple(stage for stage in STAGES if stage.name in names)


def needs_of(stages: Iterable[Stage]) -> Needs:
    return max(stage.needs for stage in stages)
