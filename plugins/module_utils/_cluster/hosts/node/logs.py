# SPDX-License-Identifier: GPL-3.0-or-later
"""The logs that explain a failure on this host."""

from __future__ import annotations

import os
from pathlib import Path

from ...._base.process import run
from ..programs import installed
from . import network, runtime

_LINES = 300
_TAIL_BYTES = 64_000
_POD_LOGS = Path("/var/log/pods")


def collect(runtime_name: str, since: float) -> dict[str, str]:
    """By program; `since` is by this host's clock."""
    units = {"kubelet": ["kubelet"], runtime_name: [runtime.UNIT, runtime_name], "network": [network.UNIT]}
    logs = {program: _journal(names, since) for program, names in units.items()}
    for folder in _POD_LOGS.glob("kube-system_*/*"):
        # The run before the newest has the reason why there is a newer one.
        tails = [
            _tail(path, since) for path in sorted(folder.glob("*.log"), key=lambda path: (len(path.name), path))[-2:]
        ]
        logs[folder.name] = logs.get(folder.name, "") + "".join(tails)
    return {program: text for program, text in logs.items() if text.strip()}


def _journal(units: list[str], since: float) -> str:
    if not installed("journalctl"):
        return ""
    options = ["--no-pager", "--quiet", "--output=cat", f"--lines={_LINES}", f"--since=@{int(since)}"]
    return run(["journalctl", *options, *(f"--unit={unit}" for unit in units)]).stdout


def _tail(path: Path, since: float) -> str:
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            file.seek(max(0, status.st_size - _TAIL_BYTES))
            return file.read().decode(errors="replace") if status.st_mtime >= since else ""
    except OSError:  # the kubelet removes old logs as it goes
        return ""
