# SPDX-License-Identifier: GPL-3.0-or-later
"""What this host allows an embedded cluster, and the programs that it is made of."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..._base.errors import SeatrialError
from ..._clients.programs.api import ProgramSettings, find_program, packaged_program
from ..._clients.programs.catalog import CNI_PLUGINS
from ..._clients.programs.conda import conda_prefix
from ..node_config import CNI_FOLDERS, CNI_PROGRAMS
from ..sandbox import linux

Programs = Mapping[str, str]

_CONTROL_PLANE = ("kube-apiserver", "etcd", "kube-controller-manager", "kube-scheduler")
_NODE = ("containerd", "kubelet", "kube-proxy", "coredns", "runc", "busybox", "iptables", "cni", "kubectl")
_NET_ADMIN, _SYS_ADMIN = 1 << 12, 1 << 21


def lack_of_privilege() -> str | None:
    """Why this process cannot run a node, as a clause."""
    if os.geteuid():
        return "running pods needs root"
    held = re.search(r"^CapEff:\s*(\w+)", Path("/proc/self/status").read_text(), re.MULTILINE)
    if not held or ~int(held[1], 16) & (_NET_ADMIN | _SYS_ADMIN):
        return "running pods needs CAP_SYS_ADMIN and CAP_NET_ADMIN, which a container has only when privileged"
    return None


def gather(settings: ProgramSettings, with_node: bool, egress: bool) -> Programs:
    """The path of each program, by name. Those that are missing are installed side by side."""
    names = [*_CONTROL_PLANE, *(_NODE if with_node else ()), *(["slirp4netns"] if with_node and egress else ())]
    with ThreadPoolExecutor(len(names)) as pool:
        return dict(zip(names, pool.map(lambda name: _find(name, settings), names)))


def installation_folders(programs: Programs) -> list[str]:
    """What a sandbox must see of the host to run `programs`: their folders, and the libraries beside those."""
    paths = {Path(spelling) for path in programs.values() for spelling in (path, os.path.realpath(path))}
    folders = {path.parent for path in paths} | {path.parent.parent / "lib" for path in paths}
    # A launcher runs a program from the package that is unpacked around it.
    folders |= {path.parent.parent for path in paths if path.parent.name == "launchers"}
    return sorted(str(folder) for folder in folders if folder != Path("/"))


def _find(name: str, settings: ProgramSettings) -> str:
    if name == "iptables":
        return working_iptables(settings)
    if name == "cni":
        installed = (folder for folder in CNI_FOLDERS if all(Path(folder, one).exists() for one in CNI_PROGRAMS))
        return next(installed, "") or str(conda_prefix([CNI_PLUGINS], settings) / "lib/cni")
    found = find_program(name, settings)
    return str(packaged_program(name, settings)[1]) if name == "kubectl" and _is_shim(found) else found


def _is_shim(program: str) -> bool:
    """Version managers and snap put a script, or a link to themselves, on PATH. Neither works in the sandbox."""
    with open(program, "rb") as file:
        return file.read(2) == b"#!" or Path(program).resolve().name != Path(program).name


def working_iptables(settings: ProgramSettings) -> str:
    """A kernel may have nftables or the older interface. Each is tried in an empty network namespace."""
    said = ""
    for flavour in ("nft", "legacy"):
        program = find_program(f"xtables-{flavour}-multi", settings)
        try:
            done = subprocess.run(
                [program, "iptables", "-w", "-t", "nat", "-A", "POSTROUTING", "-j", "MASQUERADE"],
                capture_output=True,
                text=True,
                check=False,
                preexec_fn=lambda: linux.unshare(linux.NEW_NET),
            )
        except subprocess.SubprocessError as error:
            raise SeatrialError("This host forbids network namespaces; use the provider kind or existing.") from error
        if not done.returncode:
            return program
        said = " ".join(done.stderr.split())
    raise SeatrialError(f"This kernel cannot translate addresses ({said}); use the provider kind or existing.")
