# SPDX-License-Identifier: GPL-3.0-or-later
"""yamllint and yamale, run on the files and with the settings that chart-testing gives them."""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.findings import Evidence, Finding, Fix, ObjectRef, Source
from ...module_utils._base.process import last_lines, run

CODES = {
    "yaml-style": "yamllint rejects Chart.yaml, values.yaml or a values file in ci/.",
    "chart-schema": "yamale finds that Chart.yaml does not fit the repository's chart schema.",
}
_PROBLEM = re.compile(r"^(.+):(\d+):\d+: \[error\] (.+)$", re.MULTILINE)
_MOST_QUOTED = 20

# What chart-testing 3.14 checks where the repository has no lintconf.yaml and no chart_schema.yaml.
_RULES_AS_THEY_ARE = (
    *("braces", "brackets", "colons", "commas", "comments", "empty-lines", "hyphens", "key-duplicates"),
    *("new-line-at-end-of-file", "new-lines", "trailing-spaces"),
)
_DEFAULT_RULES = {**dict.fromkeys(_RULES_AS_THEY_ARE, "enable"), "indentation": {"indent-sequences": "whatever"}}
_TEXT, _TEXTS, _SWITCH = "str(required=False)", "list(str(), required=False)", "bool(required=False)"
_DEFAULT_SCHEMA = {
    **dict.fromkeys(("apiVersion", "name", "version"), "str()"),
    **dict.fromkeys(("condition", "description", "engine", "home", "icon", "kubeVersion", "tags", "type"), _TEXT),
    **dict.fromkeys(("keywords", "sources"), _TEXTS),
    "annotations": "map(str(), required=False)",
    "appVersion": "any(str(), num(), required=False)",
    "deprecated": _SWITCH,
    "dependencies": "list(include('dependency'), required=False)",
    "maintainers": "list(include('maintainer'), required=False)",
}
_DEFAULT_INCLUDES = {
    "maintainer": {"name": "str()", **dict.fromkeys(("email", "url"), _TEXT)},
    "dependency": {
        **dict.fromkeys(("name", "version"), "str()"),
        **dict.fromkeys(("alias", "condition", "repository"), _TEXT),
        "enabled": _SWITCH,
        "import-values": "list(str(), include('imported'), required=False)",
        "tags": _TEXTS,
    },
    "imported": dict.fromkeys(("child", "parent"), "str()"),
}


def style_findings(
    yamllint: str, root: Path, charts: dict[Path, Path], settings: Path | None
) -> Iterator[tuple[Path, Finding]]:
    """`charts` gives the chart of each file. There is one finding for a file, as yamllint may report every line."""
    files = {os.path.relpath(file, root): file for file in charts}  # the patterns of `ignore` start at the root
    rules = ["--config-file", str(settings)] if settings else ["--config-data", json.dumps({"rules": _DEFAULT_RULES})]
    done = run([yamllint, "--format=parsable", *rules, "--", *files], cwd=root)
    problems = defaultdict(list)
    for name, line, problem in _PROBLEM.findall(done.stdout):
        problems[root / name].append((int(line), problem))
    if done.returncode and (done.stderr.strip() or not problems):
        raise SeatrialError(f"yamllint failed: {last_lines(done.stderr, 1)}")
    for path, ((line, problem), *others) in problems.items():
        file = files[os.path.relpath(path, root)]
        name = str(file.relative_to(charts[file]))
        ref, more = ObjectRef("File", name), f", and {len(others)} more" if others else ""
        evidence = tuple(Evidence(ref, "yamllint", f"line {at}: {text}") for at, text in others[:_MOST_QUOTED])
        summary = f"yamllint rejects line {line} of {name}: {problem}{more}."
        fix = Fix("Correct the file, or change the rule in the file that lint-conf names.")
        yield file, Finding("yaml-style", "error", ref, summary, fix, evidence=evidence, source=Source(name, line))


def schema_findings(
    yamale: str, charts: Sequence[Path], schema: Path | None, scratch: Path
) -> Iterator[tuple[Path, Finding]]:
    if not schema:
        schema = scratch / "chart_schema.yaml"
        schema.write_text(f"{json.dumps(_DEFAULT_SCHEMA)}\n---\n{json.dumps(_DEFAULT_INCLUDES)}\n")
    waiting = [chart / "Chart.yaml" for chart in charts]
    # yamale takes many files, announces each, and stops at the first that it rejects.
    while waiting and (done := run([yamale, "--schema", schema, *waiting])).returncode:
        begun = len(re.findall(r"^Validating .*\.\.\.$", done.stdout, re.MULTILINE))
        problems = re.findall(r"^\t(.+)$", done.stdout, re.MULTILINE)
        if not begun or ("Validation failed!" in done.stdout and "Error validating data" not in done.stdout):
            raise SeatrialError(f"yamale cannot use {schema}: {last_lines(done.stdout or done.stderr, 1)}")
        file, waiting = waiting[begun - 1], waiting[begun:]
        said = "; ".join(problems[:_MOST_QUOTED]) or last_lines(done.stderr, 2)
        summary = f"Chart.yaml does not fit the chart schema: {said.rstrip('.')}."
        fix = Fix("Correct Chart.yaml, or the schema that chart-yaml-schema names.")
        ref = ObjectRef("File", file.name)
        yield file, Finding("chart-schema", "error", ref, summary, fix, source=Source(file.name))
