# SPDX-License-Identifier: GPL-3.0-or-later
"""Waiting, by watches, until a release's workloads, Services, CRDs and webhook back ends are ready."""

from __future__ import annotations

import contextlib
import functools
import math
import time
from collections.abc import Iterable

from .._base.findings import Finding, Fix, Gap, ObjectRef, has_errors
from .._base.objects import Object, dig, each, group_of, is_terminating, labels_of, mapping, pod_template
from .._base.progress import progress
from .._base.selectors import format_selector, selects
from .._clients.helm.rendered import RenderedObject, RenderedRelease
from .._clients.kube.discovery import CRDS, ENDPOINT_SLICES, SERVICES
from .._clients.kube.errors import ApiError
from .._clients.kube.nodes import NO_NODES
from .._clients.kube.watcher import Watch, Watches
from .._diagnose.health import HealthReader
from .._judge.facts.links import GATEWAY_GROUP
from .._judge.health.assess import assess, is_built_in_group, ready_endpoints
from .._judge.health.declared import how_to_declare
from .._judge.health.state import NO_STATUS, Health, State
from .._judge.wording import counted
from .jobs import JobResults, removes_itself
from .labels import FAILED_JOB, had_failed_job, made_by_us
from .monitor import FaultMonitor
from .objects import WEBHOOK_KINDS, backends_of
from .release import Release
from .stage import StageReport

_WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job", "CronJob", "Pod")
_JUDGED = (
    *_WORKLOADS,
    "Service",
    "PersistentVolumeClaim",
    "CustomResourceDefinition",
    *(kind for _, kind in WEBHOOK_KINDS),
)
_UNREADY = ("progressing", "failed")
_CONTROLLER_SECONDS = 5  # for Kubernetes to fill in a Service's endpoints, or to write a Job's last event
_OPERATOR_SECONDS = 30  # for an operator to be elected leader and to write a custom resource's first status
_EVENT_SECONDS = 600  # after this long, a cluster may have discarded an event


def wait_until_ready(
    release: Release,
    content: RenderedRelease,
    *,
    whole: bool = True,
    with_backends: bool = True,
    jobs: JobResults | None = None,
) -> StageReport:
    """With `whole`, `content` is the release itself, and not some objects beside it."""
    context, cluster, waivers = release.context, release.cluster, release.context.options.waivers
    cluster.learn_kinds(content.resources)
    refs = cluster.refs((*content.crds, *content.resources), content.namespace)
    scope = release.scope(refs, whole)
    short_lived = cluster.refs([i for i in content.resources if removes_itself(i.obj, math.inf)], content.namespace)
    with Watches(release.client) as watches, contextlib.closing(FaultMonitor(context, cluster, scope)) as monitor:
        results = JobResults(release, short_lived, watches)
        backends = _required_backends(content) if with_backends else []
        objects = _WatchedObjects(release, content, [*refs, *backends], backends, watches, results)

        def unready() -> dict[ObjectRef, Health]:
            waived = _waived_objects([*context.waived, *monitor.waived])
            states = objects.states().items()
            return {ref: health for ref, health in states if health.state in _UNREADY and _key(ref) not in waived}

        def settled() -> bool:
            (jobs or results).follow_logs()
            if waiting := unready():
                ref, health = next(iter(waiting.items()))
                more = f", and {len(waiting) - 1} more" if len(waiting) > 1 else ""
                progress(f"waiting for {ref.kind} {ref.name}: {health.message}{more}")
            hopeless = context.options.fail_fast and any(health.terminal for health in waiting.values())
            return not waiting or hopeless or bool(monitor.faults())

        watches.wait_until(settled, release.timeout)
        waiting = unready()
        report = _describe(objects.states(), _waived_objects([*context.waived, *monitor.waived]))
        report.absorb(StageReport(findings=list(monitor.waived), gaps=objects.gaps, not_covered=objects.not_covered))
        if waiting:
            report.findings += monitor.faults() or release.causes(scope).findings
        failed_jobs = [ref for ref in short_lived if ref in waiting and waiting[ref].state == "failed"]
        explained = {_key(ref) for finding in report.findings for ref in (finding.object, *finding.affected)}
        report.findings += [(jobs or results).finding(r, waiting[r]) for r in failed_jobs if _key(r) not in explained]
    if not has_errors(waivers.standing(report.findings)):
        waived = _waived_objects(finding for finding in report.findings if waivers.reason_for(finding))
        report.findings += [_not_ready(ref, health) for ref, health in waiting.items() if _key(ref) not in waived]
    if failed_jobs and whole and has_errors(waivers.standing(report.findings)):
        _remember_failed_job(release)
    return report


def _describe(states: dict[ObjectRef, Health], waived: set[tuple[str, str]]) -> StageReport:
    ready = sum(health.ready for health in states.values())
    idle = sum(health.state == "suspended" for health in states.values())
    report = StageReport(f"{ready} of {counted(len(states), 'object')} ready" + (f", {idle} idle" if idle else ""))
    unknown = {ref: health for ref, health in states.items() if health.state == "unknown" and _key(ref) not in waived}
    report.gaps += [Gap(f"the health of {ref}", health.message) for ref, health in unknown.items()]
    report.add_table("Health", ("Object", "State"), ((ref, health.message) for ref, health in states.items()))
    return report


def _remember_failed_job(release: Release) -> None:
    """Otherwise a later run would find no Job and no events, and would call the release up to date."""
    for revision in release.history()[-1:]:
        if made_by_us(revision):
            with contextlib.suppress(ApiError):
                revision.add_labels(release.client, {FAILED_JOB: str(revision.number)})


class _WatchedObjects:
    """The objects that can be other than ready."""

    def __init__(
        self,
        release: Release,
        content: RenderedRelease,
        refs: list[ObjectRef],
        backends: list[ObjectRef],
        watches: Watches,
        jobs: JobResults,
    ) -> None:
        self.gaps: list[Gap] = []
        self.not_covered: list[Gap] = []
        self._release, self._backends, self._watches, self._jobs = release, backends, watches, jobs
        self._started = time.monotonic()
        self._health = HealthReader(release.client, release.context.options.custom_health)
        self._watched: dict[ObjectRef, Watch | None] = {}
        self._gone_since: dict[ObjectRef, float] = {}
        self._makes_no_pods = not any(map(_may_make_pods, content.objects))
        for ref in dict.fromkeys(refs):
            if group_of(ref.api_version) == GATEWAY_GROUP and self._lacks_gateway_controller:
                self.not_covered.append(Gap(f"whether {ref} carries traffic", "the cluster has no GatewayClass"))
            elif ref.kind in _JUDGED or not is_built_in_group(group_of(ref.api_version)):
                self._watch(ref)

    def states(self) -> dict[ObjectRef, Health]:
        live = {ref: watch.get(ref.name) if watch else None for ref, watch in self._watched.items()}
        workloads = [obj for obj in live.values() if obj and pod_template(obj)]
        states = {ref: self._judge(ref, obj, workloads) for ref, obj in live.items()}
        waiting = [ref for ref, health in states.items() if health.state == "progressing"]
        if self._makes_no_pods and all(map(self._selects_nothing, waiting)) and self._waited(_CONTROLLER_SECONDS):
            states.update({ref: Health("failed", states[ref].message, terminal=True) for ref in waiting})
        return states

    @functools.cached_property
    def _lacks_gateway_controller(self) -> bool:
        """Then nothing will write the status of a route or a Gateway, as with an Ingress and no ingress controller."""
        cluster, unread = self._release.cluster, list[Gap]()
        classes = cluster.resource(f"{GATEWAY_GROUP}/v1", "GatewayClass")
        return bool(classes and not cluster.every(classes, "", unread) and not unread)

    def _watch(self, ref: ObjectRef) -> None:
        cluster = self._release.cluster
        if not cluster.runs_pods and ref.kind != "CustomResourceDefinition":
            self.gaps = list({*self.gaps, Gap("workloads, Services, webhooks and custom resources", NO_NODES)})
            return
        resource = cluster.resource(ref.api_version, ref.kind)
        try:
            if resource == SERVICES:
                self._watches.of(ENDPOINT_SLICES, ref.namespace)
            self._watched[ref] = self._watches.of(resource, ref.namespace) if resource else None
        except ApiError as error:
            self.gaps.append(Gap(f"the health of {ref}", error.message))

    def _judge(self, ref: ObjectRef, obj: Object | None, workloads: list[Object]) -> Health:
        if (ref.api_version, ref.kind) == ("batch/v1", "Job") and (obj is None or is_terminating(obj)):
            return self._jobs.result(ref) or self._judge_vanished_job(ref)
        if obj is None:
            return Health("progressing", "does not exist")
        if (ref.api_version, ref.kind) == ("v1", "Service"):
            return self._judge_service(ref, obj, workloads)
        health = self._health.of(obj)
        if ref.kind == "PersistentVolumeClaim" and health.message == "pending":
            return Health("suspended", "pending")  # it may wait for its first pod, and a pod that needs it is judged
        if ref.kind == CRDS.kind and health.ready and not self._release.cluster.serves(obj):
            return Health("progressing", "the API server does not list its kind yet")
        health = self._judge_without_status(ref) if health == NO_STATUS else health
        return Health("unknown", f"{health.message}; {how_to_declare(obj)}") if health.state == "unknown" else health

    def _judge_without_status(self, ref: ObjectRef) -> Health:
        watch = self._watched[ref]
        if not watch or "status" not in watch.resource.subresources:
            return Health("ready", "exists, and is configuration that has no status")
        if self._waited(_OPERATOR_SECONDS):
            return Health("unknown", "its CRD declares a status, but no controller has written one")
        return Health("progressing", NO_STATUS.message)

    def _judge_vanished_job(self, ref: ObjectRef) -> Health:
        if self._is_old_and_had_no_failed_job:
            return Health("suspended", "was removed after an earlier install")
        seconds_gone = time.monotonic() - self._gone_since.setdefault(ref, time.monotonic())
        state: State = (
            "progressing" if seconds_gone < min(_CONTROLLER_SECONDS, self._release.timeout / 2) else "unknown"
        )
        return Health(state, "it is gone, and no event says how it ended")

    @functools.cached_property
    def _is_old_and_had_no_failed_job(self) -> bool:
        history = self._release.history()
        return bool(history) and time.time() - history[-1].created > _EVENT_SECONDS and not had_failed_job(history[-1])

    def _waited(self, seconds: float) -> bool:
        return time.monotonic() - self._started > min(seconds, self._release.timeout / 2)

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
    """A program with API permissions may create pods, and so may the operator of a custom resource."""
    return item.kind.endswith("RoleBinding") or not is_built_in_group(group_of(item.api_version))


def _is_idle(workload: Object) -> bool:
    if workload["kind"] == "DaemonSet":
        return assess(workload).ready and not dig(workload, "status", "desiredNumberScheduled")
    return workload["kind"] in ("Job", "CronJob") or dig(workload, "spec", "replicas") == 0


def _key(ref: ObjectRef) -> tuple[str, str]:
    return ref.kind, ref.name


def _waived_objects(waived: Iterable[Finding]) -> set[tuple[str, str]]:
    return {
        _key(ref) for finding in waived if finding.severity == "error" for ref in (finding.object, *finding.affected)
    }


def _not_ready(ref: ObjectRef, health: Health) -> Finding:
    fix = Fix("Look at its events; raise timeout if it is only slow.")
    return Finding("object-not-ready", "error", ref, f"{ref.kind} {ref.name} is not ready: {health.message}.", fix)
