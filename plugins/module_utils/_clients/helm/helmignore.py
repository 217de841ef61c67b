# SPDX-License-Identifier: GPL-3.0-or-later
"""Which of a chart's files Helm leaves out."""

from __future__ import annotations

from fnmatch import fnmatchcase
from pathlib import Path


def ignore_rules(chart: Path) -> list[str]:
    path = chart / ".helmignore"
    lines = map(str.strip, path.read_text(errors="replace").splitlines()) if path.is_file() else ()
    return [*(line for line in lines if line and not line.startswith("#")), "templates/.?*"]


def is_ignored(rules: list[str], path: str, is_folder: bool) -> bool:
    """As in Helm, a rule with `!` ignores whatever it does not match."""
    for rule in rules:
        pattern = rule.removeprefix("!").rstrip("/").replace("[^", "[!")
        steps = pattern.lstrip("/").split("/")
        names = path.split("/") if "/" in pattern else path.split("/")[-1:]
        matches = len(steps) == len(names) and all(map(fnmatchcase, names, steps))
        if (matches and (is_folder or not rule.endswith("/"))) != rule.startswith("!"):
            return True
    return False


def is_packaged(rules: list[str], file: Path) -> bool:
    """`file` starts at the chart, and is left out with any of its folders."""
    return not any(is_ignored(rules, path.as_posix(), path != file) for path in (file, *file.parents) if path.name)
