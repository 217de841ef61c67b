# SPDX-License-Identifier: GPL-3.0-or-later
"""What the files of one test folder say: the names of its tests, and the clusters that they use."""

from __future__ import annotations

import contextlib
import os
import re
from pathlib import Path
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.files import read_text
from ..._base.objects import Object, dig, each, mapping, name_of
from ..._base.yamlio import load_documents
from ..documents import MAX_BYTES

_NUMBERED = re.compile(r"\d+-.*")
_KUBECONFIG_KEY = re.compile(r"""(^|[{,])\s*["']?kubeconfig["']?\s*:""", re.MULTILINE)


def numbered_entries(folder: Path) -> list[Path]:
    numbered = (path for path in sorted(folder.glob("[0-9]*")) if _NUMBERED.fullmatch(path.name))
    return [path for path in numbered if path.suffix in ("", ".yaml", ".yml") or path.is_dir()]


def numbered_manifests(folder: Path) -> list[Path]:
    """Chainsaw makes a test of these in any folder that has no test file."""
    return [path for path in numbered_entries(folder) if path.suffix in (".yaml", ".yml") and not path.is_dir()]


def chainsaw_names(folder: Path, tests: list[Object]) -> list[str]:
    """A test runs once for each of its scenarios."""
    names = [str(name_of(test)) for test in tests for _ in each(test, "spec", "scenarios") or [{}]]
    return names or [folder.name.lower().replace("_", "-")]


def chainsaw_test_names_cluster(folder: Path, tests: list[Object], config: Object) -> bool:
    specs = [mapping(test, "spec") for test in tests]
    used = [dig(step, "use", "template") for spec in specs for step in each(spec, "steps")]
    files = [Path(os.path.normpath(f"{folder}/{name}")) for name in used if name]
    templates = [mapping(template, "spec") for file in files for template in objects_in(file, "StepTemplate")]
    return names_cluster([*specs, *templates], config)


def names_cluster(parts: list[Any], config: Object) -> bool:
    """Of a Chainsaw test's spec, steps and operations."""

    def inner(part: Object) -> list[Any]:
        operations = [item for key in ("try", "catch", "finally", "cleanup") for item in each(part, key)]
        return [*each(part, "steps"), *(action for item in operations for action in mapping(item).values())]

    def names_one(part: Object) -> bool:
        name = str(part.get("cluster") or "")
        # An expression can only choose among the clusters that are declared.
        can_only_be_ours = not name or (name.startswith("(") and not dig(config, "spec", "clusters"))
        return bool(part.get("clusters")) or not can_only_be_ours

    return any(names_one(part) or names_cluster(inner(part), config) for part in parts if isinstance(part, dict))


def kuttl_test_names_cluster(folder: Path) -> bool:
    """A step is a numbered file, or all the files of a numbered folder."""
    files = (file for step in numbered_entries(folder) for file in (step, *step.glob("*")))
    return any(_has_step_with_kubeconfig(file) for file in files if file.is_file())


def _has_step_with_kubeconfig(file: Path) -> bool:
    try:
        text = file.read_text("utf-8-sig", "replace")
    except OSError:  # kuttl cannot read it either, and fails the test
        return False
    if "kubeconfig" not in text.replace("\0", ""):  # UTF-16 has NULs between the letters
        return False
    if ".gotmpl" not in file.suffixes:
        with contextlib.suppress(SeatrialError):
            return any(step.get("kubeconfig") for step in objects_in(file, "TestStep"))
    return "TestStep" in text and bool(_KUBECONFIG_KEY.search(text))


def mentions(file: Path, pattern: str) -> bool:
    """By text, because kuttl's files may be templates, which are not YAML yet."""
    with contextlib.suppress(OSError, SeatrialError):  # whoever reads it next says what is wrong with it
        is_small = file.is_file() and file.stat().st_size <= MAX_BYTES
        return is_small and bool(re.search(pattern, read_text(file), re.MULTILINE))
    return False


def objects_in(file: Path, kind: str) -> list[Object]:
    return [item for item in load_documents(read_text(file), str(file)) if dig(item, "kind") == kind]
