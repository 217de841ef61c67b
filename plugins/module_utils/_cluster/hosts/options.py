# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of hosts_cluster, and checking them."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable, Mapping
from typing import Any

from ..._base.durations import parse_duration
from ..._base.errors import SeatrialError
from ..._base.image_names import ImageName
from ..archives import full_reference
from ..kind.options import checked_version
from ..node_config import registry_settings
from ..options import DEFAULT_NAME
from ..records import check_name
from .model import API_PORT, BUILT_IN_NETWORK, Data

NODE_PREFIX = 24
DNS_NAME = re.compile(r"(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*")

ARGUMENT_SPEC: dict[str, Any] = {
    "step": {"type": "str", "choices": ["begin", "judge", "finish"], "required": True},
    "run": {"type": "str"},
    "name": {"type": "str", "default": DEFAULT_NAME},
    "state": {"type": "str", "choices": ["present", "absent", "status"], "default": "present"},
    "lifetime": {"type": "str", "choices": ["kept", "run"], "default": "kept"},
    "timeout": {"type": "raw", "default": "5m"},
    "control_plane_group": {"type": "str", "default": "control_plane"},
    "worker_group": {"type": "str", "default": "workers"},
    "kubernetes_version": {"type": "raw"},
    "endpoint": {"type": "str"},
    "runtime": {"type": "str"},
    "runtime_socket": {"type": "str"},
    "cgroup_driver": {"type": "str", "choices": ["systemd", "cgroupfs"]},
    "pause_image": {"type": "str"},
    "proof_image": {"type": "str"},
    "image_repository": {"type": "str"},
    "registry_mirrors": {"type": "dict"},
    "insecure_registries": {"type": "list", "elements": "str"},
    "pod_network": {"type": "str"},
    "service_network": {"type": "str"},
    "network_plugin": {"type": "str"},
    "open_firewall": {"type": "bool", "default": False},
    "programs_dir": {"type": "str"},
    "image_archives": {"type": "list", "elements": "str"},
    "addons": {"type": "list", "elements": "str"},
    "allow_downloads": {"type": "bool"},
    "cache_dir": {"type": "path"},
}


def given_settings(options: Mapping[str, Any]) -> Data:
    """The fields of `Settings` that the user gave, checked and in one spelling."""
    checks: dict[str, Callable[[Any], object]] = {
        "name": check_name,
        "timeout": parse_duration,
        "kubernetes_version": checked_version,
        "endpoint": _endpoint,
        "runtime": _runtime,
        "runtime_socket": _socket,
        "cgroup_driver": str,
        "pause_image": full_reference,
        "proof_image": full_reference,
        "image_repository": lambda text: ImageName.parse(f"{text.rstrip('/')}/x").name.removesuffix("/x"),
        "pod_network": lambda text: _network("pod_network", text, range(8, NODE_PREFIX + 1)),
        "service_network": lambda text: _network("service_network", text, range(12, 29)),
        "network_plugin": lambda text: text if text == BUILT_IN_NETWORK else "manifest",
        "open_firewall": bool,
    }
    given = {name: check(options[name]) for name, check in checks.items() if options.get(name) not in (None, "")}
    return {**given, **registry_settings(options)}


def checked_address(host: str, text: object) -> str:
    try:
        return str(ipaddress.IPv4Address(str(text)))
    except ValueError as error:
        raise SeatrialError(f"The node_address of {host} is '{text}'; give an IPv4 address of that host.") from error


def checked_packages(host: str, given: object) -> list[str]:
    """A list, or names with commas between them."""
    names = [str(name).strip() for name in (given if isinstance(given, list) else str(given).split(","))]
    for name in names:
        if not re.fullmatch(r"\w[\w.+-]*", name):
            raise SeatrialError(f"'{name}', in the packages of {host}, is not a package name; give only the name.")
    return names


def _endpoint(text: str) -> str:
    host, _, port = text.lower().removeprefix("https://").rstrip("/").partition(":")
    if not DNS_NAME.fullmatch(host) or not re.fullmatch(r"|[1-9]\d{0,4}", port) or int(port or 1) > 65535:
        raise SeatrialError(f"endpoint is '{text}'; give a name or an IPv4 address, with a port if it is not 6443.")
    return f"{host}:{port or API_PORT}"


def _runtime(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z][\w-]*", text):
        raise SeatrialError(f"runtime is '{text}'; give its service's name, such as containerd, crio or isulad.")
    return text.lower().replace("cri-o", "crio")


def _socket(text: str) -> str:
    path = text.removeprefix("unix://")
    if not re.fullmatch(r"/[\w./@+-]+", path):
        raise SeatrialError(f"runtime_socket is '{text}'; give a path such as unix:///var/run/crio/crio.sock.")
    return path


def _network(option: str, text: str, lengths: range) -> str:
    try:
        network = ipaddress.IPv4Network(text)
    except ValueError as error:
        raise SeatrialError(f"{option} is not an IPv4 network ({error}); write it like 10.244.0.0/16.") from error
    if network.prefixlen not in lengths:
        raise SeatrialError(f"{option} is {network}; give a network from /{lengths[0]} to /{lengths[-1]}.")
    return str(network)
