# SPDX-License-Identifier: GPL-3.0-or-later
"""The labels by which we know our own revisions. Helm writes them with the revision, before any object."""

from __future__ import annotations

import hashlib
import os
import socket
import time
from typing import Literal

from .._clients.helm.history import Revision

# A `trial` release is removed by the run that made it or by the next; a `kept` one only on request.
Use = Literal["trial", "kept", "lasting"]

USE = "seatrial.k8s/use"
REVISION = "seatrial.k8s/revision"  # Helm copies labels to later revisions, whoever makes them
CHART = "seatrial.k8s/chart"
VAULTED = "seatrial.k8s/vaulted"
PREREQUISITE = "seatrial.k8s/prerequisite"
HOST = "seatrial.k8s/host"
UNTIL = "seatrial.k8s/until"


def revision_labels(use: Use, number: int, chart_digest: str, vaulted: bool, timeout: float) -> dict[str, str]:
    return {
        USE: use,
        REVISION: str(number),
        CHART: chart_digest,
        VAULTED: str(vaulted).lower(),
        HOST: _this_host(),
        UNTIL: str(int(time.time() + timeout)),
    }


def use_of(history: list[Revision]) -> str | None:
    """None for a release that is absent or that we never touched."""
    return history[-1].labels.get(USE) if history else None


def made_by_us(revision: Revision) -> bool:
    return revision.labels.get(REVISION) == str(revision.number)


def ends_with_ours(history: list[Revision]) -> bool:
    """A rollback takes no labels, so ours is known by the failed upgrade before it."""
    *earlier, last = history
    rolls_ours_back = last.status == "pending-rollback" and bool(earlier) and made_by_us(earlier[-1])
    return made_by_us(last) or rolls_ours_back or use_of(history) == "trial"


def seconds_busy_elsewhere(revision: Revision) -> float:
    """How long a run on another host may still be working on it. On this host, the lock tells."""
    until = revision.labels.get(UNTIL, "")
    elsewhere = revision.pending and revision.labels.get(HOST) != _this_host() and until.isdigit()
    return max(0.0, int(until) - time.time()) if elsewhere else 0.0


def _this_host() -> str:
    return hashlib.sha256(f"{socket.gethostname()}/{os.geteuid()}".encode()).hexdigest()[:16]
