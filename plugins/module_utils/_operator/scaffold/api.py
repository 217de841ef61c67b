# SPDX-License-Identifier: GPL-3.0-or-later
"""What operator_scaffold does on the task's host, with the files that its action plugin rendered."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.findings import some_of
from ..._base.module import Request, Result
from .compatibility import breaking_changes, lost_with_stored_version
from .moves import Candidates, stored_version_before
from .state import STATE_FILE, State, load_state
from .update import Change, Plan, apply_plan, plan_update

ARGUMENT_SPEC: dict[str, Any] = {
    "dest": {"type": "path", "required": True},
    "language": {"type": "str", "choices": ["go", "python"], "default": "go"},
    "name": {"type": "str", "required": True},
    "domain": {"type": "str", "required": True},
    "repo": {"type": "str"},
    "apis": {"type": "list", "elements": "dict", "required": True},
    "on_conflict": {"type": "str", "choices": ["fail", "mark"], "default": "fail"},
    "restore_missing": {"type": "bool", "default": False},
    "rendered": {"type": "str"},
}


def scaffold(request: Request) -> Result:
    params = request.params
    if not params["rendered"]:
        raise SeatrialError("operator_scaffold needs its action plugin: call it as seatrial.k8s.operator_scaffold.")
    dest, rendered = Path(os.path.abspath(params["dest"])), json.loads(params["rendered"])
    old, new = load_state(dest), State(**rendered["state"])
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
