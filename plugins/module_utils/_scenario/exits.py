# SPDX-License-Identifier: GPL-3.0-or-later
"""Noticing that a container without probes has exited, while its pod's status still calls it Ready."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from .._base.objects import Object, dig, each, name_of, namespace_of
from .._clients.kube.client import KubeClient
from .._judge.facts.service_ports import is_probed
from .._judge.facts.workloads import is_ready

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

    def look_at(self, pods: Iterable[Object]) -> None:
        running = [(pod, status) for pod in filter(is_ready, pods) for status in _running_unprobed(pod)]

        def follow_log(pod: Object, status: Object) -> None:
            if status["containerID"] not in self._log_ended_at:
                has_ended = self._client.log_ends(namespace_of(pod), name_of(pod), status["name"], _ANSWER_SECONDS)
                self._log_ended_at[status["containerID"]] = time.monotonic() if has_ended else -math.inf

        with ThreadPoolExecutor(_MOST_LOGS) as pool:
            list(pool.map(lambda pair: follow_log(*pair), running[:_MOST_LOGS]))

    def hidden_in(self, pod: Object) -> bool:
        """Whether a container has exited that the status shows as running."""
        ends = (self._log_ended_at.get(status["containerID"], -math.inf) for status in _running_unprobed(pod))
        return any(time.monotonic() - end < _STATUS_SECONDS for end in ends)


def _running_unprobed(pod: Object) -> list[Object]:
    names, statuses = unprobed_containers(pod["spec"]), each(pod, "status", "containerStatuses")
    return [one for one in statuses if one["name"] in names and one.get("containerID") and dig(one, "state", "running")]
