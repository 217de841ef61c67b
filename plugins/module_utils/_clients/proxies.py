# SPDX-License-Identifier: GPL-3.0-or-later
"""Choosing and using a proxy by Go's rules, so that we reach what kubectl, Helm and containerd reach.

Python's own rules differ: they prefer the lower-case variables, and know no networks or `*.` in NO_PROXY.
"""

from __future__ import annotations

import base64
import contextlib
import ipaddress
import os
import re
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from .._base.errors import SeatrialError

_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}


def proxy_for(url: str) -> str | None:
    """The proxy that the environment names for this URL."""
    parts = urlsplit(url)
    proxy = _variable(f"{parts.scheme}_proxy")
    return proxy if proxy and not is_loopback(parts.netloc) and not is_exempt(url, _variable("no_proxy")) else None


def is_exempt(url: str, no_proxy: str) -> bool:
    parts = urlsplit(url)
    host, port = parts.hostname or "", str(parts.port or _PORTS.get(parts.scheme))
    return any(_matches(entry.strip(), host, port) for entry in no_proxy.lower().split(",") if entry.strip())


def is_loopback(address: str) -> bool:
    """`address` is a host, with or without a port."""
    host = urlsplit(f"//{address}").hostname or ""
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def with_scheme(proxy: str) -> str:
    return proxy if "://" in proxy else f"http://{proxy}"


def secrets_of(proxy: str) -> list[str]:
    """The password, as the URL spells it and as it is sent."""
    password = _parse(proxy).password
    return [password, unquote(password)] if password else []


def pool_manager(proxy: str | None, **options: Any) -> Any:
    """urllib3's pool for this proxy, or for none. An https:// proxy is verified with `ssl_context` too, as in Go."""
    import urllib3

    if not proxy:
        return urllib3.PoolManager(**options)
    parts = _parse(proxy)
    address = parts.netloc.rpartition("@")[2] + ("" if parts.port else f":{_PORTS[parts.scheme]}")
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    if parts.scheme.startswith("socks"):
        # Go always lets the proxy resolve names, which a private cluster behind `ssh -D` depends on.
        return _socks_manager()(f"socks5h://{address}", user or None, password or None, **options)
    login = {"Proxy-Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()} if user else {}
    trusted = options.get("ssl_context") if parts.scheme == "https" else None
    return urllib3.ProxyManager(
        f"{parts.scheme}://{address}", proxy_headers=login, proxy_ssl_context=trusted, **options
    )


def _socks_manager() -> Any:
    try:
        from urllib3.contrib.socks import SOCKSProxyManager
    except ImportError as error:
        raise SeatrialError("A SOCKS proxy needs the Python package PySocks: pip install PySocks.") from error
    return SOCKSProxyManager


def _parse(proxy: str) -> SplitResult:
    """The error does not quote the URL, which may hold a password."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(with_scheme(proxy))
        if parts.scheme in _PORTS and parts.hostname and parts.port != 0:
            return parts
    raise SeatrialError(
        "The proxy's URL is not valid: write http://, https:// or socks5://, then USER:PASSWORD@ if it needs them, "
        "with special characters percent-encoded, and then HOST:PORT."
    )


def _variable(name: str) -> str:
    return os.environ.get(name.upper()) or os.environ.get(name, "")


def _matches(entry: str, host: str, port: str) -> bool:
    if entry == "*":
        return True
    if with_port := re.fullmatch(r"(?:\[(.+)\]|([^:]+)):(\d+)", entry):
        if with_port[3] != port:
            return False
        entry = with_port[1] or with_port[2]
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        if entry.startswith((".", "*.")):
            return host.endswith(entry.removeprefix("*"))
        return host == entry or host.endswith(f".{entry}")
    with contextlib.suppress(ValueError):
        return address in ipaddress.ip_network(entry, strict=False)
    return False
