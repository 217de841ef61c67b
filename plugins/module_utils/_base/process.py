# SPDX-License-Identifier: GPL-3.0-or-later
"""Running a program to its end."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from .errors import SeatrialError


def run(
    argv: Sequence[str | Path],
    *,
    doing: str = "",
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    cwd: str | Path | None = None,
    timeout: float | None = 600,
) -> subprocess.CompletedProcess[str]:
    """`env` adds variables. With `doing` ("Unpacking etcd"), a non-zero exit is an error that quotes the last lines."""
    program = Path(argv[0]).name
    try:
        done = subprocess.run(
            [str(word) for word in argv],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, **(env or {})},
            cwd=cwd,
            timeout=timeout,
            check=False,
        )
    except OSError as error:
        raise SeatrialError(f"{argv[0]} cannot be run ({error.strerror}): install it or correct its path.") from error
    except subprocess.TimeoutExpired as error:
        raise SeatrialError(f"{doing or program} did not end within {timeout:.0f} s.") from error
    if doing and done.returncode:
        said = last_lines(done.stderr or done.stdout) or f"{program} exited with {done.returncode}"
        raise SeatrialError(f"{doing} failed: {said}")
    return done


def last_lines(output: str, count: int = 3) -> str:
    return " | ".join([line.strip() for line in output.splitlines() if line.strip()][-count:])
