# SPDX-License-Identifier: GPL-3.0-or-later
"""Watching whether the containers of a release stay up."""

from __future__ import annotations

import contextlib
import math
import threading
import time
from collections.abc import Iterator
from typing import NamedTuple

from .._base.errors import SeatrialError
from .._base.findings import Evidence, Finding, Fix, Gap, ObjectRef, Severity
from .._base.objects import (
    Object,
    dig,
    each,
    is_terminating,
    mapping,
    name_of,
    namespace_of,
    pod_template,
    uid_of,
)
from .._base.progress import progress
from .._clients.helm.rendered import RenderedRelease
from .._clients.kube.discovery import PODS
from .._clients.kube.errors import ApiError
from .._clients.kube.watcher import Watches
from .._diagnose.exits import UPTIME_SECONDS, Exits, seconds_short_of, start_of
from .._judge.facts.service_ports import Endpoint, is_probed
from .._judge.facts.workloads import statuses_of
from .._judge.messages.log_lines import fatal_lines, is_fault, parse_log
from .._judge.wording import counted, kubectl, quoted
from .objects import runs
from .release import Release

Counts = dict[str, int]  # of restarts, by pod UID and container name
_RETRY_ON_PURPOSE = ("Job", "CronJob")


class _Container(NamedTuple):
    workload: Object
    pod: Object
    status: Object

    @property
    def key(self) -> str:
        return f"{uid_of(self.pod)}/{self.status['name']}"

    @property
    def started(self) -> float | None:
        return start_of(self.status)

    def is_shown_to_work(self, accepting: list[Endpoint]) -> bool:
        """By a probe, or by a connection to it or to one of its replicas."""
        name, spec = self.status["name"], self.pod["spec"]
        probed = filter(is_probed, each(spec, "initContainers") + each(spec, "containers"))
        serving = (end.container for end in accepting if runs(self.workload, end.pod))
        return any(container.get("name") == name for container in (*probed, *serving))

    @property
    def ending(self) -> Object:
        return mapping(self.status, "state", "terminated") or mapping(self.status, "lastState", "terminated")

    @property
    def exits(self) -> int:
        """restartCount rises only when the container starts again, and a back-off delays that."""
        is_down = not self.status.get("ready") and not mapping(self.status, "state", "running")
        may_complete = (
            self.pod["spec"].get("restartPolicy") != "Always" and dig(self.pod, "status", "phase") != "Failed"
        )
        has_exited = is_down and self.ending and (self.ending.get("exitCode") or not may_complete)
        return int(self.status.get("restartCount", 0)) + (1 if has_exited else 0)


def _statuses_to_count(pod: Object) -> list[Object]:
    """A bare Pod that runs to its end counts as ready while it runs, and may fail afterwards."""
    policy, ordinary = pod["spec"].get("restartPolicy"), each(pod, "status", "containerStatuses")
    if policy == "Always":
        return statuses_of(pod)
    # The phase changes some time after the containers have ended, and not at all while one of them runs.
    failed = [status for status in ordinary if dig(status, "state", "terminated", "exitCode")]
    if dig(pod, "status", "phase") == "Failed":
        return failed or statuses_of(pod)
    return ordinary if policy == "OnFailure" else failed


class Restarts:
    """The long-running containers of a release. Those whose pod has been deleted are remembered."""

    def __init__(
        self, release: Release, content: RenderedRelease, watches: Watches, earlier: Restarts | None = None
    ) -> None:
        self.gaps: list[Gap] = []
        self._release, self._watches = release, watches
        self._seen: dict[str, _Container] = earlier._seen if earlier else {}
        items = [item for item in content.resources if pod_template(item.obj) and item.kind not in _RETRY_ON_PURPOSE]
        self._workloads = [obj for _, obj in release.cluster.live(items, release.namespace, self.gaps)]
        self._pods = []
        for namespace in set(map(namespace_of, self._workloads)):
            try:
                self._pods.append(watches.of(PODS, namespace))
            except ApiError as error:
                self.gaps.append(Gap(f"restarts in namespace {namespace}", error.message))

    def counts(self) -> Counts:
        return {key: container.exits for key, container in self._containers().items()}

    def states(self) -> dict[str, tuple[int, float | None]]:
        """These change when a container exits, and also when it starts again."""
        return {key: (container.exits, container.started) for key, container in self._containers().items()}

    def rose_above(self, baseline: Counts) -> bool:
        return any(count > baseline.get(key, 0) for key, count in self.counts().items())

    def watch_start_up(self, accepting: list[Endpoint], baseline: Counts) -> None:
        """Until each container that nothing has shown to work is some seconds old, or one has exited."""
        unproven = [container for container in self._running() if not container.is_shown_to_work(accepting)]
        if not unproven:
            return
        youngest = unproven[0]
        seconds = seconds_short_of(UPTIME_SECONDS, youngest.status, self._release.client.transport.server_time())
        deadline = time.monotonic() + seconds
        why = f"seeing whether container {youngest.status['name']}, which has no probe, stays up"
        progress(why)
        self._wait_for_exits(unproven, seconds)
        self.watch_for(deadline - time.monotonic(), baseline, why)

    def catch_up(self) -> None:
        """Until the pods' statuses show each exit that has happened by now."""
        self._wait_for_exits(self._running())

    def watch_for(self, seconds: float, baseline: Counts, why: str) -> bool:
        """Whether a container restarted or ended in that time."""
        deadline = time.monotonic() + seconds

        def restarted() -> bool:
            progress(f"{why}, {max(0, deadline - time.monotonic()):.0f} s left")
            return self.rose_above(baseline)

        return self._watches.wait_until(restarted, seconds)

    def watch_in_background(self) -> threading.Event:
        """Until the event is set. A crash then counts even if a scenario or a rollout deletes the pod afterwards."""
        stop = threading.Event()

        def look() -> bool:
            self._containers()
            return stop.is_set()

        def watch() -> None:
            with contextlib.suppress(SeatrialError):
                self._watches.wait_until(look, math.inf)

        threading.Thread(target=watch, daemon=True).start()
        return stop

    def since(self, baseline: Counts, severity: Severity) -> list[Finding]:
        """One finding for each container of each workload."""
        findings = {}
        for key, container in self._containers().items():
            if (count := container.exits - baseline.get(key, 0)) > 0:
                name = name_of(container.workload), container.status["name"]
                findings[name] = self._finding(container, count, severity)
        return list(findings.values())

    def _containers(self) -> dict[str, _Container]:
        now = (_Container(owner, pod, status) for owner, pod in self._live_pods() for status in _statuses_to_count(pod))
        self._seen = seen = {**self._seen, **{container.key: container for container in now}}
        return seen

    def _running(self) -> list[_Container]:
        """By their status, the youngest first."""
        now = (_Container(owner, pod, status) for owner, pod in self._live_pods() for status in statuses_of(pod))
        return sorted((container for container in now if container.started), key=lambda c: -(c.started or 0))

    def _live_pods(self) -> Iterator[tuple[Object, Object]]:
        """Each with its workload."""
        for pod in (pod for watch in self._pods for pod in watch.objects() if not is_terminating(pod)):
            if workload := next((workload for workload in self._workloads if runs(workload, pod)), None):
                yield workload, pod

    def _wait_for_exits(self, containers: list[_Container], seconds: float = 0) -> None:
        """Until the pods' statuses show the exits that happen within that time."""
        exits = Exits(self._release.client)
        exits.follow_logs([(container.pod, container.status) for container in containers], seconds)
        self._watches.wait_until(
            lambda: not any(exits.hidden_in(pod) for _, pod in self._live_pods()), self._release.timeout
        )

    def _finding(self, container: _Container, count: int, severity: Severity) -> Finding:
        (workload, pod, status), ending = container, container.ending
        how = f" (last: {ending.get('reason')}, exit code {ending.get('exitCode')})" if ending else ""
        when = "and so does not stay up" if severity == "error" else "while the release started"
        subject = f"Container {status['name']} of {workload['kind']} {name_of(workload)}"
        restarts = pod["spec"].get("restartPolicy") != "Never"
        what, flags = (f"restarted {counted(count, 'time')}", ["--previous"]) if restarts else ("ended", [])
        summary = f"{subject} {what}{how} {when}."
        command = kubectl(namespace_of(pod), "logs", name_of(pod), "-c", status["name"], *flags)
        fix = Fix("Find in its log why it ended.", (command,))
        log, previous = "", None if mapping(status, "state", "terminated") else "true"
        with contextlib.suppress(ApiError):
            log = self._release.client.logs(
                namespace_of(pod), name_of(pod), status["name"], previous=previous, tailLines=5
            ).strip()
        log = self._release.context.redactor.text(log)  # before it is cut
        if reason := next(filter(is_fault, fatal_lines(parse_log(log))), ""):
            summary += f" Before it ended, its log said {quoted(reason)}."
        ref, affected = ObjectRef.of(workload), (ObjectRef.of(pod),)
        evidence = (Evidence(affected[0], "log", log[-1000:]),) if log else ()
        return Finding("container-restarted", severity, ref, summary, fix, affected=affected, evidence=evidence)
