# SPDX-License-Identifier: GPL-3.0-or-later
"""The chart repositories of ct.yaml, added to the user's own for this run alone."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ..._base.files import write_atomically
from ..._clients.helm.repositories import Access, registry_login, users_repositories
from ..._clients.helm.runner import Helm


def helm_environment(helm: Helm, entries: list[dict[str, Any]], folder: Path) -> dict[str, str]:
    """Variables that lead Helm to private files, so that no password is on a command line."""
    registries = [entry for entry in entries if entry["url"].startswith("oci://")]
    indexed = [entry for entry in entries if entry not in registries]
    files: dict[str, object] = {}
    if indexed:
        others = [
            entry for entry in users_repositories(helm) if all(entry.get("name") != one["name"] for one in indexed)
        ]
        files["HELM_REPOSITORY_CONFIG"] = {"repositories": [*indexed, *others]}
    if logins := [entry for entry in registries if entry.get("username")]:
        pairs = (registry_login(entry["url"], Access(entry["username"], entry.get("password"))) for entry in logins)
        files["HELM_REGISTRY_CONFIG"] = {"auths": dict(pairs)}
    for variable, content in files.items():
        write_atomically(folder / variable.lower(), json.dumps(content), 0o600)
    return {variable: str(folder / variable.lower()) for variable in files}
