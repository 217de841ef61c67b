# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding codes of scenarios."""

from __future__ import annotations

CODES: dict[str, str] = {
    "scenario-step-failed": "A step of a scenario did not see what it expects.",
    "scenario-cleanup-incomplete": "Something that a scenario created could not be removed.",
}
