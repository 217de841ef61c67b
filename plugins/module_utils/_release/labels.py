# SPDX-License-Identifier: GPL-3.0-or-later
"""The labels by which we know our own revisions. Helm writes them with the revision, before it creates any object."""

from __future__ import annotations

import hashlib
import os
import socket
import time
from typing import Literal

from .._clients.helm.history import Revision

# A `trial` release is removed by the run that made it or by the next run. A `kept` one is removed only on request.
Use = Literal["trial", "kept", "lasting"]

USE = "seatrial.k8s/use"
CHART = "seatrial.k8s/chart"
POST_RENDERED = "post-rendered"  # the value of CHART where a digest of the files would not say what was installed
VAULTED = "seatrial.k8s/vaulted"
PREREQUISITE = "seatrial.k8s/prerequisite"
ADOPTED = "seatrial.k8s/adopted"  # the install took over objects that already existed
HOST = "seatrial.k8s/host"
UNTIL = "seatrial.k8s/until"
# Helm copies labels to later revisions, whoever makes them. So each of these holds the number of the revision meant.
REVISION = "seatrial.k8s/revision"
ROLLBACK = "seatrial.k8s/rollback"  # helm rollback takes no labels, so this is put on the revision before
FAILED_JOB = "seatrial.k8s/failed-job"  # a Job of the revision failed, and may have removed itself since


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
    """None for a release that is absent or that we never touched. One that someone else changed last is lasting."""
    if ends_with_our_rollback(history):
        return history[-2].labels.get(USE)
    use = history[-1].labels.get(USE) if history else None
    return "lasting" if use and not made_by_us(history[-1]) else use


def is_throwaway(history: list[Revision]) -> bool:
    return use_of(history) in ("trial", "kept")


def made_by_us(revision: Revision) -> bool:
    return revision.labels.get(REVISION) == str(revision.number)


def had_failed_job(revision: Revision) -> bool:
    return revision.labels.get(FAILED_JOB) == str(revision.number)


def ends_with_ours(history: list[Revision]) -> bool:
    return made_by_us(history[-1]) or ends_with_our_rollback(history)


def seconds_busy_elsewhere(revision: Revision) -> float:
    """How long a run on another host may still be working on the revision, if it could not take the Lease."""
    until = revision.labels.get(UNTIL, "")
    elsewhere = revision.pending and revision.labels.get(HOST) != _this_host() and until.isdigit()
    return max(0.0, int(until) - time.time()) if elsewhere else 0.0


def ends_with_our_rollback(history: list[Revision]) -> bool:
    if len(history) < 2 or made_by_us(history[-1]):
        return False
    return history[-2].labels.get(ROLLBACK) == str(history[-1].number)


def _this_host() -> str:
    return hashlib.sha256(f"{socket.gethostname()}/{os.geteuid()}".encode()).hexdigest()[:16]
