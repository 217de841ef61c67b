# SPDX-License-Identifier: GPL-3.0-or-later
"""The options that only kind has, checked and brought into one spelling."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.files import read_text
from ..._base.yamlio import load_mapping
from ..node_config import registry_settings

KIND_SPEC: dict[str, Any] = {
    "kubernetes_version": {"type": "raw"},
    "node_image": {"type": "str"},
    "nodes": {
        "type": "list",
        "elements": "dict",
        "options": {
            "role": {"type": "str", "choices": ["control-plane", "worker"], "default": "worker"},
            "count": {"type": "int", "default": 1},
            "labels": {"type": "dict"},
            "taints": {"type": "list", "elements": "raw"},
        },
    },
    "port_mappings": {
        "type": "list",
        "elements": "dict",
        "options": {
            "host_port": {"type": "int", "required": True},
            "container_port": {"type": "int", "required": True},
            "protocol": {"type": "str", "choices": ["TCP", "UDP", "SCTP"], "default": "TCP"},
            "listen_address": {"type": "str", "default": "127.0.0.1"},
        },
    },
    "kind_config": {"type": "raw"},
    "private_engine": {"type": "bool", "default": False},
}

ONLY_FOR_KIND = ("node_image", "nodes", "port_mappings", "kind_config")
CONTROL_PLANE = "control-plane"

_VERSION = re.compile(r"v?(1\.\d+(?:\.\d+)?)")
_NAME = r"[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?"
_KEY = re.compile(rf"(?:[a-z0-9][a-z0-9.-]*/)?{_NAME}", re.ASCII)
_VALUE = re.compile(rf"(?:{_NAME})?", re.ASCII)
_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")


def checked_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """Only what the user gave."""
    checks: dict[str, Any] = {
        "kubernetes_version": checked_version,
        "node_image": str,
        "nodes": _nodes,
        "port_mappings": lambda mappings: [_port_mapping(one) for one in mappings],
        "kind_config": _kind_config,
        "api_port": lambda port: _port(port, "api_port"),
    }
    settings = {name: check(options[name]) for name, check in checks.items() if options.get(name)}
    if "nodes" in settings and settings.get("kind_config", {}).get("nodes"):
        raise SeatrialError("Both nodes and kind_config list the nodes; keep one of the two lists.")
    return {**settings, **registry_settings(options)}


def checked_version(version: object) -> str:
    if isinstance(version, float):
        raise SeatrialError(
            f"kubernetes_version is the number {version}, and YAML reads 1.30 as 1.3; put it in quotes."
        )
    found = _VERSION.fullmatch(str(version))
    if not found:
        raise SeatrialError(f'\'{version}\' is not a Kubernetes version; write it as "1.34" or "1.34.3".')
    return found[1]


def _nodes(groups: list[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """One entry for each node, control planes first."""
    nodes: list[dict[str, Any]] = []
    for group in groups:
        count = group.get("count", 1)
        if count < 0:
            raise SeatrialError(f"A count in nodes is {count}; give 0 or more.")
        labels = dict(_pair(key, value, "label") for key, value in (group.get("labels") or {}).items())
        taints = [_taint(taint) for taint in group.get("taints") or ()]
        nodes += [{"role": group.get("role", "worker"), "labels": labels, "taints": taints}] * count
    if not any(node["role"] == CONTROL_PLANE for node in nodes):
        raise SeatrialError("nodes has no control plane; add an entry with `role: control-plane`.")
    return sorted(nodes, key=lambda node: node["role"] != CONTROL_PLANE)


def _pair(key: object, value: object, what: str) -> tuple[str, str]:
    text = str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)
    if not (_KEY.fullmatch(str(key)) and _VALUE.fullmatch(text)):
        raise SeatrialError(
            f"'{key}={text}' is not a valid node {what}; use up to 63 letters, digits and inner '-', '_' or '.', "
            "and for the key an optional DNS prefix."
        )
    return str(key), text


def _taint(taint: object) -> dict[str, str]:
    """From kubectl's `key=value:Effect`, or a mapping as in a Node."""
    if isinstance(taint, Mapping):
        key, value, effect = (taint.get(field) for field in ("key", "value", "effect"))
    else:
        pair, _, effect = str(taint).rpartition(":")
        key, _, value = pair.partition("=")
    if effect not in _EFFECTS:
        raise SeatrialError(
            f"The taint {taint} has no known effect; write key=value:EFFECT with {', '.join(_EFFECTS)}."
        )
    key, value = _pair(key or "", value, "taint")
    return {"key": key, "value": value, "effect": effect}


def _port_mapping(mapping: Mapping[str, Any]) -> dict[str, Any]:
    """As kind spells it."""
    return {
        "hostPort": _port(mapping["host_port"], "A host_port"),
        "containerPort": _port(mapping["container_port"], "A container_port"),
        "protocol": mapping.get("protocol", "TCP"),
        "listenAddress": mapping.get("listen_address", "127.0.0.1"),
    }


def _port(port: int, what: str) -> int:
    if not 0 < port < 65536:
        raise SeatrialError(f"{what} is {port}; give a port from 1 to 65535.")
    return port


def _kind_config(given: object) -> dict[str, Any]:
    """Only what we add to is checked here; kind judges the rest."""
    config = load_mapping(read_text(given, "kind configuration"), given) if isinstance(given, str) else given
    if not isinstance(config, dict) or config.get("kind", "Cluster") != "Cluster":
        raise SeatrialError(
            "kind_config is not a kind configuration; give a mapping with `kind: Cluster`, or its file."
        )
    _expect(config, "networking", dict)
    _expect(config, "containerdConfigPatches", list, str)
    for node in _expect(config, "nodes", list, dict):
        _expect(node, "role", str)
        _expect(node, "image", str)
        _expect(node, "extraMounts", list, dict)
        for mapping in _expect(node, "extraPortMappings", list, dict):
            _expect(mapping, "hostPort", int)
    _expect(config.get("networking") or {}, "apiServerPort", int)
    return {key: value for key, value in config.items() if value is not None and key != "name"}


def _expect(holder: Mapping[str, Any], key: str, kind: type, element: type = object) -> Any:
    value = kind() if holder.get(key) is None else holder[key]
    if not isinstance(value, kind) or (isinstance(value, list) and not all(isinstance(one, element) for one in value)):
        raise SeatrialError(f"{key} in kind_config has the wrong shape; see kind's configuration guide.")
    return value
