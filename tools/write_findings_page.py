"""Writes docs/findings.md from the tables of codes that the collection uses."""

from __future__ import annotations

import importlib
import pkgutil
from pathlib import Path

PACKAGE = "ansible_collections.seatrial.k8s.plugins.module_utils._base.codes"
PAGE = Path(__file__).resolve().parent.parent / "docs/findings.md"
TITLES = {
    "diagnose": "Diagnosis",
    "chart": "Chart stages",
    "preflight": "Images and preflight",
    "scenario": "Scenarios",
    "report": "Reports",
    "hosts": "Clusters on hosts",
}
INTRODUCTION = """\
# Findings

<!-- Written by `make docs` from plugins/module_utils/_base/codes. -->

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


def page() -> str:
    areas = {module.name for module in pkgutil.iter_modules(importlib.import_module(PACKAGE).__path__)}
    sections = [INTRODUCTION]
    for area in [*(area for area in TITLES if area in areas), *sorted(areas - set(TITLES))]:
        codes = importlib.import_module(f"{PACKAGE}.{area}").CODES
        rows = "".join(f"| `{code}` | {meaning} |\n" for code, meaning in sorted(codes.items()))
        sections.append(f"## {TITLES.get(area, area.capitalize())}\n\n| Code | Meaning |\n|---|---|\n{rows}")
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
