# SPDX-License-Identifier: GPL-3.0-or-later
"""Running one scenario: its namespace, its steps, the diagnosis of a failure, and clean-up."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from dataclasses import replace

from .._base.durations import format_duration
from .._base.errors import SeatrialError
from .._base.findings import Evidence, Finding, Fix, Gap, ObjectRef, Severity
from .._base.progress import milestone, progress
from .._diagnose.api import diagnose
from .._judge.wording import kubectl
from .._snapshot.scope import Scope
from .cleanup import Cleanup, clean_up, still_ours
from .context import Context
from .jsonpath import follow
from .ledger import Ledger, Owned
from .model import Scenario
from .namespaces import prepare_namespace
from .outcome import NotCheckable, Outcome, Stopped, unmet
from .parsing import read_step
from .results import STEP_FAILED, ScenarioResult, StepResult
from .secrecy import learn_secrets, learn_secrets_in, presentable, shortened
from .state import Run, ScenarioState
from .steps import checks, commands, events, logs, permissions, web, writes
from .variables import as_text, substitute
from .waiting import Waiter

PERFORMERS: dict[str, Callable[[Context], Outcome]] = {
    "apply": writes.apply,
    "patch": writes.patch,
    "scale": writes.scale,
    "delete": writes.delete,
    "ready": checks.ready,
    "expect": checks.expect,
    "absent": checks.absent,
    "refuse": permissions.refuse,
    "exec": commands.run_command,
    "http": web.send_request,
    "logs": logs.read_logs,
    "events": events.await_events,
    "can_i": permissions.can_i,
}
_QUOTING_ACTIONS = ("expect", "refuse", "exec", "http", "logs", "events")
_OBSERVED_WIDTH = 500
_DIAGNOSED_SUBJECTS = 50


def run_scenario(run: Run, scenario: Scenario) -> ScenarioResult:
    keep = scenario.keep or run.settings.keep
    ledger = Ledger(scenario.id, None if keep else run.settings.ledgers)
    state = ScenarioState(run, scenario, ledger, dict(scenario.variables))
    result = replace(ScenarioResult.unrun(scenario), started=state.began)
    try:
        with contextlib.suppress(Stopped):
            for step_result in result.steps:
                _run_step(state, step_result, result)
                if step_result.status != "passed":
                    break
    finally:
        result.cleanup = _kept(run, ledger) if keep else clean_up(run.client, ledger, run.settings.cleanup_timeout)
    result.findings += leftover_findings(result.cleanup, f"Scenario '{scenario.name}'", "error")
    result.changed = state.changed_existing or bool(result.cleanup.kept or result.cleanup.left)
    result.seconds = time.time() - state.began
    if not run.stop.is_set():
        milestone(f"scenario  {result.status}  {format_duration(result.seconds)}  {scenario.name}")
    return result


def leftover_findings(cleanup: Cleanup, maker: str, severity: Severity) -> list[Finding]:
    return [
        Finding(
            "scenario-cleanup-incomplete",
            severity,
            ref,
            f"{maker} left {ref} behind: {reason.rstrip('.')}.",
            Fix(
                "Remove what holds it; the next run tries again.",
                (kubectl(ref.namespace, "describe", ref.kind.lower(), ref.name),),
            ),
        )
        for ref, reason in cleanup.left.items()
    ]


def _run_step(state: ScenarioState, result: StepResult, whole: ScenarioResult) -> None:
    run, scenario, step = state.run, state.scenario, result.step
    result.started = time.time()
    context = Context(state, {}, [], Waiter(run, step.title, 0, fail_fast=False))
    try:
        context.waiter.check_stop()
        if result is whole.steps[0]:
            prepare_namespace(run.client, scenario, state.ledger)
        context = _context_for(state, result)
        with context.waiter:
            outcome = _capture(context, PERFORMERS[step.action](context))
    except NotCheckable as reason:
        result.status, result.observed, result.seconds = (
            "incomplete",
            f"not checked: {reason}",
            time.time() - result.started,
        )
        whole.gaps.append(Gap(f"Scenario '{scenario.name}' from the step '{step.title}' on", str(reason)))
        return
    except SeatrialError as error:
        outcome = unmet(str(error), "the step can be carried out", str(error), next(iter(context.subjects), None))
    result.seconds = time.time() - result.started
    if step.action in _QUOTING_ACTIONS or not outcome.holds:
        learn_secrets_in(run.client, run.redactor, {context.namespace, *context.namespaces_read})
        outcome = replace(outcome, observed=presentable(outcome.observed, run.redactor, _OBSERVED_WIDTH))
    result.status = "passed" if outcome.holds else "failed"
    result.observed = outcome.observed
    if not outcome.holds:
        _explain(context, outcome, result, whole)


def _context_for(state: ScenarioState, result: StepResult) -> Context:
    run, scenario, step = state.run, state.scenario, result.step
    _, args = read_step(substitute(step.written, state.variables))
    manifests = substitute(list(step.manifests), state.variables, in_manifest=True)
    learn_secrets(run.redactor, manifests)
    timeout = next(
        value for value in (args.get("timeout"), scenario.timeout, run.settings.timeout) if value is not None
    )
    title = f"{scenario.name}: {step.title}"
    progress(title)
    fail_fast = args.get("fail_fast", run.settings.fail_fast)
    return Context(state, args, manifests, Waiter(run, title, timeout, fail_fast, step.action not in _QUOTING_ACTIONS))


def _capture(context: Context, outcome: Outcome) -> Outcome:
    for name, path in context.args.get("capture", {}).items() if outcome.holds else ():
        value = follow(outcome.value, path)
        if value is None or value == "":
            expected = f"a value at {'.'.join(map(as_text, path))}"
            return unmet(
                f"there is nothing to capture as {name}", expected, "absent", next(iter(context.subjects), None)
            )
        context.state.variables[name] = value
    return outcome


def _explain(context: Context, outcome: Outcome, result: StepResult, whole: ScenarioResult) -> None:
    run, scenario, step, waiter = context.state.run, whole.scenario, result.step, context.waiter
    whole.findings += waiter.faults or _diagnosis(context, whole)
    result.expected, result.actual = presentable([outcome.expected, outcome.actual], run.redactor)
    ending = "stopped at a fault that cannot heal" if waiter.faults else "timed out" if waiter.timed_out else "failed"
    result.message = f"The step {ending} after {format_duration(result.seconds)}: {result.observed.rstrip('.')}."
    subject = outcome.nearest or ObjectRef("File", scenario.file or scenario.name)
    sides = f"expected {as_text(result.expected)}; actual {as_text(result.actual)}"
    advice = "Mend the cause, or correct the step" + (" or its timeout" if waiter.timed_out else "")
    whole.findings.append(
        Finding(
            STEP_FAILED,
            "error",
            subject,
            f"Scenario '{scenario.name}', step '{step.title}', {result.message.removeprefix('The step ')}",
            Fix(f"{advice}; `keep` leaves the objects in place for a look."),
            evidence=(Evidence(subject, "scenario", shortened(sides, _OBSERVED_WIDTH)),),
            source=step.source if step.source.line else None,
        )
    )


def _diagnosis(context: Context, whole: ScenarioResult) -> list[Finding]:
    """All of a namespace that is the scenario's own; elsewhere, only what the step and the scenario touched."""
    state = context.state
    own = "" if state.scenario.names_its_namespace else state.scenario.namespace
    touched = dict.fromkeys([*context.subjects, *map(ObjectRef.of, state.written)])
    outside = tuple(ref for ref in touched if not own or ref.namespace != own)[:_DIAGNOSED_SUBJECTS]
    scopes = [
        *([Scope(namespaces=(own,))] if own and state.ledger.owned else []),
        *([Scope(objects=outside)] if outside else []),
    ]
    findings: list[Finding] = []
    for scope in scopes:
        try:
            found = diagnose(state.run.client, scope, state.run.redactor)
        except SeatrialError as error:
            whole.gaps.append(Gap(f"The cause of the failure of scenario '{state.scenario.name}'", str(error)))
        else:
            findings += found.findings
            whole.gaps += found.not_checked
    return findings


def _kept(run: Run, ledger: Ledger) -> Cleanup:
    def exists(entry: Owned) -> bool:
        with contextlib.suppress(SeatrialError):
            return still_ours(run.client, ledger, entry) is not None
        return True

    return Cleanup(kept=[entry.ref for entry in ledger.owned if exists(entry)])
