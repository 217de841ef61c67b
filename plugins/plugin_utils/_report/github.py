# SPDX-License-Identifier: GPL-3.0-or-later
"""A summary's findings as annotations, and its page as the job summary, on GitHub Actions."""

from __future__ import annotations

import contextlib
import os

from ...module_utils._base.ci_commands import escape_ci_commands
from ...module_utils._base.errors import SeatrialError
from .assemble import Data
from .blocks import visible
from .suite_pages import summary_markdown

_SUMMARY_LIMIT = 2**20


def annotation_lines(summary: Data) -> list[str]:
    """One for each fault and place: GitHub shows ten of each level, and a chart's cases mostly share their faults."""
    lines: dict[object, str] = {}
    for finding in summary["findings"]:
        place = finding.get("location") or {}
        title = " in ".join(filter(None, (finding["code"], finding.get("case"))))
        properties = ",".join(f"{key}={_property(value)}" for key, value in {**place, "title": title}.items())
        message = _message(escape_ci_commands(f"{finding['summary']}\nFix: {finding['fix']['description']}"))
        key = (finding["severity"], finding["code"], *place.values(), "line" in place or finding["summary"])
        lines.setdefault(key, f"::{finding['severity']} {properties}::{message}")
    return list(lines.values())


def append_job_summary(summary: Data, path: str) -> None:
    room = _SUMMARY_LIMIT
    with contextlib.suppress(OSError):
        room -= os.path.getsize(path)
    try:
        with open(path, "a", encoding="utf-8", errors="backslashreplace") as file:
            # Without links: the cases' reports are an artifact, which has no address yet.
            file.write(summary_markdown(summary, "", max(room - 1, 2**14)) + "\n")
    except OSError as error:
        raise SeatrialError(f"The job summary {path} cannot be written ({error.strerror}).") from error


def _message(text: object) -> str:
    return visible(text).replace("%", "%25").replace("\n", "%0A")


def _property(text: object) -> str:
    return _message(text).replace(":", "%3A").replace(",", "%2C")
