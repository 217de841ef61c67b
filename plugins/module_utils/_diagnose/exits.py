# SPDX-License-Identifier: GPL-3.0-or-later
"""Noticing that a container has exited while its pod's status still says that it runs.

The status is a second or more late, and much later on a busy node. A followed log ends at once.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from .._base.objects import Object, controller_of, dig, each, epoch, grouped, name_of, namespace_of, uid_of
from .._clients.kube.client import KubeClient
from .._judge.facts.service_ports import is_probed
from .._judge.facts.workloads import is_ready, statuses_of

# A container without probes is Ready from its start, even if its program fails at once. So it must reach an uptime.
UPTIME_SECONDS = 5
_STEP_UPTIME_SECONDS = 1  # where further steps follow, and wait for many pods in turn
_ANSWER_SECONDS = 0.15  # for the kubelet to end the log of a container that has exited
STATUS_SECONDS = 20  # a followed log can also end for other reasons, so it counts only until the status can be there
MOST_LOGS = 24


def unprobed_containers(spec: Object) -> set[str]:
    return {container["name"] for container in each(spec, "containers") if not is_probed(container)}


def unprobed_statuses(pod: Object) -> list[Object]:
    names = unprobed_containers(pod["spec"])
    return [status for status in statuses_of(pod) if status["name"] in names]


def start_of(status: Object) -> float | None:
    """None unless the status says that the container runs."""
    return epoch(dig(status, "state", "running", "startedAt"))


def seconds_short_of(uptime: float, status: Object, now: float) -> float:
    """`now` is by the cluster's clock. A start time is cut to whole seconds, so the start may be a second later."""
    started = start_of(status)
    return 0 if started is None else max(0, uptime + 1 - max(0, now - started))


class Exits:
    """It asks once about each run of a container."""

    def __init__(self, client: KubeClient) -> None:
        self._client = client
        self._log_ended_at: dict[str, float] = {}  # by container ID; -inf if it has not

    def follow_logs(self, containers: list[tuple[Object, Object]], seconds: float = 0) -> None:
        """Each container is given as its pod and its status. Of a long list, only the first are followed."""
        # The kubelet looks at a container when a request begins, and then once a second. So a short request comes last.
        limits = [seconds, _ANSWER_SECONDS] if seconds > _ANSWER_SECONDS else [_ANSWER_SECONDS]

        def follow(pod: Object, status: Object) -> None:
            run, container = _running_id(status), (namespace_of(pod), name_of(pod), status["name"])
            if run and run not in self._log_ended_at:
                has_ended = any(self._client.log_ends(*container, limit) for limit in limits)
                self._log_ended_at[run] = time.monotonic() if has_ended else -math.inf

        with ThreadPoolExecutor(MOST_LOGS) as pool:
            list(pool.map(lambda pair: follow(*pair), containers[:MOST_LOGS]))

    def follow_unprobed(self, pods: Iterable[Object], uptime: float | None = None) -> None:
        """Until each container without probes, or one of its replicas, has reached the uptime."""
        containers = [(pod, status) for pod in filter(is_ready, pods) for status in unprobed_statuses(pod)]
        if not containers:
            return
        uptime, now = uptime or _STEP_UPTIME_SECONDS, self._client.transport.server_time()
        replicas = grouped(
            ((controller_of(pod).get("uid", uid_of(pod)), status["name"]), seconds_short_of(uptime, status, now))
            for pod, status in containers
        )
        self.follow_logs(containers, max(map(min, replicas.values())))

    def hidden_in(self, pod: Object) -> bool:
        """Whether a container has exited that the status shows as running."""
        ends = (self._log_ended_at.get(_running_id(status), -math.inf) for status in statuses_of(pod))
        return any(time.monotonic() - end < STATUS_SECONDS for end in ends)


def _running_id(status: Object) -> str:
    """A container gets a new ID each time that it starts."""
    return str(status.get("containerID", "")) if dig(status, "state", "running") else ""
