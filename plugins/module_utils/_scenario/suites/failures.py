# SPDX-License-Identifier: GPL-3.0-or-later
"""Diagnosing a failed test before its tool removes the test's objects.

The tool cannot write more than one line ahead of our reader, so all of it waits while we do not read. That is the only
way to hold kuttl. Chainsaw gives an apply only 5 s, so there the failed test waits alone, in a catch operation of ours.
"""

from __future__ import annotations

import uuid
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from ..._base.findings import ObjectRef
from ..._snapshot.scope import Scope
from ..execution import diagnose_scopes
from ..masking import learn_all_secrets, learn_secrets_in
from ..results import ScenarioResult
from ..state import Run
from .cases import Cases
from .objects import find_object
from .output import ToolTest

_DIAGNOSED_OBJECTS = 50


class Failures:
    def __init__(self, run: Run, cases: Cases, shared_namespace: str) -> None:
        self._run, self._cases, self._shared_namespace = run, cases, shared_namespace
        self._diagnosed: dict[ToolTest, set[ObjectRef]] = {}
        self._pool = ThreadPoolExecutor(run.settings.parallel)
        self._started: list[Future[None]] = []

    def diagnose_once(self, test: ToolTest, holds: Path) -> None:
        """Returns when the reader may go on."""
        if test in self._diagnosed:
            return
        if test.is_in_try:
            hold = holds / uuid.uuid4().hex
            hold.touch()
            self._start(test).add_done_callback(lambda _: hold.unlink(missing_ok=True))
        else:
            self._start(test).result()

    def finish(self, tests: Iterable[ToolTest]) -> None:
        """kuttl names the objects of a failed assertion only afterwards. Those that were there before remain."""
        for test in tests:
            if test.status == "failed":
                self._start(test)
        for future in self._started:
            future.result()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _start(self, test: ToolTest) -> Future[None]:
        own = tuple(dict.fromkeys(filter(None, [*test.namespaces, self._shared_namespace])))
        namespaces = () if test in self._diagnosed else own
        seen = self._diagnosed.setdefault(test, set())
        outside = [ref for ref in test.objects if ref not in seen and ref.namespace not in own][-_DIAGNOSED_OBJECTS:]
        seen.update(outside)
        self._started.append(self._pool.submit(self._diagnose, namespaces, outside, self._cases.of(test)))
        return self._started[-1]

    def _diagnose(self, namespaces: tuple[str, ...], outside: list[ObjectRef], case: ScenarioResult) -> None:
        run = self._run
        if run.stop.is_set():
            return
        learn_all_secrets(run.client, run.redactor, case.scenario.variables)  # before the test's clean-up removes some
        learn_secrets_in(run.client, run.redactor, {*namespaces, *(ref.namespace for ref in outside)})
        objects = tuple(ObjectRef.of(found[1]) for ref in outside if (found := find_object(run.client, ref)))
        scopes = [Scope(namespaces=namespaces), Scope(objects=objects)]
        diagnose_scopes(run, [scope for scope in scopes if scope.places or scope.objects], case)
