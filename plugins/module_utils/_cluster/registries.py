# SPDX-License-Identifier: GPL-3.0-or-later
"""Registry mirrors and plain-HTTP registries, as containerd's hosts.toml files."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from .._base.errors import SeatrialError

_HOST = r"[A-Za-z0-9][A-Za-z0-9.-]*(:[0-9]{1,5})?"


def registry_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """`registry_mirrors` and `insecure_registries`, checked and in one spelling; absent where not given."""
    settings: dict[str, Any] = {}
    if options.get("registry_mirrors") is not None:
        settings["registry_mirrors"] = {
            _host(registry): [_url(url) for url in (urls if isinstance(urls, list) else [urls])]
            for registry, urls in options["registry_mirrors"].items()
        }
    if options.get("insecure_registries") is not None:
        settings["insecure_registries"] = sorted({_host(registry) for registry in options["insecure_registries"]})
    return settings


def hosts_file(registry: str, mirrors: Sequence[str], plain_http: bool) -> str:
    """The mirrors are tried in order, and then the registry itself."""
    plain = [f"http://{registry}"] if plain_http else []
    lines = [f"server = {json.dumps(url)}" for url in plain]
    # containerd 1.6 ignores a file that has no host table.
    for url in dict.fromkeys(mirrors or plain):
        lines += [f"[host.{json.dumps(url)}]", '  capabilities = ["pull", "resolve"]']
    return "".join(f"{line}\n" for line in lines)


def _host(registry: object) -> str:
    if not re.fullmatch(_HOST, str(registry)):
        raise SeatrialError(f"'{registry}' is no registry; give a host or host:port, without a scheme or a path.")
    return str(registry)


def _url(mirror: object) -> str:
    if not re.fullmatch(rf"https?://{_HOST}(/[\w./-]*)?", str(mirror)):
        raise SeatrialError("A registry mirror is no URL; give http://HOST:PORT or https://HOST, without credentials.")
    return str(mirror).rstrip("/")
