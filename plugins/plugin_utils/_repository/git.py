# SPDX-License-Identifier: GPL-3.0-or-later
"""What git knows of a repository. Nothing in the repository is changed, its index included."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.process import last_lines, run

_FETCH_ALL = "fetch all history (fetch-depth: 0 on GitHub Actions, GIT_DEPTH: 0 on GitLab, git fetch --unshallow)"


def top_folder(folder: Path) -> Path:
    """Of the repository that holds `folder`; else `folder` itself."""
    return next((place for place in (folder, *folder.parents) if os.path.lexists(place / ".git")), folder)


def remote_url(folder: Path, remote: str) -> str:
    """Empty where there is no such remote, no repository or no git."""
    with contextlib.suppress(SeatrialError):
        return run(["git", "ls-remote", "--get-url", "--", remote], cwd=folder).stdout.strip() if remote else ""
    return ""


class Git:
    def __init__(self, folder: Path) -> None:
        self.top = top_folder(folder)
        found = run(["git", "rev-parse", "--is-shallow-repository"], cwd=folder)
        if found.returncode:
            raise SeatrialError(
                f"git cannot read {folder} ({last_lines(found.stderr, 4)}): run in a clone, or test all charts or a "
                "list of them, without upgrade."
            )
        self._is_shallow = found.stdout.strip() == "true"

    def commit(self, name: str, role: str) -> str:
        found = run(["git", "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"], cwd=self.top)
        if not found.returncode:
            return found.stdout.strip()
        if self._is_shallow:
            raise SeatrialError(
                f"The clone is shallow and lacks {name}, {role}, so there is no merge base: {_FETCH_ALL}."
            )
        branches = self._ask("for-each-ref", "--count=8", "--format=%(refname:lstrip=2)", "refs/remotes").split()
        raise SeatrialError(
            f"The clone has no {name}, {role}: fetch it, or correct the name "
            f"(its remote branches: {', '.join(branches) or 'none'})."
        )

    def merge_base(self, target: str, since: str) -> str:
        commits = self.commit(target, "the target branch"), self.commit(since, "the revision in `since`")
        found = run(["git", "merge-base", *commits], cwd=self.top)
        if found.returncode:
            cure = f", as the clone is shallow: {_FETCH_ALL}" if self._is_shallow else ": correct the target branch"
            raise SeatrialError(f"{since} and {target} have no merge base{cure}.")
        return found.stdout.strip()

    def changed_since(self, commit: str) -> list[Path]:
        """In the working tree. A moved file has changed in both places."""
        names = self._ask("diff", "--name-only", "--no-renames", "--no-relative", "-z", commit, "--").split("\0")
        return [self.top / name for name in names if name]

    def untracked(self, name: str) -> list[Path]:
        found = self._ask("ls-files", "--others", "--exclude-standard", "-z", "--", f"*/{name}").split("\0")
        return [self.top / path for path in found if path]

    def file_at(self, commit: str, path: Path) -> str | None:
        found = run(["git", "cat-file", "blob", f"{commit}:{os.path.relpath(path, self.top)}"], cwd=self.top)
        return None if found.returncode else found.stdout

    def export(self, commit: str, folder: Path) -> Path:
        """The commit's files, in a new folder. `git archive` would leave out those marked export-ignore."""
        apart = {"GIT_INDEX_FILE": str(folder / "index")}
        git = ["git", "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"]
        for words in (["read-tree", commit], ["checkout-index", "--all", f"--prefix={folder / 'tree'}/"]):
            run([*git, *words], doing="Reading the target branch", env=apart, cwd=self.top)
        return folder / "tree"

    def _ask(self, *words: str) -> str:
        return run(["git", "--no-optional-locks", *words], doing=f"git {words[0]}", cwd=self.top).stdout
