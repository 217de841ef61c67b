# SPDX-License-Identifier: GPL-3.0-or-later
"""A Docker engine of our own, in namespaces with no route out, for Linux hosts where none runs."""

from __future__ import annotations

import contextlib
import hashlib
import os
import shlex
import shutil
import socket
import time
from collections.abc import Sequence
from pathlib import Path

from ..._base.errors import SeatrialError
from ..._base.files import write_atomically
from ..._base.progress import progress
from ..._clients.programs.api import ProgramSettings, find_program
from ..detached import check_sandbox, log_tail, reset_sandbox, start_sandbox, stop_command
from ..embedded.programs import installation_folders, working_iptables
from ..sandbox import supervisor
from ..sandbox.plan import Plan, Service
from .engine import Engine, NoEngine

_START_SECONDS = 120
_PROGRAMS = ("dockerd", "containerd", "runc", "busybox")
_DOCKERD = ["dockerd", "--host=unix:///run/docker.sock", "--userland-proxy=false", "--group=root"]
_RAISE_LOOPBACK = ["busybox", "ip", "link", "set", "lo", "up"]
# kind mounts /lib/modules into every node, and the engine cannot create it in the host's read-only /lib.
_ADD_MODULES_FOLDER = ["busybox", "mount", "-t", "overlay", "-o", "lowerdir=/added-to-lib:/lib", "overlay", "/lib"]


class PrivateEngine:
    """Everything that it stores, images and containers included, is in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._name = f"seatrial-engine-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:10]}"
        # A socket's path may have 107 bytes, which a folder in the cache can pass.
        self._link = Path("/run", f"{self._name}.sock")

    def start(
        self, settings: ProgramSettings, listeners: Sequence[socket.socket], mounts: Sequence[str] = ()
    ) -> Engine:
        """Each listener leads to the same port of the engine's own loopback. Containers can mount `mounts`."""
        engine = Engine(find_program("docker", settings), f"unix://{self._link}")
        programs = {name: find_program(name, settings) for name in _PROGRAMS}
        programs["xtables"] = working_iptables(settings)
        root = self.folder / "root"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        reset_sandbox(self.folder)
        self._write_files(root, programs)
        self._link.unlink(missing_ok=True)
        self._link.symlink_to(root / "run/docker.sock")
        plan = Plan(
            [Service("dockerd", _DOCKERD)],
            hostname="engine",
            cgroup=self._name,
            search_path=["/programs"],
            read_only=installation_folders(programs),
            writable=list(mounts),
            setup=[_RAISE_LOOPBACK] + ([] if Path("/lib/modules").is_dir() else [_ADD_MODULES_FOLDER]),
            inbound=[(listener.fileno(), listener.getsockname()[1]) for listener in listeners],
        )
        start_sandbox(self.folder, plan)
        self._wait_for(engine)
        return engine

    def is_running(self) -> bool:
        return supervisor.is_running(self.folder)

    def stop(self) -> None:
        if self.folder.exists():
            supervisor.stop(self.folder)
        with contextlib.suppress(OSError):
            self._link.unlink()

    def stop_commands(self) -> list[list[str]]:
        return [stop_command(self.folder), ["rm", "-f", str(self._link)]]

    @staticmethod
    def _write_files(root: Path, programs: dict[str, str]) -> None:
        (root / "added-to-lib/modules").mkdir(parents=True, exist_ok=True)
        shutil.rmtree(root / "programs", ignore_errors=True)
        (root / "programs").mkdir()
        for name, path in programs.items():
            (root / "programs" / name).symlink_to(path)
        write_atomically(
            root / "programs/iptables", f'#!/bin/sh\nexec {shlex.quote(programs["xtables"])} iptables "$@"\n', 0o755
        )
        # Nothing listens there, so a look-up fails at once and not after time-outs.
        write_atomically(root / "etc/resolv.conf", "nameserver 127.0.0.1\n")
        write_atomically(root / "etc/hosts", "127.0.0.1 localhost\n")

    def _wait_for(self, engine: Engine) -> None:
        progress("waiting for the private Docker engine")
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            check_sandbox(self.folder)
            with contextlib.suppress(NoEngine):
                engine.check()
                return
            time.sleep(0.1)
        raise SeatrialError(f"The private Docker engine did not start: {log_tail(self.folder, 'dockerd')}")
