# SPDX-License-Identifier: GPL-3.0-or-later
"""The logs step."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from ..._base.findings import ObjectRef
from ..._base.objects import Object, dig, epoch, is_terminating, name_of, namespace_of, uid_of
from ..._clients.kube.errors import ApiError
from ..._clients.kube.streams import MAX_OUTPUT
from ..context import Context, describe
from ..matching import matches
from ..outcome import NotCheckable, Outcome, passed, unmet
from .pods import chosen_container, container_statuses, pod_target, pods_behind
from .text import in_words, text_patterns

_SHOWN_LINES = 5


@dataclass(frozen=True)
class _Line:
    pod: str
    container: str
    line: str


def read_logs(context: Context) -> Outcome:
    reader = _Reader(context)
    return context.waiter.poll(reader.probe)


class _Reader:
    """Reads each container's log onward from where it stopped, and keeps only the lines that matter."""

    def __init__(self, context: Context) -> None:
        self._context, self._since = context, context.since
        self._wanted, self._unwanted = text_patterns(context.args), context.args.get("excludes", [])
        self._read_up_to: dict[tuple[str, str, int], float] = {}  # by pod, container and restart
        self._hits: dict[tuple[str, int], _Line] = {}  # by pod and pattern
        self._offending: list[_Line] = []
        self._latest: list[_Line] = []

    def probe(self) -> Outcome:
        context = self._context
        everyone = pods_behind(context, terminating_too=True)
        unread = [pod for pod in everyone if not self._read_pod(pod)]
        pods = [pod for pod in everyone if not is_terminating(pod)]
        expected = self._expectation()
        if self._offending:
            first = self._offending[0]
            ref = ObjectRef("Pod", first.pod, context.namespace_for(context.target) or "", "v1")
            return unmet(f"Pod {first.pod} logged: {first.line}", expected, first.line, ref, final=True)
        if not pods:
            return unmet(f"{pod_target(context)} has no pod", expected, "no pod")
        waiting = [pod for pod in unread if pod in pods]
        if waiting and self._unwanted:
            return unmet(f"{describe(waiting[0])} has no log yet", expected, "no log", ObjectRef.of(waiting[0]))
        return self._verdict(pods, expected)

    def _verdict(self, pods: list[Object], expected: str) -> Outcome:
        groups = [[pod] for pod in pods] if self._context.args.get("every") else [pods]
        for group in groups:
            for index, pattern in enumerate(self._wanted):
                if not any((name_of(pod), index) in self._hits for pod in group):
                    who = describe(group[0]) if len(group) == 1 else f"{len(group)} pods"
                    actual = [f"{line.pod}: {line.line}" for line in self._latest] or "nothing was logged"
                    observed = f"no line from {who} has {in_words([pattern])}{self._period()}"
                    return unmet(observed, expected, actual, ObjectRef.of(group[0]))
        if not self._wanted:
            return passed(f"no line from {len(pods)} pods has {in_words(self._unwanted)}")
        last = len(self._wanted) - 1
        hit = next(self._hits[name_of(pod), last] for pod in pods if (name_of(pod), last) in self._hits)
        found = re.search(self._context.args.get("matches", ""), hit.line)
        value: dict[str, Any] = {**asdict(hit), "groups": list(found.groups()) if found else []}
        return passed(f"Pod {hit.pod} logged: {hit.line}", value)

    def _period(self) -> str:
        return "" if "since" in self._context.args else " since the scenario began"

    def _expectation(self) -> str:
        parts = (("a line with", self._wanted), ("no line with", self._unwanted))
        return ", and ".join(f"{words} {in_words(patterns)}" for words, patterns in parts if patterns)

    def _read_pod(self, pod: Object) -> bool:
        """False while a container has no log to read."""
        wanted, statuses = self._context.args.get("container"), container_statuses(pod)
        names = [chosen_container(pod, wanted)] if wanted else list(statuses)
        complete = bool(names)
        for name in names:
            status = statuses.get(name, {})
            restarts = status.get("restartCount", 0)
            if dig(status, "lastState", "terminated") and not dig(status, "state", "waiting"):
                self._read(pod, name, restarts - 1, previous=True)
            complete &= bool(status) and self._read(pod, name, restarts)
        return complete

    def _read(self, pod: Object, container: str, restart: int, previous: bool = False) -> bool:
        key = (uid_of(pod), container, restart)
        while True:
            start = self._read_up_to.get(key, self._since)
            try:
                text = self._context.client.raw_logs(
                    namespace_of(pod),
                    name_of(pod),
                    container,
                    previous=str(previous).lower(),
                    timestamps="true",
                    sinceTime=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(max(start, 1))),
                    limitBytes=MAX_OUTPUT,
                )
            except ApiError as error:
                if error.status == 403:
                    raise
                return False
            for moment, line in _timed_lines(text):
                if moment >= start:
                    self._read_up_to[key] = moment
                    self._consider(_Line(name_of(pod), container, line))
            if len(text.encode()) < MAX_OUTPUT:
                return True
            if int(self._read_up_to.get(key, start)) == int(start):
                raise NotCheckable(f"{describe(pod)} logs more than {MAX_OUTPUT // 2**20} MiB in a second")
            self._context.waiter.check_stop()

    def _consider(self, line: _Line) -> None:
        if line not in self._latest:
            self._latest = [*self._latest[1 - _SHOWN_LINES :], line]
        for index, pattern in enumerate(self._wanted):
            if matches(pattern, line.line):
                self._hits.setdefault((line.pod, index), line)
        if not self._offending and any(matches(pattern, line.line) for pattern in self._unwanted):
            self._offending.append(line)


def _timed_lines(text: str) -> Iterator[tuple[float, str]]:
    for raw in text.split("\n"):
        stamp, _, line = raw.partition(" ")
        if (second := epoch(stamp)) is not None:
            fraction = re.search(r"\.[0-9]+", stamp)
            yield second + float(fraction[0] if fraction else 0), line.rstrip("\r")
