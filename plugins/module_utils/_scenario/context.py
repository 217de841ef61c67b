# SPDX-License-Identifier: GPL-3.0-or-later
"""A running step's arguments, and its access to the cluster."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

from .._base.findings import ObjectRef, some_of
from .._base.objects import (
    Object,
    dig,
    group_of,
    is_terminating,
    labels_of,
    name_of,
    namespace_of,
    pod_template,
    uid_of,
)
from .._base.selectors import parse_selector, selects
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import CRDS, PODS, Resource
from .._clients.kube.errors import UnknownKind
from .._clients.kube.nodes import NO_NODES
from .._judge.health.assess import is_built_in_group
from .._judge.wording import title
from .history import History
from .model import NotCheckable
from .parsing import Arguments
from .restore import BACKUP_TYPE
from .state import ScenarioState
from .targets import Target
from .waiting import Waiter

_NEW_KIND_SECONDS = 15
_OPERATOR_SECONDS = 3


@dataclass
class Context:
    state: ScenarioState
    args: Arguments
    manifests: list[Object]
    waiter: Waiter
    variables: dict[str, Any] = field(default_factory=dict)
    folder: str = ""  # where a command on the host starts
    subjects: list[ObjectRef] = field(default_factory=list)  # what to diagnose if the step fails
    namespaces_read: set[str] = field(default_factory=set)
    kinds_seen: set[str] = field(default_factory=set)

    @property
    def client(self) -> KubeClient:
        return self.state.run.client

    @property
    def namespace(self) -> str:
        return str(self.args.get("namespace") or self.state.scenario.namespace)

    @property
    def target(self) -> Target:
        target: Target = self.args["target"][0]
        return target

    @property
    def history_key(self) -> Hashable:
        return self.target, self.namespace, self.args.get("container"), "excludes" in self.args

    @property
    def history(self) -> History | None:
        return self.state.histories.get(self.history_key) if "target" in self.args else None

    def since(self, default: str) -> float:
        """From when, on the cluster's clock, logs and events count. It is 0 for `all`."""
        since = self.args.get("since", default)
        if since == "all":
            return 0
        start = self.state.began if since == "start" else time.time() - since
        return max(0.0, float(start) + self.state.run.clock_skew)

    def namespace_for(self, target: Target) -> str | None:
        return None if target.all_namespaces else target.namespace or self.namespace

    def resource(self, target: Target) -> Resource:
        return self._discovered(lambda: self.client.resource_named(target.kind))

    def resource_of(self, obj: Object) -> Resource:
        return self._discovered(lambda: self.client.resource_of(obj))

    def select(self, target: Target) -> list[Object]:
        """What a target stands for now, terminating objects included. The first call starts a watch."""
        fields = target.narrowed(field_selector=target.name and f"metadata.name={_escaped(target.name)}")
        watch = self.waiter.of(
            self.resource(target),
            self.namespace_for(target),
            label_selector=target.selector or None,
            field_selector=fields.field_selector or None,
        )
        objects = [obj for obj in watch.objects() if obj.get("type") != BACKUP_TYPE]
        objects.sort(key=lambda obj: (namespace_of(obj), name_of(obj)))
        self.kinds_seen.update(map(kind_and_group, objects))
        self.namespaces_read.update(map(namespace_of, objects))
        return objects

    def live(self, target: Target) -> list[Object]:
        deleted = self.state.changes.deleted_pods
        return [obj for obj in self.select(target) if not is_terminating(obj) and uid_of(obj) not in deleted]

    def waits_on(self, target: Target, objects: Iterable[Object], *, needs_health: bool) -> None:
        """Says which objects the step is waiting on, and whether a lasting fault in them ends the wait."""
        self.subjects = [ObjectRef.of(obj) for obj in (*objects, *self._workloads_behind(target))]
        if needs_health:
            self.waiter.watched_for_faults = tuple(self.subjects)

    def require_nodes(self) -> None:
        if self.state.run.has_no_nodes:
            raise NotCheckable(NO_NODES)

    def require_operator(self) -> None:
        """Gives up on a custom resource whose controller is most likely one of the pods that cannot start."""
        custom = [obj for obj in self.state.written if not is_built_in_group(group_of(obj["apiVersion"]))]
        custom_subject = any(not is_built_in_group(group_of(ref.api_version)) for ref in self.subjects)
        overdue = (custom or custom_subject) and self.waiter.elapsed > _OPERATOR_SECONDS
        if overdue and self.state.run.has_no_nodes and next(self.client.pages(PODS, metadata_only=True))["items"]:
            raise NotCheckable(f"{NO_NODES}, an operator's included")

    def _workloads_behind(self, target: Target) -> list[Object]:
        """The scenario's workloads whose pods a target would select: they hold the reason when there are none."""
        if target.name or self.resource(target) != PODS:
            return []
        selector = parse_selector(target.selector)
        here = [obj for obj in self.state.written if namespace_of(obj) == self.namespace_for(target)]
        return [obj for obj in here if pod_template(obj) and selects(selector, labels_of(pod_template(obj)))]

    def _discovered(self, find: Callable[[], Resource]) -> Resource:
        """A CRD that the scenario has just applied takes a moment to be served."""
        is_coming = any(obj["kind"] == CRDS.kind for obj in self.state.written)
        deadline = time.monotonic() + (min(_NEW_KIND_SECONDS, self.waiter.remaining) if is_coming else 0)
        while True:
            try:
                return find()
            except UnknownKind:
                if time.monotonic() >= deadline:
                    raise
            self.waiter.check_stop()
            time.sleep(0.2)


def runs_pods(obj: Object) -> bool:
    """Whether its health rests on a running pod."""
    if obj.get("kind") == "Service":
        return bool(dig(obj, "spec", "selector"))
    has_pods = bool(pod_template(obj)) and dig(obj, "spec", "replicas") != 0 and obj.get("kind") != "CronJob"
    return has_pods or obj.get("kind") in ("Endpoints", "EndpointSlice", "PodDisruptionBudget", "PersistentVolumeClaim")


def kind_and_group(obj: Object) -> str:
    return f"{obj['kind']}.{group_of(obj['apiVersion'])}".rstrip(".")


def describe_all(objects: list[Object], shown: int = 5) -> str:
    return some_of(list(map(title, objects)), shown)


def _escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace(",", "\\,").replace("=", "\\=")
