# SPDX-License-Identifier: GPL-3.0-or-later
"""The chart repositories of ct.yaml, added to the user's own for this run alone."""

from __future__ import annotations

import contextlib
import json
from typing import Any

from ..._base.files import private_file
from ..._clients.helm.repositories import Access, registry_login, users_repositories
from ..._clients.helm.runner import Helm


def helm_environment(helm: Helm, entries: list[dict[str, Any]], stack: contextlib.ExitStack) -> dict[str, str]:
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
    return {name: str(stack.enter_context(private_file(json.dumps(content)))) for name, content in files.items()}
