# SPDX-License-Identifier: GPL-3.0-or-later
"""The addresses that a container calls, found in its log and its settings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from .settings import Setting

Symptom = Literal["dns", "refused", "timeout", "waiting"]

_NAME = r"[a-z0-9](?:[-a-z0-9_.]{0,200}[a-z0-9])?"
# Programs also resolve placeholders, modules and dependencies. Such a noun is followed by more words; a host is not.
_NO_HOST_FOLLOWS = (
    r" (?:the )?(?!the |host|addr|name|server|service|dns|domain|ip|remote|endpoint)[a-z]+ (?!after|on |within|via)"
)
_SYMPTOMS: tuple[tuple[Symptom, re.Pattern[str]], ...] = (
    (
        "dns",
        re.compile(
            r"no such host|lookup \S+|bad address|NXDOMAIN|can't (find|resolve)|(could not|cannot|unable to|failed to) "
            rf"(resolve(?!{_NO_HOST_FOLLOWS})|translate host)"
            r"|Name or service not known|does not resolve|in name resolution|\bENOTFOUND"
            r"|EAI_AGAIN|UnknownHost|host not found|unknown (\w+ server )?host|no servers could be reached|getaddrinfo",
            re.IGNORECASE,
        ),
    ),
    ("refused", re.compile(r"connection refused|ECONNREFUSED|no route to host|is unreachable", re.IGNORECASE)),
    ("timeout", re.compile(r"timed out|(?<!_)timeout(?![=:_s])|ETIMEDOUT|deadline exceeded", re.IGNORECASE)),
    (
        "waiting",
        re.compile(
            r"waiting (for|on)|not (yet )?(ready|reachable|available|up)|un(reachable|available)|\b50[234] "
            r"|(can't|cannot|could not|unable to|failed to) (connect|reach)|connect(ion)? (to \S+ )?failed",
            re.IGNORECASE,
        ),
    ),
)
_LOOKED_UP = re.compile(
    r"(?:lookup|bad address|can't (?:find|resolve)|resolve(?: host(?:name)?)?:?|host name|ENOTFOUND|EAI_AGAIN"
    rf"|UnknownHostException:|in upstream|[Uu]nknown (?:\w+ server )?host) \\?[\"']?({_NAME})(?::(\d+))?"
)
_IN_URL = re.compile(rf"://(?:[^\s/@]*@)?({_NAME})(?::(\d+))?(?![\w$(-])")
_WITH_PORT = re.compile(r"(?<![\w./:-])((?:[a-z]|\d+\.\d+\.\d+\.)[-a-z0-9_.]{0,200}):(\d{2,5})\b(?!\.\d)")
_BARE_IP = re.compile(r"\((\d+\.\d+\.\d+\.\d+)\)(?:, port (\d+))?")
_IN_COMMAND = re.compile(
    rf"(?:\b(?:nslookup|getent hosts|telnet|nc)(?: +-[a-z]*w ?\d+| +-[a-z]+)*| -h| --host)[ =]+[\"']?({_NAME})[\"']?"
    r"(?: +(?:-p +)?(\d+)\b(?!>))?"
)
_HOST_SETTING = re.compile(r"(.*?)(HOST(NAME)?|ADDR(ESS)?|SERVER|SERVICE|ENDPOINT|UPSTREAM|BACKEND)$", re.IGNORECASE)
_NO_HOSTS = re.compile(r"0\.0\.0\.0|.*\.(go|py|js|java|rb|rs|c|cc|ts|php|conf|yaml)|\d+")
_SCHEME_PORTS = {"http": 80, "https": 443, "redis": 6379, "postgres": 5432, "postgresql": 5432, "mysql": 3306}


class Address(NamedTuple):
    host: str
    port: int | None = None
    origin: str = ""  # the setting that holds it

    def __str__(self) -> str:
        return f"{self.host}:{self.port}" if self.port else self.host


def symptom_of(text: str) -> Symptom | None:
    return next((symptom for symptom, pattern in _SYMPTOMS if pattern.search(text)), None)


def addresses_in_log(text: str) -> list[Address]:
    text = re.sub(r" on \S+:53\b.*", "", text[:1000])  # the DNS server is not what was called
    found = [*_urls(text), *(a for regex in (_WITH_PORT, _LOOKED_UP, _BARE_IP) for a in _matches(regex, text))]
    return _unique(found)


def configured_addresses(command: str, settings: dict[str, Setting]) -> list[Address]:
    found = []
    for name, setting in settings.items():
        addresses = [*_urls(setting.value), *_matches(_WITH_PORT, setting.value)]
        if (named := _HOST_SETTING.fullmatch(name)) and re.fullmatch(_NAME, setting.value):
            port = settings.get(f"{named[1]}PORT", Setting("")).value
            addresses.append(Address(setting.value, int(port) if port.isdigit() else None))
        found += [address._replace(origin=f"env {setting.describe(name)}") for address in addresses]
    in_command = (*_urls(command), *_matches(_IN_COMMAND, command), *_matches(_WITH_PORT, command))
    return _unique([*found, *(address._replace(origin="its command") for address in in_command)])


def _urls(text: str) -> Iterator[Address]:
    for match in _IN_URL.finditer(text):
        scheme = re.split(r"\W", text[max(0, match.start() - 12) : match.start()])[-1]
        yield Address(match[1], int(match[2]) if match[2] else _SCHEME_PORTS.get(scheme))


def _matches(pattern: re.Pattern[str], text: str) -> Iterator[Address]:
    return (Address(match[1].rstrip("."), int(match[2]) if match[2] else None) for match in pattern.finditer(text))


def _unique(addresses: list[Address]) -> list[Address]:
    """One address for each host: the first that has a port."""
    by_host: dict[str, Address] = {}
    for address in addresses:
        known = by_host.get(address.host)
        if not _NO_HOSTS.fullmatch(address.host) and (known is None or (address.port and not known.port)):
            by_host[address.host] = address._replace(origin=known.origin if known else address.origin)
    return list(by_host.values())
