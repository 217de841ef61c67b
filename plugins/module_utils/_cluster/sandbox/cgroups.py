# SPDX-License-Identifier: GPL-3.0-or-later
"""A sandbox's own cgroups, on both versions of the kernel's interface."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Sequence
from pathlib import Path

from . import linux

_TOP = Path("/sys/fs/cgroup")
_NEEDED = ("cpu", "memory", "pids")
_MOST_ROUNDS = 20


def is_version_2() -> bool:
    return (_TOP / "cgroup.controllers").exists()


def planned(name: str) -> list[Path]:
    """Where the cgroups called `name` will be.

    On version 1 they are children of the caller's. On version 2 a cgroup with processes cannot pass controllers
    down, so ours goes beside the host's top-level ones.
    """
    if is_version_2():
        return [_TOP / name]
    folders = []
    for controllers, own in _hierarchies():
        top = _TOP / _mount_name(controllers)
        # A container is shown only its own part of the hierarchy, while /proc gives the whole path.
        parent = top / own.lstrip("/") if (top / own.lstrip("/")).is_dir() else top
        if (parent / "cgroup.procs").exists():
            folders.append(parent / name)
    return folders


def create(folders: Sequence[Path]) -> None:
    for folder in folders:
        if is_version_2():
            _vacate_top()
            _pass_down(_TOP, _NEEDED)
        folder.mkdir()
        for setting in () if is_version_2() else ("cpuset.cpus", "cpuset.mems"):
            if (folder / setting).exists():
                (folder / setting).write_text((folder.parent / setting).read_text())


def join(folders: Sequence[Path]) -> None:
    for folder in folders:
        (folder / "cgroup.procs").write_text("0")


def mount_own(target: Path) -> None:
    """Mount the cgroups at `target`. In a new cgroup namespace that shows only the sandbox's own."""
    if is_version_2():
        linux.mount("cgroup2", target, "cgroup2")
        (target / "init").mkdir()
        join([target / "init"])
        _pass_down(target, (target / "cgroup.controllers").read_text().split())
        return
    linux.mount("tmpfs", target, "tmpfs", options="mode=755")
    for controllers, _ in _hierarchies():
        name = _mount_name(controllers)
        if not controllers or not (_TOP / name).is_dir():
            continue
        (target / name).mkdir()
        linux.mount("cgroup", target / name, "cgroup", options=("none," if "=" in controllers else "") + controllers)
        for alias in name.split(",") if "," in name else ():
            (target / alias).symlink_to(name)


def remove(folders: Sequence[Path], timeout: float = 60) -> None:
    """Remove cgroups whose processes are dead or dying."""
    deadline = time.monotonic() + timeout
    while left := [folder for folder in folders if folder.exists()]:
        if time.monotonic() > deadline:
            raise OSError(f"the cgroup {left[0]} still has processes")
        for folder in left:
            for path, _, _ in os.walk(folder, topdown=False):
                with contextlib.suppress(OSError):
                    os.rmdir(path)
        time.sleep(0.02)


def _hierarchies() -> list[tuple[str, str]]:
    rows = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    return [(controllers, path) for _, controllers, path in rows]


def _mount_name(controllers: str) -> str:
    return controllers.removeprefix("name=") or "unified"


def _vacate_top() -> None:
    """In a container the top cgroup is an ordinary one, which passes controllers down only while it has no process.

    Its processes move to a child, under the same limits, as they do in a container that runs Docker.
    """
    if not (_TOP / "cgroup.type").exists():  # the machine's real top has no such file
        return
    for _ in range(_MOST_ROUNDS):  # a process may start another before it is moved
        for pid in (_TOP / "cgroup.procs").read_text().split():
            (_TOP / "init").mkdir(exist_ok=True)
            with contextlib.suppress(ProcessLookupError):
                (_TOP / "init/cgroup.procs").write_text(pid)


def _pass_down(folder: Path, controllers: Sequence[str]) -> None:
    control = folder / "cgroup.subtree_control"
    missing = [name for name in controllers if name not in control.read_text().split()]
    if missing:
        control.write_text(" ".join(f"+{name}" for name in missing))
