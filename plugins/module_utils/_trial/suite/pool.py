# SPDX-License-Identifier: GPL-3.0-or-later
"""Running cases side by side, each in a process of its own, so that one can neither crash nor bloat another."""

from __future__ import annotations

import contextlib
import gc
import multiprocessing
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from ..._base.errors import Interrupted
from .claims import Claims


@dataclass(frozen=True)
class Done:
    line: str  # for the terminal
    packed: str = ""  # empty when its process died
    changed: bool = False
    lacked_room: bool = False  # the cases beside it may be what it failed for


class Postponed(BaseException):
    """Ends a case that has changed nothing yet. It is started again when what it claims is free."""


Claim = Callable[[Claims], None]
"""To be called before anything in the cluster is judged or changed. Raises `Postponed`."""


@dataclass(eq=False)
class _Job:
    index: int
    claims: Claims | None = None  # known once it has rendered its chart, or from an earlier start
    beside: list[_Job] = field(default_factory=list)  # every job that has held claims since it started


def run_all(
    count: int, work: Callable[[int, Claim], Done], limit: int, on_start: Callable[[list[int]], None] = lambda _: None
) -> Generator[tuple[int, Done], None, None]:
    """Yields as they end. The caller must have no threads: this forks."""
    pool = _Pool([_Job(index) for index in range(count)], work, limit)
    gc.freeze()  # or each job's garbage collector would copy every page that it inherits
    try:
        while pool.start_what_may():
            on_start(sorted(job.index for job, _ in pool.running.values()))
            for pipe in wait(list(pool.running)):
                yield from pool.hear(pipe)  # type: ignore[arg-type]
    finally:
        pool.stop()
        gc.unfreeze()


class _Pool:
    def __init__(self, waiting: list[_Job], work: Callable[[int, Claim], Done], limit: int) -> None:
        self.running: dict[Connection, tuple[_Job, BaseProcess]] = {}
        self._waiting, self._work, self._limit = waiting, work, limit

    def start_what_may(self) -> bool:
        """Whether any job is running."""
        for job in list(self._waiting):
            holders = [other for other, _ in self.running.values() if other.claims]
            if len(self.running) >= self._limit or any(other.claims and other.claims.alone for other in holders):
                break
            if not job.claims or not (_clashes(job.claims, holders) or (job.claims.alone and self.running)):
                self._waiting.remove(job)
                self._start(job, holders)
        return bool(self.running)

    def hear(self, pipe: Connection) -> Iterator[tuple[int, Done]]:
        job, process = self.running[pipe]
        try:
            message = pipe.recv()
        except (EOFError, OSError):
            process.join()
            message = Done(f"its process ended with status {process.exitcode} and no result")
        if isinstance(message, Claims):
            self._answer(pipe, job, message)
            return
        self._forget(pipe)
        if message.lacked_room and job.beside:
            self._waiting.append(_Job(job.index, Claims(alone=True)))
        else:
            yield job.index, message

    def stop(self) -> None:
        """Each job cleans up after itself."""
        for pipe, (_, process) in self.running.items():
            process.terminate()
            pipe.close()
        for _, process in self.running.values():
            process.join()

    def _answer(self, pipe: Connection, job: _Job, claims: Claims) -> None:
        # Also against those that have ended since, as it may have seen their objects.
        granted = bool(job.claims) or not _clashes(claims, job.beside)
        with contextlib.suppress(OSError):
            pipe.send(granted)
        if not granted:
            self._forget(pipe)
            self._waiting.insert(len(self._waiting) if claims.alone else 0, _Job(job.index, claims))
        elif not job.claims:
            job.claims = claims
            self._announce(job)

    def _start(self, job: _Job, holders: list[_Job]) -> None:
        job.beside = holders
        if job.claims:
            self._announce(job)
        ours, theirs = multiprocessing.Pipe()
        arguments = (self._work, job.index, theirs, [ours, *self.running])
        process = multiprocessing.get_context("fork").Process(target=_serve, args=arguments)
        process.start()
        self.running[ours] = job, process
        theirs.close()

    def _announce(self, job: _Job) -> None:
        for other, _ in self.running.values():
            other.beside += [job] if other is not job else []

    def _forget(self, pipe: Connection) -> None:
        self.running.pop(pipe)[1].join()
        pipe.close()


def _clashes(claims: Claims, jobs: list[_Job]) -> bool:
    return any(job.claims and claims.clashes_with(job.claims) for job in jobs)


def _serve(work: Callable[[int, Claim], Done], index: int, pipe: Connection, inherited: list[Connection]) -> None:
    def claim(claims: Claims) -> None:
        pipe.send(claims)
        if not pipe.recv():
            raise Postponed

    for other in inherited:  # or no job would notice that the pool has died
        other.close()
    with contextlib.suppress(Postponed, Interrupted, EOFError, BrokenPipeError):
        pipe.send(work(index, claim))
