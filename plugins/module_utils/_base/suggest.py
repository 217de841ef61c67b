# SPDX-License-Identifier: GPL-3.0-or-later
"""The near miss for a word that was not found."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


def nearest(word: str, candidates: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_folded = {candidate.lower(): candidate for candidate in sorted(candidates) if candidate != word}
    matches = difflib.get_close_matches(word.lower(), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def did_you_mean(word: str, candidates: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing."""
    match = nearest(word, candidates)
    return f" Did you mean '{match}'?" if match else ""
