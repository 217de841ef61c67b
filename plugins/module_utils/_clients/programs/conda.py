# SPDX-License-Identifier: GPL-3.0-or-later
"""Packages from conda-forge, installed with conda's own library and no conda client."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from .cache import ProgramMissing, ProgramSettings, cached, entry_name

# Solving for another platform has no host to ask; every image that we build has at least this glibc.
_FOREIGN_LINUX = {"__glibc": "2.28", "__linux": "5.4", "__unix": "0"}


def conda_prefix(specs: Sequence[str], settings: ProgramSettings, platform: str | None = None) -> Path:
    """A folder that holds `specs` (such as "etcd=3.4.16") and their dependencies, with programs in bin/.

    `platform` is a conda platform such as "linux-aarch64"; the default is this machine's.
    """
    wanted = platform or host_platform()
    what = ", ".join(spec.replace("=", " ") for spec in specs)

    def fill(prefix: Path) -> None:
        try:
            import asyncio  # here, as it would slow the start of every task

            asyncio.run(_install(specs, prefix, wanted))
        except ImportError as error:
            raise ProgramMissing(
                f"{what} is not installed, and fetching it needs the Python package py-rattler; "
                f"install either (for {sys.executable}: pip install py-rattler)."
            ) from error
        except Exception as error:  # rattler's errors share no base class
            cause = " ".join(str(error).split())[:300]
            if "No candidates were found" in cause:
                raise ProgramMissing(
                    f"conda-forge has no build of {what} for {wanted}; install it another way, and put it on PATH."
                ) from error
            raise ProgramMissing(
                f"{what} could not be installed from conda-forge ({cause}); check the network, or put it on PATH."
            ) from error

    return cached(f"conda/{entry_name([*specs, wanted])}", what, settings, fill)


def host_platform() -> str:
    """This machine, as conda names it."""
    system = "osx" if sys.platform == "darwin" else "linux"
    machine = os.uname().machine
    return f"{system}-{'64' if machine == 'x86_64' else machine}"


async def _install(specs: Sequence[str], prefix: Path, platform: str) -> None:
    import rattler

    if platform == host_platform():
        virtual = [package.into_generic() for package in rattler.VirtualPackage.detect()]
    else:
        build = getattr(rattler, "BuildString", str)("0")  # a type of its own in newer releases
        virtual = [
            rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), build)
            for name, version in _FOREIGN_LINUX.items()
        ]
    subdir = (getattr(rattler, "Subdir", None) or rattler.Platform)(platform)  # renamed in newer releases
    records = await rattler.solve(
        [os.environ.get("SEATRIAL_CONDA_CHANNEL") or "conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=prefix.parent / "index"),
        platforms=[subdir, "noarch"],
        virtual_packages=virtual,
    )
    await rattler.install(
        records,
        prefix,
        cache_dir=prefix.parent / "packages",
        platform=subdir,
        execute_link_scripts=False,
        show_progress=False,
    )
