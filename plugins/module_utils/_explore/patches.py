# SPDX-License-Identifier: GPL-3.0-or-later
"""Mechanical fixes: indentation, quotes, a number where text is expected, and a dot that has changed its meaning."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .._base.objects import grouped
from .blame import WRONG_SCOPE
from .chart_model import ChartModel
from .faults import INVALID_YAML, TEMPLATE_ERROR, UNKNOWN_FIELD, WRONG_TYPE, Fault
from .reads import Reads, Use, values_in
from .settings import Settings
from .syntax import Action

_BLOCK = re.compile(r"( *(?:- +)?[\w./-]+:)? *\{\{-? *((?:(?!\}\}).)*?)(?: *\| *n?indent (\d+))? *-?\}\}\s*$")
_SCALAR = re.compile(r"(.*(?::|^ *-) +\{\{-? *)((?:(?!\}\}).)*?)( *-?\}\}\s*)$")
_TOP_LEVEL = re.compile(r"(?<![\w)$])\.(?=(?:Values|Release|Chart|Capabilities|Files|Template)\b)")
_DOT_ARGUMENT = re.compile(r'((?:include|template) +"[^"]+"|tpl +(?:\(.*?\)|\S+)) +\.(?=[\s)}|])')


@dataclass(frozen=True)
class Edit:
    file: str
    line: int
    text: str  # in place of that line


def edits_for(fault: Fault, settings: Settings, model: ChartModel, reads: Reads) -> list[Edit]:
    """Single lines, of which one may cure the fault. The most likely comes first."""
    uses = uses_behind(fault, settings, model, reads)
    actions = list(dict.fromkeys(action for use in uses for action in use.actions))
    edits: Iterable[Edit] = ()
    if WRONG_SCOPE.search(fault.detail):
        edits = _from_the_top(fault, model)
    elif fault.kind in (TEMPLATE_ERROR, "image-name-invalid") and type(settings[-1].value) is int:
        edits = _as_text(settings[-1].path[-1], actions, model)
    elif fault.kind == WRONG_TYPE and "of type string" in fault.message:
        edits = _quoted(actions, model)
    elif fault.kind in (INVALID_YAML, UNKNOWN_FIELD, WRONG_TYPE, "duplicate-key"):
        edits = (edit for use in uses for action in use.actions for edit in _indented(use, action, model))
    return [edit for edit in dict.fromkeys(edits) if edit.text != model.line(edit.file, edit.line)]


def uses_behind(fault: Fault, settings: Settings, model: ChartModel, reads: Reads) -> list[Use]:
    """Where the faulty template prints the value under test, or else what it prints only with these settings."""
    files = {item.file for item in model.rendered_files if fault.template in ("", item.name)}
    uses = [use for use in reads.uses.values() if use.prints and use.actions[-1].file in files]
    subject, paths = settings[-1].path, {setting.path for setting in settings}
    direct = [use for use in uses if use.path[: len(subject)] == subject]
    return direct or [use for use in uses if any(p in paths for test in use.conditions for p, _ in values_in(test))]


def places_in(error: str, model: ChartModel) -> list[tuple[str, int]]:
    """The files and lines that an error of Helm names, outermost first."""
    named = re.findall(rf"{re.escape(model.name)}/([^\s:]+):(\d+)", error)
    return [(model.file_of(name), int(line)) for name, line in named if model.file_of(name) in model.files]


def patched_files(edits: Iterable[Edit], model: ChartModel) -> dict[str, bytes]:
    files = {}
    for file, own in grouped((edit.file, edit) for edit in edits).items():
        lines = model.files[file].split(b"\n")
        for edit in own:
            ending = b"\r" if lines[edit.line - 1].endswith(b"\r") else b""
            lines[edit.line - 1] = edit.text.encode() + ending
        files[file] = b"\n".join(lines)
    return files


def as_patch(edits: Iterable[Edit], model: ChartModel) -> str:
    """Without Git's own header, `git apply` takes the paths from the current folder, wherever the chart lies."""
    lines: list[str] = []
    for file, content in sorted(patched_files(edits, model).items()):
        before, after = (re.findall(r".*\n|.+", text.decode(errors="replace")) for text in (model.files[file], content))
        lines += difflib.unified_diff(before, after, f"a/{file}", f"b/{file}")
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _indented(use: Use, action: Action, model: ChartModel) -> Iterator[Edit]:
    found = _BLOCK.match(model.line(action.file, action.line))
    keys = model.open_keys(action.file, action.line)
    if not found or not keys or not (found[3] or "toYaml" in found[2]):
        return
    named = [key for key in keys if any(part.lower().endswith(key.name.lower()) for part in use.path[-2:])]
    parent = keys[-1] if found[1] or not named else named[-1]
    # The entries that the template writes itself decide, if there are any.
    between = "\n".join(model.text(action.file).split("\n")[parent.line : action.line - 1])
    sibling = re.search(r"^( *)[\w\"'-]|indent (\d+)", between, re.M)
    widths = [int(sibling[2] or len(sibling[1]))] if sibling else []
    for width in (*widths, parent.indent + 2):
        start = f"{found[1]} " if found[1] else " " * width
        yield Edit(action.file, action.line, f"{start}{{{{- {found[2]} | nindent {width} }}}}")


def _quoted(actions: list[Action], model: ChartModel) -> Iterator[Edit]:
    for action in actions:
        line = model.line(action.file, action.line)
        if '"%s: %s"' in line:
            yield Edit(action.file, action.line, line.replace('"%s: %s"', '"%s: %q"'))
        elif (found := _SCALAR.match(line)) and not re.search("quote|toYaml|indent", found[2]):
            yield Edit(action.file, action.line, f"{found[1]}{found[2]} | quote{found[3]}")


def _as_text(key: str, actions: list[Action], model: ChartModel) -> Iterator[Edit]:
    for file in dict.fromkeys(action.file for action in actions):
        for number, line in enumerate(model.text(file).split("\n"), 1):
            if not re.search(r"\{\{-? *(if|else|with)\b", line):
                text = re.sub(rf"[$\w.]*\.{key}\b", r'(\g<0> | default "" | toString)', line.rstrip("\r"))
                yield Edit(file, number, text)


def _from_the_top(fault: Fault, model: ChartModel) -> Iterator[Edit]:
    for file, line in places_in(fault.message, model):
        yield Edit(file, line, _DOT_ARGUMENT.sub(r"\1 $", _TOP_LEVEL.sub("$.", model.line(file, line))))
