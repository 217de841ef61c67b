# SPDX-License-Identifier: GPL-3.0-or-later
"""How a step waits: until a condition holds, for as long as `for` says, or until a lasting fault is diagnosed."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from .._base.durations import format_duration
from .._base.errors import SeatrialError
from .._base.findings import Finding, ObjectRef
from .._base.progress import progress
from .._clients.kube.discovery import EVENTS
from .._clients.kube.errors import ApiError
from .._clients.kube.watcher import Watches
from .._diagnose.fault_watch import FaultWatch
from .._snapshot.scope import Scope
from .model import Observation, Stopped
from .state import Run

Probe = Callable[[], Observation]
# Watching for faults reads many kinds again and again, which slows a busy cluster, and most waits are healthy.
# So it starts at a Warning event, or once the wait has lasted.
_EARLIEST_FAULT_WATCH, _LATEST_FAULT_WATCH = 1.0, 6.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 1.0


class Waiter(Watches):
    def __init__(self, run: Run, title: str, timeout: float, fail_fast: bool, quotes: bool = False) -> None:
        """`quotes`: what a probe observes may be shown as progress, before any Secret has been read."""
        super().__init__(run.client)
        self.watched_for_faults: tuple[ObjectRef, ...] = ()  # a lasting fault in one of these ends the wait
        self.faults: list[Finding] = []
        self.timed_out = False
        self._run, self._title, self._fail_fast, self._quotes = run, title, fail_fast, quotes
        self._started = time.monotonic()
        self._deadline = self._started + timeout
        self._fault_watch = contextlib.ExitStack()
        self._watched: set[ObjectRef] = set()
        self._on_change: Callable[[], object] = lambda: None
        self._last_said = ""

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def remaining(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def close(self) -> None:
        self._fault_watch.close()
        super().close()

    def wake(self) -> None:
        self._on_change()
        super().wake()

    def check_stop(self) -> None:
        if self._run.stop.is_set():
            raise Stopped

    def until(self, probe: Probe, hold: float = 0) -> Observation:
        """Asks after every change that a watch sees. With `hold`, the answer must then stay true for that long."""
        latest: list[Observation] = []

        def settled() -> bool:
            latest[:] = [probe()]
            return self._is_settled(latest[0])

        self.timed_out = not self.wait_until(settled, self.remaining)
        return self._hold(probe, hold) if hold and latest[0].holds else latest[0]

    def poll(self, probe: Probe, at_most: float | None = None) -> Observation:
        """For what the API cannot watch."""
        deadline = min(self._deadline, time.monotonic() + at_most) if at_most is not None else self._deadline
        pause = _FIRST_PAUSE
        while not self._is_settled(seen := probe()):
            if time.monotonic() >= deadline:
                self.timed_out = not self.remaining
                break
            self._run.stop.wait(min(pause, deadline - time.monotonic()))
            pause = min(pause * 2, _LONGEST_PAUSE)
        return seen

    def _is_settled(self, seen: Observation) -> bool:
        self.check_stop()
        if seen.holds or (seen.final and self._fail_fast) or self.faults:
            return True
        if seen.observed != self._last_said:
            self._last_said = seen.observed
            progress(f"{self._title}: {seen.observed}" if self._quotes else self._title)
        if self._fail_fast and self.elapsed >= _EARLIEST_FAULT_WATCH:
            self._watch_for_faults()
        return False

    def _watch_for_faults(self) -> None:
        """Starts afresh when the step has moved on to other objects."""
        if self.watched_for_faults and self._watched.isdisjoint(self.watched_for_faults) and self._looks_troubled():
            self._watched = set(self.watched_for_faults)
            self._fault_watch.close()
            scope = Scope(objects=self.watched_for_faults, custom_health=self._run.settings.custom_health)
            watch = FaultWatch(self._run.client, scope, self._run.redactor, self._found_fault)
            self._fault_watch.enter_context(watch)

    def _looks_troubled(self) -> bool:
        if self.elapsed >= _LATEST_FAULT_WATCH:
            return True
        places = {ref.namespace for ref in self.watched_for_faults} - {""}
        try:
            return any(self.of(EVENTS, place, field_selector="type=Warning").objects() for place in places)
        except ApiError:
            return True

    def _found_fault(self, findings: list[Finding]) -> None:
        self.faults = findings
        super().wake()

    def _hold(self, probe: Probe, seconds: float) -> Observation:
        """Probes in the watches' own threads too, so that a lapse between two quick changes is not missed."""
        began, lock = time.monotonic(), threading.Lock()
        lapses: list[Observation] = []

        def lapsed() -> bool:
            with lock:
                if not lapses and not (seen := probe()).holds:
                    held = format_duration(time.monotonic() - began)
                    lapses.append(replace(seen, observed=f"it held for only {held}, then {seen.observed}"))
            return bool(lapses)

        def look() -> None:
            with contextlib.suppress(SeatrialError):  # the waiting thread meets the same error next
                lapsed()

        self._on_change = look
        progress(f"{self._title}: holding for {format_duration(seconds)}")
        try:
            self.wait_until(lambda: self._run.stop.is_set() or lapsed(), seconds)
        finally:
            self._on_change = lambda: None
        self.check_stop()
        last = lapses[0] if lapses else probe()
        return replace(last, observed=f"{last.observed}, for {format_duration(seconds)}") if last.holds else last
