# SPDX-License-Identifier: GPL-3.0-or-later
"""One cause for each container that is not running well: the first rule that fits names it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from ..._base.findings import LOG_TAIL, Evidence, ObjectRef
from ..._base.objects import condition, dig, each, epoch
from ..facts.addresses import symptom_of
from ..facts.container_state import Container, unready_containers
from ..facts.denials import is_stopped_by_denial
from ..facts.settings import command_line, never_ends
from ..facts.view import View
from ..facts.workloads import Workload, job_is
from ..messages.log_lines import RECENT_SECONDS, fatal_lines, is_fault, log_tail, parse_log, without_time
from ..rule import AT_ONCE, LONG_WAIT, NEVER, ON_CLUSTER, SHORT_WAIT, Cause, rule, still_starting
from ..wording import cut, evidence_of, quoted, sentence
from .awaited_objects import awaited_object
from .connections import failed_call
from .container_starts import out_of_memory, start_failure
from .crashes.crash import Crash, Hint
from .crashes.explain import explain_crash, explain_ready, explain_unready
from .crashes.settings import file_named
from .crds import missing_api
from .image_pulls import pull_failure
from .probes import FailingProbe, failing_probe, unanswered_probe, wrong_probe
from .webhooks import blamed_in

CODES = {
    "init-never-ends": "An init container runs a server or an endless loop.",
    "container-crashes": "A container exits with an error; the finding quotes the lines of its log that say why.",
    "container-exits": "A container that should keep running ends with exit code 0.",
}

_GIVES_UP = re.compile(
    r"giv(ing|e) up|gave up|\b(retries|attempts|tries)\b|start-? ?up failed|(failed|unable) to start|depend|health",
    re.IGNORECASE,
)
_NUMBERS = re.compile(r"\d+")
_WAITING_SECONDS = 15
_ENDPOINT_SECONDS = 2  # from a pod being Ready until its Service leads to it
_SIGNALS = {134: "SIGABRT", 137: "SIGKILL", 139: "SIGSEGV", 143: "SIGTERM"}


@rule(ON_CLUSTER)
def failing_containers(view: View) -> Iterator[Cause]:
    for workload in view.active:
        for container in unready_containers(workload):
            if dig(container.pod, "status", "reason"):
                continue  # evicted, or past its deadline: its containers' exit codes are not the cause
            cause = pull_failure(view, container) or start_failure(view, container) or _run_failure(view, container)
            if cause:
                cause.affected = [*cause.affected, *container.pods]
                is_own = cause.at is workload.obj and cause.code != "listens-on-loopback"
                cause.identity = cause.identity or (container.identity if is_own else None)
                cause.evidence = [*cause.evidence, *_tail(view, container, cause)]
                yield cause


@rule(ON_CLUSTER)
def failing_while_ready(view: View) -> Iterator[Cause]:
    """Logs are full of temporary errors, so an error must repeat, and an object must explain it."""
    for container in view.healthy_containers:
        recent = [line for line in view.log(container)[-30:] if view.now - (line.time or view.now) < RECENT_SECONDS]
        lines = [without_time(line.text) for line in recent]
        for line in lines[-3:]:
            is_repeated = sum(_NUMBERS.sub("", other) == _NUMBERS.sub("", line) for other in lines) >= 3
            hint = explain_ready(Crash(view, container, [line])) if is_repeated else None
            if hint and hint.at:
                summary = f"{sentence(container.title)} is Ready, but keeps logging {quoted(line)}."
                cause = _hinted(container, hint, summary, [line])
                cause.affected, cause.fail_after = [container.workload.obj], NEVER
                yield cause
                break


def _tail(view: View, container: Container, cause: Cause) -> list[Evidence]:
    """The end of a crashed container's log, unless the evidence has all of it."""
    is_explained_by_log = cause.code == "container-exits" or any(item.source == "log" for item in cause.evidence)
    lines = log_tail(view.log(container)) if container.has_crashed and is_explained_by_log else []
    if all(any(without_time(line) in item.text for item in cause.evidence) for line in lines):
        return []
    return [Evidence(ObjectRef.of(container.pod), LOG_TAIL, "\n".join(cut(line, 240) for line in lines))]


def _run_failure(view: View, container: Container) -> Cause | None:
    if container.has_crashed and container.ended.get("reason") == "OOMKilled":
        return out_of_memory(container)
    if probe := failing_probe(view, container):
        return _probe_failure(view, probe)
    if container.has_crashed:
        return None if is_stopped_by_denial(view, container) else _crash(view, container)
    waits = container.runs_to_its_end and (container.running_for or 0) > _WAITING_SECONDS
    cause = (
        _failed_dependency(view, container, [])
        if waits and (container.is_init or _connection_errors(view, container))
        else None
    )
    if cause or not waits or not container.is_init:
        return cause
    cause = awaited_object(view, container, [without_time(line.text) for line in view.log(container)[-3:]])
    if cause and (container.running_for or 0) < LONG_WAIT:
        cause.is_only_symptom = True  # what it waits for may be created a moment after it
    return cause or _endless_init(container)


def _endless_init(container: Container) -> Cause | None:
    command = command_line(container.spec, {})
    if not never_ends(container.spec):
        return None
    return Cause(
        "init-never-ends",
        container.workload.obj,
        f"{sentence(container.title)} keeps running and never exits, so the containers after it never start. "
        f"Its command is {cut(command, 160)}.",
        "Make it end. If it is meant as a sidecar, give it restartPolicy: Always.",
        evidence=[evidence_of(container.pod, "status", f"running for {container.running_for:.0f} s")],
        confidence="likely",
        fail_after=2 * LONG_WAIT,
    )


def _connection_errors(view: View, container: Container) -> list[str]:
    return [line.text for line in view.log(container)[-8:] if symptom_of(line.text)]


def _failed_dependency(view: View, container: Container, more: list[str]) -> Cause | None:
    """A container that waits for a dependency. That is a fault only when the objects show that it will never come."""
    lines = _connection_errors(view, container)
    cause = failed_call(view, container, [*lines, *more], scripted_only=not lines)
    if cause and cause.code == "dependency-unreachable":
        cause.is_only_symptom = bool(cause.caused_by) or (container.running_for or 0) < LONG_WAIT
    return cause


def _probe_failure(view: View, probe: FailingProbe) -> Cause | None:
    """A program may fail its probe because a dependency is down, so its dependencies are checked first."""
    container = probe.container
    output = [probe.message] if probe.kind == "exec" else []
    has_waited = probe.is_overdue or (container.running_for or 0) > _WAITING_SECONDS
    call = _failed_dependency(view, container, output) if has_waited else None
    wrong = wrong_probe(view, probe)
    if wrong and not (probe.kind == "httpGet" and "statuscode" in probe.message):
        return wrong
    if is_stopped_by_denial(view, container):
        return None
    if cause := missing_api(view, container) or (call if call and not call.is_only_symptom else None):
        return cause
    if not probe.is_overdue:
        return None
    cause = wrong or unanswered_probe(view, probe)
    cause.caused_by = call.caused_by if call else blamed_in(view, cause.summary)
    lines = [*output, *(without_time(line.text) for line in reversed(view.log(container)[-3:]))]
    for line in () if wrong else lines:
        if hint := explain_unready(Crash(view, container, [line])):
            summary = f"{sentence(container.title)} fails its {probe.name}, and says {quoted(line)}."
            wait = max(hint.fail_after, 2 * LONG_WAIT)  # a program that still runs may yet recover
            return replace(_hinted(container, hint, summary, [line]), fail_after=wait, caused_by=cause.caused_by)
    return cause


def _hinted(container: Container, hint: Hint, summary: str, lines: list[str]) -> Cause:
    status = f"exit code {container.ended.get('exitCode')}, {container.restarts} restarts"
    return Cause(
        hint.code,
        hint.at or container.workload.obj,
        summary + hint.note,
        hint.fix,
        evidence=[evidence_of(container.pod, "log" if lines else "status", lines[0] if lines else status)],
        commands=hint.commands,
        confidence=hint.confidence if lines else "likely",
        fail_after=hint.fail_after,
    )


def _crash(view: View, container: Container) -> Cause | None:
    log = view.log(container)
    fatal = fatal_lines([*log, *parse_log(container.ended.get("message") or "")])
    crash = Crash(view, container, fatal)
    hint = explain_crash(crash)
    may_be_remote = hint.may_be_remote or (hint.code == "container-crashes" and any(map(symptom_of, fatal[:1])))
    cause = missing_api(view, container) if hint.code in ("container-crashes", "secret-newline") else None
    cause = cause or (awaited_object(view, container, fatal[:1]) if hint.code == "container-crashes" else None)
    if cause := cause or (_external_cause(view, container, fatal) if may_be_remote else None):
        cause.summary += f" That file is {key}." if (key := file_named(crash)) else ""
        return _with_fail_after(view, container, cause)
    code = container.ended.get("exitCode")
    said = f": {quoted(crash.text)}." if fatal else ", and its log is empty."
    if code == 0 and not any(map(is_fault, fatal)):
        return _exits(container, said)
    signal = f" ({_SIGNALS[code]})" if code in _SIGNALS else ""
    limit = dig(container.spec, "resources", "limits", "memory")
    cause = _hinted(container, hint, f"{sentence(container.title)} exits with code {code}{signal}{said}", fatal)
    if _has_failed_job(container):
        cause.summary += " The Job has failed, and is not retried any more."
    if code == 137 and limit:
        cause.summary += f" It may be out of memory (OOM): its memory limit is {limit}."
    if not fatal:
        cause.summary += f" Its command is {cut(command_line(container.spec, {}), 160)}."
    cause.caused_by = blamed_in(view, crash.text)
    if fatal and crash.sources and not hint.at:
        cause.identity = (container.namespace, crash.text, *crash.sources)
    return _with_fail_after(view, container, cause)


def _external_cause(view: View, container: Container, fatal: list[str]) -> Cause | None:
    is_vague = bool(fatal) and len(fatal[0].split()) <= 5 and not re.search("[/=\"']", fatal[0])
    lines = [text for text in (fatal if is_vague else fatal[:1]) if symptom_of(text)]
    if lines or not fatal or _GIVES_UP.search(fatal[0]):
        lines = [*_connection_errors(view, container), *lines]
        cause = failed_call(view, container, lines) if lines or not fatal else None
        if cause and fatal and fatal[0] not in cause.summary:
            cause.summary += f" It exits with {quoted(fatal[0])}."
        return None if cause and not lines and cause.code == "dependency-unreachable" else cause
    return None


def _exits(container: Container, said: str) -> Cause:
    command = cut(command_line(container.spec, {}), 160)
    return Cause(
        "container-exits",
        container.workload.obj,
        f"{sentence(container.title)} completes and exits with code 0, so it is restarted again and again{said} "
        + (f"Its command, {command}, " if command else "It sets no command, and the image's own ")
        + "does not keep running in the foreground.",
        "Run a long-running process in the foreground, not as a daemon; for work that ends, use a Job.",
        evidence=[evidence_of(container.pod, "status", f"Completed, exit code 0, {container.restarts} restarts")],
        fail_after=SHORT_WAIT if container.restarts >= 2 else NEVER,
    )


def _namespace_ready_at(view: View, namespace: str) -> float:
    """When the last of its workloads that do not crash became ready or finished. Infinite while one is starting."""

    def ready_at(workload: Workload) -> float:
        if any(container.has_crashed for container in unready_containers(workload)):
            return 0.0
        if workload.unready_pods or workload.owners_missing_pods or (workload.is_batch and workload.ready_pods):
            return math.inf
        changes = (epoch(condition(pod, "Ready").get("lastTransitionTime")) for pod in workload.pods)
        return max(filter(None, changes), default=0.0)

    return view.cached(("ready at", namespace), lambda: max(map(ready_at, view.workloads_in(namespace)), default=0.0))


def _has_had_its_tries(view: View, container: Container) -> bool:
    """Whether it has crashed three times, and the last time with everything else in its namespace ready."""
    crashes = container.restarts + (1 if container.running_for is None else 0)
    started = epoch(container.ended.get("startedAt")) or container.ended_at
    return crashes >= 3 and started > _namespace_ready_at(view, container.namespace) + _ENDPOINT_SECONDS


def _has_failed_job(container: Container) -> bool:
    return any(job_is(job, "Failed") for job in container.workload.current_owners)


def _is_final(container: Container) -> bool:
    """Whether nothing will run it again. A pod stays Running for as long as any of its containers runs."""
    is_bare = container.workload.kind == "Pod"
    if dig(container.pod, "status", "phase") == "Failed":
        return is_bare or _has_failed_job(container)
    others_run = any(dig(status, "state", "running") for status in each(container.pod, "status", "containerStatuses"))
    return is_bare and others_run and not container.is_init and container.pod_spec.get("restartPolicy") == "Never"


def _with_fail_after(view: View, container: Container, cause: Cause) -> Cause:
    """Decides when a crash ends a wait. One with no known reason may heal once a dependency starts, or on a retry."""
    workload = container.workload
    is_final = _is_final(container)
    if is_final:
        cause.fail_after = AT_ONCE
    elif cause.code == "container-crashes" and (workload.is_batch or not _has_had_its_tries(view, container)):
        cause.fail_after = NEVER
    if container.may_have_recovered:
        return still_starting(workload.obj, "it crashed earlier, and has only just started again")
    retrying = workload.is_batch and workload.ready_pods and len(container.pods) == 1 and not container.restarts
    if retrying and not is_final:
        return still_starting(workload.obj, "its first pod failed, and a second one is running")
    return cause
