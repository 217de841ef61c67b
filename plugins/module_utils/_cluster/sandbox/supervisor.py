# SPDX-License-Identifier: GPL-3.0-or-later
"""The one process of a sandbox that stays in the host's namespaces. Killing it ends the sandbox."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import resource
import signal
import socket
import subprocess
import time
import traceback
from collections.abc import Sequence
from pathlib import Path

from . import cgroups, init, linux, processes
from .plan import ALIVE_FILE, CGROUPS_FILE, SUPERVISOR_FILE, Plan


def supervise(folder: Path, alive: int) -> None:
    """`alive` holds the lock that `is_running` asks about."""
    (folder / SUPERVISOR_FILE).write_text(json.dumps(processes.identify(os.getpid())))
    plan = Plan.load(folder)
    os.umask(0o022)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 1 << 20),) * 2)
    groups = cgroups.planned(plan.cgroup) if plan.isolated else []
    (folder / CGROUPS_FILE).write_text(json.dumps({"folders": list(map(str, groups))}))
    cgroups.create(groups)
    first, to_init = _start_init(folder, plan, groups, alive)
    with to_init:
        if to_init.recv(1) and plan.slirp4netns:
            _start_egress(plan.slirp4netns, first, alive)
        os.waitpid(first, 0)
    cgroups.remove(groups)


def is_running(folder: Path) -> bool:
    return is_locked(folder / ALIVE_FILE)


def is_locked(path: Path) -> bool:
    """Whether a process holds an exclusive lock on the file. This writes nothing."""
    try:
        with path.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def stop(folder: Path, timeout: float = 120) -> None:
    """End the sandbox, in whatever state it is, and remove its cgroups."""
    deadline = time.monotonic() + timeout
    while is_running(folder):
        if time.monotonic() > deadline:
            raise OSError(f"the processes of {folder} do not end")
        # A file that is absent or half written is being written, or was never needed.
        with contextlib.suppress(FileNotFoundError, ValueError, ProcessLookupError):
            supervisor = json.loads((folder / SUPERVISOR_FILE).read_text())
            if processes.is_alive(supervisor):
                os.kill(supervisor["pid"], signal.SIGKILL)
        time.sleep(0.02)
    with contextlib.suppress(FileNotFoundError, ValueError):
        cgroups.remove([Path(path) for path in json.loads((folder / CGROUPS_FILE).read_text())["folders"]])


def _start_init(folder: Path, plan: Plan, groups: Sequence[Path], alive: int) -> tuple[int, socket.socket]:
    ours, theirs = socket.socketpair()
    own_processes = os.open("/proc/self/ns/pid", os.O_RDONLY)
    if plan.isolated:
        linux.unshare(linux.NEW_PID)
    first = os.fork()
    if not first:
        ours.close()
        try:
            init.run(folder, plan, groups, theirs, alive)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)
    theirs.close()
    if plan.isolated:
        linux.enter_namespace(own_processes)
    return first, ours


def _start_egress(slirp4netns: str, first: int, alive: int) -> None:
    """A user-space network stack, so the host's firewall and routes stay as they are."""
    started, starting = os.pipe()
    options = ["--configure", "--mtu=65520", "--disable-host-loopback", f"--ready-fd={starting}"]
    subprocess.Popen(
        [slirp4netns, *options, str(first), "tap0"],
        pass_fds=(starting, alive),
        preexec_fn=linux.die_with_parent,  # noqa: PLW1509 - there are no threads here
    )
    os.close(starting)
    if not os.read(started, 1):
        raise SystemExit("slirp4netns could not provide egress; it needs /dev/net/tun, or set egress to false")
