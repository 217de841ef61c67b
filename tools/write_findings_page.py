"""Writes docs/findings.md. Any module under plugins declares finding codes in a mapping named CODES."""

from __future__ import annotations

import importlib
import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/findings.md"
# A module's codes go under the first title whose folder is in its path.
TITLES = {
    "_judge/messages": "Error messages and node logs",
    "_judge/operators": "Verifying an operator",
    "_judge": "Diagnosis and preflight",
    "_release": "Chart stages",
    "_trial/stages": "Chart stages",
    "_explore": "Exploring values",
    "_scenario": "Scenarios",
    "_operator": "Operator builds",
    "_cluster": "Clusters",
    "plugins": "Runs and reports",
}
INTRODUCTION = """\
# Findings

<!-- Written by `make docs` from the CODES of each module under plugins. -->

Every module reports a fault in one form. A code keeps its meaning in every release.

| Field | Meaning |
|---|---|
| `code` | The kind of fault, from the tables below |
| `severity` | `error`: something is broken. `warning`: a real risk. `info` |
| `confidence` | `proven` or `likely` |
| `object` | Where to fix it; it need not exist. Outside the cluster the kind is Chart, HelmRelease, Host or File |
| `summary` | One sentence that quotes the field, value and container |
| `affected` | The objects that show its symptoms |
| `evidence` | Events, log lines and statuses, each with `object`, `source` and `text` |
| `fix` | A `description`, and `commands` where some will do |
| `source` | Optional: the `file`, `line` and `value_path` to change |

What could not be read or checked is listed in `not_checked` as `what` and `reason`, and never counts as passed.
"""


class Declared(NamedTuple):
    code: str
    meaning: str
    file: str


def declared_codes() -> list[Declared]:
    found = []
    for path in sorted(ROOT.glob("plugins/*_utils/**/*.py")):
        if re.search(r"^CODES\b", path.read_text(encoding="utf-8"), re.MULTILINE):
            file = path.relative_to(ROOT)
            module = importlib.import_module(
                ".".join(("ansible_collections.seatrial.k8s", *file.with_suffix("").parts))
            )
            found += [Declared(code, meaning, str(file)) for code, meaning in module.CODES.items()]
    return sorted(found)


def page() -> str:
    rows = dict.fromkeys(TITLES.values(), "")
    for code, meaning, file in declared_codes():
        title = next(title for folder, title in TITLES.items() if folder in file)
        rows[title] += f"| `{code}` | {meaning} |\n"
    tables = (f"## {title}\n\n| Code | Meaning |\n|---|---|\n{text}" for title, text in rows.items() if text)
    return "\n".join([INTRODUCTION, *tables])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
