# SPDX-License-Identifier: GPL-3.0-or-later
"""The names of the stages."""

from __future__ import annotations

from .._base.errors import SeatrialError
from .._base.suggest import did_you_mean

STAGES = ("lint", "render", "images", "preflight", "install", "health", "test", "upgrade", "uninstall")
READING_STAGES = STAGES[:4]
RELEASE_STAGES = STAGES[4:]
CHARTLESS_STAGES = ("health", "test", "uninstall")  # they work from Helm's record of the release


def read_stages(asked: list[str]) -> tuple[str, ...]:
    words = [word for entry in asked for word in entry.split()]
    for word in words:
        if word not in STAGES:
            hint = did_you_mean(word, STAGES)
            raise SeatrialError(f"There is no stage '{word}': choose from {', '.join(STAGES)}.{hint}")
    if not words:
        raise SeatrialError(f"stages is empty, so nothing would be checked: choose from {', '.join(STAGES)}.")
    return tuple(stage for stage in STAGES if stage in words)
