# SPDX-License-Identifier: GPL-3.0-or-later
"""ServiceMonitors and PodMonitors of a release that would scrape nothing."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.fields import numbered
from ..._base.objects import each, labels_of, mapping
from ..._base.redact import MASK
from ..._base.selectors import format_selector, selects
from ..._snapshot.install import Rendered
from ..facts.view import View
from ..rule import BEFORE_INSTALL, Cause, rule
from ..wording import listed

CODES = {"monitor-matches-nothing": "A ServiceMonitor or PodMonitor misses its target's labels, namespace or port."}

_SERVICE_MONITOR = "ServiceMonitor.monitoring.coreos.com"
_POD_MONITOR = "PodMonitor.monitoring.coreos.com"


@rule(BEFORE_INSTALL)
def idle_monitors(view: View) -> Iterator[Cause]:
    """A monitor may be meant for what an operator or another release makes, so it is judged only beside its target."""
    install = view.install
    for monitor in install.of_kind(_SERVICE_MONITOR, _POD_MONITOR):
        selector, spaces = mapping(monitor.obj, "spec", "selector"), mapping(monitor.obj, "spec", "namespaceSelector")
        candidates = install.workloads if monitor.kind == _POD_MONITOR else install.of_kind("Service")
        matching = [item for item in candidates if selects(selector, labels_of(item.pod_template or item.obj))]
        watched = spaces.get("matchNames") or [monitor.namespace]
        targets = [item for item in matching if spaces.get("any") or item.namespace in watched]
        meant = matching or [item for item in candidates if item.name == monitor.name]
        if targets:
            yield from _unknown_ports(monitor, targets)
        elif meant and MASK not in str([selector, spaces]):
            part, why = "selector", f"lacks the labels {format_selector(selector)}"
            if matching:
                part, why = "namespaceSelector", f"is in namespace {meant[0].namespace}"
            yield Cause(
                "monitor-matches-nothing",
                monitor.obj,
                f"{monitor.title} selects nothing in the release, so nothing is scraped: {meant[0].title} {why}.",
                f"Make its {part} match {meant[0].title}.",
                affected=[item.obj for item in meant],
                severity="warning",
                confidence="likely",
                field=("spec", part),
            )


def _unknown_ports(monitor: Rendered, targets: list[Rendered]) -> Iterator[Cause]:
    names = [port.get("name") for item in targets for port in item.container_ports or each(item.obj, "spec", "ports")]
    part = "podMetricsEndpoints" if monitor.kind == _POD_MONITOR else "endpoints"
    for index, endpoint in numbered(monitor.obj, "spec", part):
        if endpoint.get("port") and endpoint["port"] not in (*names, MASK):
            yield Cause(
                "monitor-matches-nothing",
                monitor.obj,
                f"{monitor.title} scrapes the port named {endpoint['port']}, but the ports of "
                f"{listed(item.title for item in targets)} are named: {listed(filter(None, names))}.",
                "Give the name of one of those ports.",
                affected=[item.obj for item in targets],
                severity="warning",
                identity=(monitor.key, index),
                field=("spec", part, index, "port"),
            )
