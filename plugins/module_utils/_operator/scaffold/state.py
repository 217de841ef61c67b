# SPDX-License-Identifier: GPL-3.0-or-later
"""What a project remembers of its last generation: the base of the next merge."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..._base.files import read_text
from ..._base.records import RecordFormat

STATE_FILE = ".seatrial/state.json"
_FORMAT = RecordFormat("scaffold state", if_damaged="restore it from version control")


@dataclass
class State:
    name: str
    language: str
    files: dict[str, str] = field(default_factory=dict)
    fields: dict[str, dict[str, str]] = field(default_factory=dict)  # served version -> path -> type
    from_file: bool = False  # the declaration has edits that were made in operator.yml, and not in a playbook

    def as_text(self) -> str:
        return _FORMAT.dumps(dataclasses.asdict(self), indent=1, sort_keys=True) + "\n"


def load_state(project: Path) -> State | None:
    path = project / STATE_FILE
    if not path.exists():
        return None
    return _FORMAT.loads(read_text(path), path, _checked_state)


def _checked_state(data: dict[str, Any]) -> State:
    state = State(data["name"], data["language"], data["files"], data["fields"], bool(data.get("from_file")))
    texts = [*state.files.values(), *(kind for types in state.fields.values() for kind in types.values())]
    if not all(isinstance(text, str) for text in (state.name, state.language, *texts)):
        raise TypeError("text expected")
    return state
