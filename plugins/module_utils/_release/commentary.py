# SPDX-License-Identifier: GPL-3.0-or-later
"""Saying what Helm is waiting for, which Helm does not."""

from __future__ import annotations

import contextlib
import time

from .._base.errors import SeatrialError
from .._base.objects import dig, epoch, name_of
from .._base.progress import progress
from .._clients.kube.discovery import PODS
from .._clients.kube.watcher import Watches
from .._judge.health.assess import assess

_SECONDS_APART = 2


class Commentary:
    def __init__(self, operation: str, namespace: str, watches: Watches) -> None:
        self._operation, self._namespace, self._watches = operation, namespace, watches
        self._started = self._last_said = time.time()
        progress(f"waiting for {operation}")

    def update(self) -> None:
        if time.time() - self._last_said < _SECONDS_APART:
            return
        self._last_said = time.time()
        with contextlib.suppress(SeatrialError):
            pods = self._watches.of(PODS, self._namespace).objects()
            new = (pod for pod in pods if (epoch(dig(pod, "metadata", "creationTimestamp")) or 0) >= self._started - 1)
            slow = [f"pod {name_of(pod)} ({health.message})" for pod in new if not (health := assess(pod)).ready]
            more = f" and {len(slow) - 1} more" if len(slow) > 1 else ""
            progress(f"waiting for {self._operation}" + (f": {slow[0]}{more}" if slow else ""))
