# SPDX-License-Identifier: GPL-3.0-or-later
"""One run at a time on a release, so that a pending revision is either being worked on or ours to repair."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from .._base.errors import SeatrialError
from .._base.progress import progress


@contextlib.contextmanager
def release_lock(server: str, namespace: str, name: str, timeout: float) -> Iterator[int]:
    """Yields a locked file for Helm to hold open. Where only a killed run's Helm still holds it, that is stopped."""
    key = hashlib.sha256(f"{os.geteuid()} {server} {namespace} {name}".encode()).hexdigest()[:20]
    stem = Path(tempfile.gettempdir(), f"seatrial-release-{key}")
    waiting = f"waiting for another run on release {name}"
    with contextlib.ExitStack() as stack:
        stack.enter_context(_locked(stem.with_suffix(".lock"), name, timeout, lambda _: progress(waiting)))
        yield stack.enter_context(_locked(stem.with_suffix(".pid"), name, timeout, _stop_holder))


@contextlib.contextmanager
def _locked(path: Path, name: str, timeout: float, while_held: Callable[[int], None]) -> Iterator[int]:
    deadline = time.monotonic() + timeout
    while True:
        handle = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.fstat(handle).st_nlink:  # else its last holder removed it after we had opened it
                break
        except BlockingIOError:
            while_held(handle)
        os.close(handle)
        if time.monotonic() > deadline:
            raise SeatrialError(f"Another run on this host is still working on release {name}: let it end first.")
        time.sleep(0.2)
    try:
        yield handle
    finally:
        path.unlink(missing_ok=True)
        os.close(handle)


def _stop_holder(pid_file: int) -> None:
    """Once: the id is wiped, as it may be another process's by the next time."""
    written = os.pread(pid_file, 20, 0).strip()
    if written.isdigit() and os.fstat(pid_file).st_uid == os.geteuid():
        os.ftruncate(pid_file, 0)
        with contextlib.suppress(ProcessLookupError):
            os.kill(int(written), signal.SIGTERM)
