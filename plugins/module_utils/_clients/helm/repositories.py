# SPDX-License-Identifier: GPL-3.0-or-later
"""Reaching chart repositories and registries without changing the user's Helm configuration."""

from __future__ import annotations

import base64
import contextlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ..._base.files import private_file, read_text
from ..._base.objects import each
from ..._base.yamlio import load_mapping
from .runner import Helm


@dataclass(frozen=True)
class Access:
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_cert: str | None = None
    insecure: bool = False
    plain_http: bool = False

    @property
    def flags(self) -> list[str]:
        wanted = {
            f"--ca-file={self.ca_cert}": self.ca_cert,
            "--insecure-skip-tls-verify": self.insecure,
            "--plain-http": self.plain_http,
        }
        return [flag for flag, value in wanted.items() if value]


def without_credentials(url: str) -> str:
    scheme, separator, rest = url.partition("://")
    host, slash, path = rest.partition("/")
    return scheme + separator + host.rpartition("@")[2] + slash + path


def users_repositories(helm: Helm) -> list[dict[str, Any]]:
    path = Path(helm.run("env", "HELM_REPOSITORY_CONFIG").stdout.strip())
    return each(load_mapping(read_text(path), str(path)), "repositories") if path.is_file() else []


def repository_entry(location: str, known: list[dict[str, Any]], name: str, access: Access) -> dict[str, Any] | None:
    """An entry of repositories.yaml for a URL, `@name` or `alias:name`; None for an unknown name."""
    alias = location.removeprefix("@").removeprefix("alias:")
    if alias != location:
        return next((entry for entry in known if entry.get("name") == alias), None)
    url = without_credentials(location)
    entry = next((entry for entry in known if str(entry.get("url")).rstrip("/") == url.rstrip("/")), {})
    parts = urlsplit(location)
    given = {
        "username": access.username or unquote(parts.username or ""),
        "password": access.password or unquote(parts.password or ""),
        "caFile": access.ca_cert,
        "insecure_skip_tls_verify": access.insecure,
    }
    return {"name": name, "url": url, **entry, **{key: value for key, value in given.items() if value}}


@contextlib.contextmanager
def repository_flags(entries: Iterable[dict[str, Any]], folder: Path) -> Iterator[list[str]]:
    """Flags for a private list of repositories, which keeps passwords off the command line and off the disk."""
    with private_file(json.dumps({"repositories": list(entries)})) as path:
        yield [f"--repository-config={path}", f"--repository-cache={folder / 'cache'}"]


@contextlib.contextmanager
def registry_flags(reference: str, access: Access) -> Iterator[list[str]]:
    """Without a user name, Helm uses what `helm registry login` or `docker login` saved."""
    if not access.username:
        yield []
        return
    with private_file(json.dumps({"auths": dict([registry_login(reference, access)])})) as path:
        yield [f"--registry-config={path}"]


def registry_login(reference: str, access: Access) -> tuple[str, dict[str, str]]:
    """A key of `auths` in a registry configuration, with its value."""
    token = base64.b64encode(f"{access.username}:{access.password or ''}".encode()).decode()
    return urlsplit(reference).netloc, {"auth": token}
