# SPDX-License-Identifier: GPL-3.0-or-later
"""Jobs that fail or cannot finish, and CronJobs that skip their runs."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.objects import Object, condition, dig, each, mapping, name_of, pod_template
from ..._snapshot.kinds import key_of
from ..facts.container_state import Container, containers_in
from ..facts.settings import command_line
from ..facts.view import View
from ..facts.workloads import Workload, is_ready, job_is, statuses_of
from ..rule import AT_ONCE, LONG_WAIT, ON_CLUSTER, Cause, rule
from ..wording import cut, event_evidence, evidence_of, kubectl, listed, quoted, title

CODES = {
    "job-failed": "A Job ran out of time or retries, and its pods do not show why.",
    "job-kept-by-sidecar": "A Job's work is done, but a sidecar keeps running.",
    "cron-job-blocked": "A CronJob skips its runs.",
}

_SETTLING_SECONDS = 15


@rule(ON_CLUSTER)
def stuck_jobs(view: View) -> Iterator[Cause]:
    for workload in (workload for workload in view.active if workload.kind in ("Job", "CronJob")):
        for job in workload.current_owners:
            if job_is(job, "Failed"):
                yield _failed(view, workload, job)
                break
        for pod in workload.pods:
            yield from _kept_alive(view, workload, pod)
        if workload.kind == "CronJob":
            yield from _old_runs(view, workload)
            yield from _blocked_schedule(view, workload)


def _failed(view: View, workload: Workload, job: Object) -> Cause:
    failed = condition(job, "Failed") or condition(job, "FailureTarget")
    spec = mapping(pod_template(job), "spec")
    commands = listed(cut(command_line(container, {}), 160) for container in each(spec, "containers"))
    summary = f"{title(job)} failed with {failed.get('reason')}: {quoted(failed.get('message'))}"
    fix = "Its pods are gone, and their logs with them: run it again with restartPolicy: Never to keep them."
    if failed.get("reason") == "DeadlineExceeded":
        summary += f" It was stopped after activeDeadlineSeconds: {dig(job, 'spec', 'activeDeadlineSeconds')}."
        fix = "Raise activeDeadlineSeconds, or find out what makes it slow; then create the Job anew."
    elif workload.pods_of(job):
        fix = "Mend what makes its pods fail, then create the Job anew."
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


def _kept_alive(view: View, workload: Workload, pod: Object) -> Iterator[Cause]:
    if dig(pod, "status", "phase") != "Running" or is_ready(pod):
        return
    containers = [container for container in containers_in(workload, [pod]) if not container.is_init]
    done = [c for c in containers if dig(c.status, "state", "terminated", "exitCode") == 0]
    running = [container for container in containers if container.running_for is not None]
    if done and running and view.now - max(c.ended_at for c in done) > _SETTLING_SECONDS and _has_helper(done, running):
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


def _has_helper(done: list[Container], running: list[Container]) -> bool:
    """The first container is the work itself, unless one that still runs looks like a server."""
    first = done[0].pod_spec["containers"][0]
    return any(c.spec is first for c in done) or all(
        c.spec.get("ports") or any(word in c.name for word in ("proxy", "sidecar", "log", "agent")) for c in running
    )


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
        f"({state})." + " With concurrencyPolicy: Forbid, it blocks every new run." * blocks,
        f"Delete Job {listed(map(name_of, stuck))}, and set activeDeadlineSeconds in the jobTemplate.",
        affected=[*stuck, *pods],
        evidence=[evidence_of(stuck[0], "status", state)],
        commands=[kubectl(workload.namespace, "delete", "job", "--wait=false", *map(name_of, stuck))],
        severity="error" if blocks else "warning",
    )


def _blocked_schedule(view: View, workload: Workload) -> Iterator[Cause]:
    cron = workload.obj
    running = _unfinished(workload)
    skipped = view.events(cron, "JobAlreadyActive")
    if running and skipped and dig(cron, "spec", "concurrencyPolicy") == "Forbid" and view.age(running[0]) > 60:
        yield Cause(
            "cron-job-blocked",
            cron,
            f"{workload.title} skips its runs: {title(running[0])} is still active after {view.age(running[0]):.0f} s, "
            "and concurrencyPolicy is Forbid.",
            f"Delete {title(running[0])} if it hangs, and set activeDeadlineSeconds in the jobTemplate.",
            affected=[cron],
            evidence=[event_evidence(cron, skipped[0])],
            severity="warning" if dig(cron, "spec", "jobTemplate", "spec", "activeDeadlineSeconds") else "error",
            confidence="likely",
            caused_by=[key_of(running[0])],
        )
    for event in view.events(cron, "UnknownTimeZone", "UnparseableSchedule", "InvalidSchedule", "TooManyMissedTimes")[
        :1
    ]:
        if not running and not dig(cron, "status", "lastScheduleTime"):
            summary = f"{workload.title} never runs: {quoted(event.get('message'))}"
            yield Cause(
                "cron-job-blocked",
                cron,
                summary,
                "Correct the schedule or timeZone.",
                affected=[cron],
                evidence=[event_evidence(cron, event)],
            )
