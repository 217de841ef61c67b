# SPDX-License-Identifier: GPL-3.0-or-later
"""Rollouts that cannot finish."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.objects import Object, condition, dig, each, is_terminating, mapping, name_of
from ..._snapshot.kinds import DEPLOYMENT_CONFIG
from ..facts.view import View
from ..facts.workloads import Workload, statuses_of
from ..rule import AT_ONCE, LONG_WAIT, ON_CLUSTER, SHORT_WAIT, Cause, rule
from ..wording import cut, evidence_of, kubectl, listed, quoted, target, title

CODES = {
    "rollout-keeps-old-pod": "A template was corrected, but a broken pod or Job made from the old one stays.",
    "rollout-paused": "A paused Deployment, or a StatefulSet's partition, keeps a change from being rolled out.",
    "pod-slow-to-stop": "A pod with a long grace period delays its replacement.",
    "rollout-failed": "An OpenShift DeploymentConfig cannot roll out.",
    "readiness-gate-unmet": "Nothing sets the condition of a readiness gate.",
}

_SETTLING_SECONDS = 15
_LONGEST_WAIT = 300


@rule(ON_CLUSTER)
def stuck_rollouts(view: View) -> Iterator[Cause]:
    for workload in view.active:
        if workload.kind in ("StatefulSet", "DaemonSet"):
            yield from _kept_pod(view, workload)
            yield from _held_back(workload)
        elif workload.kind == "Deployment" and dig(workload.obj, "spec", "paused"):
            yield from _paused(workload)
        elif workload.kind == DEPLOYMENT_CONFIG:
            yield from _deployment_config(view, workload)
        if workload.kind == "StatefulSet" or dig(workload.obj, "spec", "strategy", "type") == "Recreate":
            yield from _slow_to_stop(view, workload)
        for pods in workload.pod_groups:
            yield from _gated(view, workload, pods)


def _kept_pod(view: View, workload: Workload) -> Iterator[Cause]:
    outdated = [pod for pod in workload.pods if workload.is_outdated(pod) and not is_terminating(pod)]
    broken = [pod for pod in outdated if pod not in workload.ready_pods and view.age(pod) > SHORT_WAIT]
    if not broken:
        return
    pod, on_delete = broken[0], dig(workload.obj, "spec", "updateStrategy", "type") == "OnDelete"
    states = (mapping(s, "state", "waiting") or mapping(s, "state", "terminated") for s in statuses_of(pod))
    state = next(
        (f"{s.get('reason')}: {s.get('message', '')}" for s in states if s),
        condition(pod, "PodScheduled").get("message"),
    )
    why = "its updateStrategy is OnDelete" if on_delete else "it replaces a pod only when that pod is Ready"
    yield Cause(
        "rollout-keeps-old-pod",
        workload.obj,
        f"The template of {workload.title} has changed, but Pod {name_of(pod)} still has the old revision and is not "
        f"Ready ({cut(state or 'not ready', 200)}). The rollout is stuck, because {why}.",
        f"Delete Pod {listed(map(name_of, broken))}, so that it is created again from the new template.",
        affected=broken,
        evidence=[evidence_of(pod, "status", state or "not ready")],
        commands=[kubectl(workload.namespace, "delete", "pod", *map(name_of, broken))],
        fail_after=LONG_WAIT if state else 4 * LONG_WAIT,
    )


def _held_back(workload: Workload) -> Iterator[Cause]:
    status = mapping(workload.obj, "status")
    if workload.partition >= workload.desired_replicas and status.get("updateRevision") != status.get(
        "currentRevision"
    ):
        yield Cause(
            "rollout-paused",
            workload.obj,
            f"{workload.title} has rollingUpdate.partition: {workload.partition} with {workload.desired_replicas} "
            "replicas, so its new template is rolled out to no pod.",
            "Lower the partition; 0 updates every pod.",
            affected=[workload.obj],
            severity="warning",
        )


def _slow_to_stop(view: View, workload: Workload) -> Iterator[Cause]:
    """For workloads that start a new pod only once the old one is gone."""
    for pod in filter(is_terminating, workload.pods):
        grace, left = (
            pod["metadata"].get("deletionGracePeriodSeconds") or 0,
            -view.since(pod["metadata"]["deletionTimestamp"]),
        )
        if left > _LONGEST_WAIT and grace - left > 2 * _SETTLING_SECONDS:
            hooked = any(dig(container, "lifecycle", "preStop") for container in each(pod, "spec", "containers"))
            yield Cause(
                "pod-slow-to-stop",
                workload.obj,
                f"{workload.title} gets no new pod while {title(pod)} is Terminating, which may take "
                f"terminationGracePeriodSeconds: {grace}, because "
                + ("its preStop hook has not ended." if hooked else "its program does not stop on SIGTERM."),
                "Make the program and any preStop hook end promptly, or lower terminationGracePeriodSeconds.",
                affected=[pod],
                confidence="likely",
            )


def _paused(workload: Workload) -> Iterator[Cause]:
    """A paused Deployment is a fault only when it has a change that is not rolled out."""
    if workload.pod_owners and workload.has_template_of(workload.current_owners[0]):
        return
    yield Cause(
        "rollout-paused",
        workload.obj,
        f"{workload.title} is paused (spec.paused: true), so its current pod template is not rolled out: "
        + ("its pods still have the old one." if workload.pods else "it has no pods at all."),
        "Resume the rollout.",
        affected=[workload.obj, *workload.unready_pods],
        evidence=[evidence_of(workload.obj, "spec", "paused: true")],
        commands=[kubectl(workload.namespace, "rollout", "resume", target(workload.obj))],
        severity="warning" if workload.ready_pods else "error",
        fail_after=SHORT_WAIT,
    )


def _gated(view: View, workload: Workload, pods: list[Object]) -> Iterator[Cause]:
    pod = pods[0]
    gates = (gate.get("conditionType", "") for gate in each(pod, "spec", "readinessGates"))
    unmet = [gate for gate in gates if condition(pod, gate).get("status") != "True"]
    ready = condition(pod, "ContainersReady")
    if unmet and ready.get("status") == "True" and view.since(ready.get("lastTransitionTime")) > _SETTLING_SECONDS:
        yield Cause(
            "readiness-gate-unmet",
            workload.obj,
            f"The containers of {workload.title} are ready, but its pods are not: no controller has set the "
            f"condition of their readiness gate {listed(unmet)} to True.",
            "Run the controller that sets this condition, or remove it from readinessGates.",
            affected=pods,
            evidence=[evidence_of(pod, "status", condition(pod, "Ready").get("message"))],
            fail_after=4 * LONG_WAIT,
        )


def _deployment_config(view: View, workload: Workload) -> Iterator[Cause]:
    config, progress = workload.obj, condition(workload.obj, "Progressing")
    tags = [dig(trigger, "imageChangeParams", "from", "name") for trigger in each(config, "spec", "triggers")]
    never_ran = not dig(config, "status", "latestVersion") and not workload.pods
    if never_ran and any(tags) and view.age(config) > _SETTLING_SECONDS:
        awaited = f"ImageStreamTag {listed(filter(None, tags))}"
        summary = f"{workload.title} has never rolled out: its ImageChange trigger waits for {awaited}."
        fix = "Import, build or tag that image, or correct the trigger."
        yield Cause(
            "rollout-failed", config, summary, fix, affected=[config], confidence="likely", fail_after=2 * LONG_WAIT
        )
    elif progress.get("status") == "False":
        yield Cause(
            "rollout-failed",
            config,
            f"The rollout of {workload.title} failed, {progress.get('reason')}: {quoted(progress.get('message'))}",
            f"Read the deployer's log with `oc logs dc/{workload.name}`, fix the cause, then `oc rollout latest`.",
            affected=[
                config,
                *(
                    pod
                    for pod in view.loaded("Pod")
                    if name_of(pod).startswith(workload.name) and name_of(pod).endswith("-deploy")
                ),
            ],
            evidence=[evidence_of(config, "status", progress.get("message"))],
            fail_after=AT_ONCE,
            caused_by=[workload.key],
        )
