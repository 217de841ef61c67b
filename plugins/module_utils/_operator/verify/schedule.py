# SPDX-License-Identifier: GPL-3.0-or-later
"""The order of the checks. Those that could stop the operator come last, so that no other is blamed."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

from ..._base.findings import Gap
from ..._base.objects import grouped
from ..._base.progress import milestone
from ..._clients.kube.errors import ApiError
from .audit import has_written_a_copy
from .checks import children, spec
from .checks.converge import converges
from .checks.logs import OperatorLogs, logged_errors
from .checks.quiet import quiet_when_idle
from .checks.restart import survives_a_restart
from .checks.truth import tells_the_truth
from .copies import Copy, Crowded
from .results import Check, Verification
from .session import Sample, Session
from .teardown import release, remove

Part = tuple[Check, str, Callable[[], None]]
"""A piece of a check that needs one copy at a time, with the title of its sample."""

_PLANNED = {"follows_the_spec": spec.planned, "restores_its_children": children.planned, "recovers": spec.planned}
_WHOLE = {"tells_the_truth": tells_the_truth, "cleans_up": children.cleans_up, "takes_the_least": spec.takes_the_least}
_SIDE_BY_SIDE = ("cleans_up", "tells_the_truth", "restores_its_children", "follows_the_spec")
_MOST_FAULTS = 3  # of one check; each has cost a whole timeout


class Schedule:
    def __init__(self, session: Session, result: Verification, wanted: Collection[str]) -> None:
        self._session, self._checks, self._wanted, self._result = session, result.checks, wanted, result
        self._parts: dict[str, list[Part]] = {name: [] for name in (*_PLANNED, *_WHOLE)}

    def run(self) -> None:
        session, checks, parts = self._session, self._checks, self._parts
        logs = OperatorLogs(session)
        self._converge()
        checks["converges"].findings += logs.findings()
        self._announce("converges")
        working = [sample for sample in session.samples if sample.first]
        firsts = [copy for copy in session.copies if copy.original and not copy.deleted_at]
        idle = [(checks["quiet_when_idle"], copy.sample.title, partial(self._idle, copy)) for copy in firsts]
        others = [part for name in _SIDE_BY_SIDE for part in parts[name]]
        if session.one_at_a_time:
            self._run(idle)
            idle = []
        self._run([*idle, *others], spare_workers=len(idle))
        checks["follows_the_spec" if "follows_the_spec" in self._wanted else "converges"].findings += logs.findings()
        self._announce("quiet_when_idle", *_SIDE_BY_SIDE)
        self._restart(working)
        for name in ("survives_a_restart", "takes_the_least", "recovers"):
            self._run(parts.get(name, ()))
            checks[name].findings += logs.findings("warning" if name == "recovers" else "error")
            self._announce(name)
        for sample in session.samples:
            if reason := session.unread_logs.get(sample.controller) if sample.controller else sample.why_no_controller:
                self._result.gaps.append(Gap(f"the operator's log for {sample.title}", reason))

    def _converge(self) -> None:
        """Two samples of one kind may exclude each other, so each is tried again alone if they do."""
        session, check = self._session, self._checks["converges"]
        for samples in grouped((sample.manifest["kind"], sample) for sample in session.samples).values():
            for sample in samples:
                earlier = [other.first for other in samples if other.first and not other.first.deleted_at]
                for copy in earlier if session.one_at_a_time else ():
                    self._run([(self._checks["quiet_when_idle"], copy.sample.title, partial(self._idle, copy))])
                self._run([(check, sample.title, partial(converges, sample, check))])
                for name in self._parts if sample.first else ():
                    self._plan(name, sample)
        for sample in (sample for sample in session.samples if not sample.first):
            for name in set(self._wanted) - {"converges", "upgrades"}:
                self._checks[name].gaps.append(
                    Gap(f"the other checks for {sample.title}", "it was not shown to converge")
                )

    def _plan(self, name: str, sample: Sample) -> None:
        """While the sample's first copy is there, on which admission is asked about each change."""
        check = self._checks[name]
        if name not in self._wanted:
            return
        try:
            works = [partial(_WHOLE[name], sample, check)] if name in _WHOLE else _PLANNED[name](sample, check)
            self._parts[name] += [(check, sample.title, work) for work in works]
        except ApiError as error:
            check.cannot_check(sample.title, str(error))

    def _idle(self, copy: Copy) -> None:
        since = time.time()
        if "quiet_when_idle" in self._wanted:
            quiet_when_idle(copy, self._checks["quiet_when_idle"])
        if copy.sample.first:
            self._checks["converges"].findings += logged_errors(copy, since)
        release(copy)

    def _restart(self, samples: list[Sample]) -> None:
        check = self._checks["survives_a_restart"]
        if check.name not in self._wanted:
            return
        for controller, group in grouped((sample.controller, sample) for sample in samples).items():
            if not controller:
                check.cannot_check(group[0].title, group[0].why_no_controller)
                continue
            if not controller.is_certain and not has_written_a_copy(self._session, controller):
                place = f"{controller.ref.namespace}/{controller.ref.name}"
                reason = f"nothing proves that {place} is the operator, so its pods stay; name it in `operator`"
                check.cannot_check(group[0].title, reason)
                continue
            for some in [[sample] for sample in group] if self._session.one_at_a_time else [group]:
                self._run([(check, some[0].title, partial(survives_a_restart, some, check))])

    def _run(self, parts: Iterable[Part], spare_workers: int = 0) -> None:
        """A part whose copy found no room among the others is run again alone."""
        session, parts, is_alone = self._session, list(parts), self._session.one_at_a_time
        with ThreadPoolExecutor(1 if is_alone else session.run.settings.parallel + spare_workers) as pool:
            futures = [pool.submit(self._attempt, part, is_alone) for part in parts]
            try:
                while wait(futures, timeout=1).not_done:  # a signal does not always wake this thread
                    for future in (future for future in futures if future.done()):
                        future.result()
            except BaseException:
                session.run.stop.set()
                pool.shutdown(cancel_futures=True)
                raise
        if crowded := [part for part, future in zip(parts, futures) if not future.result()]:
            remove(session, [copy for copy in session.copies if copy.deleted_at and not copy.is_gone])
            self._run(crowded)

    def _attempt(self, part: Part, is_alone: bool) -> bool:
        """False if it must be run again alone."""
        session, (check, subject, work) = self._session, part
        errors = {one.summary for one in check.findings if one.severity == "error"}
        if len(errors) >= _MOST_FAULTS and check.name in _PLANNED:
            check.not_covered.append(Gap(f"the rest of {check.name}", "it had found three faults"))
            return True
        if session.one_at_a_time and not is_alone:
            return False
        check.moments.append(time.monotonic())
        try:
            if is_alone and subject in session.given_up:
                raise Crowded(session.given_up[subject])
            work()
        except Crowded as error:
            if not is_alone:
                session.one_at_a_time = True
                return False
            session.given_up[subject] = str(error)
            check.cannot_check(subject, str(error))
        except ApiError as error:
            check.cannot_check(subject, str(error))
        check.moments.append(time.monotonic())
        return True

    def _announce(self, *names: str) -> None:
        for name in (name for name in names if name in self._wanted):
            milestone(f"  {self._checks[name]}")
