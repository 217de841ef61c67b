# SPDX-License-Identifier: GPL-3.0-or-later
"""Debian packages, fetched by the host's apt from the host's mirror and unpacked into the cache.

apt runs with lists and settings of its own, so it needs no root and leaves the host's state alone.
"""

from __future__ import annotations

import os
import re
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from ..._base.findings import some_of
from ..._base.process import last_lines, run
from .cache import ProgramMissing, ProgramSettings, cached, entry_name, locked, writable_cache

Dependencies = Literal["none", "missing", "all"]
"""Which dependencies come along: none, those that this host lacks, or the whole closure."""

_LISTS_MAX_AGE = 3600


def debian_root(
    packages: Sequence[str], settings: ProgramSettings, suite: str | None = None, dependencies: Dependencies = "missing"
) -> Path:
    """A folder with `packages` unpacked in it. `suite` defaults to the host's release."""

    def fill(root: Path) -> None:
        downloads = root / ".downloads"
        _download(packages, downloads, _Apt(settings, suite, None), dependencies)
        for archive in sorted(downloads.glob("*.deb")):
            _run(["dpkg-deb", "--extract", str(archive), str(root)], packages)
        shutil.rmtree(downloads)

    key = [*packages, suite or _host_suite(), dependencies, os.uname().machine]
    return cached(f"debian/{entry_name(key)}", _describe(packages), settings, fill)


def debian_archives(
    packages: Sequence[str], settings: ProgramSettings, suite: str | None = None, architecture: str | None = None
) -> list[Path]:
    """The .deb files of `packages` and all that they depend on; `dpkg-deb --fsys-tarfile` reads one."""

    def fill(folder: Path) -> None:
        _download(packages, folder, _Apt(settings, suite, architecture), "all")

    key = [*packages, suite or _host_suite(), "archives", architecture or os.uname().machine]
    return sorted(cached(f"debian/{entry_name(key)}", _describe(packages), settings, fill).glob("*.deb"))


class _Apt:
    """apt-get for one suite and architecture, with private state."""

    def __init__(self, settings: ProgramSettings, suite: str | None, architecture: str | None) -> None:
        self.suite = suite or _host_suite()
        self.architecture = architecture
        self.home = writable_cache(settings) / "debian" / f"apt-{self.suite}-{architecture or 'native'}"

    def command(self, *arguments: str) -> list[str]:
        options = {
            "Dir::Etc::SourceList": self.home / "sources.list",
            "Dir::Etc::SourceParts": "-",
            "Dir::Etc::Preferences": "-",
            "Dir::Etc::PreferencesParts": "-",
            "Dir::State::Lists": self.home / "lists",
            "Dir::Cache": self.home / "cache",
            "Debug::NoLocking": "true",
            "APT::Sandbox::User": "root",
        }
        if self.architecture:
            options["APT::Architecture"] = options["APT::Architectures"] = self.architecture
        flags = [f"-o{key}={value}" for key, value in options.items()]
        return ["apt-get", "-qq", "-c", str(self.home / "apt.conf"), *flags, *arguments]

    def refresh(self) -> None:
        stamp = self.home / "refreshed"
        if stamp.exists() and time.time() - stamp.stat().st_mtime < _LISTS_MAX_AGE:
            return
        for folder in ("lists/partial", "cache/archives/partial"):
            (self.home / folder).mkdir(parents=True, exist_ok=True)
        # The host's hooks would act on the host's own lists and caches.
        hooks = ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success")
        cleared = [f"APT::Update::{hook}" for hook in hooks] + ["Acquire::IndexTargets::deb::DEP-11"]
        (self.home / "apt.conf").write_text("".join(f"#clear {key};\n" for key in cleared))
        (self.home / "sources.list").write_text(_sources(self.suite))
        (self.home / "empty-status").touch()
        # A third party's source fails its signature check here; a package that is missing for it fails the download.
        said = last_lines(run(self.command("update")).stderr, 2)
        if not any((self.home / "lists").glob("*Packages*")):
            raise ProgramMissing(f"apt has no package lists for {self.suite} ({said}); check the network.")
        stamp.touch()


def _download(packages: Sequence[str], folder: Path, apt: _Apt, dependencies: Dependencies) -> None:
    if not (shutil.which("apt-get") and shutil.which("dpkg-deb")):
        raise ProgramMissing(
            f"{_describe(packages)} cannot be fetched on a host without apt; "
            f"install {', '.join(packages)} with this host's package manager."
        )
    (folder / "partial").mkdir(parents=True)
    with locked(apt.home / "lock", "waiting for another run's download of Debian packages"):
        apt.refresh()
        if dependencies == "none":
            _run(apt.command("download", *packages), packages, cwd=folder)
            return
        status = [f"-oDir::State::status={apt.home / 'empty-status'}"] if dependencies == "all" else []
        flags = [
            "--download-only",
            "--reinstall",
            "--no-install-recommends",
            "--yes",
            f"-oDir::Cache::archives={folder}",
        ]
        _run(apt.command(*status, "install", *flags, *packages), packages)


def _sources(suite: str) -> str:
    """The host's own sources for its release, pointed at `suite` and trusted only with its distribution's keys."""
    listing = _run(
        [
            "apt-get",
            "indextargets",
            "--no-release-info",
            "--format",
            "$(IDENTIFIER) $(REPO_URI) $(RELEASE) $(COMPONENT)",
        ],
        ["apt"],
    )
    host = _host_suite()
    keyring = Path(f"/usr/share/keyrings/{os_release().get('ID')}-archive-keyring.gpg")
    trust = f"[signed-by={keyring}] " if keyring.exists() else ""
    lines = set()
    for fields in (line.split() for line in listing.splitlines()):
        if len(fields) == 4 and fields[0] == "Packages" and fields[2] in (host, f"{host}-updates", f"{host}-security"):
            lines.add(f"deb {trust}{fields[1]} {suite}{fields[2][len(host) :]} {fields[3]}\n")
    return "".join(sorted(lines))


def _run(command: Sequence[str], packages: Sequence[str], cwd: Path | None = None) -> str:
    done = run(command, cwd=cwd, timeout=1800)
    if done.returncode:
        cause = next(iter(re.findall(r"^E: .*", done.stderr, re.MULTILINE)), f"exit code {done.returncode}")
        if re.search("Unable to locate package|no installation candidate|Can't select|no candidate", cause):
            raise ProgramMissing(f"apt has no build of {some_of(packages, 1)} for this machine ({cause}); install it.")
        raise ProgramMissing(
            f"{_describe(packages)} could not be fetched ({cause}); check the network, or install it on this host."
        )
    return done.stdout


def _describe(packages: Sequence[str]) -> str:
    return f"{some_of(packages, 1)} (from apt)"


def _host_suite() -> str:
    return os_release().get("VERSION_CODENAME", "unknown")


def os_release() -> dict[str, str]:
    path = Path("/etc/os-release")
    pairs = (line.partition("=") for line in (path.read_text() if path.exists() else "").splitlines())
    return {key: value.strip("\"'") for key, _, value in pairs}
