# SPDX-License-Identifier: GPL-3.0-or-later
"""Failures that the cases beside it may have caused, so that a case deserves another try alone."""

from __future__ import annotations

import os

_NO_ROOM = {
    "host-port-taken",
    "insufficient-resources",
    "node-port-clash",
    "node-unhealthy",
    "pod-affinity-unmet",
    "pod-rejected",
    "quota-exceeded",
}
_TOO_SLOW = {"container-restarted", "object-not-ready", "probe-failing", "probe-kills"}
_OVERLOADED = 2


def load_per_core() -> float:
    """Of this host, which in CI runs the cluster too."""
    return os.getloadavg()[0] / (os.cpu_count() or 1)


def may_be_crowded_out(error_codes: set[str], load: float) -> bool:
    return bool(error_codes) and error_codes <= _NO_ROOM | (_TOO_SLOW if load > _OVERLOADED else set())
