# SPDX-License-Identifier: GPL-3.0-or-later
"""How a Job ended after it has removed itself through ttlSecondsAfterFinished. Its events outlive it."""

from __future__ import annotations

import contextlib

from .._base.findings import Evidence, Finding, Fix, ObjectRef
from .._base.objects import Object, dig, name_of
from .._clients.kube.discovery import EVENTS
from .._clients.kube.errors import ApiError
from .._clients.kube.watcher import Watch, Watches
from .._judge.health.state import Health, explain
from .monitor import PodLogs
from .release import Release

_FAILURES = (
    "BackoffLimitExceeded",
    "DeadlineExceeded",
    "PodFailurePolicy",
    "MaxFailedIndexesExceeded",
    "FailedIndexes",
)


def removes_itself(obj: Object, within: float) -> bool:
    seconds = dig(obj, "spec", "ttlSecondsAfterFinished")
    return obj.get("kind") == "Job" and isinstance(seconds, int) and seconds <= within


class JobResults:
    """With `only_new`, `failures` leaves out the Jobs of the same names that ran before now."""

    def __init__(self, release: Release, jobs: list[ObjectRef], watches: Watches, only_new: bool = False) -> None:
        self._jobs = jobs
        self._findings: dict[ObjectRef, Finding] = {}
        self._events: dict[str, Watch] = {}
        for namespace in {job.namespace for job in jobs}:
            with contextlib.suppress(ApiError):  # then the result of a Job that is gone is unknown
                self._events[namespace] = watches.of(EVENTS, namespace, field_selector="involvedObject.kind=Job")
        self._logs = PodLogs(release.client, jobs, watches)
        self._earlier = {_job_uid(event) for job in jobs for event in self._events_of(job)} if only_new else set()

    def result(self, job: ObjectRef) -> Health | None:
        """None if no event tells."""
        for event in self._events_of(job):
            if event.get("reason") == "Completed":
                return Health("ready", "completed, and has removed itself")
            if event.get("reason") in _FAILURES:
                return Health("failed", explain(event), terminal=True)
        return None

    def follow_logs(self) -> None:
        """Call this often, so that the log of each new pod is read before the pod is deleted."""
        self._logs.follow()

    def failures(self) -> list[Finding]:
        new = (job for job in self._jobs if self._earlier.isdisjoint(map(_job_uid, self._events_of(job))))
        return [self.finding(job, result) for job in new if (result := self.result(job)) and result.state == "failed"]

    def finding(self, job: ObjectRef, result: Health) -> Finding:
        if job not in self._findings:
            self._findings[job] = self._describe(job, result)
        return self._findings[job]

    def _describe(self, job: ObjectRef, result: Health) -> Finding:
        tail = self._logs.finish().get(job.name, "").strip().splitlines()[-10:]
        summary = f"Job {job.name} failed ({result.message.rstrip('.')})"
        summary += f", and its log ends with: {tail[-1][:300]}" if tail else "."
        fix = Fix("Correct what made it fail. To look at its pods, raise its ttlSecondsAfterFinished.")
        evidence = (Evidence(job, "log", "\n".join(tail)),) if tail else ()
        return Finding("job-failed", "error", job, summary, fix, evidence=evidence)

    def _events_of(self, job: ObjectRef) -> list[Object]:
        """Of the latest Job with this name. An event's name ends in the time of its creation."""
        watch = self._events.get(job.namespace)
        events = [item for item in watch.objects() if dig(item, "involvedObject", "name") == job.name] if watch else []
        latest = max(events, key=name_of, default={})
        return [event for event in events if _job_uid(event) == _job_uid(latest)]


def _job_uid(event: Object) -> str:
    return str(dig(event, "involvedObject", "uid"))
