# SPDX-License-Identifier: GPL-3.0-or-later
"""Diagnoses repeatedly during a wait, to end it at a fault that will not go away."""

from __future__ import annotations

import contextlib
import math
import threading
import time
from collections.abc import Callable, Hashable

from .._base.errors import SeatrialError
from .._base.findings import Finding
from .._base.objects import dig
from .._base.redact import Redactor
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import EVENTS
from .._clients.kube.watcher import Watch, Watches
from .._snapshot.kinds import key_of_ref
from .._snapshot.scope import Scope
from .api import Diagnosis, diagnose

CONFIRM_SECONDS = 0.8  # objects that are applied together do not arrive together
_QUIET_SECONDS = 5.0
_PAUSE_FACTOR = 3  # to limit the load, it pauses this many times as long as a diagnosis took


class FaultWatch:
    """A context manager. `on_fault` is called at most once, from another thread, with every error found.

    A finding counts once it has lasted for its `fail_after`. With `spare_existing`, a fault that was there on entry
    counts only once its workload has changed, because the change that is being waited for may fix it.
    """

    def __init__(
        self,
        client: KubeClient,
        scope: Scope,
        redactor: Redactor,
        on_fault: Callable[[list[Finding]], object] = lambda _: None,
        spare_existing: bool = False,
    ) -> None:
        self.findings: list[Finding] = []
        self._client, self._scope, self._redactor, self._on_fault = client, scope, redactor, on_fault
        self._spare_existing = spare_existing
        self._first_seen: dict[Hashable, float] = {}
        self._spared: set[Hashable] = set()
        self._watches = Watches(client)
        self._stopped = threading.Event()
        self._lock = threading.Lock()

    def __enter__(self) -> FaultWatch:
        if self._spare_existing and (before := self._diagnose()):
            self._spared = {_identity(finding, before) for finding in before.findings}
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:  # no callback begins after this
            self._stopped.set()
        self._watches.wake()

    def _watch(self) -> None:
        with self._watches:
            warnings = self._warning_events()
            judged: object = []
            pause = 2.0
            while True:
                self._sleep(pause, lambda: _versions(warnings) != judged)  # noqa: B023
                if self._stopped.is_set():
                    return
                judged, started = _versions(warnings), time.monotonic()
                due = self._judge()
                self._stopped.wait(min(due, max(0.5, _PAUSE_FACTOR * (time.monotonic() - started))))
                pause = 0 if due <= CONFIRM_SECONDS else min(due, _QUIET_SECONDS)

    def _warning_events(self) -> list[Watch]:
        """A warning event only starts the next diagnosis sooner, so a user who may not watch events loses little."""
        with contextlib.suppress(SeatrialError):
            return [self._watches.of(EVENTS, place, field_selector="type=Warning") for place in self._scope.places]
        return []

    def _sleep(self, seconds: float, has_news: Callable[[], bool]) -> None:
        try:
            self._watches.wait_until(lambda: self._stopped.is_set() or has_news(), seconds)
        except SeatrialError:
            self._stopped.wait(seconds)

    def _diagnose(self, after_wait: bool = False) -> Diagnosis | None:
        """None when the cluster cannot be read, which the wait itself reports."""
        with contextlib.suppress(SeatrialError, RuntimeError):  # RuntimeError: the interpreter is shutting down
            return diagnose(self._client, self._scope, self._redactor, healthy_logs=False, after_wait=after_wait)
        return None

    def _judge(self) -> float:
        """Diagnoses once, and returns the seconds until the next fault will count."""
        now, diagnosis = time.monotonic(), self._diagnose()
        if diagnosis is None:
            return math.inf
        errors = _errors(diagnosis)
        current = {_identity(finding, diagnosis): finding for finding in errors}
        self._first_seen = {key: self._first_seen.get(key, now) for key in current if key not in self._spared}
        waits = (
            since + max(diagnosis.fail_after[current[key]], CONFIRM_SECONDS) - now
            for key, since in self._first_seen.items()
        )
        due = min(waits, default=math.inf)
        if due <= 0 and any(finding.code == "probe-kills" for finding in errors):
            errors = _errors(self._diagnose(after_wait=True) or diagnosis) or errors  # it may listen elsewhere
        with self._lock:
            if due <= 0 and not self._stopped.is_set():
                self.findings = errors
                self._stopped.set()
                self._on_fault(errors)
        return max(due, 0)


def _errors(diagnosis: Diagnosis) -> list[Finding]:
    """The release that is being installed is pending by design."""
    return [f for f in diagnosis.findings if f.severity == "error" and f.object.kind != "HelmRelease"]


def _identity(finding: Finding, diagnosis: Diagnosis) -> Hashable:
    """A fault counts as new when a workload that it concerns is changed or replaced."""
    refs = (ref for ref in (finding.object, *finding.affected) if ref.kind != "Pod")
    objects = [diagnosis.snapshot.get(key_of_ref(ref)) for ref in refs]
    versions = {(dig(obj, "metadata", "uid"), dig(obj, "metadata", "generation")) for obj in objects}
    return finding.code, finding.object, frozenset(version for version in versions if version[1])


def _versions(watches: list[Watch]) -> list[object]:
    return [dig(event, "metadata", "resourceVersion") for watch in watches for event in watch.objects()]
