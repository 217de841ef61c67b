# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs cases in parallel. Each has a process of its own, so its crash or its memory use affects no other case."""

from __future__ import annotations

import contextlib
import gc
import multiprocessing
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from ..._base.errors import Interrupted
from .conflicts import Reservation


@dataclass(frozen=True)
class CaseResult:
    line: str  # for the terminal
    packed: str = ""  # empty when its process died
    changed: bool = False
    worth_retrying: bool = False  # the cases that ran at the same time may have made it fail
    outage: str = ""  # why it was cut short, if the cluster or a repository did not answer


class Postponed(BaseException):
    """Ends a case that has changed nothing yet. It is started again when what it needs is free."""


Reserve = Callable[[Reservation], None]
"""To be called before anything in the cluster is judged or changed. Raises `Postponed`."""


@dataclass(eq=False)
class _Job:
    index: int
    reservation: Reservation | None = None  # known once it has rendered its chart, or from an earlier start
    neighbours: list[_Job] = field(default_factory=list)  # every job that has held a reservation since this one started


def run_all(
    count: int,
    work: Callable[[int, Reserve], CaseResult],
    limit: int,
    on_start: Callable[[list[int]], None] = lambda _: None,
    on_retry: Callable[[int, CaseResult], None] = lambda *_: None,
) -> Generator[tuple[int, CaseResult], None, None]:
    """Yields each result when its case ends. The caller must have no threads: this forks."""
    pool = _Pool([_Job(index) for index in range(count)], work, limit)
    gc.freeze()  # or each job's garbage collector would copy every page that it inherits
    try:
        while pool.start_allowed_jobs():
            on_start(sorted(job.index for job, _ in pool.running.values()))
            for pipe in wait(list(pool.running)):
                yield from pool.receive(pipe, on_retry)  # type: ignore[arg-type]
    finally:
        pool.stop()
        gc.unfreeze()


class _Pool:
    def __init__(self, waiting: list[_Job], work: Callable[[int, Reserve], CaseResult], limit: int) -> None:
        self.running: dict[Connection, tuple[_Job, BaseProcess]] = {}
        self._waiting, self._work, self._limit = waiting, work, limit

    def start_allowed_jobs(self) -> bool:
        """Whether any job is running."""
        for job in list(self._waiting):
            holders = [other for other, _ in self.running.values() if other.reservation]
            if len(self.running) >= self._limit or any(
                other.reservation and other.reservation.alone for other in holders
            ):
                break
            if not job.reservation or not (
                _conflicts(job.reservation, holders) or (job.reservation.alone and self.running)
            ):
                self._waiting.remove(job)
                self._start(job, holders)
        return bool(self.running)

    def receive(
        self, pipe: Connection, on_retry: Callable[[int, CaseResult], None]
    ) -> Iterator[tuple[int, CaseResult]]:
        job, process = self.running[pipe]
        try:
            message = pipe.recv()
        except (EOFError, OSError):
            process.join()
            message = CaseResult(f"its process ended with status {process.exitcode} and no result")
        if isinstance(message, Reservation):
            self._answer(pipe, job, message)
            return
        self._forget(pipe)
        if message.worth_retrying and job.neighbours:
            on_retry(job.index, message)
            self._waiting.append(_Job(job.index, Reservation(alone=True)))
        else:
            yield job.index, message

    def stop(self) -> None:
        """Each job cleans up after itself."""
        for pipe, (_, process) in self.running.items():
            process.terminate()
            pipe.close()
        for _, process in self.running.values():
            process.join()

    def _answer(self, pipe: Connection, job: _Job, reservation: Reservation) -> None:
        # Neighbours that have ended count too, since this job may have seen their objects when it rendered.
        granted = bool(job.reservation) or not _conflicts(reservation, job.neighbours)
        with contextlib.suppress(OSError):
            pipe.send(granted)
        if not granted:
            self._forget(pipe)
            self._waiting.insert(len(self._waiting) if reservation.alone else 0, _Job(job.index, reservation))
        elif not job.reservation:
            job.reservation = reservation
            self._announce(job)

    def _start(self, job: _Job, holders: list[_Job]) -> None:
        job.neighbours = holders
        if job.reservation:
            self._announce(job)
        ours, theirs = multiprocessing.Pipe()
        arguments = (self._work, job.index, theirs, [ours, *self.running])
        process = multiprocessing.get_context("fork").Process(target=_serve, args=arguments)
        process.start()
        self.running[ours] = job, process
        theirs.close()

    def _announce(self, job: _Job) -> None:
        for other, _ in self.running.values():
            if other is not job:
                other.neighbours.append(job)

    def _forget(self, pipe: Connection) -> None:
        self.running.pop(pipe)[1].join()
        pipe.close()


def _conflicts(reservation: Reservation, jobs: list[_Job]) -> bool:
    return any(job.reservation and reservation.conflicts_with(job.reservation) for job in jobs)


def _serve(
    work: Callable[[int, Reserve], CaseResult], index: int, pipe: Connection, inherited: list[Connection]
) -> None:
    def reserve(reservation: Reservation) -> None:
        pipe.send(reservation)
        if not pipe.recv():
            raise Postponed

    for other in inherited:  # or no job would notice that the pool has died
        other.close()
    with contextlib.suppress(Postponed, Interrupted, EOFError, BrokenPipeError):
        pipe.send(work(index, reserve))
