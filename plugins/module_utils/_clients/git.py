# SPDX-License-Identifier: GPL-3.0-or-later
"""The git commit of a folder, for reports, and the files of a tag."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from .._base.files import write_atomically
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


def clone_tag(repository: str, tag: str, folder: str, destination: Path) -> str:
    """Downloads only the files in `folder`, and returns the commit. No hook runs, and git asks for no password."""
    # Inside a git hook, variables such as GIT_DIR and GIT_INDEX_FILE would lead git to the user's own repository.
    local = run(["git", "rev-parse", "--local-env-vars"], doing="Running git").stdout.split()
    unset = [word for name in local if not name.startswith("GIT_CONFIG") for word in ("-u", name)]
    git = ["env", *unset, "GIT_TERMINAL_PROMPT=0", "git", "-c", f"core.hooksPath={os.devnull}"]
    doing = f"Cloning {repository}"
    clone = ["clone", "--quiet", "--depth=1", "--filter=blob:none", "--no-checkout", f"--branch={tag}"]
    run([*git, *clone, "--", repository, destination], doing=doing)
    write_atomically(destination / ".git/info/sparse-checkout", f"/{folder}/\n")
    settings = ["-c", "core.sparseCheckout=true", "-c", "core.sparseCheckoutCone=false", "-c", "core.autocrlf=false"]
    run([*git, *settings, "read-tree", "-mu", "HEAD"], doing=doing, cwd=destination)
    return run([*git, "rev-parse", "HEAD"], doing=doing, cwd=destination).stdout.strip()
