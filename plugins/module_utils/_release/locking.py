# SPDX-License-Identifier: GPL-3.0-or-later
"""One run at a time works on a release: a lock file stops runs on this host, and a Lease those on other hosts."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from datetime import datetime, timezone
from pathlib import Path

from .._base.errors import SeatrialError
from .._base.findings import ObjectRef
from .._base.objects import Object, dig, uid_of
from .._base.progress import progress
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import LEASES
from .._clients.kube.errors import ApiError

LEASE_SECONDS = 40  # a Lease that nobody has renewed for this long belongs to a run that was killed
_POLL_SECONDS = 0.3


class ReleaseLock:
    """The Lease is in the release's namespace, so it can be taken only once that exists: call `acquire` again then.

    What is not a release has no namespace, and only the lock file.
    """

    def __init__(self, client: KubeClient, release: ObjectRef, patience: float, stack: contextlib.ExitStack) -> None:
        """Takes the lock file. Both locks are held until `stack` closes."""
        self.needs_namespace = False
        self._client, self._release, self._patience = client, release, patience
        self._name = f"seatrial.release.{release.name}"
        self._lease: Object | None = None
        self._refused = not release.namespace
        self._closed = threading.Event()
        self._renewer: threading.Thread | None = None
        key = _digest(os.geteuid(), client.connection.server, release.namespace, release.name)
        stem = Path(tempfile.gettempdir(), f"seatrial-release-{key}")
        stack.enter_context(self._locked(stem.with_suffix(".lock"), lambda _: None))
        # Helm inherits this file. If it is still locked now, a killed run has left its Helm running.
        self.pid_file = stack.enter_context(self._locked(stem.with_suffix(".pid"), _stop_holder))
        # Equal only for runs that share the lock file, so a Lease with this identity belongs to a run that has ended.
        folder = stem.parent.stat()
        self._identity = _digest(socket.gethostname(), _boot_id(), stem, folder.st_dev, folder.st_ino)
        stack.callback(self._close)

    def acquire(self, namespace_expected: bool = False) -> None:
        """Waits for the Lease, unless we hold it. Sets `needs_namespace` if there is no namespace to put it in."""
        if self._lease or self._refused:
            return
        self.needs_namespace = False
        try:
            self._lease = self._wait_for_lease()
        except ApiError as error:
            terminating = any(item.get("reason") == "NamespaceTerminating" for item in _causes(error))
            if terminating or (error.status == 404 and not namespace_expected):
                self.needs_namespace = True
            else:  # the user may not have Leases; the pipeline still notices a release that changes under it
                self._refused = error.status != 404
            return
        if not self._renewer:
            self._renewer = threading.Thread(target=self._keep_renewing, daemon=True)
            self._renewer.start()

    def _wait_for_lease(self) -> Object:
        started = renewed = time.monotonic()
        version = None
        while True:
            held = self._client.get(LEASES, self._name, self._release.namespace)
            # Timed by our own clock, since the holder's may differ.
            if (now := dig(held, "metadata", "resourceVersion")) != version:
                version, renewed = now, time.monotonic()
            abandoned = time.monotonic() - renewed > (dig(held, "spec", "leaseDurationSeconds") or LEASE_SECONDS)
            try:
                if not held:
                    metadata = {"name": self._name, "namespace": self._release.namespace}
                    lease = {"apiVersion": LEASES.api_version, "kind": LEASES.kind, "metadata": metadata}
                    return self._client.create({**lease, "spec": self._spec()}, resource=LEASES)
                if abandoned or dig(held, "spec", "holderIdentity") == self._identity:
                    return self._write_over(held)
            except ApiError as error:
                if error.status != 409:  # another run was quicker
                    raise
            self._pause(started)

    def _spec(self) -> Object:
        now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        return {"holderIdentity": self._identity, "leaseDurationSeconds": LEASE_SECONDS, "renewTime": now}

    def _write_over(self, lease: Object) -> Object:
        """The API server refuses this if someone has changed the Lease since we read it."""
        change = {"metadata": {"resourceVersion": lease["metadata"]["resourceVersion"]}, "spec": self._spec()}
        return self._client.patch(LEASES, self._name, self._release.namespace, change)

    def _keep_renewing(self) -> None:
        while not self._closed.wait(LEASE_SECONDS / 4):
            try:
                if self._lease:
                    self._lease = self._write_over(self._lease)
            except SeatrialError as error:
                if getattr(error, "status", None) in (404, 409):  # it went with its namespace, or was taken over
                    self._lease = None

    def _close(self) -> None:
        self._closed.set()
        if self._renewer:
            self._renewer.join()
        if self._lease:
            with contextlib.suppress(SeatrialError):
                self._client.delete(LEASES, self._name, self._release.namespace, uid=uid_of(self._lease))

    @contextlib.contextmanager
    def _locked(self, path: Path, while_held: Callable[[int], None]) -> Iterator[int]:
        started = time.monotonic()
        while True:
            handle = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.fstat(handle).st_nlink:  # otherwise its last holder removed it after we had opened it
                    break
            except BlockingIOError:
                while_held(handle)
            os.close(handle)
            self._pause(started)
        try:
            yield handle
        finally:
            path.unlink(missing_ok=True)
            os.close(handle)

    def _pause(self, started: float) -> None:
        ref = self._release
        subject = f"release {ref.name} in namespace {ref.namespace}" if ref.namespace else ref.name
        if time.monotonic() - started > self._patience:
            raise SeatrialError(
                f"Another run is still working on {subject}: let it end first, or choose another release_name or "
                "release_namespace."
            )
        progress(f"waiting for another run on {subject}")
        time.sleep(_POLL_SECONDS)


def _causes(error: ApiError) -> list[Object]:
    return list(dig(error.body, "details", "causes") or ())


def _digest(*parts: object) -> str:
    return hashlib.sha256(os.fsencode(" ".join(map(str, parts)))).hexdigest()[:20]


def _boot_id() -> str:
    """Tells apart machines that were cloned from one image and have the same name."""
    path = Path("/proc/sys/kernel/random/boot_id")
    return path.read_text() if path.exists() else ""


def _stop_holder(pid_file: int) -> None:
    """The process id is wiped after one use, as it may belong to another process by the next time."""
    written = os.pread(pid_file, 20, 0).strip()
    if written.isdigit() and os.fstat(pid_file).st_uid == os.geteuid():
        os.ftruncate(pid_file, 0)
        with contextlib.suppress(ProcessLookupError):
            os.kill(int(written), signal.SIGTERM)
