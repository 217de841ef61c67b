# SPDX-License-Identifier: GPL-3.0-or-later
"""The ways in which an action ends early."""

from __future__ import annotations

from typing import TypeVar

T = TypeVar("T")


class SeatrialError(Exception):
    """A fault that the user can fix. The message is one sentence: the cause, then the next step."""


class Unavailable(SeatrialError):
    """A cluster or a repository gives no usable answer. The task fails, but its verdict is `incomplete`."""


class Interrupted(BaseException):
    """SIGINT, SIGTERM or SIGHUP arrived. It is not an `Exception`, so that only clean-up code sees it."""


def present(value: T | None) -> T:
    """For what an earlier step must have set. Unlike `assert`, it holds under `python -O`."""
    if value is None:
        raise AssertionError("a value that an earlier step sets is missing")
    return value
