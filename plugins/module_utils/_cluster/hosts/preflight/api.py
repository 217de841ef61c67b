# SPDX-License-Identifier: GPL-3.0-or-later
"""Preflight: the facts of all hosts, judged before any is changed."""

from __future__ import annotations

from ...._base.findings import Finding, Gap
from ..layout import Layout
from . import machine, network, ownership, software
from .software import AskRegistries


def judge(layout: Layout, ask_registries: AskRegistries) -> tuple[list[Finding], list[Gap]]:
    findings = [*ownership.unreachable_hosts(layout.run), *ownership.foreign_clusters(layout)]
    if layout.run.state != "present" or not layout.nodes:
        return findings, []
    # On a host of another cluster, whatever else is wrong follows from that.
    foreign = {finding.object.name for finding in findings}
    found = [
        *ownership.conflicts(layout),
        *machine.check(layout),
        *network.check(layout),
        *software.check(layout, ask_registries),
    ]
    findings += [one for one in found if isinstance(one, Finding) and one.object.name not in foreign]
    return findings, list(dict.fromkeys(one for one in found if isinstance(one, Gap)))
