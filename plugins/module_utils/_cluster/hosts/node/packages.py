# SPDX-License-Identifier: GPL-3.0-or-later
"""apt and dnf, with the repositories that the host has."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ...._base.errors import SeatrialError
from ...._base.process import last_lines, run
from ..programs import installed
from .record import HostRecord

Offers = dict[str, list[str]]
_QUIET = {"DEBIAN_FRONTEND": "noninteractive", "LC_ALL": "C", "NEEDRESTART_SUSPEND": "1"}
_APT_INSTALL = ("apt-get", "install", "--yes", "--no-install-recommends", "--no-remove", "-oDPkg::Lock::Timeout=120")
# Kubernetes' instructions have its repository exclude its own packages, so that no upgrade takes them along.
_DNF = ("dnf", "--setopt=disable_excludes=kubernetes")
_ASKING_SECONDS = 60


def manager() -> str:
    return "apt" if installed("apt-get") else "dnf" if installed("dnf") else ""


def offers(choices: Sequence[Sequence[str]], may_download: bool) -> Offers | None:
    """The versions on offer, by package; None if that cannot be known. One package of each choice is enough."""
    names = sorted({name for choice in choices for name in choice})
    if not names or not manager():
        return {}
    if manager() == "dnf":
        query = [*_DNF, "repoquery", "--quiet", "--available", "--queryformat=%{name} | %{version}\n"]
        done = run([*query, *([] if may_download else ["--cacheonly"]), *names], env=_QUIET, timeout=_ASKING_SECONDS)
        return None if done.returncode else read_offers(done.stdout)
    known = read_offers(run(["apt-cache", "madison", *names], env=_QUIET).stdout)
    if all(known.keys() & set(choice) for choice in choices):
        return known
    return _fresh_apt_offers(names) if may_download else None


def _fresh_apt_offers(names: Sequence[str]) -> Offers:
    """From lists of our own, as preflight changes nothing."""
    with tempfile.TemporaryDirectory(prefix="seatrial-apt-") as folder:
        Path(folder, "partial").mkdir()
        options = [f"-oDir::State::lists={folder}", "-oDir::Cache::pkgcache=", "-oDir::Cache::srcpkgcache="]
        timeouts = ["-oAcquire::Retries=0", "-oAcquire::http::Timeout=5", "-oAcquire::Languages=none"]
        run(["apt-get", "update", *options, *timeouts], env=_QUIET, timeout=_ASKING_SECONDS)
        return read_offers(run(["apt-cache", "madison", *options, *names], env=_QUIET).stdout)


def read_offers(listing: str) -> Offers:
    found: Offers = {}
    for name, version in re.findall(r"^ *(\S+) \| +(\S+)(?!.* Sources$)(?: .*)?$", listing, re.MULTILINE):
        found.setdefault(name, []).append(version)
    return found


def present() -> set[str]:
    if manager() == "apt":
        rows = run(["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n"]).stdout.splitlines()
        return {row.split()[1] for row in rows if not row.startswith(("not-installed", "config-files"))}
    return set(run(["rpm", "--query", "--all", "--queryformat=%{NAME}\n"]).stdout.split()) if manager() else set()


def install(record: HostRecord, wanted: Sequence[str]) -> None:
    """`wanted` are names, each perhaps with `=VERSION`. What they bring along is ours too."""
    before = present()
    if manager() == "apt":
        if record.packages:  # an interrupted run may have stopped dpkg half-way
            run(["dpkg", "--configure", "--pending"], env=_QUIET)
        run(["apt-get", "update"], env=_QUIET)
        command = [*_APT_INSTALL, *wanted]
        coming = re.findall(r"^Inst ([^\s:]+)", run([*command, "--simulate"], env=_QUIET).stdout, re.MULTILINE)
    else:
        specs = [one.replace("=", "-") for one in wanted]
        command = [*_DNF, "install", "--assumeyes", "--setopt=install_weak_deps=False", *specs]
        coming = [one.partition("=")[0] for one in wanted]
    record.update(packages=sorted({*record.packages, *coming} - (before - {*record.packages})))
    try:
        run(command, env=_QUIET, doing=f"Installing {', '.join(wanted)}", timeout=1800)
    finally:
        record.update(packages=sorted({*record.packages, *(present() - before)} - {"gpg-pubkey"}))


def remove(record: HostRecord) -> None:
    """dpkg and rpm refuse where apt and dnf would take along what has come to depend on a package."""
    ours = sorted(present() & set(record.packages)) if record.packages else []
    if ours:
        done = run([*(["dpkg", "--purge"] if manager() == "apt" else ["rpm", "--erase"]), *ours], env=_QUIET)
        if done.returncode and not re.search("dependency problems|Failed dependencies", done.stderr):
            raise SeatrialError(f"Removing the packages {', '.join(ours)} failed: {last_lines(done.stderr)}")
    record.update(packages=sorted(present() & set(ours)) if ours else [])
