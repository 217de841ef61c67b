# SPDX-License-Identifier: GPL-3.0-or-later
"""Unhealthy workloads that no other rule explains. Each is still starting or unexplained, and never passes."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.findings import Evidence, Gap
from ..._base.objects import condition, dig
from ..._snapshot.kinds import is_custom
from ..facts.container_state import unready_containers
from ..facts.standby import standby_pods
from ..facts.view import View
from ..facts.workloads import Workload, allowed_startup_seconds, created
from ..health.assess import assess
from ..messages.log_lines import without_time
from ..rule import ON_CLUSTER, STARTING, UNEXPLAINED, Cause, rule
from ..wording import event_evidence, evidence_of

CODES = {
    "unexplained": "An object is unhealthy and no rule says why; the finding has the available evidence.",
}

STARTING_SECONDS = 300
_WAITING_SECONDS = 60


@rule(ON_CLUSTER)
def unexplained_workloads(view: View) -> Iterator[Cause]:
    for workload in view.active:
        if not _is_unhealthy(view, workload):
            continue
        health, evidence = assess(workload.obj), _best_evidence(view, workload)
        pods = [*workload.unready_pods, *workload.current_owners]
        waited = view.now - max(map(created, pods if workload.unready_pods else [*pods, *workload.pods, workload.obj]))
        state = "; ".join([health.message, *(item.text for item in evidence[:2])])
        is_overdue = health.state == "failed" or (
            waited > STARTING_SECONDS + allowed_startup_seconds(workload) and not _is_running_batch(workload)
        )
        is_overdue = is_overdue or _init_repeats_itself(view, workload)
        yield Cause(
            UNEXPLAINED if is_overdue else STARTING,
            workload.obj,
            f"{workload.title} is not healthy, and no rule explains why: {state}"
            if is_overdue
            else f"it is still starting ({state})",
            f"Start from the evidence, with `kubectl -n {workload.namespace} describe` on it and its pods.",
            affected=[workload.obj, *workload.unready_pods],
            evidence=evidence,
            severity="error" if is_overdue else "info",
            confidence="likely",
            caused_by=[workload.key],
        )


@rule(ON_CLUSTER)
def empty_selection(view: View) -> Iterator[Cause]:
    """A misspelt label selector must not pass."""
    scope = view.snapshot.scope
    if scope.label_selector and not any(view.in_scope(obj) for obj in view.snapshot if obj["kind"] != "Event"):
        view.gaps.append(Gap(f"objects with the labels {scope.label_selector}", "none was found; check the selector"))
    return iter(())


def _is_unhealthy(view: View, workload: Workload) -> bool:
    if workload.unready_pods:
        return len(standby_pods(view, workload)) < len(workload.unready_pods) or bool(workload.owners_missing_pods)
    if workload.is_batch:
        return bool(workload.owners_missing_pods)
    return not is_custom(workload.kind) and not assess(workload.obj).ready


def _is_running_batch(workload: Workload) -> bool:
    """A batch pod may run for hours, and need never be Ready."""
    return workload.is_batch and any(dig(pod, "status", "phase") == "Running" for pod in workload.pods)


def _init_repeats_itself(view: View, workload: Workload) -> bool:
    """An init container that has logged the same line for a long time is waiting, not working."""
    for container in unready_containers(workload):
        log = view.log(container) if container.is_init and container.runs_to_its_end and container.running_for else []
        same = [line.time for line in log if line.time and without_time(line.text) == without_time(log[-1].text)]
        if len(same) > 3 and same[-1] - same[0] > _WAITING_SECONDS:
            return True
    return False


def _best_evidence(view: View, workload: Workload) -> list[Evidence]:
    found = []
    if condition(workload.obj, "Progressing").get("status") == "False":
        found.append(
            evidence_of(
                workload.obj, "spec", f"progressDeadlineSeconds: {dig(workload.obj, 'spec', 'progressDeadlineSeconds')}"
            )
        )
    for container in unready_containers(workload):
        if container.is_init and container.running_for is not None and container.runs_to_its_end:
            last = "".join(f", and logs: {line.text}" for line in view.log(container)[-1:])
            found.append(
                evidence_of(container.pod, "status", f"init container {container.name} is still running{last}")
            )
    for obj in (*workload.unready_pods[:1], *workload.owners_missing_pods[:1]):
        found += [event_evidence(obj, event) for event in view.warnings(obj)[:1]]
        if message := condition(obj, "Ready").get("message"):
            found.append(evidence_of(obj, "status", message))
    return found
