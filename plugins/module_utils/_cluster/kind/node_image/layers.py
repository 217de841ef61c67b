# SPDX-License-Identifier: GPL-3.0-or-later
"""Debian packages as an image layer. No maintainer script runs, so this needs neither root nor a chroot."""

from __future__ import annotations

import os
import tarfile
from collections.abc import Sequence
from pathlib import Path

from ...._base.process import run
from ...._clients.programs.api import ProgramSettings
from ...._clients.programs.debian import debian_archives

# The last release whose systemd still boots on cgroup v1.
SUITE = "bookworm"

_LEFT_OUT = (
    *("usr/share/doc/", "usr/share/man/", "usr/share/info/", "usr/share/locale/"),
    # Stock units would load modules, set kernel settings and open terminals of the host.
    *("lib/systemd/system/", "lib/systemd/system-generators/", "etc/systemd/system/"),
)


def debian_layer(packages: Sequence[str], settings: ProgramSettings, destination: Path) -> Path:
    """Write `packages`, with all that they depend on, as one uncompressed tar file."""
    seen = {"."}
    contents = destination.with_suffix(".part")
    with tarfile.open(destination, "w") as layer:
        # Without usr-is-merged, apt would bring Perl to move files that a layer has no need to move.
        for package in debian_archives([*packages, "usr-is-merged"], settings, SUITE):
            unpack = ["sh", "-c", 'dpkg-deb --fsys-tarfile "$0" > "$1"', str(package), str(contents)]
            run(unpack, doing=f"Unpacking {package.name}")
            with tarfile.open(contents) as files:
                for member in files:
                    name = os.path.normpath(member.name)
                    if name not in seen and not name.startswith(_LEFT_OUT):
                        seen.add(name)
                        layer.addfile(member, files.extractfile(member) if member.isfile() else None)
    return destination
