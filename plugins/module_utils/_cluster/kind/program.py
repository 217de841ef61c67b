# SPDX-License-Identifier: GPL-3.0-or-later
"""The kind program: the user's, else a pinned release."""

from __future__ import annotations

import contextlib
import re
import shutil

from ..._base.errors import SeatrialError
from ..._base.process import run
from ..._clients.programs.api import ProgramMissing, ProgramSettings, find_program, go_program


def find_kind(settings: ProgramSettings, kubernetes_version: str = "") -> str:
    """Its makers publish it as a Go module, which Go checks against the public checksum database.

    Without Go, conda-forge's build of the same release is used, or where it has none, its Go.
    """
    name = "kind" if _numbers(kubernetes_version) < (1, 36) else "newer-kind"
    with contextlib.suppress(ProgramMissing):
        return find_program(name, ProgramSettings(False, settings.cache_dir))
    with contextlib.suppress(SeatrialError):
        allowed = ProgramSettings(settings.allow_downloads and bool(shutil.which("go")), settings.cache_dir)
        return str(go_program(name, allowed))
    return find_program(name, settings)


def version_of(kind: str) -> tuple[int, ...]:
    return _numbers(run([kind, "version"], doing="Asking kind for its version").stdout)


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))
