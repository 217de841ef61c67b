# SPDX-License-Identifier: GPL-3.0-or-later
"""The release's pods as a table, so that a reviewer sees what really ran."""

from __future__ import annotations

from .._base.objects import Object, dig, each, name_of, namespace_of, pod_template
from .._clients.kube.discovery import PODS
from .._clients.kube.errors import ApiError
from .._judge.health.assess import assess
from .objects import runs
from .release import Release
from .stage import StageReport


def pod_table(release: Release) -> StageReport:
    """It is empty if the pods cannot be read, which the health stage reports as a gap."""
    report, history = StageReport(), release.history()
    items = [item for item in history[-1].content.resources if pod_template(item.obj)] if history else []
    workloads = [obj for _, obj in release.cluster.live(items, release.namespace, [])]
    try:
        pods = [pod for space in sorted(set(map(namespace_of, workloads))) for pod in release.client.list(PODS, space)]
    except ApiError:
        return report
    rows = [_row(pod) for pod in pods if any(runs(workload, pod) for workload in workloads)]
    report.add_table("Pods", ("Pod", "Ready", "State", "Restarts", "Node"), rows)
    return report


def _row(pod: Object) -> tuple[object, ...]:
    containers = each(pod, "status", "containerStatuses")
    ready = f"{sum(bool(status.get('ready')) for status in containers)}/{len(each(pod, 'spec', 'containers'))}"
    restarts = sum(status.get("restartCount", 0) for status in containers)
    return name_of(pod), ready, assess(pod).message, restarts, dig(pod, "spec", "nodeName") or "-"
