# SPDX-License-Identifier: GPL-3.0-or-later
"""Building a chart's dependencies in a copy, so that the user's folder stays as it is."""

from __future__ import annotations

import os
import re
import shutil
import stat
from pathlib import Path
from typing import Any

from ..._base.errors import SeatrialError, Unavailable
from ..._base.objects import each
from .chart_files import chart_metadata, local_dependencies, parse_metadata, read_archive
from .repositories import Access, repository_entry, repository_flags, users_repositories
from .runner import Helm

_NOT_THE_CHARTS_FAULT = re.compile(
    r"dial tcp|proxyconnect|socks connect|Proxy Authentication|[tT]imeout|deadline exceeded|connection reset|\bEOF\b"
    r"|x509: |tls: |HTTP response to HTTPS client|(?:: |status code:? )(?:40[1378]|429|5\d\d)\b|basic credential not"
)


class NeedsDownload(SeatrialError):
    """Raised in place of a download, where none may happen."""


class DependencyError(SeatrialError):
    """The dependencies in Chart.yaml cannot be built."""


class RepositoryUnreachable(Unavailable):
    """A dependency's repository did not answer, or refused us. That says nothing against the chart."""


class DependencyBuilder:
    def __init__(
        self, helm: Helm, scratch: Path, access: Access, offline: bool, refresh: bool = False, update: bool = False
    ) -> None:
        self._update = update  # resolve the versions again, whatever Chart.lock and charts/ hold
        self._helm = helm
        self._scratch = scratch
        # The chart's password is not for the hosts of its dependencies.
        self._access = Access(ca_cert=access.ca_cert, insecure=access.insecure, plain_http=access.plain_http)
        self._offline, self._refresh = offline, refresh
        self._copies: dict[Path, Path] = {}

    def complete(self, folder: Path) -> Path:
        """A folder that holds the chart with all its dependencies."""
        return self._build(Path(os.path.abspath(folder)), ()) if self._needs_building(folder) else folder

    def _needs_building(self, folder: Path) -> bool:
        may_be_stale = self._refresh and any(folder not in local.parents for local in local_dependencies(folder))
        must_update = self._update and bool(each(chart_metadata(folder), "dependencies"))
        return must_update or may_be_stale or _lacks_dependencies(folder)

    def _build(self, folder: Path, dependants: tuple[Path, ...]) -> Path:
        if folder in dependants:
            raise DependencyError(f"The chart in {folder} depends on itself: remove the cycle of file:// dependencies.")
        if folder not in self._copies:
            self._copies[folder] = self._copy(folder)
            if self._needs_building(folder):
                for local in local_dependencies(folder):
                    if not (local / "Chart.yaml").is_file():
                        raise DependencyError(f"The file:// dependency {local} holds no chart: correct its path.")
                    self._build(local, (*dependants, folder))
                self._fetch(self._copies[folder])
        return self._copies[folder]

    def _copy(self, folder: Path) -> Path:
        # The copy keeps the whole path of the folder, so that relative file:// paths and Chart.lock still hold.
        copy = self._scratch / "tree" / folder.relative_to(folder.anchor)
        for parent, folders, names in os.walk(folder, followlinks=True):
            folders[:] = [name for name in folders if name != ".git" and Path(parent, name) != self._scratch]
            target = copy / Path(parent).relative_to(folder)
            target.mkdir(parents=True, exist_ok=True)
            for name in names:
                if (file := Path(parent, name)).is_file():
                    shutil.copyfile(file, target / name)
                    (target / name).chmod(file.stat().st_mode | stat.S_IWUSR)  # ct.yaml may run a chart's scripts
        return copy

    def _fetch(self, copy: Path) -> None:
        metadata = chart_metadata(copy)
        locations = {str(entry.get("repository") or "") for entry in each(metadata, "dependencies")}
        remote = sorted(location for location in locations if location and not location.startswith("file://"))
        if remote and self._offline:
            raise NeedsDownload(f"the dependencies of {metadata.get('name')} would have to be downloaded")
        indexed = [location for location in remote if not location.startswith("oci://")]
        known = users_repositories(self._helm) if indexed else []
        entries = (repository_entry(url, known, f"source{index}", self._access) for index, url in enumerate(indexed))
        # An older Helm refuses these flags here. For repositories with an index, the entries say the same.
        access_flags = self._access.flags if remote else []
        has_flags = (self._helm.major, int(self._helm.version.split(".")[1])) >= (3, 17)
        with repository_flags(filter(None, entries), self._scratch) as flags:
            verb = "update" if self._update else "build"
            outcome = self._helm.run("dependency", verb, copy, *flags, *(access_flags if has_flags else []))
        if not outcome.ok and access_flags and not has_flags and len(indexed) < len(remote):
            raise SeatrialError(
                f"The dependencies of {metadata.get('name')} cannot be fetched ({outcome.error}). In an OCI registry, "
                f"{access_flags[0].partition('=')[0]} needs Helm 3.17 or later, and this is {self._helm.version}: "
                "upgrade it."
            )
        if not outcome.ok:
            reasons = [*outcome.repository_errors, outcome.error] if remote else []
            if reason := next(filter(_NOT_THE_CHARTS_FAULT.search, reasons), None):
                raise RepositoryUnreachable(
                    f"A dependency of {metadata.get('name')} cannot be downloaded ({' '.join(reason.split())}): "
                    "check its repository's address, the network and your login, and try again."
                )
            said = " ".join(outcome.error.replace(str(self._scratch / "tree"), "").split()).rstrip(".")
            raise DependencyError(
                f"The dependencies of {metadata.get('name')} cannot be built ({said}): "
                "check their repositories and versions in Chart.yaml and Chart.lock."
            )


def _lacks_dependencies(folder: Path) -> bool:
    wanted = each(chart_metadata(folder), "dependencies")
    present = [_subchart_metadata(path) for path in folder.glob("charts/*")] if wanted else []
    return not all(any(_satisfies(chart, entry) for chart in present) for entry in wanted)


def _subchart_metadata(path: Path) -> dict[str, Any]:
    if path.suffix == ".tgz":
        return parse_metadata(read_archive(path.read_bytes(), str(path))["Chart.yaml"])
    return chart_metadata(path)


def _satisfies(chart: dict[str, Any], dependency: dict[str, Any]) -> bool:
    """Helm accepts any version that is in charts/. We build again when Chart.yaml pins another one."""
    version = str(dependency.get("version"))
    pinned = dependency.get("repository") and re.fullmatch(r"\d+\.\d+\.\d+", version)
    return chart.get("name") == dependency.get("name") and (
        not pinned or chart.get("version") in (version, f"v{version}")
    )
