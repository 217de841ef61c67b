# SPDX-License-Identifier: GPL-3.0-or-later
"""What a project remembers of its last generation: the base of the next merge."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path

from ..._base.errors import SeatrialError
from ..._base.files import read_text

STATE_FILE = ".seatrial/state.json"
FORMAT = 1


@dataclass
class State:
    name: str
    language: str
    files: dict[str, str] = field(default_factory=dict)
    fields: dict[str, dict[str, str]] = field(default_factory=dict)  # served version -> path -> type

    def as_text(self) -> str:
        return json.dumps({"format": FORMAT, **dataclasses.asdict(self)}, indent=1, sort_keys=True) + "\n"


def load_state(project: Path) -> State | None:
    path = project / STATE_FILE
    if not path.exists():
        return None
    try:
        data = json.loads(read_text(path))
        if data["format"] > FORMAT:
            raise SeatrialError(
                f"{path} has format {data['format']}, from a newer seatrial.k8s: upgrade the collection."
            )
        state = State(data["name"], data["language"], data["files"], data["fields"])
        texts = [*state.files.values(), *(kind for types in state.fields.values() for kind in types.values())]
        if not all(isinstance(text, str) for text in (state.name, state.language, *texts)):
            raise TypeError("text expected")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SeatrialError(f"{path} is damaged: restore it from version control.") from error
    return state
