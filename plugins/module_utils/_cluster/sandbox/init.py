# SPDX-License-Identifier: GPL-3.0-or-later
"""A sandbox's first process. It sets up the namespaces and keeps the services running; when it ends, all of them do."""

from __future__ import annotations

import contextlib
import os
import select
import socket
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from . import cgroups, filesystem, image_mirror, linux
from .forwarding import forward
from .plan import EXITS_FILE, Plan, Service

_SYSTEM_PATH = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")
_LOG_LIMIT = 20 << 20
_RESTART_DELAY = 1.0
_NAMESPACES = linux.NEW_MOUNTS | linux.NEW_NET | linux.NEW_UTS | linux.NEW_IPC | linux.NEW_CGROUP


def run(folder: Path, plan: Plan, groups: Sequence[Path], supervisor: socket.socket, alive: int) -> None:
    """Returns when the supervisor has gone."""
    environment = {"PATH": os.pathsep.join([*plan.search_path, *_SYSTEM_PATH])}
    # Without a PID namespace, a service's hold on the lock is what shows that it has not ended yet.
    held = () if plan.isolated else (alive,)
    children = [_Child(service, folder, environment, held) for service in plan.services]
    exits = _open_log(folder / EXITS_FILE)
    if plan.isolated:
        _isolate(folder, plan, groups, environment)
    supervisor.sendall(b"!")
    for descriptor, port in plan.inbound:
        forward(socket.socket(fileno=descriptor), port)
    if plan.image_mirror_port:
        image_mirror.serve(plan.image_mirror_port)
    # After a restart, the existing volumes keep the permissions that their pods gave them.
    opened = set(os.listdir(plan.volume_folder)) if plan.volume_folder else set()
    while True:
        _collect(children, exits)
        for child in children:
            child.keep_running()
        if plan.volume_folder:
            opened = _open_new_volumes(plan.volume_folder, opened)
        pause = 0.2 if all(child.process for child in children) else 0.03
        if select.select([supervisor], [], [], pause)[0]:
            return


class _Child:
    def __init__(self, service: Service, folder: Path, environment: dict[str, str], held: Sequence[int]) -> None:
        self.service = service
        self.process: subprocess.Popen[bytes] | None = None
        self.not_before = 0.0
        self._log = _open_log(folder / "logs" / f"{service.name}.log")
        self._environment = {
            **environment,
            **service.environment,
            **{name: os.environ[name] for name in service.inherits},
        }
        self._held = held

    def keep_running(self) -> None:
        if os.fstat(self._log).st_size > _LOG_LIMIT:
            os.ftruncate(self._log, 0)
        if self.process or time.monotonic() < self.not_before or not all(map(os.path.exists, self.service.after)):
            return
        self.process = subprocess.Popen(
            self.service.argv,
            stdout=self._log,
            stderr=self._log,
            env=self._environment,
            pass_fds=self._held,
            preexec_fn=linux.die_with_parent,  # noqa: PLW1509 - it takes no lock
        )


def _isolate(folder: Path, plan: Plan, groups: Sequence[Path], environment: dict[str, str]) -> None:
    host_network = os.open("/proc/self/ns/net", os.O_RDONLY)
    cgroups.join(groups)
    linux.unshare(_NAMESPACES)
    socket.sethostname(plan.hostname)
    filesystem.enter(folder / "root", plan)
    for command in plan.setup:
        subprocess.run(command, env=environment, check=True)
    for port in plan.outbound:
        forward(socket.create_server(("127.0.0.1", port)), port, host_network)


def _collect(children: Sequence[_Child], exits: int) -> None:
    """Collect every ended process: as the first one, we inherit the orphans too."""
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            for child in children:
                if child.process and child.process.pid == ended[0]:
                    child.process.returncode = os.waitstatus_to_exitcode(ended[1])
                    child.process, child.not_before = None, time.monotonic() + _RESTART_DELAY
                    os.write(exits, f"{child.service.name}\n".encode())


def _open_new_volumes(folder: str, opened: set[str]) -> set[str]:
    """The provisioner makes volumes for root alone, and fsGroup does not apply to them."""
    present = set(os.listdir(folder))
    for name in present - opened:
        with contextlib.suppress(FileNotFoundError):
            os.chmod(os.path.join(folder, name), 0o777)
    return present


def _open_log(path: Path) -> int:
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
