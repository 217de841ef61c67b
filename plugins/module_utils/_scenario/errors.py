# SPDX-License-Identifier: GPL-3.0-or-later
"""Errors in a scenario's text, with the path of keys that locates them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator

from .._base.errors import SeatrialError
from .._base.fields import FieldPath
from .._base.suggest import nearest


class InvalidScenario(SeatrialError):
    """`path` grows as the error leaves each `at`; the loader turns it into a line."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path: FieldPath = path


@contextlib.contextmanager
def at(*path: str | int) -> Iterator[None]:
    try:
        yield
    except InvalidScenario as error:
        error.path = (*path, *error.path)
        raise
    except SeatrialError as error:
        raise InvalidScenario(str(error), *path) from error


def unknown(what: str, word: object, valid: Iterable[str], *path: str | int) -> InvalidScenario:
    words = sorted(valid)
    near = nearest(str(word), words)
    advice = f"did you mean '{near}'?" if near else f"use one of {', '.join(words)}."
    return InvalidScenario(f"unknown {what} '{word}'; {advice}", *path)
