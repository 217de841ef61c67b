# SPDX-License-Identifier: GPL-3.0-or-later
"""Which branches of the templates ran. A branch is the body of an `if`, `else`, `with` or `range`."""

from __future__ import annotations

from dataclasses import dataclass

from .._base.objects import Object
from .chart_model import ChartModel
from .syntax import Branch


@dataclass
class Coverage:
    model: ChartModel
    by_own_values: set[str]
    reached: set[str]

    def to_dict(self) -> Object:
        files = [
            {"file": self.model.template_of(file), **self._counts(branches), "never_run": self._never_run(branches)}
            for file, branches in self._branches().items()
        ]
        return {**self._counts([branch for some in self._branches().values() for branch in some]), "files": files}

    def listing(self) -> str:
        """The lines that never ran, with their numbers."""
        parts = []
        for file, branches in self._branches().items():
            lines = self.model.text(file).split("\n")
            for first, last in self._never_run(branches):
                numbered = (f"{number:>5}  {lines[number - 1].rstrip()}" for number in range(first, last + 1))
                parts.append("\n".join([f"{self.model.template_of(file)}:{first}", *numbered]))
        return "\n\n".join(parts)

    def _branches(self) -> dict[str, list[Branch]]:
        """A library chart is left out, since a chart uses only a part of it."""
        libraries, templates = tuple(self.model.libraries), sorted(self.model.templates.items())
        return {file: item.branches for file, item in templates if item.branches and not file.startswith(libraries)}

    def _counts(self, branches: list[Branch]) -> dict[str, int]:
        ids = {branch.action.id for branch in branches}
        return {"branches": len(ids), "own_values": len(ids & self.by_own_values), "reached": len(ids & self.reached)}

    def _never_run(self, branches: list[Branch]) -> list[list[int]]:
        ranges: list[list[int]] = []
        for branch in (branch for branch in branches if branch.action.id not in self.reached):
            if ranges and branch.action.line <= ranges[-1][1]:
                ranges[-1][1] = max(ranges[-1][1], branch.last_line)
            else:
                ranges.append([branch.action.line, branch.last_line])
        return ranges


def share(part: int, whole: int) -> str:
    return f"{100 * part // whole if whole else 100}%"
