# SPDX-License-Identifier: GPL-3.0-or-later
"""Live copies of the objects that an operator may have made, shared by all checks."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator

from ..._base.objects import Object
from ..._clients.kube.client import KubeClient
from ..._clients.kube.discovery import EVENTS, Resource
from ..._clients.kube.errors import ApiError
from ..._clients.kube.watcher import Watch, Watches

_USUAL_KINDS = (
    *("pods", "services", "configmaps", "secrets", "persistentvolumeclaims"),
    *("deployments.apps", "replicasets.apps", "statefulsets.apps", "jobs.batch"),
)


class Observer(Watches):
    """It watches the usual kinds at once, and any other where a child has been found."""

    def __init__(self, client: KubeClient) -> None:
        super().__init__(client)
        self.unreadable: set[str] = set()
        self._followed: dict[tuple[Resource, str], Watch] = {}
        self._listeners: list[Watches] = []
        self._lock = threading.Lock()

    def wake(self) -> None:
        for listener in list(self._listeners):
            listener.wake()

    @contextlib.contextmanager
    def waking(self, listener: Watches) -> Iterator[None]:
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    def follow(self, resource: Resource, namespace: str) -> bool:
        """Whether that is new."""
        key = resource, namespace if resource.namespaced else ""
        with self._lock:
            if key in self._followed or str(resource) in self.unreadable:
                return False
            try:
                self._followed[key] = self.of(resource, namespace)
            except ApiError:
                self.unreadable.add(str(resource))
        return key in self._followed

    def follow_usual(self, namespace: str) -> None:
        for kind in _USUAL_KINDS if namespace else ():
            self.follow(self._client.resource_named(kind), namespace)

    def objects(self) -> list[Object]:
        return [obj for (kind, _), watch in self._followed.copy().items() if kind != EVENTS for obj in _of(watch)]

    def events(self, namespace: str) -> list[Object]:
        self.follow(EVENTS, namespace)
        watch = self._followed.get((EVENTS, namespace))
        return _of(watch) if watch else []


def _of(watch: Watch) -> list[Object]:
    if watch.error:
        raise watch.error
    return watch.objects()
