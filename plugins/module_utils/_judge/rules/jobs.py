# SPDX-License-Identifier: GPL-3.0-or-later
"""Jobs that fail or cannot finish, and CronJobs that skip their runs."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base.objects import Object, condition, dig, each, epoch, mapping, name_of, pod_template
from ..._snapshot.kinds import key_of
from ..facts.container_state import Container, containers_in
from ..facts.settings import PROBES, command_line, never_ends
from ..facts.view import View
from ..facts.workloads import Workload, is_ready, job_is, statuses_of
from ..messages.log_lines import Line, without_time
from ..rule import AT_ONCE, LONG_WAIT, ON_CLUSTER, Cause, rule
from ..wording import cut, duration, event_evidence, evidence_of, kubectl, listed, quoted, title

CODES = {
    "job-failed": "A Job ran out of time or retries, and its pods do not show why.",
    "job-kept-by-sidecar": "A Job's work is done, but a sidecar keeps running.",
    "cron-job-blocked": "A CronJob skips its runs.",
}

_SETTLING_SECONDS = 15
_SECOND_WORKER_SECONDS = 900
_SILENT_SECONDS = 60
_SIDECAR_NAME = re.compile(r"proxy|sidecar|(?<![a-z])log|agent|exporter|envoy|fluent|shipper|tunnel|collector")


@rule(ON_CLUSTER)
def stuck_jobs(view: View) -> Iterator[Cause]:
    for workload in (workload for workload in view.active if workload.kind in ("Job", "CronJob")):
        for job in workload.current_owners:
            if job_is(job, "Failed"):
                yield _failed(view, workload, job)
                break
        for pod in workload.pods:
            yield from _kept_by_sidecar(view, workload, pod)
        if workload.kind == "CronJob":
            yield from _old_runs(view, workload)
            yield from _blocked_schedule(view, workload)
            yield from _invalid_schedule(view, workload)


def _failed(view: View, workload: Workload, job: Object) -> Cause:
    failed = condition(job, "Failed") or condition(job, "FailureTarget")
    spec = mapping(pod_template(job), "spec")
    commands = listed(cut(command_line(container, {}), 160) for container in each(spec, "containers"))
    summary = f"{title(job)} failed with {failed.get('reason')}: {quoted(failed.get('message'))}."
    fix = "Its pods and their logs are gone. Run it again with restartPolicy: Never to keep them."
    if failed.get("reason") == "DeadlineExceeded":
        summary += f" It was stopped after activeDeadlineSeconds: {dig(job, 'spec', 'activeDeadlineSeconds')}."
        fix = "Raise activeDeadlineSeconds, or find out what makes it slow; then create the Job again."
    elif workload.pods_of(job):
        fix = "Fix what makes its pods fail, then create the Job again."
    return Cause(
        "job-failed",
        workload.obj,
        f"{summary} Its command is {commands}.",
        fix,
        affected=[job, *workload.pods_of(job)],
        evidence=[event_evidence(job, event) for event in view.warnings(job)[:1]],
        fail_after=AT_ONCE,
        caused_by=[key_of(job), workload.key],
    )


def _kept_by_sidecar(view: View, workload: Workload, pod: Object) -> Iterator[Cause]:
    if dig(pod, "status", "phase") != "Running" or is_ready(pod):
        return
    containers = [container for container in containers_in(workload, [pod]) if not container.is_init]
    done = [c for c in containers if dig(c.status, "state", "terminated", "exitCode") == 0]
    running = [container for container in containers if container.running_for is not None]
    if not (done and running):
        return
    waited = view.now - max(container.ended_at for container in done)
    # Two containers may share the work. One that does not look like a sidecar is given far more time.
    outlives_first = any(container is containers[0] for container in done) and waited > _SECOND_WORKER_SECONDS
    if outlives_first or (waited > _SETTLING_SECONDS and all(map(_looks_like_sidecar, running))):
        yield Cause(
            "job-kept-by-sidecar",
            workload.obj,
            f"{workload.title} never completes: container {listed(c.name for c in done)} has finished, "
            f"but the sidecar container {listed(c.name for c in running)} keeps running.",
            "Make it a native sidecar, by moving it to initContainers with restartPolicy: Always, or have it exit.",
            affected=[pod],
            evidence=[evidence_of(pod, "status", f"{done[0].name}: Completed; {running[0].name}: running")],
            confidence="likely",
            fail_after=2 * LONG_WAIT,
        )


def _looks_like_sidecar(container: Container) -> bool:
    has_probe = any(probe in container.spec for probe in PROBES)
    return has_probe or never_ends(container.spec) or bool(_SIDECAR_NAME.search(container.name))


def _unfinished(workload: Workload) -> list[Object]:
    return [job for job in workload.pod_owners if not job_is(job, "Failed") and not job_is(job, "Complete")]


def _old_runs(view: View, workload: Workload) -> Iterator[Cause]:
    """A Job keeps the template that it was made from, so a correction to the CronJob does not reach it."""
    old = [
        job for job in _unfinished(workload) if not workload.has_template_of(job) and view.age(job) > _SETTLING_SECONDS
    ]
    stuck = [job for job in old if not any(pod in workload.ready_pods for pod in workload.pods_of(job))]
    if not stuck:
        return
    pods, blocks = workload.pods_of(stuck[0]), dig(workload.obj, "spec", "concurrencyPolicy") == "Forbid"
    states = (dig(status, "state", "waiting", "reason") for pod in pods for status in statuses_of(pod))
    state = listed(filter(None, states), "no pod runs")
    yield Cause(
        "rollout-keeps-old-pod",
        workload.obj,
        f"The template of {workload.title} has changed, but {title(stuck[0])} still has the old one and is stuck "
        f"({state})." + (" With concurrencyPolicy: Forbid, it blocks every new run." if blocks else ""),
        f"Delete Job {listed(map(name_of, stuck))}, and set activeDeadlineSeconds in the jobTemplate.",
        affected=[*stuck, *pods],
        evidence=[evidence_of(stuck[0], "status", state)],
        commands=[kubectl(workload.namespace, "delete", "job", "--wait=false", *map(name_of, stuck))],
        severity="error" if blocks else "warning",
    )


def _blocked_schedule(view: View, workload: Workload) -> Iterator[Cause]:
    """Skipping a run is what Forbid is for. It is an error only when the active run shows no sign of progress."""
    cron, running = workload.obj, _unfinished(workload)
    skipped = view.events(cron, "JobAlreadyActive")
    if not (running and skipped and dig(cron, "spec", "concurrencyPolicy") == "Forbid"):
        return
    job, usual = running[0], max(map(_duration, workload.pod_owners), default=0.0)
    if view.age(job) <= max(_SILENT_SECONDS, 2 * usual):
        return
    logs = (view.log(container) for pod in workload.pods_of(job)[:1] for container in containers_in(workload, [pod]))
    is_progressing = any(_shows_progress(view, log) for log in logs)
    yield Cause(
        "cron-job-blocked",
        cron,
        f"{workload.title} skips its runs: {title(job)} is still active after {duration(view.age(job))}, "
        "and concurrencyPolicy is Forbid.",
        f"Delete {title(job)} if it hangs, and set activeDeadlineSeconds in the jobTemplate.",
        affected=[cron],
        evidence=[event_evidence(cron, skipped[0])],
        severity="warning" if is_progressing or dig(job, "spec", "activeDeadlineSeconds") else "error",
        confidence="likely",
        caused_by=[key_of(job)],
    )


def _duration(job: Object) -> float:
    """How long a Job took to succeed, or 0."""
    started, completed = (epoch(dig(job, "status", field)) for field in ("startTime", "completionTime"))
    return completed - started if started and completed else 0.0


def _shows_progress(view: View, log: list[Line]) -> bool:
    """Whether the last line is recent, and is not the same line again."""
    if not log or view.now - (log[-1].time or 0) > _SILENT_SECONDS:
        return False
    return without_time(log[-1].text) not in [without_time(line.text) for line in log[-4:-1]]


def _invalid_schedule(view: View, workload: Workload) -> Iterator[Cause]:
    cron = workload.obj
    events = view.events(cron, "UnknownTimeZone", "UnparseableSchedule", "InvalidSchedule", "TooManyMissedTimes")
    if events and not _unfinished(workload) and not dig(cron, "status", "lastScheduleTime"):
        summary = f"{workload.title} never runs: {quoted(events[0].get('message'))}"
        evidence = [event_evidence(cron, events[0])]
        yield Cause("cron-job-blocked", cron, summary, "Correct the schedule or timeZone.", [cron], evidence)
