# SPDX-License-Identifier: GPL-3.0-or-later
"""Find a program: on PATH where a fitting version is there, else pinned in the user's cache."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
from functools import partial
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import env_fallback

from ..._base.errors import SeatrialError
from ..._base.files import write_atomically
from ..._base.process import run
from .cache import ProgramMissing, ProgramSettings, cached
from .catalog import PROGRAMS, Program
from .conda import conda_prefix
from .debian import debian_root

__all__ = ["PROGRAMS_SPEC", "ProgramMissing", "ProgramSettings", "find_program", "library_folders", "packaged_program"]

PROGRAMS_SPEC: dict[str, Any] = {
    "allow_downloads": {"type": "bool", "default": True, "fallback": (env_fallback, ["SEATRIAL_ALLOW_DOWNLOADS"])},
    "cache_dir": {"type": "path", "fallback": (env_fallback, ["SEATRIAL_CACHE_DIR"])},
}

_PROGRAM_FOLDERS = ("bin", "sbin", "usr/bin", "usr/sbin")
_LONGEST_BUILD_SECONDS = 3600
_VERSION = re.compile(r"(?<![\d.])(\d+)\.(\d+)\.(\d+)")


def find_program(name: str, settings: ProgramSettings) -> str:
    """The path to run for `name`, a key of the catalog. Raises ProgramMissing."""
    program = PROGRAMS[name]
    on_path = shutil.which(program.command)
    if on_path and not _is_dispatcher(on_path) and _fits(on_path, program):
        return os.path.abspath(on_path)
    try:
        root, path = packaged_program(name, settings)
    except ProgramMissing as error:
        if not on_path:
            raise
        if _is_dispatcher(on_path) and _fits(on_path, program):
            return on_path
        raise ProgramMissing(f"{on_path} is not a version that we can use, and {error}") from error
    return str(_with_libraries(root, path) if program.debian else path)


def packaged_program(name: str, settings: ProgramSettings) -> tuple[Path, Path]:
    """The folder that the pinned package is unpacked in, and the program's own file in it. PATH is ignored."""
    program = PROGRAMS[name]
    if program.go and not program.conda:
        path = go_program(name, settings)
        return path.parent, path
    if program.debian:
        alone = program.self_contained or program.debian_suite
        root = debian_root([program.debian], settings, program.debian_suite, "none" if alone else "missing")
    else:
        root = conda_prefix([str(program.conda)], settings)
    for folder in _PROGRAM_FOLDERS:
        if (root / folder / program.command).is_file():
            return root, root / folder / program.command
    raise ProgramMissing(f"The package in {root} has no {program.command}; delete that folder and try again.")


def go_program(name: str, settings: ProgramSettings) -> Path:
    """Built from its makers' Go module, which Go checks against the public checksum database.

    `go install MODULE@VERSION` also needs the list of all versions, which a mirror of pinned modules may not have.
    """
    module = str(PROGRAMS[name].go)
    version = module.rpartition("@v")[2]

    def build(folder: Path) -> None:
        variables = {"GOBIN": str(folder), "CGO_ENABLED": "0", "GOFLAGS": "", "GOOS": "", "GOARCH": ""}
        go = partial(run, doing=f"Building {name}", env={**variables, "GOWORK": "off"}, timeout=_LONGEST_BUILD_SECONDS)
        try:
            program = find_program(PROGRAMS[name].built_with, settings)
            go([program, "mod", "download", module], cwd=folder)
            source = json.loads(go([program, "mod", "download", "-json", module], cwd=folder).stdout)["Dir"]
            go([program, "install", "-buildvcs=false", PROGRAMS[name].go_package], cwd=source)
        except SeatrialError as error:
            advice = f"Check the network, or put {PROGRAMS[name].command} on PATH."
            raise ProgramMissing(f"{str(error).rstrip('.')}. {advice}") from error

    return cached(f"go/{name}-{version}", f"{name} {version}", settings, build) / PROGRAMS[name].command


def library_folders(root: Path) -> list[Path]:
    """Where the shared libraries of packages unpacked in `root` are."""
    return sorted([*root.glob("lib/*-linux-*"), *root.glob("usr/lib/*-linux-*")])


def _with_libraries(root: Path, path: Path) -> Path:
    """A launcher that lets an unpacked program find the libraries unpacked beside it."""
    folders = library_folders(root)
    launcher = root / "launchers" / path.name
    if not folders:
        return path
    if not launcher.exists():
        variables = {"LD_LIBRARY_PATH": ":".join(map(str, folders))}
        for extensions in root.glob("usr/lib/*/xtables"):
            variables["XTABLES_LIBDIR"] = str(extensions)
        exports = "".join(f"export {key}={shlex.quote(value)}\n" for key, value in variables.items())
        write_atomically(launcher, f'#!/bin/sh\n{exports}exec {shlex.quote(str(path))} "$@"\n', mode=0o755)
    return launcher


def _is_dispatcher(path: str) -> bool:
    """The Google Cloud CLI's kubectl asks the server for its version before every command, so it is a last resort."""
    return "google-cloud-" in os.path.realpath(path)


def _fits(path: str, program: Program) -> bool:
    if program.fits is None:
        return True
    try:
        done = run([path, *program.version_arguments], timeout=60)
    except SeatrialError:
        return False
    found = _VERSION.search(done.stdout)
    lowest, beyond = program.fits
    return found is not None and lowest <= tuple(map(int, found.groups())) < beyond
