# SPDX-License-Identifier: GPL-3.0-or-later
"""Watching beside a wait for a fault that cannot heal, other than one that is waived."""

from __future__ import annotations

import contextlib
import time

from .._base.findings import Finding, has_errors
from .._diagnose.fault_watch import FaultWatch
from .._snapshot.scope import Scope
from .cluster import Cluster
from .run_context import RunContext

_SECONDS_BETWEEN_WATCHES = 5


class FaultMonitor:
    def __init__(
        self, context: RunContext, cluster: Cluster, scope: Scope | None, spare_existing: bool = False
    ) -> None:
        self.excused: list[Finding] = []
        self._context, self._client, self._spare_existing = context, cluster.client, spare_existing
        self._scope = scope if context.options.fail_fast and cluster.runs_pods else None
        self._stack = contextlib.ExitStack()
        self._faults: list[Finding] = []
        self._reported: list[Finding] = []
        self._next_watch: float | None = 0.0

    def faults(self) -> list[Finding]:
        """Cheap, and to be called often: it also keeps the watch going."""
        if self._reported and not self._faults:
            if has_errors(self._context.options.waivers.standing(self._reported)):
                self._faults = self._reported
            else:  # a watch reports only once
                self.close()
                self.excused += self._reported
                self._reported, self._next_watch = [], time.monotonic() + _SECONDS_BETWEEN_WATCHES
        if self._scope and self._next_watch is not None and time.monotonic() >= self._next_watch:
            self._next_watch = None
            watch = FaultWatch(self._client, self._scope, self._context.redactor, self._hear, self._spare_existing)
            self._stack.enter_context(watch)
        return self._faults

    def close(self) -> None:
        self._stack.close()

    def _hear(self, findings: list[Finding]) -> None:
        self._reported = findings
