# SPDX-License-Identifier: GPL-3.0-or-later
"""The git commit of a folder, for reports."""

from __future__ import annotations

import shutil
from pathlib import Path

from .._base.process import run


def commit_of(folder: Path) -> str | None:
    """With `-dirty` if the folder differs from it. None if git does not track the folder."""
    if not folder.is_dir() or not shutil.which("git"):
        return None
    if not run(["git", "ls-files", "--", "."], cwd=folder).stdout:
        return None
    head = run(["git", "rev-parse", "--verify", "--quiet", "HEAD"], cwd=folder).stdout.strip()
    changes = run(["git", "--no-optional-locks", "status", "--porcelain", "--", "."], cwd=folder).stdout
    return f"{head}-dirty" if head and changes else head or None
