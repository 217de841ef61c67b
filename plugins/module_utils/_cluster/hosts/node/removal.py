# SPDX-License-Identifier: GPL-3.0-or-later
"""Undoing what the host's record lists, and nothing else. Every step can be repeated."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import signal
from pathlib import Path

from ...._base.errors import SeatrialError
from ...._base.process import run
from ..programs import installed
from . import firewall, kubeadm, network, packages, runtime, system
from .record import HOME, PLUGIN_FOLDERS, RECORD, HostRecord


def remove(record: HostRecord) -> list[str]:
    """Returns the packages that stay because others have come to need them."""
    record.update(removing=True)
    _stop_pods(record)
    _remove_images(record)
    for unit, before in record.units.items():
        run(["systemctl", "stop", unit])
        if not before["enabled"]:
            run(["systemctl", "disable", "--no-reload", unit])
    _end_shims(record)
    network.disconnect(record)
    firewall.close_opened(record)
    empty_tracked_folders(record)
    restore_files(record)
    packages.remove(record)
    _restore_system(record)
    _delete(Path(runtime.STATE))
    for path in set(HOME.iterdir()) - {RECORD}:
        _delete(path)
    RECORD.unlink()
    with contextlib.suppress(OSError):  # it may be a mount point
        HOME.rmdir()
    return record.packages


def _stop_pods(record: HostRecord) -> None:
    if record.started and installed("kubeadm"):
        if record.own_runtime:  # only a running containerd can stop its pods
            run(["systemctl", "start", runtime.UNIT])
        kubeadm.reset(record)
        run(["systemctl", "stop", "kubepods*.slice"])  # with the systemd driver, the cgroups are units
        for group in sorted(_pod_cgroups(), reverse=True):
            with contextlib.suppress(OSError):
                os.rmdir(group)
        record.update(started=False, joined=False)


def _pod_cgroups() -> list[str]:
    tops = [top for pattern in ("kubepods*", "*/kubepods*") for top in Path("/sys/fs/cgroup").glob(pattern)]
    return [folder for top in tops for folder, _, _ in os.walk(top)]


def _remove_images(record: HostRecord) -> None:
    """Those of our own containerd go with its folder."""
    if not record.own_runtime:
        store = runtime.ImageStore(record.settings["runtime"], record.socket, own=False)
        for reference in set(record.images) - set(record.kept_images):
            store.remove(reference)


def _end_shims(record: HostRecord) -> None:
    """A shim outlives its containerd. Ours are those that name its socket."""
    for process in Path("/proc").glob("[0-9]*") if record.own_runtime else ():
        words = system.text_of(process / "cmdline").split("\0")
        if "containerd-shim" in words[0] and record.socket in words and "k8s.io" in words:
            with contextlib.suppress(OSError):
                os.kill(int(process.name), signal.SIGKILL)


def empty_tracked_folders(record: HostRecord) -> None:
    for folder in record.claimed.keys() - PLUGIN_FOLDERS:
        for entry in set(os.listdir(folder) if os.path.isdir(folder) else ()) - set(record.claimed[folder]):
            _delete(Path(folder, entry))
    for path in map(Path, sorted(record.plugin_files, reverse=True)):
        if path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)
        elif not any(path.iterdir()):
            _delete(path)


def restore_files(record: HostRecord) -> None:
    for path, earlier in record.files.items():
        if not earlier:
            Path(path).unlink(missing_ok=True)
        elif os.path.lexists(earlier):
            Path(path).unlink(missing_ok=True)
            shutil.copy2(earlier, path, follow_symlinks=False)


def _restore_system(record: HostRecord) -> None:
    for folder in sorted(record.folders, reverse=True):
        with contextlib.suppress(OSError):  # what others have put there since keeps it
            os.rmdir(folder)
    for name, value in record.sysctls.items():
        if system.text_of(f"/proc/sys/{name}").strip() not in (value, ""):
            Path("/proc/sys", name).write_text(value)
    run(["systemctl", "daemon-reload"], doing="Reloading systemd")
    for unit, before in record.units.items():
        run(["systemctl", "reset-failed", unit])
        if before["active"]:
            run(["systemctl", "start", "--no-block", unit])


def _delete(path: Path) -> None:
    """Unmounts first, so that no pod's volume or folder of the host is deleted through a mount."""
    for point in _mounts_within(path):
        run(["umount", "--lazy", point])
    if still := _mounts_within(path):
        raise SeatrialError(f"{still[0]} cannot be unmounted; unmount it, then remove the cluster again.")
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _mounts_within(path: Path) -> list[str]:
    """Innermost first."""
    top = path.parent.resolve() / path.name
    escaped = (line.split()[1] for line in system.text_of("/proc/mounts").splitlines())
    points = (re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), point) for point in escaped)
    return sorted((point for point in points if Path(point).is_relative_to(top)), reverse=True)
