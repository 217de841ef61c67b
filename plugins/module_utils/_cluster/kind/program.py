# SPDX-License-Identifier: GPL-3.0-or-later
"""The kind program: the user's, else the pinned release."""

from __future__ import annotations

import contextlib
import re
import shutil

from ..._base.errors import SeatrialError
from ..._base.process import run
from ..._clients.programs.api import ProgramMissing, ProgramSettings, find_program, go_program


def find_kind(settings: ProgramSettings) -> str:
    """Its makers publish it as a Go module, which Go checks against the public checksum database.

    Without Go, conda-forge's build of the same release is used.
    """
    with contextlib.suppress(ProgramMissing):
        return find_program("kind", ProgramSettings(False, settings.cache_dir))
    with contextlib.suppress(SeatrialError):
        allowed = ProgramSettings(settings.allow_downloads and bool(shutil.which("go")), settings.cache_dir)
        return str(go_program("kind", allowed))
    return find_program("kind", settings)


def version_of(kind: str) -> tuple[int, ...]:
    said = run([kind, "version"], doing="Asking kind for its version").stdout
    return tuple(map(int, re.findall(r"\d+", said)[:3]))
