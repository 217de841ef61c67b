# SPDX-License-Identifier: GPL-3.0-or-later
"""Naming a process so that a reused process ID is never taken for it."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def identify(pid: int) -> dict[str, Any]:
    return {"pid": pid, "started": _started(pid), "machine": this_machine()}


def this_machine() -> str:
    """The host's name and the PID namespace: the place in which a process ID has its meaning."""
    namespace = Path("/proc/self/ns/pid")
    return f"{os.uname().nodename}/{namespace.stat().st_ino if namespace.exists() else ''}"


def is_alive(process: Mapping[str, Any]) -> bool:
    return process["started"] is not None and bool(_started(process["pid"]) == process["started"])


def _started(pid: int) -> str | None:
    """None for a process that has ended, even if its parent has not collected it yet."""
    if not Path("/proc/self/stat").exists():
        listing = subprocess.run(["ps", "-o", "state=,lstart=", "-p", str(pid)], capture_output=True, check=False)
        state, _, started = listing.stdout.decode().strip().partition(" ")
        return None if state[:1] in ("", "Z") else started.strip()
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
    except (FileNotFoundError, ProcessLookupError):
        return None
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return None if fields[0] in "ZX" else f"{boot}+{fields[19]}"
