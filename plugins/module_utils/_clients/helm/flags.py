# SPDX-License-Identifier: GPL-3.0-or-later
"""The options that only pass a flag on to Helm. They have the names that kubernetes.core.helm gives them."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.files import write_atomically
from .runner import Helm

_PLUGIN = "seatrial-post-renderer"


@dataclass(frozen=True)
class HelmFlags:
    disable_hook: bool = False
    force: bool = False
    history_max: int | None = None
    post_renderer: str | None = None
    purge: bool = True
    skip_crds: bool = False
    skip_schema_validation: bool = False
    take_ownership: bool = False
    wait: bool = True

    @classmethod
    def from_params(cls, params: Mapping[str, Any]) -> HelmFlags:
        if (params.get("history_max") or 0) < 0:
            raise SeatrialError("history_max is negative: give a number of revisions, or 0 for no limit.")
        return cls(**{field.name: params[field.name] for field in fields(cls) if params.get(field.name) is not None})

    def arguments(self, verb: str, helm: Helm, scratch: Path) -> list[str]:
        """For lint, template, install, upgrade, rollback or uninstall."""
        replace = ["--force-replace", "--server-side=false"] if helm.major > 3 else ["--force"]
        table = (
            (self.disable_hook, "install upgrade rollback uninstall", ["--no-hooks"]),
            (self.force, "upgrade", replace),
            (self.history_max is not None, "upgrade rollback", [f"--history-max={self.history_max}"]),
            (not self.purge, "uninstall", ["--keep-history"]),
            (self.skip_crds, "install", ["--skip-crds"]),
            (self.skip_schema_validation, "lint template install upgrade", ["--skip-schema-validation"]),
            (self.take_ownership, "install upgrade", ["--take-ownership"]),
        )
        for option, minor in (("skip_schema_validation", 16), ("take_ownership", 17)):
            if getattr(self, option) and helm.major == 3 and int(helm.version.split(".")[1]) < minor:
                raise SeatrialError(f"{option} needs Helm 3.{minor} or later, and this is {helm.version}: upgrade it.")
        flags = [flag for is_set, verbs, some in table if is_set and verb in verbs.split() for flag in some]
        if self.post_renderer and verb in ("template", "install", "upgrade"):
            flags.append(f"--post-renderer={_post_renderer(self.post_renderer, helm, scratch)}")
        return flags


def _post_renderer(name: str, helm: Helm, scratch: Path) -> str:
    """Helm 4 takes only the name of a plugin, so a program is wrapped in one."""
    program = shutil.which(os.path.expanduser(name))
    if not program and (helm.major == 3 or "/" in name):
        raise SeatrialError(f"The post_renderer {name} is not a program on the task's host: give an executable file.")
    if not program or helm.major == 3:
        return program or name
    plugin = {
        "apiVersion": "v1",
        "type": "postrenderer/v1",
        "name": _PLUGIN,
        "version": "1.0.0",
        "runtime": "subprocess",
    }
    config = {"platformCommand": [{"command": "env", "args": [os.path.abspath(program)]}]}
    write_atomically(
        scratch / "plugins" / _PLUGIN / "plugin.yaml", json.dumps({**plugin, "runtimeConfig": config}).encode()
    )
    helm.plugins = scratch / "plugins"
    return _PLUGIN
