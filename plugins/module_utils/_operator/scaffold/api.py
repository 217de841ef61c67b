# SPDX-License-Identifier: GPL-3.0-or-later
"""What operator_scaffold does on the task's host, with the files that its action plugin rendered."""

from __future__ import annotations

import base64
import json
import os
from pathlib import Path
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.files import read_text
from ..._base.findings import some_of
from ..._base.module import Request, Result
from .compatibility import breaking_changes, lost_with_stored_version
from .declaration_file import DECLARATION_FILE, declare_the_same
from .moves import Candidates, stored_version_before
from .state import STATE_FILE, State, load_state
from .update import Change, Plan, apply_plan, plan_update

ARGUMENT_SPEC: dict[str, Any] = {
    "dest": {"type": "path", "required": True},
    "language": {"type": "str", "choices": ["go", "python"], "default": "go"},
    "name": {"type": "str"},
    "domain": {"type": "str"},
    "repo": {"type": "str"},
    "apis": {"type": "list", "elements": "dict"},
    "on_conflict": {"type": "str", "choices": ["fail", "mark"], "default": "fail"},
    "restore_missing": {"type": "bool", "default": False},
    "only_if_edited": {"type": "bool", "default": False},
    "rendered": {"type": "str"},
}


def scaffold(request: Request) -> Result:
    params = request.params
    dest = Path(os.path.abspath(params["dest"]))
    old = load_state(dest)
    if not params["rendered"]:
        return _kept_declaration(dest, old, params)
    rendered = json.loads(params["rendered"])
    new = State(**rendered["state"])
    if new.from_file and old and old.files.get(DECLARATION_FILE) == new.files[DECLARATION_FILE]:
        new.from_file = old.from_file
    candidates = [Candidates(**entry) for entry in rendered["move_candidates"]]
    plan = plan_update(dest, old, new, candidates, params["restore_missing"])
    result: Result = {
        "dest": str(dest),
        "chart": str(dest / "charts" / new.name),
        "files": sorted(new.files),
        "conflicts": sorted({*plan.conflicts, *plan.foreign}),
    }
    obstacle = _obstacle(plan, params["on_conflict"])
    if obstacle:
        return {**result, "failed": True, "msg": f"Nothing was changed in {dest}: {obstacle}"}
    if not request.check_mode:
        apply_plan(dest, plan)

    breaking = list(breaking_changes(old.fields if old else {}, new.fields))
    for entry in candidates:
        if old and (before := stored_version_before(old, entry)):
            breaking += lost_with_stored_version(old.fields, new.fields, entry.crd, before, entry.version)
    request.warnings += [*breaking, *rendered["warnings"], *plan.warnings]
    request.warnings += [f"{path} has a conflict to resolve ({place})." for path, place in plan.conflicts.items()]
    changes = [change for change in plan.changes if change.path != STATE_FILE]
    result.update(
        changed=bool(plan.changes),
        verdict="passed",
        created=[change.path for change in changes if change.before is None],
        updated=[change.path for change in changes if None not in (change.before, change.after)],
        removed=[change.path for change in changes if change.after is None],
        merged=plan.merged,
        breaking_changes=breaking,
    )
    return {**result, "diff": [_diff(change) for change in changes]} if request.diff_mode else result


def _kept_declaration(dest: Path, old: State | None, params: dict[str, Any]) -> Result:
    """For the action plugin, which renders it and calls again. It is encoded, because results are masked."""
    if params["apis"] is not None:
        raise SeatrialError("operator_scaffold needs its action plugin: call it as seatrial.k8s.operator_scaffold.")
    path, language = dest / DECLARATION_FILE, old.language if old else params["language"]
    if params["only_if_edited"] and not _is_edited(path, old):
        return {"verdict": "passed"}
    if not path.is_file():
        raise SeatrialError(f"There is no declaration: {path} does not exist, and name, domain and apis are not given.")
    encoded = base64.b64encode(read_text(path).encode()).decode()
    return {"declaration": {"path": str(path), "encoded": encoded, "language": language}}


def _is_edited(path: Path, old: State | None) -> bool:
    """A file of that name is not ours in a kubebuilder project, or where the scaffold left it to the user."""
    if not path.is_file():
        return False
    if not old:
        return not path.with_name("go.mod").exists()
    base = old.files.get(DECLARATION_FILE)
    return base is not None and not declare_the_same(read_text(path), base, old.language)


def _obstacle(plan: Plan, on_conflict: str) -> str | None:
    if plan.foreign:
        return f"the scaffold did not write {some_of(plan.foreign)}, and overwrites nothing; choose another dest."
    if plan.conflicts and on_conflict == "fail":
        places = some_of([f"{path} ({place})" for path, place in plan.conflicts.items()])
        return f"your edits conflict with the declaration in {places}; undo them there, or set on_conflict to mark."
    return None


def _diff(change: Change) -> dict[str, str]:
    before, after = ((text or "").encode(errors="replace").decode() for text in (change.before, change.after))
    return {"before_header": change.path, "after_header": change.path, "before": before, "after": after}
