# SPDX-License-Identifier: GPL-3.0-or-later
"""Where downloaded programs live, and how two runs share that place."""

from __future__ import annotations

import fcntl
import hashlib
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.progress import progress

_COMPLETE = ".complete-v1"


class ProgramMissing(SeatrialError):
    """A program is not here and could not, or may not, be downloaded."""


@dataclass(frozen=True)
class ProgramSettings:
    """Whether programs may be downloaded, and where to."""

    allow_downloads: bool = True
    cache_dir: str | None = None

    @classmethod
    def from_params(cls, params: Mapping[str, Any], check_mode: bool = False) -> ProgramSettings:
        return cls(params.get("allow_downloads") is not False and not check_mode, params.get("cache_dir"))


def cache_roots(settings: ProgramSettings) -> list[Path]:
    """Every folder to look in, best first. Creates nothing."""
    named = settings.cache_dir or os.environ.get("SEATRIAL_CACHE_DIR")
    usual = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "seatrial"
    if named:
        return [Path(named).expanduser().absolute()]
    roots = [usual] if usual.is_absolute() else []
    return [*roots, _spare_root()] if _is_private(_spare_root()) else roots


def writable_cache(settings: ProgramSettings) -> Path:
    """The folder to write in. With a read-only home, that is a private one among the temporary files."""
    for root in cache_roots(settings):
        if _make_writable(root):
            return root
    named = settings.cache_dir or os.environ.get("SEATRIAL_CACHE_DIR")
    if not named and _make_writable(_spare_root()) and _is_private(_spare_root()):
        return _spare_root()
    raise SeatrialError(f"The cache folder {named or _spare_root()} cannot be written; set cache_dir to one that can.")


def entry_name(parts: Sequence[str]) -> str:
    """A folder name that is readable, and differs whenever any part does."""
    digest = hashlib.sha256("\0".join(parts).encode()).hexdigest()[:10]
    return f"{re.sub(r'[^A-Za-z0-9.]+', '-', parts[0]).strip('-')}-{digest}"


def cached(entry: str, what: str, settings: ProgramSettings, fill: Callable[[Path], None]) -> Path:
    """The cache's folder `entry`, filled on first use. One left half filled by a killed run is filled again."""
    for root in cache_roots(settings):
        if os.path.exists(root / entry / _COMPLETE):
            return root / entry
    if not settings.allow_downloads:
        raise ProgramMissing(f"{what} is not installed and downloads are off; install it, or set allow_downloads.")
    folder = writable_cache(settings) / entry
    with locked(folder.with_name(folder.name + ".lock"), f"waiting for another run to install {what}"):
        if not (folder / _COMPLETE).exists():
            progress(f"installing {what}")
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            (folder / _COMPLETE).touch()
    return folder


@contextmanager
def locked(path: Path, waiting_text: str | None) -> Iterator[None]:
    """Hold an exclusive lock, which the kernel drops if we die. With no text, BlockingIOError in place of a wait."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as handle:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if waiting_text is None:
                raise
            progress(waiting_text)
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield


def _spare_root() -> Path:
    return Path(tempfile.gettempdir()) / f"seatrial-{os.geteuid()}"


def _is_private(folder: Path) -> bool:
    """Anyone can plant a folder in /tmp, and we run what is in ours."""
    try:
        status = folder.lstat()
    except OSError:
        return False
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid() and not status.st_mode & 0o022


def _make_writable(folder: Path) -> bool:
    try:
        folder.mkdir(mode=0o755, parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK | os.X_OK)
