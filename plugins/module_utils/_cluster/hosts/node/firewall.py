# SPDX-License-Identifier: GPL-3.0-or-later
"""firewalld and ufw: what they let in, and opening just what is missing. Neither is ever stopped or reloaded."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Sequence

from ...._base.process import run
from ..model import Data
from ..programs import installed
from .record import HostRecord
from .system import text_of, unit_is

_ENGLISH = {"LC_ALL": "C"}
_UFW_RULE = re.compile(r"^(\S+)(?: on \S+)? +(ALLOW|LIMIT|DENY|REJECT)(?: IN)? +(\S+)", re.MULTILINE)


def survey(interface: str, ports: Sequence[str], pod_network: str) -> Data | None:
    """The active firewall's `name`, what of the ports and the pod network is `closed`, and `commands` to open that."""
    if installed("firewall-cmd") and unit_is("active", "firewalld"):
        zones, default = _firewall_cmd("--list-all-zones"), _firewall_cmd("--get-default-zone").strip()
        return read_firewalld(zones, default, interface, ports, pod_network)
    if installed("ufw") and "ENABLED=yes" in text_of("/etc/ufw/ufw.conf"):
        status = run(["ufw", "status", "verbose"], env=_ENGLISH, doing="Asking ufw for its rules").stdout
        return read_ufw(status, ports, pod_network)
    return None


def read_firewalld(listing: str, default: str, interface: str, ports: Sequence[str], pod_network: str) -> Data:
    zones = {
        name: {key: value.split() for key, value in re.findall(r"^  ([\w -]+):(.*)$", body, re.MULTILINE)}
        for name, body in re.findall(r"^(\S+).*\n((?:[ \t].*\n?)+)", listing, re.MULTILINE)
    }
    name = next((name for name, zone in zones.items() if interface in zone.get("interfaces", ())), default)
    accepting = [zone for zone in zones.values() if zone.get("target") == ["ACCEPT"]]
    zone = zones.get(name, {})
    closed = [port for port in ports if zone not in accepting and not _among(port, zone.get("ports", ()))]
    options = [[f"--zone={name}", f"--add-port={port}"] for port in closed]
    trusted = [source for one in accepting for source in one.get("sources", ())]
    if zones.get(default) not in accepting and not _within(pod_network, trusted):
        closed.append(pod_network)
        options.append(["--zone=trusted", f"--add-source={pod_network}"])
    commands = [["firewall-cmd", *scope, *option] for option in options for scope in (["--permanent"], [])]
    return {"name": "firewalld", "closed": closed, "commands": commands, "denied": []}


def read_ufw(status: str, ports: Sequence[str], pod_network: str) -> Data | None:
    if "Status: active" not in status:
        return None
    rules = _UFW_RULE.findall(status)
    allowed = [(to, source) for to, action, source in rules if action in ("ALLOW", "LIMIT")]
    # ufw would replace the user's own `deny` with our `allow`.
    denied = [port for port in ports if (port, "Anywhere") in {(to, source) for to, _, source in rules} - {*allowed}]
    closed = list(denied)
    if "allow (incoming)" not in status:
        closed = [port for port in ports if not _among(port, [to for to, source in allowed if source == "Anywhere"])]
        closed += [] if _within(pod_network, [source for to, source in allowed if to == "Anywhere"]) else [pod_network]
    commands = [["ufw", "allow", *(["from"] if one == pod_network else []), one] for one in closed if one not in denied]
    return {"name": "ufw", "closed": closed, "commands": commands, "denied": denied}


def open_closed(record: HostRecord, firewall: Data) -> None:
    for command in firewall["commands"]:
        query = [word.replace("--add-", "--query-") for word in command]
        if "--permanent" in command and not run(query).returncode:
            continue
        record.update(openings=[*(one for one in record.openings if one != command), command])
        run(command, env=_ENGLISH, doing=f"Opening {command[-1]} in {firewall['name']}")
        record.changed = True


def close_opened(record: HostRecord) -> None:
    for command in reversed(record.openings):
        undo = [word.replace("--add-", "--remove-") for word in command]
        if command[0] == "ufw":
            undo.insert(1, "delete")
        elif not unit_is("active", "firewalld"):
            undo = ["firewall-offline-cmd", *undo[2:]] if "--permanent" in undo else []
        if undo and installed(undo[0]):
            run(undo, env=_ENGLISH, doing=f"Closing {command[-1]} again")
        record.update(openings=record.openings[:-1])


def _firewall_cmd(option: str) -> str:
    return run(["firewall-cmd", option], env=_ENGLISH, doing="Asking firewalld for its zones", timeout=30).stdout


def _among(port: str, rules: Sequence[str]) -> bool:
    """Rules are like 6443, 6443/tcp, 2379-2380/tcp and 80,2379:2380/tcp."""
    number, protocol = port.split("/")
    for spans, _, rule_protocol in (rule.partition("/") for rule in rules):
        ranges = [re.fullmatch(r"(\d+)(?:[-:](\d+))?", span) for span in spans.split(",")]
        if rule_protocol in ("", protocol) and any(
            one and int(one[1]) <= int(number) <= int(one[2] or one[1]) for one in ranges
        ):
            return True
    return False


def _within(network: str, sources: Sequence[str]) -> bool:
    known = [source for source in sources if re.fullmatch(r"\d+(\.\d+){3}(/\d+)?", source)]
    return any(ipaddress.IPv4Network(network).subnet_of(ipaddress.IPv4Network(one, strict=False)) for one in known)
