# SPDX-License-Identifier: GPL-3.0-or-later
"""Time-outs as users write them: seconds, or a Go duration."""

from __future__ import annotations

import re

from .errors import SeatrialError

_UNITS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "m": 60.0, "h": 3600.0}
_NUMBER = r"(?:[0-9]{1,12}(?:\.[0-9]*)?|\.[0-9]+)"
_PART = re.compile(f"({_NUMBER})({'|'.join(_UNITS)})")


def parse_duration(value: object, what: str = "timeout") -> float:
    text = str(value).strip()
    if re.fullmatch(_NUMBER, text):
        return float(text)
    if text and not _PART.sub("", text):
        return sum(float(number) * _UNITS[unit] for number, unit in _PART.findall(text))
    raise SeatrialError(f"{what} is '{value}', which is not a duration: give seconds (300) or a value such as 1m30s.")


def format_duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes >= 2 else f"{round(seconds)} s"
