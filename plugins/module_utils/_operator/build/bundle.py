# SPDX-License-Identifier: GPL-3.0-or-later
"""operator_bundle: writes a project's OLM bundle for one release."""

from __future__ import annotations

from typing import Any

from ..._base.errors import SeatrialError
from ..._base.module import Request, Result
from ..._base.objects import dig
from ..._base.yamlio import load_mapping
from ..._clients.programs.api import ProgramSettings
from ..scaffold.bundle import Release, base_path, bundle_files, crd_path, csv_path
from ..scaffold.update import Change, Plan, apply_plan
from .source import Source

ARGUMENT_SPEC: dict[str, Any] = {
    "dest": {"type": "path", "required": True},
    "version": {"type": "str", "required": True},
    "image": {"type": "str"},
    "channels": {"type": "list", "elements": "str", "default": ["alpha"]},
    "default_channel": {"type": "str"},
}


def write_bundle(request: Request) -> Result:
    params = request.params
    source = Source.at(params["dest"], ProgramSettings())
    release = Release(
        source.name, params["version"], params["image"] or "", params["channels"], params["default_channel"] or ""
    )
    paths = (path for path in source.files() if path.startswith(("config/", "bundle")))
    present = {path: source.text(path) for path in paths if path.endswith((".yaml", "Dockerfile"))}
    if base_path(source.name) not in present:
        raise SeatrialError(
            f"{source.folder} has no {base_path(source.name)}: run operator_scaffold on it, with restore_missing."
        )
    files = bundle_files(release, present)
    # Manifests that the user put into the bundle stay. The CRDs that it owned before are ours.
    earlier = load_mapping(present.get(csv_path(source.name), ""), csv_path(source.name))
    owned = {crd_path(entry["name"]) for entry in dig(earlier, "spec", "customresourcedefinitions", "owned") or ()}
    changes = [Change(path, present.get(path), files.get(path)) for path in sorted({*files, *owned})]
    changes = [change for change in changes if change.before != change.after]
    if not request.check_mode:
        apply_plan(source.folder, Plan(changes))
    return {"changed": bool(changes), "name": release.csv_name, "files": sorted(files)}
