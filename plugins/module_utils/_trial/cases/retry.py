# SPDX-License-Identifier: GPL-3.0-or-later
"""Which failures the other cases may have caused, and what a second try keeps of the first."""

from __future__ import annotations

import os
from typing import Any

_NO_ROOM = {
    "host-port-taken",
    "insufficient-resources",
    "node-port-clash",
    "node-unhealthy",
    "pod-affinity-unmet",
    "pod-rejected",
    "quota-exceeded",
}
# A container that exits by itself is never in this set: a crash is the chart's fault under any load.
_TOO_SLOW = {"object-not-ready", "probe-failing", "probe-kills"}
_OVERLOADED = 2  # the load average for each core


def load_per_core() -> float:
    """Of this host, which in CI runs the cluster too."""
    return os.getloadavg()[0] / (os.cpu_count() or 1)


def neighbours_may_cause(error_codes: set[str], load: float) -> bool:
    excusable = _NO_ROOM | _TOO_SLOW if load > _OVERLOADED else _NO_ROOM
    return bool(error_codes) and error_codes <= excusable


def from_first_try(findings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The first try's errors and restarts, for the report of the second. A lack of room is only a note."""
    return [
        {
            **finding,
            "severity": "info" if finding["code"] in _NO_ROOM else "warning",
            "summary": f"This case was tried again alone. In its first try, beside other cases: {finding['summary']}",
        }
        for finding in findings
        if finding["severity"] == "error" or finding["code"] == "container-restarted"
    ]
