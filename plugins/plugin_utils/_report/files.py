# SPDX-License-Identifier: GPL-3.0-or-later
"""The files of a report, and reading a stored one."""

from __future__ import annotations

import contextlib
import json
from pathlib import Path

from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.files import read_text
from .assemble import REPORT, Data
from .html_page import render_html
from .junit import render_junit
from .labels import Labels
from .markdown import render_markdown

NAMES = {"markdown": "report.md", "html": "report.html", "junit": "junit.xml", "json": "report.json"}
NAMES["patch"] = "explore.patch"  # only where the explore stage has proven a fix


def render_all(report: Data) -> dict[str, bytes]:
    labels = Labels(report["language"])
    texts = {
        "markdown": render_markdown(report, labels),
        "html": render_html(report, labels),
        "junit": render_junit([report], report["title"]),
        "json": as_json(report),
    }
    return as_bytes({**texts, "patch": patch} if (patch := report.get("explore", {}).get("patch")) else texts)


def remove_earlier_patch(folder: Path) -> None:
    """Only the one that belongs to the report in this folder, as that is about to be replaced."""
    patch = folder / NAMES["patch"]
    with contextlib.suppress(OSError, SeatrialError, KeyError):
        if patch.read_bytes().decode(errors="replace") == load_report(folder / NAMES["json"])["explore"]["patch"]:
            patch.unlink()


def as_json(report: Data) -> str:
    return json.dumps(report, indent=2, ensure_ascii=False) + "\n"


def as_bytes(texts: dict[str, str]) -> dict[str, bytes]:
    """A lone surrogate has no UTF-8 form; its backslash form is the same character in JSON."""
    return {name: text.encode("utf-8", "backslashreplace") for name, text in texts.items()}


def load_report(path: Path) -> Data:
    return REPORT.loads(read_text(path, "report"), path, REPORT.stamp)
