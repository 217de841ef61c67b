"""A second machine for tests: its own files, processes and network, with no route out."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.cache import (
    ProgramSettings,
    writable_cache,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.debian import debian_root
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.detached import (
    check_sandbox,
    start_reaper,
    start_sandbox,
    stop_command,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.embedded.programs import installation_folders
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.records import Record
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.sandbox import supervisor
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.sandbox.plan import SUPERVISOR_FILE, Plan
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.sandbox.processes import identify
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.sandbox.reaper import lock_path
from support.ansible_runs import BIN, ROOT
from support.programs import program

CACHE = writable_cache(ProgramSettings())
HOME = "/home/sailor"
"""Holds the programs' cache, and only root can write to it."""


def wait_until(condition, timeout=180):
    deadline = time.monotonic() + timeout
    while not (found := condition()):
        assert time.monotonic() < deadline, f"still not so after {timeout} s"
        time.sleep(0.1)
    return found


def remove_when_this_process_dies(folder, stop_commands):
    """`stop_commands` is called once the folder exists."""
    record = Record(folder, "test", owner=identify(os.getpid()))
    record.save()
    lock_path(folder).parent.mkdir(exist_ok=True)
    start_reaper(folder, record.id, stop_commands())


class Host:
    """It sees this Python and the cached programs; with `checkout`, the collection too.

    `reaches` lists the loopback ports of this machine that it can connect to. `serves` is its own port that
    `self.port` leads to. `users` gives each account's ID by its name. It has the Debian `packages` as if they
    were installed.
    """

    def __init__(
        self, folder, *, checkout=False, reaches=(), services=(), serves=None, programs=(), users=None, packages=()
    ):
        self.folder = Path(folder) / "hosts" / f"host-{uuid.uuid4().hex[:8]}"
        self.root = self.folder / "root"
        self._serves = serves
        found = {name: program(name) for name in ("busybox", "helm", "kubectl", *programs)}
        self.search_path = ":".join([str(BIN), "/opt/bin", "/usr/sbin:/usr/bin:/sbin:/bin"])
        cached = [CACHE / part for part in ("conda", "debian", "images", "go")]
        shown = [sys.prefix, sys.base_prefix, *cached, *installation_folders(found), *([ROOT] if checkout else [])]
        self._plan = Plan(
            list(services),
            hostname=self.folder.name,
            cgroup=f"seatrial-test-{self.folder.name}",
            read_only=list(map(str, shown)),
            setup=[[found["busybox"], "ip", "link", "set", "lo", "up"]],
            outbound=list(reaches),
        )
        accounts = {"root": 0, **(users or {})}
        self.write("etc/accounts", "".join(f"{name}:*:{uid}:{uid}::{HOME}:/bin/sh\n" for name, uid in accounts.items()))
        self._plan.setup.insert(0, [found["busybox"], "mount", "-o", "bind", "/etc/accounts", "/etc/passwd"])
        self.write("etc/hosts", "127.0.0.1 localhost\n")
        self.link(f"{HOME}/.cache/seatrial", CACHE)
        for name in ("helm", "kubectl"):
            self.link(f"opt/bin/{name}", found[name])
        if packages:
            self._install(debian_root(packages, ProgramSettings()), found["busybox"])

    def _install(self, unpacked, busybox):
        self.path("added/modules/none")  # kind mounts /lib/modules
        if (unpacked / "etc").exists():
            shutil.copytree(unpacked / "etc", self.root / "etc", symlinks=True, dirs_exist_ok=True)
        for folder, layers in (("/usr", [unpacked / "usr"]), ("/lib", ["/added", *unpacked.glob("lib")])):
            lower = ":".join(map(str, [*layers, folder]))
            self._plan.setup.append([busybox, "mount", "-t", "overlay", "-o", f"lowerdir={lower}", "overlay", folder])

    def __enter__(self):
        remove_when_this_process_dies(self.folder, lambda: [stop_command(self.folder)])
        with contextlib.ExitStack() as stack:
            if self._serves:
                listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
                self.port = listener.getsockname()[1]
                self._plan.inbound.append((listener.fileno(), self._serves))
            start_sandbox(self.folder, self._plan)
        try:
            self._first_process = wait_until(self._find_first_process)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        supervisor.stop(self.folder)
        shutil.rmtree(self.folder)

    def path(self, inside):
        """A path of the host, as the test sees it."""
        path = self.root / str(inside).lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, inside, text):
        self.path(inside).write_text(text)

    def link(self, inside, target):
        self.path(inside).symlink_to(target)

    def share(self, folder):
        """Before it starts: lets it write in a folder of this machine, at the same path."""
        self._plan.writable.append(str(folder))

    @property
    def enter(self):
        return ["nsenter", f"--target={self._first_process}", "--all"]

    def run(self, *argv, user=0, env=None, cwd="/tmp", timeout=600):
        """Standard error is merged into `stdout`."""
        environment = {
            "HOME": HOME,
            "PATH": self.search_path,
            "LANG": "C.UTF-8",
            "PYTHONPATH": f"{ROOT}/.build/collections:{ROOT}/tests",
            "ANSIBLE_COLLECTIONS_PATH": f"{ROOT}/.build/collections",
            "SEATRIAL_ALLOW_DOWNLOADS": "false",
            **(env or {}),
        }
        return subprocess.run(
            [*self.enter, f"--setuid={user}", f"--setgid={user}", "env", f"--chdir={cwd}", *map(str, argv)],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=timeout,
            check=False,
        )

    def _find_first_process(self):
        """Known once it has moved into the host's root."""
        check_sandbox(self.folder)
        with contextlib.suppress(FileNotFoundError, ValueError):
            parent = json.loads((self.folder / SUPERVISOR_FILE).read_text())["pid"]
            for pid in (pid for pid, (ppid, _) in processes().items() if ppid == parent):
                is_up = "127.0.0.1" in Path(f"/proc/{pid}/net/fib_trie").read_text()
                if os.path.samefile(f"/proc/{pid}/root", self.root) and is_up:
                    return pid
        return None


def processes():
    """The parent and the command line of each live process."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            state, parent = (folder / "stat").read_bytes().rpartition(b")")[2].split()[:2]
            if state != b"Z":
                command = (folder / "cmdline").read_bytes().replace(b"\0", b" ").decode(errors="replace")
                found[int(folder.name)] = int(parent), command
    return found
