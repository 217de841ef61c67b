# SPDX-License-Identifier: GPL-3.0-or-later
"""Replicas that are not Ready on purpose, because another replica is the leader."""

from __future__ import annotations

import re

from ..._base.objects import Object, dig, name_of
from ..messages.log_lines import is_fault
from .container_state import containers_in, unready_containers
from .view import View
from .workloads import Workload, allowed_startup_seconds

_ELECTION = re.compile(r"\blease\b|leader|stand-?by|election", re.IGNORECASE)
_LAST_LINES = 20


def standby_pods(view: View, workload: Workload) -> set[int]:
    """The `id` of each pod whose log shows that it waits for a Lease, while a Ready pod of the workload holds one."""

    def find() -> set[int]:
        groups = workload.pod_groups if workload.ready_pods else []
        waiting = {id(pod) for pods in groups if _waits_for_election(view, workload, pods) for pod in pods}
        return waiting if waiting and _has_leader(view, workload) else set()

    return view.cached(("standbys", workload.key), find)


def has_only_standbys_left(view: View, workload: Workload) -> bool:
    """Most followers do become Ready, so each has had the time that its probes allow."""
    waited = (container.running_for for container in unready_containers(workload))
    has_waited = all(seconds >= allowed_startup_seconds(workload) for seconds in waited if seconds is not None)
    return has_waited and 0 < len(standby_pods(view, workload)) == len(workload.unready_pods)


def _waits_for_election(view: View, workload: Workload, pods: list[Object]) -> bool:
    unready = [container for container in containers_in(workload, pods) if not container.status.get("ready")]
    if not unready or any(c.has_crashed or c.running_for is None or c.is_init for c in unready):
        return False
    for container in unready:
        lines = [line.text for line in view.log(container)]
        if not any(map(_ELECTION.search, lines)) or any(map(is_fault, lines[-_LAST_LINES:])):
            return False
    return True


def _has_leader(view: View, workload: Workload) -> bool:
    """The leader must be of the current revision: a rollout whose new pod waits for the old one's Lease is stuck."""
    current = {name_of(pod) for owner in workload.current_owners for pod in workload.pods_of(owner)}
    leaders = current & set(map(name_of, workload.ready_pods))
    holders = (str(dig(lease, "spec", "holderIdentity")) for lease in view.all("Lease", workload.namespace))
    return any(re.split("[_.]", holder)[0] in leaders or holder.rsplit("-", 5)[0] in leaders for holder in holders)
