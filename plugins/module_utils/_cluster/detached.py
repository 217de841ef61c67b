# SPDX-License-Identifier: GPL-3.0-or-later
"""Starting what must outlive this module, whose own files Ansible deletes when it exits."""

from __future__ import annotations

import fcntl
import inspect
import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from .._base.errors import SeatrialError
from .._base.files import write_atomically
from .._base.process import last_lines
from .._judge.messages.node_logs import as_sentence, known_cause
from .sandbox import cgroups, entry, filesystem, forwarding, image_mirror, init, linux, plan, processes, reaper
from .sandbox import supervisor as sandbox_supervisor

_SOURCES = (
    cgroups,
    entry,
    filesystem,
    forwarding,
    image_mirror,
    init,
    linux,
    plan,
    processes,
    reaper,
    sandbox_supervisor,
)
_MAIN = "import sys\nfrom sandbox.entry import main\nmain(sys.argv[1:])\n"
_EXITS_THAT_MEAN_FAILURE = 3


def start_sandbox(folder: Path, wanted: plan.Plan, environment: Mapping[str, str] | None = None) -> None:
    """Start it and return; `sandbox.supervisor` has `is_running` and `stop`. Files for inside go in `folder`/root.

    `environment` has the values for `Service.inherits`. They may be secret, and so are not in the plan on disk.
    """
    (folder / "root").mkdir(parents=True, exist_ok=True)
    wanted.save(folder)
    with (folder / plan.ALIVE_FILE).open("a") as alive:
        fcntl.flock(alive, fcntl.LOCK_EX)
        inherited = [alive.fileno(), *(descriptor for descriptor, _ in wanted.inbound)]
        _detach(folder, "supervise", str(alive.fileno()), inherited, environment or {})


def reset_sandbox(folder: Path) -> None:
    """Stop it if it runs, and clear what a reboot clears on a machine. Its data stays."""
    sandbox_supervisor.stop(folder)
    shutil.rmtree(folder / "root/run", ignore_errors=True)
    (folder / plan.EXITS_FILE).unlink(missing_ok=True)


def check_sandbox(folder: Path) -> None:
    """Raise, with the relevant lines of its log, if the sandbox has ended or a service keeps exiting."""
    if not sandbox_supervisor.is_running(folder):
        raise SeatrialError(f"The cluster's sandbox ended: {log_tail(folder, 'supervise', 1)}")
    exits_file = folder / plan.EXITS_FILE
    exits = exits_file.read_text().split() if exits_file.exists() else []
    for name in exits:
        if exits.count(name) >= _EXITS_THAT_MEAN_FAILURE:
            raise SeatrialError(f"{name} keeps exiting: {cause_in_log(folder, name)}")


def cause_in_log(folder: Path, name: str) -> str:
    """What a rule finds in a service's log, or else how that log ends."""
    cause = known_cause({name: _log(folder, name)})
    return as_sentence(cause) if cause else log_tail(folder, name)


def log_tail(folder: Path, name: str, count: int = 2) -> str:
    return last_lines(_log(folder, name), count)[-600:] or "it logged nothing"


def _log(folder: Path, name: str) -> str:
    log = folder / "logs" / f"{name}.log"
    return log.read_text(errors="replace") if log.exists() else ""


def stop_command(folder: Path) -> list[str]:
    return _command(folder, "stop")


def start_reaper(folder: Path, record_id: str, commands: Sequence[Sequence[str]]) -> None:
    """Have `commands` run, and `folder` removed, once the record's owner has ended."""
    _detach(folder, "reap", json.dumps({"id": record_id, "commands": commands}), (), environment=os.environ)


def _detach(folder: Path, action: str, argument: str, inherited: Sequence[int], environment: Mapping[str, str]) -> None:
    (folder / "logs").mkdir(exist_ok=True)
    with (folder / "logs" / f"{action}.log").open("ab") as log:
        failed = subprocess.call(
            [*_command(folder, action), argument],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd="/",
            # Some builds of Python need this one to start at all.
            env={"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", ""), **environment},
            pass_fds=inherited,
            start_new_session=True,
        )
    if failed:
        raise SeatrialError(f"{sys.executable} could not run in the background: {log_tail(folder, action, 1)}")


def _command(folder: Path, action: str) -> list[str]:
    program = folder / "sandbox.pyz"
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        sources = {f"sandbox/{one.__name__.rpartition('.')[2]}.py": inspect.getsource(one) for one in _SOURCES}
        for name, text in {"__main__.py": _MAIN, "sandbox/__init__.py": "", **sources}.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    # An earlier release of the collection may have written the copy that is there.
    if not program.exists() or program.read_bytes() != buffer.getvalue():
        write_atomically(program, buffer.getvalue())
    return [sys.executable, "-I", "-S", str(program), action, str(folder)]
