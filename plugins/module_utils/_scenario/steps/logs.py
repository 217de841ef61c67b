# SPDX-License-Identifier: GPL-3.0-or-later
"""The logs step."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from ..._base.findings import ObjectRef
from ..._base.objects import Object, epoch, is_terminating, name_of, namespace_of, uid_of
from ..._clients.kube.errors import ApiError
from ..._clients.kube.streams import MAX_OUTPUT
from ..._judge.wording import title
from ..context import Context
from ..history import ContainerRun, History, is_kubelet_error, readable_runs
from ..matching import in_words, matches, text_patterns
from ..model import NotCheckable, Observation, passed, unmet
from .pods import chosen_container, container_statuses, pod_target, pods_behind

_SHOWN_LINES = 5
_LAST_LINES_SECONDS = 5  # a pod that is deleted at once is gone before its containers have stopped


@dataclass(frozen=True)
class _Line:
    pod: str
    container: str
    line: str


def read_logs(context: Context) -> Observation:
    reader = _Reader(context)
    return context.waiter.poll(reader.probe)


def follow(context: Context) -> History | None:
    """`excludes` is also about the pods and containers that are gone when the step runs."""
    if "excludes" not in context.args:
        return None
    select = partial(pods_behind, context, terminating_too=True)
    return History(context.waiter, select, context.client, context.args.get("container"))


class _Reader:
    """Reads each container's log onward from where it stopped, and keeps only the lines that matter."""

    def __init__(self, context: Context) -> None:
        self._context, self._history = context, context.history
        self._wanted, self._unwanted = text_patterns(context.args), context.args.get("excludes", [])
        # A line from before the scenario does not show that a step had an effect, but it does break `excludes`.
        self._wanted_since, self._unwanted_since = context.since("start"), context.since("all")
        self._since = self._unwanted_since if self._unwanted else self._wanted_since
        self._read_up_to: dict[ContainerRun, float] = {}
        self._seen: dict[ContainerRun, float | None] = {}  # the runs that were read, with their start
        self._pods: dict[str, Object] = {}  # by uid
        self._hits: dict[tuple[str, int], _Line] = {}  # by the pod's uid and the pattern's index
        self._offending: list[tuple[Object, str]] = []
        self._latest: list[_Line] = []
        self._masked: dict[_Line, str] = {}

    def probe(self) -> Observation:
        context = self._context
        everyone = pods_behind(context, terminating_too=True)
        unread = [pod for pod in everyone if not self._read_pod(pod)]
        pods = [pod for pod in everyone if not is_terminating(pod)]
        if self._history:
            self._read_history(self._history, set(map(uid_of, pods)))
        expected = self._expectation()
        if self._offending:
            pod, raw = self._offending[0]
            line = context.client.quotable(raw, pod)
            return unmet(f"{title(pod)} logged: {line}", expected, line, ObjectRef.of(pod), final=True)
        if not pods:
            return unmet(f"{pod_target(context)} has no pod", expected, "no pod")
        waiting = [pod for pod in unread if pod in pods]
        if waiting and self._unwanted:
            return unmet(f"{title(waiting[0])} has no log yet", expected, "no log", ObjectRef.of(waiting[0]))
        seen = self._verdict(pods, expected)
        if seen.holds and self._unwanted:
            self._require_whole_logs()
        return seen

    def _read_history(self, history: History, current_pods: set[str]) -> None:
        """The saved logs of the runs that the kubelet no longer has."""
        history.catch_up()
        self._pods = {**history.objects, **self._pods}
        deadline = time.monotonic() + _LAST_LINES_SECONDS
        for run, saved in list(history.logs.items()):
            pod = history.objects[run.pod_uid]
            if run.pod_uid in current_pods and run in readable_runs(self._pods[run.pod_uid]):
                continue
            if run not in self._seen:
                saved.ended.wait(max(0, deadline - time.monotonic()))
            for moment, line in _timed_lines(saved.text):
                self._check_unwanted(pod, moment, line)
            if not saved.is_broken and history.has_log_of(run):
                self._seen[run] = saved.run.started

    def _require_whole_logs(self) -> None:
        if self._history and self._history.error:
            raise NotCheckable(f"the pods could not be followed through the scenario: {self._history.error}")
        for uid, pod in self._pods.items():
            # After an upgrade the old pod may still be listed, while the kubelet has already removed its log.
            if self._history and uid in self._history.leaving:
                continue
            for newest in readable_runs(pod, self._context.args.get("container")):
                for number in range(newest.number, -1, -1) if not newest.previous else ():
                    run = ContainerRun(newest.pod_uid, newest.container, number)
                    if run not in self._seen:
                        raise NotCheckable(
                            f"the log of run {number + 1} of the container {run.container} in {title(pod)} is "
                            "gone, so `excludes` cannot see all of it; `since: start` limits it to the scenario"
                        )
                    if (self._seen[run] or float("inf")) <= self._unwanted_since:
                        break

    def _verdict(self, pods: list[Object], expected: str) -> Observation:
        groups = [[pod] for pod in pods] if self._context.args.get("every") else [pods]
        for group in groups:
            for index, pattern in enumerate(self._wanted):
                if not any((uid_of(pod), index) in self._hits for pod in group):
                    who = title(group[0]) if len(group) == 1 else f"{len(group)} pods"
                    actual = [f"{line.pod}: {self._quotable(line)}" for line in self._latest] or "nothing was logged"
                    observed = f"no line from {who} has {in_words([pattern])}{self._period()}"
                    return unmet(observed, expected, actual, ObjectRef.of(group[0]))
        if not self._wanted:
            return passed(f"no line from {len(pods)} pods has {in_words(self._unwanted)}")
        last = len(self._wanted) - 1
        hit = next(self._hits[uid_of(pod), last] for pod in pods if (uid_of(pod), last) in self._hits)
        found = re.search(self._context.args.get("matches", ""), hit.line)
        value: dict[str, Any] = {**asdict(hit), "groups": list(found.groups()) if found else []}
        return passed(f"Pod {hit.pod} logged: {self._quotable(hit)}", value)

    def _quotable(self, line: _Line) -> str:
        """Remembered, as masking reads the pod's Secrets and the step asks again and again."""
        if line not in self._masked:
            pod = next(pod for pod in self._pods.values() if name_of(pod) == line.pod)
            self._masked[line] = self._context.client.quotable(line.line, pod)
        return self._masked[line]

    def _period(self) -> str:
        return "" if self._context.args.get("since", "start") != "start" else " since the scenario began"

    def _expectation(self) -> str:
        parts = (("a line with", self._wanted), ("no line with", self._unwanted))
        return ", and ".join(f"{words} {in_words(patterns)}" for words, patterns in parts if patterns)

    def _read_pod(self, pod: Object) -> bool:
        """False while a container has no log to read."""
        wanted = self._context.args.get("container")
        names = {chosen_container(pod, wanted)} if wanted else set(container_statuses(pod))
        self._pods[uid_of(pod)] = pod
        for run in readable_runs(pod, wanted):
            if self._read(pod, run):
                self._seen[run] = run.started
                names -= set() if run.previous else {run.container}
        return bool(container_statuses(pod)) and not names

    def _read(self, pod: Object, run: ContainerRun) -> bool:
        while True:
            start = self._read_up_to.get(run, self._since)
            try:
                text = self._context.client.raw_logs(
                    namespace_of(pod),
                    name_of(pod),
                    run.container,
                    previous=str(run.previous).lower(),
                    timestamps="true",
                    sinceTime=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(max(start, 1))),
                    limitBytes=MAX_OUTPUT,
                )
            except ApiError as error:
                if error.status == 403:
                    raise
                return False
            if is_kubelet_error(text):
                return False
            for moment, line in _timed_lines(text):
                if moment >= start:
                    self._read_up_to[run] = max(moment, self._read_up_to.get(run, 0))
                    self._check_wanted(run.pod_uid, moment, _Line(name_of(pod), run.container, line))
                    self._check_unwanted(pod, moment, line)
            if len(text.encode()) < MAX_OUTPUT:
                return True
            if int(self._read_up_to.get(run, start)) == int(start):
                raise NotCheckable(f"{title(pod)} logs more than {MAX_OUTPUT // 2**20} MiB in a second")
            self._context.waiter.check_stop()

    def _check_wanted(self, pod_uid: str, moment: float, line: _Line) -> None:
        if moment < self._wanted_since:
            return
        if line not in self._latest:
            self._latest = [*self._latest[1 - _SHOWN_LINES :], line]
        for index, pattern in enumerate(self._wanted):
            if matches(pattern, line.line):
                self._hits.setdefault((pod_uid, index), line)

    def _check_unwanted(self, pod: Object, moment: float, line: str) -> None:
        is_due = moment >= self._unwanted_since and not self._offending
        if is_due and any(matches(pattern, line) for pattern in self._unwanted):
            self._offending.append((pod, line))


def _timed_lines(text: str) -> Iterator[tuple[float, str]]:
    for raw in text.split("\n"):
        stamp, _, line = raw.partition(" ")
        if (second := epoch(stamp)) is not None:
            fraction = re.search(r"\.[0-9]+", stamp)
            yield second + float(fraction[0] if fraction else 0), line.rstrip("\r")
