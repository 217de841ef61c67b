# SPDX-License-Identifier: GPL-3.0-or-later
"""Waiting, by watches, until a release's workloads, Services, CRDs and webhook back ends are ready."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterable

from .._base.findings import Finding, Fix, Gap, ObjectRef, has_errors
from .._base.objects import Object, dig, each, group_of, labels_of, mapping, pod_template
from .._base.progress import progress
from .._base.selectors import format_selector, selects
from .._clients.helm.rendered import RenderedObject, RenderedRelease
from .._clients.kube.discovery import ENDPOINT_SLICES, SERVICES
from .._clients.kube.errors import ApiError
from .._clients.kube.watcher import Watch, Watches
from .._judge.health.assess import assess, is_built_in_group, ready_endpoints
from .._judge.health.state import NO_STATUS, Health
from .cluster import NO_NODES
from .monitor import FaultMonitor
from .objects import CALLERS, backends_of
from .release import Release
from .stage import StageReport, counted

_WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job", "CronJob", "Pod")
_JUDGED = (*_WORKLOADS, "Service", "PersistentVolumeClaim", "CustomResourceDefinition", *(kind for _, kind in CALLERS))
_FIRST_STATUS_SECONDS = 5  # for controllers to touch a custom resource and to fill in a Service's endpoints


def wait_until_ready(release: Release, content: RenderedRelease, whole: bool = True) -> StageReport:
    """With `whole`, `content` is the release itself, and not some objects beside it."""
    context, waivers = release.context, release.context.options.waivers
    refs = release.cluster.refs((*content.crds, *content.resources), content.namespace)
    scope = release.scope(refs, whole)
    with (
        Watches(release.client) as watches,
        contextlib.closing(FaultMonitor(context, release.cluster, scope)) as monitor,
    ):
        board = _Board(release, content, refs, watches)

        def settled() -> bool:
            waiting = board.unready(_excused([*context.waived, *monitor.excused]))
            if waiting:
                ref, health = next(iter(waiting.items()))
                more = f", and {len(waiting) - 1} more" if len(waiting) > 1 else ""
                progress(f"waiting for {ref.kind} {ref.name}: {health.message}{more}")
            hopeless = context.options.fail_fast and any(health.terminal for health in waiting.values())
            return not waiting or hopeless or bool(monitor.faults())

        watches.wait_until(settled, release.timeout)
        unready = board.unready(_excused([*context.waived, *monitor.excused]))
        report = StageReport(findings=list(monitor.excused), gaps=board.gaps)
        states = board.states()
        unreadable = {ref: h for ref, h in states.items() if h.state == "unknown" and h != NO_STATUS}
        report.gaps += [Gap(f"the health of {ref}", health.message) for ref, health in unreadable.items()]
        report.add_table("Health", ("Object", "State"), ((ref, health.message) for ref, health in states.items()))
        report.summary = f"{len(states) - len(board.unready(set()))} of {counted(len(states), 'object')} ready"
        if unready:
            report.findings += monitor.faults() or release.causes(scope).findings
    if not has_errors(waivers.standing(report.findings)):
        excused = _excused(finding for finding in report.findings if waivers.reason_for(finding))
        report.findings += [_not_ready(ref, health) for ref, health in unready.items() if _key(ref) not in excused]
    return report


class _Board:
    """The state of each object that can be other than ready."""

    def __init__(self, release: Release, content: RenderedRelease, refs: list[ObjectRef], watches: Watches) -> None:
        self.gaps: list[Gap] = []
        self._watches = watches
        self._cluster = release.cluster
        self._started = time.monotonic()
        self._watched: dict[ObjectRef, Watch | None] = {}
        self._backends = _required_backends(content)
        self._makes_no_pods = not any(map(_may_make_pods, content.objects))
        for ref in dict.fromkeys([*refs, *self._backends]):
            if ref.kind in _JUDGED or not is_built_in_group(group_of(ref.api_version)):
                self._watch(ref)

    def states(self) -> dict[ObjectRef, Health]:
        live = {ref: watch.get(ref.name) if watch else None for ref, watch in self._watched.items()}
        workloads = [obj for obj in live.values() if obj and pod_template(obj)]
        states = {ref: self._judge(ref, obj, workloads) for ref, obj in live.items()}
        waiting = [ref for ref, health in states.items() if health.state == "progressing"]
        if self._makes_no_pods and all(self._selects_nothing(ref) for ref in waiting) and self._has_had_time():
            states.update({ref: Health("failed", states[ref].message, terminal=True) for ref in waiting})
        return states

    def unready(self, excused: set[tuple[str, str]]) -> dict[ObjectRef, Health]:
        states = self.states().items()
        return {ref: h for ref, h in states if h.state in ("progressing", "failed") and _key(ref) not in excused}

    def _watch(self, ref: ObjectRef) -> None:
        if not self._cluster.runs_pods and ref.kind != "CustomResourceDefinition":
            gap = Gap("workloads, Services, webhooks and custom resources", NO_NODES)
            self.gaps += [] if gap in self.gaps else [gap]
            return
        resource = self._cluster.resource(ref.api_version, ref.kind)
        try:
            if resource == SERVICES:
                self._watches.of(ENDPOINT_SLICES, ref.namespace)
            self._watched[ref] = self._watches.of(resource, ref.namespace) if resource else None
        except ApiError as error:
            self.gaps.append(Gap(f"the health of {ref}", error.message))

    def _judge(self, ref: ObjectRef, obj: Object | None, workloads: list[Object]) -> Health:
        if obj is None:  # a finished Job may remove itself
            return Health("ready", "gone") if ref.kind == "Job" else Health("progressing", "does not exist")
        if (ref.api_version, ref.kind) == ("v1", "Service"):
            return self._judge_service(ref, obj, workloads)
        health = assess(obj)
        if ref.kind == "PersistentVolumeClaim" and health.message == "pending":
            return Health("suspended", "pending")  # it may wait for its first pod, and a pod that needs it is judged
        watch = self._watched[ref]
        awaited = watch and "status" in watch.resource.subresources
        if health == NO_STATUS and awaited and not self._has_had_time():
            return Health("progressing", health.message)
        return health

    def _has_had_time(self) -> bool:
        return time.monotonic() - self._started > _FIRST_STATUS_SECONDS

    def _slices(self, service: ObjectRef) -> list[Object]:
        slices = self._watches.of(ENDPOINT_SLICES, service.namespace).objects()
        return [item for item in slices if labels_of(item).get("kubernetes.io/service-name") == service.name]

    def _selects_nothing(self, ref: ObjectRef) -> bool:
        """A Service's slices also list the pods that are not ready."""
        slices = self._slices(ref) if (ref.api_version, ref.kind) == ("v1", "Service") else []
        return bool(slices) and not any(each(item, "endpoints") for item in slices)

    def _judge_service(self, ref: ObjectRef, service: Object, workloads: list[Object]) -> Health:
        count = ready_endpoints(self._slices(ref))
        selector, external = mapping(service, "spec", "selector"), dig(service, "spec", "type") == "ExternalName"
        if count or external:
            return Health("ready", "names an outside host" if external else counted(count, "ready endpoint"))
        if ref in self._backends:
            return Health("progressing", "the API server calls it, and it has no ready endpoint")
        behind = [obj for obj in workloads if selects(selector, labels_of(pod_template(obj)))]
        if not selector or (behind and all(map(_is_idle, behind))):
            return Health("ready", "idle on purpose" if selector else "has no selector")
        return Health("progressing", f"no ready pod matches {format_selector(selector)}")


def _required_backends(content: RenderedRelease) -> list[ObjectRef]:
    """The Services without which the API server refuses requests."""
    called = []
    for item in (*content.crds, *content.resources):
        binding = [webhook for webhook in each(item.obj, "webhooks") if webhook.get("failurePolicy") != "Ignore"]
        called += backends_of({**item.obj, "webhooks": binding})
    return [ObjectRef("Service", name, namespace, "v1") for namespace, name in called]


def _may_make_pods(item: RenderedObject) -> bool:
    """At run time: a program with rights of its own, or the operator of a custom resource."""
    return item.kind.endswith("RoleBinding") or not is_built_in_group(group_of(item.api_version))


def _is_idle(workload: Object) -> bool:
    if workload["kind"] == "DaemonSet":
        return assess(workload).ready and not dig(workload, "status", "desiredNumberScheduled")
    return workload["kind"] in ("Job", "CronJob") or dig(workload, "spec", "replicas") == 0


def _key(ref: ObjectRef) -> tuple[str, str]:
    return ref.kind, ref.name


def _excused(waived: Iterable[Finding]) -> set[tuple[str, str]]:
    return {
        _key(ref) for finding in waived if finding.severity == "error" for ref in (finding.object, *finding.affected)
    }


def _not_ready(ref: ObjectRef, health: Health) -> Finding:
    fix = Fix("Look at its events; raise timeout if it is only slow.")
    return Finding("object-not-ready", "error", ref, f"{ref.kind} {ref.name} is not ready: {health.message}.", fix)
