# SPDX-License-Identifier: GPL-3.0-or-later
"""Shows a running module's progress on the controller."""

from __future__ import annotations

import contextlib
import re
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from ansible.utils.display import Display

from ..module_utils._base.ci_commands import escape_ci_commands
from ..module_utils._base.files import scratch_folder
from ..module_utils._base.progress import DONE_MARK

_POLL_SECONDS = 0.2
_NEWS_SECONDS = 3
_REPEAT_SECONDS = 15
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(text: str, color: str | None = None) -> None:
    """Text from a cluster must give no commands to the terminal or to a CI runner."""
    Display().display(escape_ci_commands(_CONTROL_CHARACTERS.sub("\ufffd", text)), color=color)


@contextlib.contextmanager
def showing_progress(label: str, prefix: str = "") -> Iterator[Path]:
    """Yields the file for the module to write to. `label` is shown until it does, and for another host."""
    with scratch_folder() as folder, open(folder / "progress", "w+", encoding="utf-8", errors="replace") as file:
        done = threading.Event()
        follower = threading.Thread(target=_follow, args=(file, label, prefix, done), daemon=True)
        follower.start()
        try:
            yield folder / "progress"
        finally:
            done.set()
            follower.join()


def _follow(file: TextIO, waiting_for: str, prefix: str, done: threading.Event) -> None:
    started = last_shown_at = time.monotonic()
    label, last_shown = waiting_for, ""
    while True:
        finished = done.wait(_POLL_SECONDS)
        for line in file.read().splitlines():
            if line.startswith(DONE_MARK):
                show(f"  {prefix}{line[1:]}")
                waiting_for, last_shown_at = label, time.monotonic()
            else:
                waiting_for = line[1:]
        if finished:
            return
        now = time.monotonic()
        if now - last_shown_at >= (_REPEAT_SECONDS if waiting_for == last_shown else _NEWS_SECONDS):
            show(f"  {prefix}... {waiting_for} ({now - started:.0f} s)", "dark gray")
            last_shown, last_shown_at = waiting_for, now
