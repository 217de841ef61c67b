# SPDX-License-Identifier: GPL-3.0-or-later
"""What the controller has for hosts of one architecture: programs and image archives."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..._base.errors import SeatrialError
from ..._base.process import run
from ..archives import architectures_in, host_architecture, images_in
from .programs import CNI, version_in

ARCHITECTURES = ("amd64", "arm64", "riscv64")
_ELF_MACHINES = {3: "386", 21: "ppc64le", 22: "s390x", 40: "arm", 62: "amd64", 183: "arm64", 243: "riscv64"}
_ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")


@dataclass(frozen=True)
class LocalFiles:
    programs: dict[str, str] = field(default_factory=dict)
    """Paths, by program."""
    built_for: dict[str, str] = field(default_factory=dict)
    """The architecture of each program that is an ELF file."""
    version: str = ""
    """kubeadm's, if the controller can run it."""
    archives: dict[str, dict[str, str]] = field(default_factory=dict)
    image_architectures: dict[str, list[str]] = field(default_factory=dict)


def read_local_files(folder: Path | None, archives: Sequence[Path]) -> dict[str, LocalFiles]:
    """By architecture. `archives` are for every host."""
    if folder and not any((folder / name).is_dir() for name in ARCHITECTURES):
        raise SeatrialError(f"{folder} has no folder amd64, arm64 or riscv64; put the programs in ARCHITECTURE/bin.")
    return {name: _read(folder and folder / name, archives) for name in ARCHITECTURES}


def _read(folder: Path | None, common: Sequence[Path]) -> LocalFiles:
    def files(part: str) -> list[Path]:
        return sorted(path for path in folder.glob(f"{part}/*") if path.is_file()) if folder else []

    programs = {**{path.name: path for path in files("bin")}, **{CNI + path.name: path for path in files("cni")}}
    built_for = {name: machine for name, path in programs.items() if (machine := elf_architecture(path))}
    archives = [*(path for path in files("images") if path.name.endswith(_ARCHIVE_SUFFIXES)), *common]
    runs_here = sys.platform == "linux" and built_for.get("kubeadm") == host_architecture()
    return LocalFiles(
        {name: str(path) for name, path in programs.items()},
        built_for,
        _version(programs["kubeadm"]) if runs_here else "",
        {str(path): images_in(path) for path in archives},
        {name: sorted(found) for path in archives for name, found in architectures_in(path).items()},
    )


def elf_architecture(path: Path) -> str:
    try:
        with path.open("rb") as file:
            header = file.read(20)
    except OSError as error:
        raise SeatrialError(f"{path} cannot be read ({error.strerror}); correct its permissions.") from error
    if len(header) < 20 or not header.startswith(b"\x7fELF"):
        return ""
    machine = int.from_bytes(header[18:], "little" if header[5] == 1 else "big")
    return _ELF_MACHINES.get(machine, f"ELF machine {machine}")


def _version(kubeadm: Path) -> str:
    with contextlib.suppress(SeatrialError):
        return version_in(run([kubeadm, "version", "-o", "short"], timeout=20).stdout)
    return ""
