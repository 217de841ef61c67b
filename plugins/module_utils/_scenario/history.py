# SPDX-License-Identifier: GPL-3.0-or-later
"""Following a step's target from the start of the scenario, for steps that say that something never happened.

By the time such a step runs, a pod may have been deleted with its log. The kubelet also keeps the log of only one
earlier run of a container.
"""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from .._base.errors import SeatrialError
from .._base.objects import Object, dig, each, epoch, is_terminating, name_of, namespace_of, uid_of
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import PODS
from .._clients.kube.transport import wake_reader
from .._clients.kube.watcher import Watches

MAX_SAVED_BYTES = 32 * 2**20  # of each run of a container
_ATTACH_SECONDS = 10
_SILENT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class ContainerRun:
    """One run of a container. The first has the number 0, and each restart adds 1."""

    pod_uid: str
    container: str
    number: int
    started: float | None = field(default=None, compare=False)
    previous: bool = field(default=False, compare=False)  # as in `kubectl logs --previous`


def readable_runs(pod: Object, container: str | None = None) -> Iterator[ContainerRun]:
    """The runs whose logs the kubelet has, oldest first."""
    for status in each(pod, "status", "initContainerStatuses") + each(pod, "status", "containerStatuses"):
        if container in (None, status["name"]):
            now = dig(status, "state", "running") or dig(status, "state", "terminated")
            last, number = dig(status, "lastState", "terminated"), status.get("restartCount", 0)
            if now and last and number:
                yield ContainerRun(uid_of(pod), status["name"], number - 1, epoch(last.get("startedAt")), True)
            # While a container waits to restart, its last run is still the current one.
            if now or last:
                yield ContainerRun(uid_of(pod), status["name"], number, epoch((now or last).get("startedAt")))


class SavedLog:
    """Streams the log of one run into memory, with timestamps."""

    def __init__(self, client: KubeClient, pod: Object, run: ContainerRun) -> None:
        self.run = run
        self.is_broken = False
        self.attached, self.ended = threading.Event(), threading.Event()
        self._data = bytearray()
        self._response: Any = None
        self._closed = False
        threading.Thread(target=self._follow, args=(client, pod), daemon=True).start()

    @property
    def text(self) -> str:
        return bytes(self._data).decode("utf-8", "replace")

    @property
    def first_line(self) -> bytes:
        return bytes(self._data[:200]).partition(b"\n")[0]

    @property
    def is_too_long(self) -> bool:
        return len(self._data) > MAX_SAVED_BYTES

    def close(self) -> None:
        self._closed = True
        wake_reader(self._response)

    def _follow(self, client: KubeClient, pod: Object) -> None:
        import urllib3

        path = PODS.path(namespace_of(pod), name_of(pod), "log")
        query = {"container": self.run.container, "timestamps": "true"}
        query["previous" if self.run.previous else "follow"] = "true"
        try:
            self._response = client.transport.send("GET", path, query=query, timeout=_SILENT_SECONDS, stream=True)
            with contextlib.closing(self._response):
                client.transport.check(self._response, f"read the log of pod {name_of(pod)}")
                self.attached.set()
                for chunk in () if self._closed else self._response.stream(65536):
                    self._data += chunk
                    if self.is_too_long:
                        break
            self.is_broken = self.is_too_long or is_kubelet_error(self.text)
        except (SeatrialError, urllib3.exceptions.HTTPError, OSError):
            self.is_broken = True
        finally:
            self.attached.set()
            self.ended.set()


def is_kubelet_error(log: str) -> bool:
    """For a container that is gone, the kubelet answers with status 200 and a sentence, which has no timestamp."""
    return bool(log) and epoch(log.partition(" ")[0]) is None


class History:
    """Every object that `select` has returned so far, and, given a client, the logs of those pods."""

    def __init__(
        self,
        watches: Watches,
        select: Callable[[], list[Object]],
        client: KubeClient | None = None,
        container: str | None = None,
    ) -> None:
        self.objects: dict[str, Object] = {}  # by uid, as last seen
        self.leaving: set[str] = set()  # the uids of those that were already being deleted at the first look
        self.logs: dict[ContainerRun, SavedLog] = {}
        self.error: SeatrialError | None = None  # why it stopped early
        self._watches, self._select, self._client, self._container = watches, select, client, container
        self._retry_at: dict[ContainerRun, float] = {}
        self._lock, self._closed, self._has_looked = threading.Lock(), False, False
        threading.Thread(target=self._follow, daemon=True).start()

    def catch_up(self) -> None:
        """Call this before a step that may delete a pod."""
        self._look()
        deadline = time.monotonic() + _ATTACH_SECONDS
        for log in list(self.logs.values()):
            log.attached.wait(max(0, deadline - time.monotonic()))

    def has_log_of(self, run: ContainerRun) -> bool:
        """A pod's status can be a restart behind the kubelet, which then sends the log of the next run."""
        saved, following = self.logs[run], self.logs.get(replace(run, number=run.number + 1))
        return not (saved.is_broken or (following and saved.first_line and saved.first_line == following.first_line))

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._watches.wake()
        self._watches.close()
        for log in self.logs.values():
            log.close()

    def _follow(self) -> None:
        try:
            self._watches.wait_until(self._look, float("inf"))
        except SeatrialError as error:
            self.error = error

    def _look(self) -> bool:
        """True once it is closed. An error is for the step to report: its target may not exist yet."""
        with self._lock, contextlib.suppress(SeatrialError):
            is_first, self._has_looked = not self._has_looked, True
            for obj in () if self._closed else self._select():
                self.objects[uid_of(obj)] = obj
                if is_first and is_terminating(obj):
                    self.leaving.add(uid_of(obj))
                if self._client:
                    self._save_logs(self._client, obj)
        return self._closed

    def _save_logs(self, client: KubeClient, pod: Object) -> None:
        for run in readable_runs(pod, self._container):
            saved = self.logs.get(run)
            can_retry = saved and not self.has_log_of(run) and not saved.is_too_long
            if saved is None or (can_retry and time.monotonic() > self._retry_at[run]):
                self.logs[run] = SavedLog(client, pod, run)
                self._retry_at[run] = time.monotonic() + 1
