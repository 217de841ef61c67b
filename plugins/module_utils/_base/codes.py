# SPDX-License-Identifier: GPL-3.0-or-later
"""The finding codes that a report adds."""

from __future__ import annotations

RUN_STOPPED = "run-stopped"
CODES: dict[str, str] = {
    RUN_STOPPED: "A task failed before it could judge anything: bad input, a missing program or no cluster.",
}
