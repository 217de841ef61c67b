# SPDX-License-Identifier: GPL-3.0-or-later
"""The files that a suite or a host command needs when it runs on another host."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..._base.redact import strings_in
from .discovery import Suite, project_of

_UPWARD_PATH = re.compile(r"(?<![\w./-])(?:\./)?\.\.(?:/[\w.-]+)*")
_LARGEST_SEARCHED = 2**20


def files_of(suites: list[Suite]) -> list[Path]:
    own = [path for suite in suites for path in (suite.config_file, *suite.tests, *suite.excluded) if path]
    return with_references([*own, *(path for suite in suites for path in named_in(suite.config, suite.folder))])


def named_in(value: object, folder: Path) -> list[Path]:
    """The words of a command or a configuration that are relative paths."""
    words = (word for text in strings_in(value) for word in re.findall(r"[\w./-]+", text) if word[0] != "/")
    paths = (Path(os.path.normpath(folder / word)) for word in words if word != ".")
    return [path for path in paths if _belongs(path, folder)]


def with_references(paths: list[Path]) -> list[Path]:
    """With whatever their files name by a path that starts with `../`, and so on."""
    found = list(dict.fromkeys(paths))
    for path in found:
        for file, text in texts_in(path):
            for word in dict.fromkeys(_UPWARD_PATH.findall(text)):
                named = Path(os.path.normpath(file.parent / word))
                if _belongs(named, file.parent) and {named, *named.parents}.isdisjoint(found):
                    found.append(named)
    return found


def texts_in(path: Path) -> Iterator[tuple[Path, str]]:
    for file in (path, *path.rglob("*")):
        if ".git" not in file.parts and file.is_file() and file.stat().st_size < _LARGEST_SEARCHED:
            yield file, file.read_text("utf-8-sig", "replace")


def _belongs(path: Path, start: Path) -> bool:
    """Nothing outside the repository is carried. Where there is none, no folder is that holds `start` itself."""
    project = project_of(start)
    is_inside = project in (path, *path.parents) if project else path not in (start, *start.parents)
    return is_inside and os.path.exists(path)
