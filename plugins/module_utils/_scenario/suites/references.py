# SPDX-License-Identifier: GPL-3.0-or-later
"""The files that a suite or a host command needs when it runs on another host."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..._base.redact import strings_in
from .discovery import Suite, project_of

_WORD = re.compile(r"[\w./*-]+")
# In a script, `$HERE/` and `$(dirname "$0")/` most often stand for its own folder.
_COMPUTED_FOLDER = re.compile(r'(?:\$\w+|[)}])"?/')
_PLAINLY_A_PATH = re.compile(r"\.\.|[./]\w")
_LARGEST_SEARCHED = 2**20


def files_of(suites: list[Suite]) -> list[Path]:
    found: list[Path] = []
    for suite in suites:
        settings = {key: value for key, value in suite.config.items() if key != "testDirs"}
        found += with_references([*suite.tests, *suite.excluded, *named_in(settings, suite.folder)], suite.folder)
        found += [suite.config_file] if suite.config_file else []
    return found


def words_in(value: object) -> list[str]:
    """Of a command, a script or a configuration: those that may be relative paths."""
    words = (word for text in strings_in(value) for word in _WORD.findall(_COMPUTED_FOLDER.sub(" ./", text)))
    return [word for word in dict.fromkeys(words) if word[0] != "/" and word.strip("*")]


def named_in(value: object, folder: Path) -> list[Path]:
    return _existing(words_in(value), folder)


def with_references(paths: list[Path], start: Path) -> list[Path]:
    """With whatever their files name by a path from their own folder, or from `start`, where commands run."""
    found = list(dict.fromkeys(paths))
    for path in found:
        for file, text in texts_in(path):
            words = [word for word in words_in(text) if _PLAINLY_A_PATH.search(word)]
            from_start = [] if file.suffix in (".yaml", ".yml") else [word for word in words if word[:2] != ".."]
            for named in (*_existing(words, file.parent), *_existing(from_start, start)):
                if {named, *named.parents}.isdisjoint(found):
                    found.append(named)
    return found


def texts_in(path: Path) -> Iterator[tuple[Path, str]]:
    for file in (path, *path.rglob("*")):
        if ".git" not in file.parts and file.is_file() and file.stat().st_size < _LARGEST_SEARCHED:
            yield file, file.read_text("utf-8-sig", "replace")


def _existing(words: list[str], folder: Path) -> list[Path]:
    patterns = (os.path.normpath(os.path.join(glob.escape(str(folder)), word)) for word in words)
    return [path for pattern in patterns for path in map(Path, sorted(glob.glob(pattern))) if _belongs(path, folder)]


def _belongs(path: Path, start: Path) -> bool:
    """Nothing outside the repository is carried. Where there is none, no folder above `start` is."""
    project = project_of(start)
    return project in (path, *path.parents) if project else path not in start.parents
