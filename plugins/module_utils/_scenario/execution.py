# SPDX-License-Identifier: GPL-3.0-or-later
"""Running one scenario: its namespace, its steps, the diagnosis of a failure, and clean-up."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from dataclasses import replace

from .._base.durations import format_duration
from .._base.errors import SeatrialError, present
from .._base.findings import Evidence, Finding, Fix, Gap, ObjectRef
from .._base.jsonpath import follow
from .._base.progress import progress
from .._clients.kube.errors import Unreachable
from .._diagnose.api import diagnose
from .._snapshot.scope import Scope
from .cleanup import clean_up
from .context import Context
from .grammar import RELEASE_ACTIONS
from .history import History
from .masking import learn_secrets_in, masked_for_result, shortened
from .model import NotCheckable, Observation, Scenario, Stopped, unmet
from .namespaces import prepare_namespace
from .parsing import Arguments, read_step
from .record import Record
from .results import STEP_FAILED, ScenarioResult, StepResult, cleanup_findings
from .state import Run, ScenarioState
from .steps import checks, commands, events, host_commands, logs, permissions, web, writes
from .summaries import command_of, expectation_of
from .variables import as_text, references, substitute
from .waiting import Waiter

PERFORMERS: dict[str, Callable[[Context], Observation]] = {
    "apply": writes.apply,
    "patch": writes.patch,
    "scale": writes.scale,
    "delete": writes.delete,
    "ready": checks.ready,
    "expect": checks.expect,
    "absent": checks.absent,
    "refuse": permissions.refuse,
    "exec": commands.run_command,
    "run": host_commands.run_on_host,
    "http": web.send_request,
    "logs": logs.read_logs,
    "events": events.await_events,
    "can_i": permissions.can_i,
    **dict.fromkeys(RELEASE_ACTIONS, lambda context: present(context.state.release_outcome)),
}
_FOLLOWERS: dict[str, Callable[[Context], History | None]] = {"logs": logs.follow, "events": events.follow}
_QUOTING_ACTIONS = ("expect", "refuse", "exec", "run", "http", "logs", "events")
_OBSERVED_WIDTH, _COMMAND_WIDTH = 500, 2000
_DIAGNOSED_SUBJECTS = 50


def run_scenario(run: Run, scenario: Scenario) -> ScenarioResult:
    with contextlib.closing(Execution(run, scenario)) as execution:
        execution.advance()
    return execution.result


class Execution:
    """One run of a scenario. It pauses at `upgrade` and `rollback`, which its caller carries out."""

    def __init__(self, run: Run, scenario: Scenario) -> None:
        record = Record(scenario.id, run.settings.records, keep=scenario.keep or run.settings.keep)
        self._state = ScenarioState(run, scenario, record, dict(scenario.variables))
        self.result = ScenarioResult.unrun(scenario)
        self.result.started = self._state.began
        self._coming = list(self.result.steps)

    def advance(self) -> Arguments | None:
        """Returns the arguments of the step at which it pauses. Otherwise the scenario has ended, and is cleaned up."""
        with contextlib.suppress(Stopped):
            while self._coming:
                step = self._coming[0].step
                if step.action in RELEASE_ACTIONS and not self._state.release_outcome:
                    with contextlib.suppress(SeatrialError):  # the step itself reports it
                        _follow_targets(self._state, len(self.result.steps) - len(self._coming))
                        return read_step(substitute(step.written, step.variables(self._state.variables)))[1]
                self._run_next()
        self.close()
        return None

    def resume(self, outcome: Observation, started: float) -> None:
        """Ends the step at which it has paused."""
        self._state.release_outcome = outcome
        self._run_next(started)
        self._state.release_outcome = None

    def close(self) -> None:
        state, result, run, name = self._state, self.result, self._state.run, self._state.scenario.name
        if result.cleanup:
            return
        for history in state.histories.values():
            history.close()
        clean_up_after(run, state.record, result)
        for unrun in self._coming[:1]:
            unrun.status, unrun.observed = "incomplete", "not checked: the run ended before this step"
            result.gaps.append(Gap(f"Scenario '{name}' from the step '{unrun.step.title}' on", "the run ended first"))
        self._coming = []
        result.changed |= state.changed_existing
        result.seconds = time.time() - state.began
        if not run.stop.is_set():
            result.announce()

    def _run_next(self, started: float | None = None) -> None:
        step_result = self._coming[0]
        step_result.started = started or time.time()
        _run_step(self._state, step_result, self.result)
        self._coming = self._coming[1:] if step_result.status == "passed" else []


def clean_up_after(run: Run, record: Record, result: ScenarioResult) -> None:
    name = result.scenario.name
    result.cleanup = cleanup = clean_up(run.client, record, run.settings.cleanup_timeout)
    result.findings += cleanup_findings(cleanup, f"Scenario '{name}'", "warning" if cleanup.unreachable else "error")
    if cleanup.unreachable:
        result.gaps.append(Gap(f"The clean-up of scenario '{name}'", "the cluster stopped answering"))
    result.changed = bool(cleanup.kept or cleanup.left or cleanup.not_restored)


def _run_step(state: ScenarioState, result: StepResult, whole: ScenarioResult) -> None:
    run, scenario, step = state.run, state.scenario, result.step
    started = result.started or time.time()
    context = Context(state, {}, [], Waiter(run, step.title, 0, fail_fast=False))
    try:
        context.waiter.check_stop()
        if result is whole.steps[0]:
            prepare_namespace(run.client, scenario, state.record)
        _follow_targets(state, next(index for index, step_result in enumerate(whole.steps) if step_result is result))
        context = _context_for(state, result)
        with context.waiter:
            seen = _capture(context, PERFORMERS[step.action](context))
    except (NotCheckable, Unreachable) as reason:
        result.status, result.observed = "incomplete", f"not checked: {reason}"
        result.seconds = time.time() - started
        whole.gaps.append(Gap(f"Scenario '{scenario.name}' from the step '{step.title}' on", str(reason)))
        return
    except SeatrialError as error:
        seen = unmet(str(error), "the step can be carried out", str(error), next(iter(context.subjects), None))
    result.seconds = time.time() - started
    if step.action in (*_QUOTING_ACTIONS, "patch") or not seen.holds:
        learn_secrets_in(run.client, run.redactor, {context.namespace, *context.namespaces_read})
        seen = replace(seen, observed=masked_for_result(seen.observed, run.redactor, _OBSERVED_WIDTH))
    result.status = "passed" if seen.holds else "failed"
    result.observed = seen.observed
    result.command = shortened(command_of(step, scenario.namespace, run.redactor), _COMMAND_WIDTH)
    if seen.holds:
        expected = seen.expected if step.action == "expect" else None
        result.expected = masked_for_result(expected or expectation_of(step), run.redactor)
        whole.kinds |= context.kinds_seen
    else:
        _explain(context, seen, result, whole)


def _context_for(state: ScenarioState, result: StepResult) -> Context:
    run, scenario, step = state.run, state.scenario, result.step
    variables = step.variables(state.variables)
    _, args = read_step(substitute(step.written, variables))
    if step.action == "run" and args["command"][:2] == ["sh", "-c"]:
        # The shell reads the variables from its environment, so that no value is taken for code.
        written = read_step(step.written, variables)[1]["command"]
        args["command"] = ["sh", "-c", *substitute(written[2:3], {}), *args["command"][3:]]
    manifests = substitute(list(step.manifests), variables, in_manifest=True)
    run.redactor.learn(manifests)
    timeout = next(
        value for value in (args.get("timeout"), scenario.timeout, run.settings.timeout) if value is not None
    )
    title = f"{scenario.name}: {step.title}"
    progress(title)
    fail_fast = args.get("fail_fast", run.settings.fail_fast)
    waiter = Waiter(run, title, timeout, fail_fast, step.action not in _QUOTING_ACTIONS)
    return Context(state, args, manifests, waiter, variables, step.folder)


def _capture(context: Context, seen: Observation) -> Observation:
    for name, path in context.args.get("capture", {}).items() if seen.holds else ():
        value = follow(seen.value, path)
        if value is None or value == "":
            expected = f"a value at {'.'.join(map(as_text, path))}"
            return unmet(
                f"there is nothing to capture as {name}", expected, "absent", next(iter(context.subjects), None)
            )
        context.state.variables[name] = value
    return seen


def _explain(context: Context, seen: Observation, result: StepResult, whole: ScenarioResult) -> None:
    run, scenario, step, waiter = context.state.run, whole.scenario, result.step, context.waiter
    whole.findings += waiter.faults
    if not waiter.faults:
        diagnose_scopes(run, _scopes(context), whole)
    result.expected, result.actual = masked_for_result([seen.expected, seen.actual], run.redactor)
    ending = "stopped at a fault that cannot heal" if waiter.faults else "timed out" if waiter.timed_out else "failed"
    result.message = f"The step {ending} after {format_duration(result.seconds)}: {result.observed.rstrip('.')}."
    subject = seen.nearest or ObjectRef("File", scenario.file or scenario.name)
    sides = f"expected {as_text(result.expected)}; actual {as_text(result.actual)}"
    advice = "Fix the cause, or correct the step" + (" or its timeout" if waiter.timed_out else "")
    whole.findings.append(
        Finding(
            STEP_FAILED,
            "error",
            subject,
            f"Scenario '{scenario.name}', step '{step.title}', {result.message.removeprefix('The step ')}",
            Fix(f"{advice}; `keep` leaves its objects in place, so that you can inspect them."),
            evidence=(Evidence(subject, "scenario", shortened(sides, _OBSERVED_WIDTH)),),
            source=step.source if step.source.line else None,
        )
    )


def _scopes(context: Context) -> list[Scope]:
    """All of a namespace that is the scenario's own; elsewhere, only what the step and the scenario touched."""
    state = context.state
    own = "" if state.scenario.names_its_namespace else state.scenario.namespace
    touched = dict.fromkeys([*context.subjects, *map(ObjectRef.of, state.written)])
    outside = tuple(ref for ref in touched if not own or ref.namespace != own)[:_DIAGNOSED_SUBJECTS]
    return [
        *([Scope(namespaces=(own,))] if own and state.record.created else []),
        *([Scope(objects=outside)] if outside else []),
    ]


def diagnose_scopes(run: Run, scopes: list[Scope], whole: ScenarioResult) -> None:
    for scope in scopes:
        try:
            found = diagnose(run.client, replace(scope, custom_health=run.settings.custom_health), run.redactor)
        except SeatrialError as error:
            whole.gaps.append(Gap(f"The cause of the failure of scenario '{whole.scenario.name}'", str(error)))
        else:
            whole.findings += found.findings
            whole.gaps += found.not_checked


def _follow_targets(state: ScenarioState, position: int) -> None:
    """Starts a History for each coming step that needs one, as soon as its variables are known."""
    pending: set[str] = set()
    for step in state.scenario.steps[position:]:
        if step.action in _FOLLOWERS:
            with contextlib.suppress(SeatrialError):  # the step itself reports it
                _, args = read_step(substitute(step.written, step.variables(state.variables)), pending)
                context = Context(state, args, [], Waiter(state.run, step.title, 0, fail_fast=False))
                is_known = args.get("target") and args.get("namespace", "") is not None
                is_new = is_known and not references(str(context.history_key)) and not context.history
                if is_new and (history := _FOLLOWERS[step.action](context)):
                    state.histories[context.history_key] = history
        pending.update(step.preview.get("capture") or ())
    for history in state.histories.values():
        history.catch_up()
