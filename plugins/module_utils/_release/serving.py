# SPDX-License-Identifier: GPL-3.0-or-later
"""The diagnosis of a ready release, with a connection to each port of its Services."""

from __future__ import annotations

import time

from .._base.findings import Gap, has_errors
from .._base.objects import name_of
from .._base.progress import progress
from .._diagnose.api import diagnose_ready
from .._diagnose.connections import Connector
from .._judge.facts.service_ports import Endpoint, ServicePort, tried_ports
from .._judge.facts.view import View
from .._snapshot.scope import Scope
from .release import Release
from .stage import StageReport

_PORT_CODES = ("service-port-dead", "service-port-mismatch", "listens-on-loopback", "service-selects-too-much")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 3.0
_RESULTS = {"accepted": "accepts connections", "loopback": "listens on loopback only", "dead": "accepts nothing"}


def check_serving(release: Release, scope: Scope) -> tuple[StageReport, list[Endpoint]]:
    """The report, and the endpoints that accept connections.

    A pod without a readinessProbe is Ready before its program listens, so a dead port is tried again.
    """
    context, connector = release.context, Connector(release.client)
    started, pause = time.monotonic(), _FIRST_PAUSE
    while True:
        waited = time.monotonic() - started
        diagnosis = diagnose_ready(release.client, scope, context.redactor, connector)
        findings = [finding for finding in diagnosis.findings if finding.object.kind != "HelmRelease"]
        standing, view = context.options.waivers.standing(findings), View(diagnosis.snapshot)
        ports = tried_ports(view)
        starting = [port for port in ports if _may_still_start(release, view, port, waited)]
        others = [finding for finding in standing if finding.code not in _PORT_CODES]
        if not starting or len(others) == len(standing) or has_errors(others):
            report = _describe(ports).absorb(StageReport(findings=findings, gaps=list(diagnosis.not_checked)))
            return report, [endpoint for port in ports for endpoint in port.endpoints if endpoint.state == "accepted"]
        progress(f"waiting for {starting[0]} to accept connections")
        time.sleep(pause)
        pause = min(pause * 1.5, _LONGEST_PAUSE)


def _may_still_start(release: Release, view: View, port: ServicePort, waited: float) -> bool:
    return any(
        max(waited, endpoint.seconds_ready(view)) < min(endpoint.seconds_to_start, release.timeout)
        for endpoint in port.endpoints
        if endpoint.state in ("loopback", "dead")
    )


def _describe(ports: list[ServicePort]) -> StageReport:
    report = StageReport()
    report.gaps += [Gap(str(port), port.reason) for port in ports if port.state == "unknown"]
    report.not_covered += [Gap(str(port), port.reason) for port in ports if port.state == "untried"]
    rows = ((name_of(port.service), port.port.get("port"), _RESULTS.get(port.state, "not tried")) for port in ports)
    report.add_table("Connections", ("Service", "Port", "Result"), rows)
    return report
