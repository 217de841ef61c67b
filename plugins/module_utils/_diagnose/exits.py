# SPDX-License-Identifier: GPL-3.0-or-later
"""Noticing that a container has exited while its pod's status still says that it runs.

The status is a second or more late, and much later on a busy node. A followed log ends at once.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from .._base.objects import Object, dig, each, name_of, namespace_of
from .._clients.kube.client import KubeClient
from .._judge.facts.service_ports import is_probed
from .._judge.facts.workloads import is_ready, statuses_of

_ANSWER_SECONDS = 0.15  # for the kubelet to end the log of a container that has exited
_STATUS_SECONDS = 20  # a followed log can also end for other reasons, so it counts only until the status can be there
_MOST_LOGS = 24


def unprobed_containers(spec: Object) -> set[str]:
    return {container["name"] for container in each(spec, "containers") if not is_probed(container)}


class Exits:
    """It asks once about each run of a container."""

    def __init__(self, client: KubeClient) -> None:
        self._client = client
        self._log_ended_at: dict[str, float] = {}  # by container ID; -inf if it has not

    def follow_logs(self, containers: list[tuple[Object, Object]], seconds: float = 0) -> None:
        """Each container is given as its pod and its status. Of a long list, only the first are followed."""

        def follow(pod: Object, status: Object) -> None:
            run, limit = _running_id(status), max(seconds, _ANSWER_SECONDS)
            if run and run not in self._log_ended_at:
                has_ended = self._client.log_ends(namespace_of(pod), name_of(pod), status["name"], limit)
                self._log_ended_at[run] = time.monotonic() if has_ended else -math.inf

        with ThreadPoolExecutor(_MOST_LOGS) as pool:
            list(pool.map(lambda pair: follow(*pair), containers[:_MOST_LOGS]))

    def follow_unprobed(self, pods: Iterable[Object]) -> None:
        """A container without probes is Ready from its start, even if its program fails at once."""
        containers = ((pod, status) for pod in filter(is_ready, pods) for status in statuses_of(pod))
        self.follow_logs([(pod, one) for pod, one in containers if one["name"] in unprobed_containers(pod["spec"])])

    def hidden_in(self, pod: Object) -> bool:
        """Whether a container has exited that the status shows as running."""
        ends = (self._log_ended_at.get(_running_id(status), -math.inf) for status in statuses_of(pod))
        return any(time.monotonic() - end < _STATUS_SECONDS for end in ends)


def _running_id(status: Object) -> str:
    """A container gets a new ID each time that it starts."""
    return str(status.get("containerID", "")) if dig(status, "state", "running") else ""
