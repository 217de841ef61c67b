# SPDX-License-Identifier: GPL-3.0-or-later
"""The additional-commands of ct.yaml. Like chart-testing, we fill in the chart, split the words and use no shell."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.findings import LOG_TAIL, Evidence, Finding, Fix, ObjectRef
from ...module_utils._base.process import run
from ...module_utils._clients.helm.chart_files import chart_metadata

CODES = {"additional-command-failed": "One of the additional-commands of ct.yaml fails for the chart."}
_LONGEST_SECONDS = 3600
_TAIL_LINES = 40
_ACTION = re.compile(r"(?:\s*\{\{-\s|\{\{)\s*(.*?)\s*(?:\s-\}\}\s*|\}\})", re.DOTALL)
_QUOTED = r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\""""
_WORD = re.compile(rf"""(?:[^\s;&|<>'"\\]|{_QUOTED})+""", re.DOTALL)
_BEFORE_OPERATOR = re.compile(rf"""(?:[^;&|<>'"\\]|{_QUOTED})*""", re.DOTALL)


def split_command(command: str, fields: Mapping[str, str], warnings: list[str]) -> list[str]:
    """The fields are filled in after the split, so that a path with a space stays one word."""
    actions = _ACTION.findall(command)
    for action in set(actions) - set(fields):
        raise SeatrialError(f"{{{{ {action} }}}} is not filled in; only {', '.join(fields)} are")
    marked = _ACTION.sub("\0", command)
    first = _BEFORE_OPERATOR.match(marked).group()  # type: ignore[union-attr]  # it matches the empty text
    if rest := marked[len(first) :]:
        if rest[0] in "'\"\\":
            raise SeatrialError("a quote is not closed")
        warnings.append(f"An additional command ends at its '{rest[0]}', as in chart-testing: wrap it in sh -c.")
        first = re.sub(r"(?<=\s)\d+$", "", first) if rest[0] == ">" else first
    values = (fields[action] for action in actions)
    words = [re.sub("\0", lambda _: next(values), _unquoted(word)) for word in _WORD.findall(first)]
    if not words:
        raise SeatrialError("it names no program")
    return words


def fields_of(chart: Path, path: str) -> dict[str, str]:
    metadata = chart_metadata(chart)
    return {
        ".Path": path,
        ".Yaml.Name": str(metadata.get("name", "")),
        ".Yaml.Version": str(metadata.get("version", "")),
        ".Yaml.Deprecated": str(metadata.get("deprecated") is True).lower(),
    }


def run_command(words: list[str], chart_name: str, root: Path, environment: Mapping[str, str]) -> Finding | None:
    done = run(words, cwd=root, env=environment, timeout=_LONGEST_SECONDS)
    if not done.returncode:
        return None
    ref = ObjectRef("Chart", chart_name)
    lines = [line for line in f"{done.stdout}\n{done.stderr}".splitlines() if line.strip()]
    evidence = (Evidence(ref, LOG_TAIL, "\n".join(lines[-_TAIL_LINES:])),) if lines else ()
    summary = f"The additional command `{shlex.join(words)}` exited with {done.returncode}."
    fix = Fix("Correct what the command reports.")
    return Finding("additional-command-failed", "error", ref, summary, fix, evidence=evidence)


def _unquoted(word: str) -> str:
    """Unlike in a shell, a backslash between double quotes escapes any character."""

    def content(found: re.Match[str]) -> str:
        text = found.group()
        return text[1:-1] if text[0] == "'" else re.sub(r'(?s)\\(.)|"', lambda part: part[1] or "", text)

    return re.sub(_QUOTED, content, word, flags=re.DOTALL)
