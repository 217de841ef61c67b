# SPDX-License-Identifier: GPL-3.0-or-later
"""A sandbox's root: its own folder, with the host's programs shown read-only."""

from __future__ import annotations

import os
from pathlib import Path

from . import cgroups, linux
from .plan import Plan

_FROM_HOST = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/os-release"),
    *("/etc/ssl", "/etc/pki", "/etc/ca-certificates", "/etc/passwd", "/etc/group", "/etc/protocols"),
)

# The kubelet writes these host-wide settings unless it reads the value that it wants.
KUBELET_WANTS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}


def enter(root: Path, plan: Plan) -> None:
    """Build the root and move into it. The caller is in new mount, PID, network and cgroup namespaces."""
    linux.mount("none", "/", flags=linux.RECURSIVE | linux.PRIVATE)
    for name in ("proc", "sys", "run/settings", "tmp", "var/lib", "var/log", "etc"):
        (root / name).mkdir(parents=True, exist_ok=True)
    (root / "tmp").chmod(0o1777)
    if not (root / "var/run").is_symlink():
        (root / "var/run").symlink_to("../run")
    linux.mount(root, root, flags=linux.BIND)
    _show_host_paths(root, plan)
    linux.mount("proc", root / "proc", "proc")
    _shield_kernel_settings(root)
    linux.mount("sysfs", root / "sys", "sysfs", linux.READ_ONLY)
    cgroups.mount_own(root / "sys/fs/cgroup")
    linux.make_root(root)
    # Volumes reach pods by propagation. Every mount is private by now, so none of it reaches the host.
    linux.mount("none", "/", flags=linux.RECURSIVE | linux.SHARED)


def _show_host_paths(root: Path, plan: Plan) -> None:
    shown: list[Path] = []
    for path in sorted({Path(name) for name in (*_FROM_HOST, *plan.read_only)}):
        if path.exists() and not any(earlier in path.parents for earlier in shown):
            _bind(path, root / path.relative_to("/"), read_only=True)
            shown.append(path)
    for name in plan.writable:
        _bind(Path(name), root / name.lstrip("/"), read_only=False)
    _bind(Path("/dev"), root / "dev", read_only=False, flags=linux.RECURSIVE)


def _shield_kernel_settings(root: Path) -> None:
    """Only the network's settings belong to the sandbox."""
    settings = root / "proc/sys"
    _bind(settings / "net", settings / "net", read_only=False)
    _bind(settings, settings, read_only=True, flags=linux.RECURSIVE)
    for name, value in KUBELET_WANTS.items():
        substitute = root / "run/settings" / name.replace("/", ".")
        substitute.write_text(f"{value}\n")
        if (settings / name).exists():
            _bind(substitute, settings / name, read_only=False)


def _bind(source: Path, target: Path, read_only: bool, flags: int = 0) -> None:
    if source.is_dir():
        os.makedirs(target, exist_ok=True)
    elif not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch()
    linux.mount(source, target, flags=linux.BIND | flags)
    if read_only:
        linux.mount("none", target, flags=linux.REMOUNT | linux.BIND | linux.READ_ONLY)
