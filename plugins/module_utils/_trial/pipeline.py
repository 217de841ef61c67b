# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the stages of the table, in order, and makes the module's result."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from typing import Any

from .._base.errors import SeatrialError, Unavailable
from .._base.findings import Finding, Fix
from .._base.module import Request, Result, describe_error
from .._base.progress import progress
from .._clients.helm.dependencies import DependencyError, NeedsDownload
from .._clients.helm.render import RenderError
from .._release.chart_checks import chart_ref, render_failure
from .._release.options import Options, stages_for_state
from .._release.run_context import ChartCache, Needs, RunContext
from .._release.stage import StageReport
from .results import describe_run, describe_status, show_cluster
from .stage_table import STAGE_NAMES, Stage, failed, needs_of, select_stages
from .stages import explore, health, images, install, lint, operator, scenarios, uninstall
from .trial import RepositoryPolicy, Trial


def verify(request: Request) -> Result:
    """The module helm_verify."""
    with contextlib.ExitStack() as stack:
        trial = open_trial(request, stack)
        show_cluster(trial.context)
        return run_stages(trial)


def open_trial(
    request: Request,
    stack: contextlib.ExitStack,
    policy: RepositoryPolicy | None = None,
    chart_cache: ChartCache | None = None,
) -> Trial:
    """Checks the options and reaches the cluster. `stack` holds the trial's locks and temporary files."""
    stages = _stages_for({**request.params, "stages": stages_for_state(request.params)})
    options = Options.from_params(request.params, tuple(stage.name for stage in stages))
    if not options.chart.source.ref and not options.rolls_back and any(stage.reads_chart for stage in stages):
        raise SeatrialError("No chart is named: set chart_ref, or ask only for health, test and uninstall.")
    trial = Trial(RunContext(request, options, stack, needs_of(stages), chart_cache), policy)
    if trial.chart.plain and trial.context.needs is Needs.RELEASE:
        raise SeatrialError(
            f"{options.chart.source} holds no Chart.yaml, and plain manifests only go through render, images and "
            "preflight: name a chart, or ask only for those stages."
        )
    if options.wants("scenarios"):
        trial.scenarios = scenarios.load(trial)  # a mistake in a scenario is reported before anything is installed
        scenarios.require_upgrade(trial)
    if options.wants("operator"):
        operator.validate(trial)
    return trial


def run_stages(trial: Trial) -> Result:
    context = trial.context
    works_on_release = context.needs is Needs.RELEASE and bool(context.cluster)
    if works_on_release and trial.options.wants("install", "upgrade", "uninstall") and not context.check_mode:
        trial.take_locks()  # now, so that preflight does not judge the half-made release of another run
    trial.read_earlier_history()
    exploring = None
    try:
        for stage in select_stages(trial.options.stages):
            can_explore = stage.name == "explore" and not _reason_to_skip(trial, stage)
            if can_explore and (exploring := explore.start_beside_install(trial)):
                continue
            if stage.replaces_pods:
                _count_restarts(trial)
            _run_stage(trial, stage)
            if stage.name == "upgrade":
                scenarios.after_upgrade(trial)
        if not trial.options.wants("uninstall"):
            _count_restarts(trial)
        if exploring:
            exploring.finish()
    except BaseException:
        uninstall.after_interrupt(trial)
        raise
    if works_on_release:
        trial.results.not_covered += trial.health.not_watched()
    facts = describe_run(context, trial.chart, trial.release if works_on_release else None)
    if works_on_release and context.params.get("release_state"):
        trial.returns["status"] = describe_status(trial.release)
    trial.returns["all_stages"] = list(STAGE_NAMES)
    if context.diff_mode:
        trial.returns.setdefault("diff", [])
    return {**facts, **trial.results.as_result(trial.chart, facts["chart"]["name"]), **trial.returns}


def _stages_for(params: dict[str, Any]) -> tuple[Stage, ...]:
    """The scenarios stage runs exactly when there are scenarios, whether it is named or not.

    The operator stage runs only when there are samples, and then also after an install.
    """
    names = [
        stage.name for stage in select_stages([*params["stages"], *(["scenarios"] if params.get("scenarios") else [])])
    ]
    inputs = {"scenarios": "scenarios", "operator": "samples"}
    wanted = [*names, "operator"] if "install" in names else names
    if possible := [name for name in wanted if name not in inputs or params.get(inputs[name])]:
        return select_stages(possible)
    lacking = inputs[names[0]]
    raise SeatrialError(f"The only stage is {names[0]}, and there are no {lacking}: give some, or name other stages.")


def _run_stage(trial: Trial, stage: Stage) -> None:
    context, started = trial.context, time.time()
    progress(f"{stage.name} of {trial.options.chart.name}")
    changed_before, context.changed = context.changed, False
    if reason := _reason_to_skip(trial, stage):
        report = StageReport.skip(reason)
    elif stage.needs is Needs.RELEASE and not context.cluster:  # only check mode gets here
        report = _guarded(trial, stage.name, lambda: install.without_cluster(trial, stage.name))
    else:
        report = _guarded(trial, stage.name, lambda: stage.run(trial))
    if stage.name == "lint":
        lint.add_repository_rules(trial, report)
    if stage.rolls_back:
        _roll_back_if_failed(trial, report)
    trial.results.add(stage.name, report, started, context.changed, stage.judges_chart)
    context.waived += [finding for finding in report.findings if trial.options.waivers.reason_for(finding)]
    context.changed |= changed_before
    if stage.needs is Needs.RELEASE and stage.name != "uninstall" and context.cluster and not reason:
        _guarded(trial, "images", lambda: images.close_gaps(trial))


def _reason_to_skip(trial: Trial, stage: Stage) -> str | None:
    return next(filter(None, (rule(trial) for rule in stage.skip_if)), None)


def _guarded(trial: Trial, name: str, work: Callable[[], StageReport]) -> StageReport:
    """An exception ends the stage, and not the run."""
    try:
        return work()
    except NeedsDownload as error:
        return StageReport.unchecked("the chart", f"{error}, which check mode does not do")
    except RenderError as error:
        trial.unrenderable = True
        return render_failure(trial.context, trial.chart, error)
    except DependencyError as error:
        trial.unrenderable = True
        fix = Fix("Correct the dependencies in Chart.yaml, and update Chart.lock.")
        finding = Finding("dependency-unavailable", "error", chart_ref(trial.chart), str(error), fix)
        return StageReport.failure("its dependencies cannot be built", [finding])
    except Unavailable as error:  # it says nothing about the chart, but the task still fails
        trial.results.stop(str(error))
        return StageReport.unchecked(f"the {name} stage", str(error))
    except ModuleNotFoundError:
        raise  # run_module names the package to install
    except Exception as error:
        message = describe_error(error, trial.context.redactor, f"the {name} stage")
        trial.results.stop(message)
        return StageReport.failure(message, [])


def _count_restarts(trial: Trial) -> None:
    """A container that restarts during the tests or the scenarios fails the health stage afterwards."""
    context = trial.context
    if context.needs is not Needs.RELEASE or not context.cluster or context.check_mode or failed(trial):
        return
    late = _guarded(trial, "health", lambda: health.since_healthy(trial))
    if late.gaps and not late.findings:
        late.summary = f"not checked: {late.gaps[0].reason}"
    if late.findings or late.gaps or late.broken:
        _roll_back_if_failed(trial, late)
        trial.results.amend("health", late)


def _roll_back_if_failed(trial: Trial, report: StageReport) -> None:
    if report.status(trial.options.waivers) == "failed":
        rollback = _guarded(trial, "install", lambda: install.roll_back_if_asked(trial))
        report.summary = "; ".join(filter(None, (report.summary, rollback.summary)))
        report.absorb(rollback)
