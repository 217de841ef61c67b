# SPDX-License-Identifier: GPL-3.0-or-later
"""What runs beside a wait: looking for faults that cannot heal, saying what is slow, and reading logs."""

from __future__ import annotations

import contextlib
import threading
import time

from .._base.errors import SeatrialError
from .._base.findings import Finding, ObjectRef, has_errors, some_of
from .._base.objects import Object, controller_of, dig, each, epoch, mapping, name_of, namespace_of, uid_of
from .._base.progress import progress
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import PODS
from .._clients.kube.watcher import Watches
from .._diagnose.fault_watch import FaultWatch
from .._judge.health.assess import assess
from .._snapshot.scope import Scope
from .cluster import Cluster
from .run_context import RunContext

_SECONDS_BETWEEN_WATCHES = 5
_SECONDS_BETWEEN_UPDATES = 2
_LOG_BYTES = 16_384


class FaultMonitor:
    """A FaultWatch that goes on after a fault that the user has waived."""

    def __init__(
        self, context: RunContext, cluster: Cluster, scope: Scope | None, spare_existing: bool = False
    ) -> None:
        self.waived: list[Finding] = []
        self._context, self._client, self._spare_existing = context, cluster.client, spare_existing
        self._scope = scope if context.options.fail_fast and cluster.runs_pods else None
        self._stack = contextlib.ExitStack()
        self._faults: list[Finding] = []
        self._reported: list[Finding] = []
        self._next_watch: float | None = 0.0

    def faults(self) -> list[Finding]:
        """Call this often. It is cheap, and it also keeps the watch going."""
        if self._reported and not self._faults:
            if has_errors(self._context.options.waivers.standing(self._reported)):
                self._faults = self._reported
            else:  # a watch reports only once
                self.close()
                self.waived += self._reported
                self._reported, self._next_watch = [], time.monotonic() + _SECONDS_BETWEEN_WATCHES
        if self._scope and self._next_watch is not None and time.monotonic() >= self._next_watch:
            self._next_watch = None
            watch = FaultWatch(self._client, self._scope, self._context.redactor, self._note, self._spare_existing)
            self._stack.enter_context(watch)
        return self._faults

    def close(self) -> None:
        self._stack.close()

    def _note(self, findings: list[Finding]) -> None:
        self._reported = findings


class PodProgress:
    """Says which pods Helm is waiting for, because Helm does not."""

    def __init__(self, operation: str, namespace: str, watches: Watches) -> None:
        self._operation, self._namespace, self._watches = operation, namespace, watches
        self._started = self._last_update = time.time()
        progress(f"waiting for {operation}")

    def update(self) -> None:
        if time.time() - self._last_update < _SECONDS_BETWEEN_UPDATES:
            return
        self._last_update = time.time()
        with contextlib.suppress(SeatrialError):
            pods = self._watches.of(PODS, self._namespace).objects()
            new = (pod for pod in pods if (epoch(dig(pod, "metadata", "creationTimestamp")) or 0) >= self._started - 1)
            slow = [f"pod {name_of(pod)} ({health.message})" for pod in new if not (health := assess(pod)).ready]
            progress(f"waiting for {self._operation}" + (f": {some_of(slow, 1)}" if slow else ""))


class PodLogs:
    """The logs of some Pods and Jobs, followed from their start, since a pod may be deleted as soon as it ends."""

    def __init__(self, client: KubeClient, owners: list[ObjectRef], watches: Watches) -> None:
        self._client = client
        self._owners = {(ref.kind, ref.name) for ref in owners}
        self._watches = [watches.of(PODS, namespace) for namespace in {ref.namespace for ref in owners}]
        self._earlier = {uid_of(pod) for watch in self._watches for pod in watch.objects()}
        self._readers: dict[tuple[str, str, str, str], threading.Thread] = {}
        self._texts: dict[tuple[str, str, str, str], str] = {}

    def follow(self) -> None:
        for pod in (pod for watch in self._watches for pod in watch.objects()):
            owner = controller_of(pod) or {"kind": "Pod", "name": name_of(pod)}
            if (owner["kind"], owner["name"]) in self._owners and uid_of(pod) not in self._earlier:
                for container in _started_containers(pod):
                    key = (owner["name"], namespace_of(pod), name_of(pod), container)
                    if key not in self._readers:
                        self._readers[key] = threading.Thread(target=self._read, args=(key, "true"), daemon=True)
                        self._readers[key].start()

    def finish(self) -> dict[str, str]:
        """By the name of the Pod or Job."""
        self.follow()
        by_owner: dict[str, str] = {}
        for key, reader in self._readers.items():
            reader.join(1)
            self._read(key, None)
            text = self._texts.get(key, "")
            shortened = text if len(text) <= _LOG_BYTES else f"[cut]\n{text[-_LOG_BYTES:]}"
            by_owner[key[0]] = by_owner.get(key[0], "") + shortened
        return by_owner

    def _read(self, key: tuple[str, str, str, str], follow: str | None) -> None:
        import urllib3

        with contextlib.suppress(SeatrialError, urllib3.exceptions.HTTPError):
            text = self._client.logs(*key[1:], follow=follow, tailLines=500, limitBytes=2**20)
            if text and not text.startswith("unable to retrieve container logs"):
                self._texts[key] = text


def _started_containers(pod: Object) -> list[str]:
    statuses = each(pod, "status", "initContainerStatuses") + each(pod, "status", "containerStatuses")
    return [status["name"] for status in statuses if {"running", "terminated"} & set(mapping(status, "state"))]
