# SPDX-License-Identifier: GPL-3.0-or-later
"""Live copies of sets of objects, kept by watches, and waiting on them."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from ..._base.errors import SeatrialError
from ..._base.objects import Object, dig, name_of, namespace_of
from .client import KubeClient
from .discovery import Resource
from .errors import ApiError, Unreachable
from .transport import wake_reader

T = TypeVar("T")
_WATCH_SECONDS = 240
_GIVE_UP_SECONDS = 30
_RECHECK_SECONDS = 1.0
_SECONDS_AFTER_A_PAUSE = 30


class Watch:
    """One kind in one place. Its objects are replaced and never changed in place."""

    def __init__(
        self,
        client: KubeClient,
        resource: Resource,
        namespace: str | None,
        selectors: Object,
        notify: Callable[[], None],
    ) -> None:
        self.resource = resource
        self.error: SeatrialError | None = None
        self._client, self._namespace, self._selectors, self._notify = client, namespace, selectors, notify
        self._objects: dict[tuple[str, str], Object] = {}
        self._version = ""
        self._response: Any = None
        self._closed = threading.Event()
        self._relist()
        threading.Thread(target=self._follow, daemon=True).start()

    def objects(self) -> list[Object]:
        return list(self._objects.copy().values())

    def get(self, name: str, namespace: str | None = None) -> Object | None:
        return self._objects.get(((namespace or self._namespace or "") if self.resource.namespaced else "", name))

    def close(self) -> None:
        self._closed.set()
        wake_reader(self._response)

    def _relist(self) -> None:
        objects = {}
        for page in self._client.pages(self.resource, self._namespace, **self._selectors):
            objects.update({_key(item): item for item in page["items"]})
            self._version = dig(page, "metadata", "resourceVersion")
        self._objects = objects

    def _follow(self) -> None:
        import urllib3

        failing_since: float | None = None
        while not self._closed.is_set():
            try:
                if failing_since:
                    self._relist()
                    self._notify()
                    failing_since = None
                for event in self._events():
                    self._absorb(event)
            except (SeatrialError, urllib3.exceptions.HTTPError, OSError, ValueError) as error:
                failing_since = failing_since or time.monotonic()
                if isinstance(error, ApiError) and error.status == 404:  # its CRD is gone, and so are its objects
                    self._objects = {}
                    self._notify()
                elif isinstance(error, Unreachable) or (
                    isinstance(error, SeatrialError) and time.monotonic() - failing_since > _GIVE_UP_SECONDS
                ):
                    self.error = error
                    self._notify()
                    return
                self._closed.wait(0.5)

    def _events(self) -> Iterator[Object]:
        query = {
            "watch": "true",
            "resourceVersion": self._version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": _WATCH_SECONDS,
            "labelSelector": self._selectors["label_selector"],
            "fieldSelector": self._selectors["field_selector"],
        }
        transport, path = self._client.transport, self.resource.path(self._namespace)
        self._response = response = transport.send("GET", path, query=query, timeout=_WATCH_SECONDS + 10, stream=True)
        try:
            transport.check(response, f"watch {self.resource}")
            if self._closed.is_set():
                return
            pending = b""
            for chunk in response.stream(65536):
                *lines, pending = (pending + chunk).split(b"\n")
                yield from (json.loads(line) for line in lines if line)
        finally:
            self._response = None
            response.close()

    def _absorb(self, event: Object) -> None:
        obj = event["object"]
        if event["type"] == "ERROR":
            raise ApiError(f"watch {self.resource}", obj.get("code", 500), obj)
        self._version = obj["metadata"]["resourceVersion"]
        if event["type"] == "BOOKMARK":
            return
        if event["type"] == "DELETED":
            self._objects.pop(_key(obj), None)
        else:
            if obj.get("kind") == "Secret":
                self._client.redactor.learn([obj])
            self._objects[_key(obj)] = obj
        self._notify()


class Watches:
    """A group of watches, closed together, that one thread waits on."""

    def __init__(self, client: KubeClient) -> None:
        self._client = client
        self._watches: dict[tuple[object, ...], Watch] = {}
        self._changed = threading.Event()

    def __enter__(self) -> Watches:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for watch in list(self._watches.values()):
            watch.close()

    def of(
        self,
        resource: Resource,
        namespace: str | None = None,
        *,
        label_selector: str | None = None,
        field_selector: str | None = None,
    ) -> Watch:
        """The first call lists, and raises if that is refused; later ones return the same watch."""
        namespace = namespace if resource.namespaced else None
        key = (resource, namespace, label_selector, field_selector)
        if key not in self._watches:
            selectors = {"label_selector": label_selector, "field_selector": field_selector}
            self._watches[key] = Watch(self._client, resource, namespace, selectors, self.wake)
        return self._watches[key]

    def wake(self) -> None:
        """Makes the waiting thread ask again at once."""
        self._changed.set()

    def wait_until(self, answer: Callable[[], T], timeout: float) -> T:
        """Asks after every change, and each second for what depends on time. Returns the first true or last answer."""
        started = time.monotonic()
        deadline, may_extend = started + timeout, timeout > _RECHECK_SECONDS
        while True:
            self._changed.clear()
            for watch in list(self._watches.values()):
                if watch.error:
                    raise watch.error
            result = answer()
            left = deadline - time.monotonic()
            if not result and left <= 0 and may_extend and self._client.transport.paused_since(started):
                # What we wait for could not happen, or could not be seen, while the API server was away.
                deadline, may_extend = time.monotonic() + min(timeout, _SECONDS_AFTER_A_PAUSE), False
            elif result or left <= 0:
                return result
            self._changed.wait(min(max(left, 0), _RECHECK_SECONDS))


def _key(obj: Object) -> tuple[str, str]:
    return namespace_of(obj), name_of(obj)
