# SPDX-License-Identifier: GPL-3.0-or-later
"""One container of a workload, and what its status says."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..._base.objects import (
    Object,
    containers_of,
    dig,
    each,
    epoch,
    mapping,
)
from .workloads import IMAGE_REASONS, Workload, is_between_crashes, statuses_of


@dataclass(eq=False)
class Container:
    """One container in a group of pods that are in the same state. The first pod represents the group."""

    workload: Workload
    pods: list[Object]
    spec: Object

    def __post_init__(self) -> None:
        self.pod = self.pods[0]
        self.name = str(self.spec.get("name"))
        self.namespace = self.workload.namespace
        self.pod_spec = mapping(self.pod, "spec")
        self.status = next((status for status in statuses_of(self.pod) if status.get("name") == self.name), {})
        self.is_init = any(spec is self.spec for spec in each(self.pod_spec, "initContainers"))
        self.title = f"{'init container' if self.is_init else 'container'} {self.name} of {self.workload.title}"
        self.identity = (self.workload.key, self.name)
        self.waiting = mapping(self.status, "state", "waiting")
        self.ended = mapping(self.status, "state", "terminated") or mapping(self.status, "lastState", "terminated")
        self.ended_at = epoch(self.ended.get("finishedAt")) or 0.0
        self.restarts = int(self.status.get("restartCount") or 0)

    @property
    def running_for(self) -> float | None:
        started = epoch(dig(self.status, "state", "running", "startedAt"))
        return None if started is None else self.workload.now - started

    @property
    def runs_to_its_end(self) -> bool:
        if self.is_init:
            return self.spec.get("restartPolicy") != "Always"
        return self.pod_spec.get("restartPolicy") in ("Never", "OnFailure")

    @property
    def has_crashed(self) -> bool:
        """Whether it is down, or up only between two crashes."""
        if not self.ended or self.waiting.get("reason") in (*IMAGE_REASONS, "CreateContainerConfigError"):
            return False
        if self.runs_to_its_end and self.ended.get("exitCode") == 0 and self.ended.get("reason") != "OOMKilled":
            return False
        if self.is_init and not self.runs_to_its_end and dig(self.pod, "status", "phase") == "Failed":
            return False  # a sidecar is stopped with its pod
        return self.running_for is None or is_between_crashes(self.status, self.workload.now)

    @property
    def may_have_recovered(self) -> bool:
        """Whether it is Ready and has run a little longer than it did before its last crash."""
        lasted = self.ended_at - (epoch(self.ended.get("startedAt")) or self.ended_at)
        return bool(self.status.get("ready")) and (self.running_for or 0) > lasted + 3

    def security(self, setting: str) -> object:
        own = dig(self.spec, "securityContext", setting)
        return dig(self.pod_spec, "securityContext", setting) if own is None else own

    def patch(self, change: Object) -> list[str]:
        group = "initContainers" if self.is_init else "containers"
        return self.workload.patch_pods({group: [{"name": self.name, **change}]})


def containers_in(workload: Workload, pods: list[Object]) -> list[Container]:
    return [Container(workload, pods, spec) for spec in containers_of(mapping(pods[0], "spec"))]


def unready_containers(workload: Workload) -> Iterator[Container]:
    for pods in workload.pod_groups:
        yield from containers_in(workload, pods)


def serving_containers(workload: Workload) -> list[Container]:
    """Those of one Ready pod. A workload with its own ServiceAccount may be an operator, where only the leader logs,
    so up to three pods are taken.
    """
    pods = workload.ready_pods[: 1 if workload.account == "default" else 3]
    containers = (container for pod in pods for container in containers_in(workload, [pod]))
    return [container for container in containers if container.running_for is not None]
