# SPDX-License-Identifier: GPL-3.0-or-later
"""Progress lines. A module cannot stream, so it appends them to a file that its action plugin follows."""

from __future__ import annotations

import contextlib
import os

from .redact import Redactor

PROGRESS_FILE_VARIABLE = "SEATRIAL_PROGRESS_FILE"
WAITING_MARK = "~"
DONE_MARK = "+"

_redactor = Redactor()


def redact_with(redactor: Redactor) -> None:
    global _redactor  # noqa: PLW0603 - one module run per process
    _redactor = redactor


def progress(text: str) -> None:
    """Say what is being waited for. Call it freely: it is shown only when the wait lasts."""
    _write(WAITING_MARK, text)


def milestone(text: str) -> None:
    """Say that a stage or scenario has ended. It is always shown."""
    _write(DONE_MARK, text)


def _write(mark: str, text: str) -> None:
    path = os.environ.get(PROGRESS_FILE_VARIABLE)
    if not path:
        return
    line = mark + _redactor.data(text).replace("\n", " ") + "\n"
    # Without O_CREAT: after an interrupt nobody is left to remove the file.
    with contextlib.suppress(OSError), open(os.open(path, os.O_WRONLY | os.O_APPEND), "wb") as file:
        file.write(line.encode("utf-8", "replace"))
