# SPDX-License-Identifier: GPL-3.0-or-later
"""This host's IPv4 addresses, routes and listening ports, from /proc, as it may not have `ip` yet."""

from __future__ import annotations

import contextlib
import ipaddress
import os
import re
import socket
import sys
from collections.abc import Sequence
from pathlib import Path

from ..model import Data
from .system import text_of

_LISTENING = {"tcp": "0A", "udp": "07"}


def local_addresses() -> list[str]:
    found = re.findall(r"-- ([\d.]+)\n(?:\s+/\d+ .*\n)*?\s+/32 host LOCAL", text_of("/proc/net/fib_trie"))
    return [address for address in dict.fromkeys(found) if not address.startswith(("127.", "169.254."))]


def routes() -> list[Data]:
    def address(digits: str) -> str:
        return socket.inet_ntoa(int(digits, 16).to_bytes(4, sys.byteorder))

    rows = sorted((line.split() for line in text_of("/proc/net/route").splitlines()[1:]), key=lambda row: int(row[6]))
    return [
        {
            "network": str(ipaddress.ip_network(f"{address(row[1])}/{address(row[7])}", strict=False)),
            "gateway": address(row[2]),
            "interface": row[0],
        }
        for row in rows
    ]


def default_route() -> Data | None:
    return next((route for route in routes() if route["network"] == "0.0.0.0/0"), None)


def own_address(preferred: Sequence[str]) -> str:
    """The first of `preferred` that this host has, else that of its default route, else its first."""
    local, default = local_addresses(), default_route()
    candidates = [resolved(name) for name in preferred if name]
    if default:
        with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as unsent:
            unsent.connect((default["gateway"], 9))
            candidates.append(unsent.getsockname()[0])
    return next((address for address in [*candidates, *local] if address in local), "")


def resolved(name: str) -> str:
    with contextlib.suppress(OSError, UnicodeError):
        return socket.gethostbyname(name)
    return ""


def interface_of(address: str) -> str:
    networks = [(ipaddress.ip_network(route["network"]), route["interface"]) for route in routes()]
    holding = [(net.prefixlen, name) for net, name in networks if address and ipaddress.ip_address(address) in net]
    return str(max(holding)[1]) if holding else ""


def listeners(ports: Sequence[str]) -> dict[str, str]:
    """The program that holds each of these ports, such as 6443/tcp, where one does."""
    inodes = {}
    for table in ("tcp", "tcp6", "udp", "udp6"):
        for row in map(str.split, text_of(f"/proc/net/{table}").splitlines()[1:]):
            port = f"{int(row[1].rpartition(':')[2], 16)}/{table[:3]}"
            if port in ports and row[3] == _LISTENING[table[:3]]:
                inodes[f"socket:[{row[9]}]"] = port
    holders = dict.fromkeys(inodes.values(), "the kernel")
    for process in Path("/proc").glob("[0-9]*") if inodes else ():
        with contextlib.suppress(OSError):
            for target in inodes.keys() & {os.readlink(handle) for handle in (process / "fd").iterdir()}:
                holders[inodes[target]] = f"{text_of(process / 'comm').strip()} (process {process.name})"
    return holders
