# SPDX-License-Identifier: GPL-3.0-or-later
"""From what the user names (a folder, an archive, a repository or a registry) to a chart in a folder."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from ..._base.errors import SeatrialError
from ..._base.files import write_atomically
from .chart_files import chart_metadata, parse_metadata, read_archive
from .dependencies import DependencyBuilder, NeedsDownload
from .repositories import (
    Access,
    registry_flags,
    repository_entry,
    repository_flags,
    users_repositories,
    without_credentials,
)
from .runner import Helm, Outcome

_ARCHIVE_SUFFIXES = (".tgz", ".tar.gz")
_IN_NAMED_REPOSITORY = re.compile(r"\w[-\w.]*/\w[-\w.]*")
_ADVICE = (
    ("HTTP response to HTTPS client", "set plain_http for a registry without TLS"),
    ("x509|certificate", "give its CA in chart_ca_cert"),
    (r"\b40[13]\b|nauthorized|credential", "check chart_username and chart_password"),
    (r"dial tcp|[tT]imeout|: (429|5\d\d)\b", "check the repository's address and the network, and try again"),
    ("", "check chart_ref, chart_version and chart_repo_url"),
)


@dataclass(frozen=True)
class ChartSource:
    ref: str
    version: str | None = None
    repo_url: str | None = None
    access: Access = field(default_factory=Access)
    updates_dependencies: bool = False

    @property
    def path(self) -> Path | None:
        """The folder or archive on this host; None for a chart that must be downloaded."""
        path = os.path.expanduser(self.ref)
        return Path(os.path.abspath(path)) if not self.repo_url and os.path.exists(path) else None

    def __str__(self) -> str:
        place = f" in {without_credentials(self.repo_url)}" if self.repo_url else ""
        return without_credentials(self.ref) + (f" {self.version}" if self.version else "") + place

    def chart_name(self) -> str:
        """Found without a download, and for a broken or missing chart too, so that a clean-up can find the release."""
        metadata = {}
        if self.path and self.path.is_dir():
            metadata = chart_metadata(self.path)
        elif self.path and self.ref.endswith(_ARCHIVE_SUFFIXES):
            with contextlib.suppress(SeatrialError):
                metadata = parse_metadata(read_archive(self.path.read_bytes(), self.ref)["Chart.yaml"])
        last = (self.path or Path(self.ref)).name
        return str(metadata.get("name") or re.sub(r"(-v?\d+\.\d+\.\d+.*)?\.(tgz|tar\.gz|ya?ml|json)$|[:@].*", "", last))


def obtain_chart(helm: Helm, source: ChartSource, scratch: Path, offline: bool = False, refresh: bool = False) -> Path:
    """The chart's folder, with its dependencies. Nothing is written outside `scratch`.

    With `refresh`, a file:// dependency is packed again even where charts/ holds a copy.
    """
    workplace = Path(tempfile.mkdtemp(dir=scratch))
    folder = source.path or _pull(helm, source, workplace, offline)
    if not folder.is_dir():
        folder = _unpack(folder, workplace / "chart")
    if not (folder / "Chart.yaml").is_file():
        raise SeatrialError(f"{source.ref} holds no Chart.yaml: give the chart's own folder.")
    return DependencyBuilder(helm, workplace, source.access, offline, refresh, source.updates_dependencies).complete(
        folder
    )


def _unpack(archive: Path, folder: Path) -> Path:
    for name, content in read_archive(archive.read_bytes(), archive.name).items():
        if name != ".helmignore":  # Helm applies it in a folder, and not in an archive
            write_atomically(folder / name, content)
    return folder


def _pull(helm: Helm, source: ChartSource, workplace: Path, offline: bool) -> Path:
    reference, login = _locate(helm, source, workplace)
    if offline:
        raise NeedsDownload(f"the chart {source} would have to be downloaded")
    destination = Path(tempfile.mkdtemp(dir=workplace))
    with login as flags:
        if "://" not in reference:
            strict = ["--fail-on-repo-update-fail"] if helm.major == 3 else []
            _check(helm.run("repo", "update", *flags, *strict), source)
        options = [*flags, *source.access.flags, *([f"--version={source.version}"] if source.version else [])]
        _check(helm.run("pull", f"--destination={destination}", *options, "--", reference), source)
    return next(destination.iterdir())


def _locate(
    helm: Helm, source: ChartSource, workplace: Path
) -> tuple[str, contextlib.AbstractContextManager[list[str]]]:
    """The reference for `helm pull`, and the flags that log in to its registry or repository."""
    in_registry = (source.repo_url or "").startswith("oci://")
    reference = f"{(source.repo_url or '').rstrip('/')}/{source.ref}" if in_registry else source.ref
    if "://" in reference:
        if without_credentials(reference) != reference:
            raise SeatrialError(f"The address of {source} holds a password: use chart_username and chart_password.")
        return reference, registry_flags(reference, source.access)
    entry, name = None, source.ref
    if source.repo_url:
        entry = repository_entry(source.repo_url, users_repositories(helm), "source", source.access)
    elif _IN_NAMED_REPOSITORY.fullmatch(source.ref):
        alias, name = source.ref.split("/")
        entry = repository_entry(f"@{alias}", users_repositories(helm), alias, source.access)
    if not entry:
        raise SeatrialError(
            f"The chart {source.ref} does not exist: give a folder, a .tgz, an oci:// address, "
            "or a chart's name with chart_repo_url."
        )
    return f"{entry['name']}/{name}", repository_flags([entry], workplace)


def _check(outcome: Outcome, source: ChartSource) -> None:
    if outcome.ok:
        return
    said = " ".join((" ".join(outcome.repository_errors) or outcome.error).split())
    said = re.sub(r" in \S+ index\. \(try 'helm repo update'\)", "", said)
    advice = next(advice for pattern, advice in _ADVICE if re.search(pattern, said))
    raise SeatrialError(f"The chart {source} cannot be fetched ({said}): {advice}.")
