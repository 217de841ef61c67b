# SPDX-License-Identifier: GPL-3.0-or-later
"""Removes a cluster when the runs that own or use it have ended, even if they were killed."""

from __future__ import annotations

import fcntl
import json
import shutil
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import processes

RECORD_FILE = "record.json"


def lock_path(folder: Path) -> Path:
    """The lock of whoever creates, changes or removes the cluster in `folder`."""
    return folder.parent.parent / "locks" / f"cluster-{folder.name}.lock"


def remove_folder(folder: Path) -> None:
    """The record goes last, so that a removal which is cut short can be taken up again."""
    for entry in sorted(folder.glob("*"), key=lambda path: path.name == RECORD_FILE):
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()
    shutil.rmtree(folder, ignore_errors=True)


def reap(folder: Path, job: Mapping[str, Any]) -> None:
    """`job` has the record's `id` and the `commands` that remove the cluster."""
    while runs := _runs_to_outlast(folder, job):
        if not any(map(processes.is_alive, runs)):
            with lock_path(folder).open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                # Another run may have taken the cluster over while we waited for the lock.
                if _runs_to_outlast(folder, job) == runs:
                    for command in job["commands"]:
                        subprocess.run(command, check=True)
                    remove_folder(folder)
                    return
        time.sleep(0.2)


def _runs_to_outlast(folder: Path, job: Mapping[str, Any]) -> list[Any]:
    """Empty once the cluster is gone, is kept, or is in the hands of a run that cannot be watched from here."""
    try:
        record = json.loads((folder / RECORD_FILE).read_text())
    except FileNotFoundError:
        return []
    if record["id"] != job["id"] or not record["owner"]:
        return []
    runs = [record["owner"], *record["details"].get("users", ())]
    here = processes.this_machine()
    return runs if all(run.get("local", True) and run.get("machine", here) == here for run in runs) else []
