# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding and merging kubeconfigs by kubectl's rules."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.files import read_text
from ..._base.objects import Object, each, mapping
from ..._base.yamlio import load_mapping

_SECTIONS = {"clusters": "cluster", "users": "user", "contexts": "context"}
_PATH_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_POD_CREDENTIALS = Path("/var/run/secrets/kubernetes.io/serviceaccount")


def load_kubeconfig(given: object) -> Object:
    """`clusters`, `users` and `contexts` by name, and `current-context`. The first file to set a thing wins."""
    merged: Object = {section: {} for section in _SECTIONS}
    for config, folder in _sources(given):
        merged["current-context"] = merged.get("current-context") or config.get("current-context")
        for section, key in _SECTIONS.items():
            for entry in each(config, section):
                merged[section].setdefault(entry.get("name"), _anchored(mapping(entry, key), folder))
    return merged


def pod_credentials() -> tuple[Object, Object] | None:
    """The cluster and user of the pod that we run in, if we do."""
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    if not host or not (_POD_CREDENTIALS / "token").exists():
        return None
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    cluster = {"server": server, "certificate-authority": str(_POD_CREDENTIALS / "ca.crt")}
    return cluster, {"tokenFile": str(_POD_CREDENTIALS / "token")}


def _sources(given: object) -> list[tuple[Object, Path]]:
    if isinstance(given, dict):
        return [(given, Path.cwd())]
    if given and not isinstance(given, str):
        raise SeatrialError("kubeconfig must be a path, or a kubeconfig as a dictionary.")
    named = given or os.environ.get("KUBECONFIG")
    listed = str(named or "~/.kube/config").split(os.pathsep)
    paths = [Path(os.path.expanduser(path)).absolute() for path in listed if path]
    present = [path for path in paths if os.path.exists(path)]
    if named and not present:
        raise SeatrialError(f"The kubeconfig {named} does not exist: correct the path, or create the cluster first.")
    return [(load_mapping(read_text(path, "kubeconfig"), str(path)), path.parent) for path in present]


def _anchored(entry: Object, folder: Path) -> Object:
    """Paths in a kubeconfig start at its own folder."""
    anchored: dict[str, Any] = {
        key: str(folder / value) if key in _PATH_KEYS and value else value for key, value in entry.items()
    }
    command = str(mapping(entry, "exec").get("command", ""))
    if os.sep in command:
        anchored["exec"] = {**entry["exec"], "command": str(folder / command)}
    return anchored
