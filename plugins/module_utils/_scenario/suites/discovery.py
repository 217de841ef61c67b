# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding the Chainsaw and kuttl suites that a file or folder stands for. Nothing here needs a cluster."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.files import read_text
from ..._base.objects import Object, dig, each, mapping
from ..._base.yamlio import load_documents
from ..documents import MAX_BYTES

CHAINSAW, KUTTL = "Chainsaw", "kuttl"
_CHAINSAW_CONFIG, _KUTTL_CONFIG = ".chainsaw.yaml", "kuttl-test.yaml"
_STEP_FILE = re.compile(r"\d+-.*")
_CHECK_FILE = re.compile(r"\d+-(assert|errors)\b.*\.ya?ml")
_PASSED_OVER = ("vendor", "node_modules")


@dataclass
class Suite:
    tool: str
    path: Path  # what the user would call it
    folder: Path  # where the tool runs
    config_file: Path | None
    config: Object
    tests: list[Path] = field(default_factory=list)  # their folders
    excluded: dict[Path, str] = field(default_factory=dict)  # tests that must not run, each with the reason
    test_file: str = ""  # Chainsaw's, if the user named one
    root: Path = Path("/")  # on another host, the folder that stands for the controller's /

    def to_dict(self) -> Object:
        paths = {key: str(getattr(self, key) or "") for key in ("path", "folder", "config_file")}
        lists = {"tests": list(map(str, self.tests)), "excluded": [[str(at), why] for at, why in self.excluded.items()]}
        return {"tool": self.tool, "config": self.config, "test_file": self.test_file, **paths, **lists}

    @classmethod
    def from_dict(cls, data: Object, root: str) -> Suite:
        def moved(path: str) -> Path:
            return Path(root, path.lstrip("/"))

        tests, excluded = list(map(moved, data["tests"])), {moved(test): why for test, why in data["excluded"]}
        file = moved(data["config_file"]) if data["config_file"] else None
        own = data["tool"], Path(data["path"]), moved(data["folder"]), file, data["config"]
        return cls(*own, tests, excluded, data["test_file"], Path(root))

    def holds(self, path: Path) -> bool:
        return path == self.config_file or not {*self.tests, *self.excluded}.isdisjoint(path.parents)

    def add(self, test: Path, names_another_cluster: bool) -> None:
        if names_another_cluster:
            self.excluded[test] = "it names another cluster, and only the cluster under trial may be used"
        elif test not in self.tests:
            self.tests.append(test)


def find_suites(path: Path) -> list[Suite]:
    suites = _in_folder(path) if path.is_dir() else _of_file(path)
    for suite in suites:
        if not (suite.tests or suite.excluded):
            raise SeatrialError(f"The {suite.tool} suite {suite.path} has no test; check its folders.")
    return suites


def names_cluster(parts: list[Any]) -> bool:
    """Of a Chainsaw test's spec, steps and operations."""

    def inner(part: Object) -> list[Any]:
        operations = [item for key in ("try", "catch", "finally", "cleanup") for item in each(part, key)]
        return [*each(part, "steps"), *(action for item in operations for action in mapping(item).values())]

    def names_one(part: Object) -> bool:
        # An expression can only choose among the clusters that are declared.
        return bool(part.get("clusters") or str(part.get("cluster") or "(")[0] != "(")

    return any(names_one(part) or names_cluster(inner(part)) for part in parts if isinstance(part, dict))


def _of_file(path: Path) -> list[Suite]:
    if not _mentions(path, r"kuttl\.dev/|kudo\.dev/|chainsaw\.kyverno\.io/"):
        return []
    if _objects(path, "TestSuite"):
        return [_kuttl_suite(path)]
    if _objects(path, "Configuration"):
        return [_chainsaw_suite(path, path, list(_folders(path.parent)))]
    if _objects(path, "Test"):
        return [_chainsaw_suite(path, _nearest(path.parent, _CHAINSAW_CONFIG), [path.parent], path.name)]
    return []


def _in_folder(top: Path) -> list[Suite]:
    folders = list(_folders(top))
    configs = [folder / _KUTTL_CONFIG for folder in folders if (folder / _KUTTL_CONFIG).is_file()]
    suites = [_kuttl_suite(config) for config in configs]
    folders = [folder for folder in folders if not any(suite.holds(folder / "any") for suite in suites)]
    by_config: dict[Path | None, list[Path]] = {}
    for folder in folders:
        by_config.setdefault(_nearest(folder, _CHAINSAW_CONFIG), []).append(folder)
    for config, group in by_config.items():
        suite = _chainsaw_suite(group[0], config, group)
        suites += [suite] if suite.tests or suite.excluded else []
    # Beside a kuttl configuration, only the folders that it names are tests.
    rest = [folder for folder in folders if not any(suite.holds(folder / "any") for suite in suites)]
    rest = [folder for folder in rest if not any(config.parent in (folder, *folder.parents) for config in configs)]
    for parent in dict.fromkeys(folder.parent for folder in rest if _steps(folder) and _is_test(folder)):
        if not any(suite.holds(parent / "any") for suite in suites):
            suites.append(_kuttl_part(parent, [folder for folder in rest if folder.parent == parent]))
    return suites


def _kuttl_suite(file: Path) -> Suite:
    config, folder, places = _kuttl_config(file)
    for missing in (place for place in places if not place.is_dir()):
        raise SeatrialError(f"{file} has {missing} among its testDirs, which is no folder; correct it.")
    below = [child for place in places for child in sorted(place.iterdir())] if places else _folders(folder)
    return _with_kuttl_tests(Suite(KUTTL, file, folder, file, config), list(below))


def _kuttl_part(parent: Path, tests: list[Path]) -> Suite:
    """Tests that were named without their configuration. One above them applies if they are among its own."""
    path = tests[0] if len(tests) == 1 else parent
    if file := _nearest(parent, _KUTTL_CONFIG):
        config, folder, places = _kuttl_config(file)
        if parent in places or not places:
            return _with_kuttl_tests(Suite(KUTTL, path, folder, file, config), tests)
    return _with_kuttl_tests(Suite(KUTTL, path, project_of(parent) or parent, None, {}), tests)


def _kuttl_config(file: Path) -> tuple[Object, Path, list[Path]]:
    """With its testDirs. These start where kuttl is run, which may be above the file."""
    configs = _objects(file, "TestSuite")
    if not configs or not isinstance(configs[-1].get("testDirs") or [], list):
        raise SeatrialError(f"{file} must hold a TestSuite whose testDirs is a list; correct it.")
    names = [str(name) for name in configs[-1].get("testDirs") or ()]
    folder = next((up for up in file.parents if all((up / name).is_dir() for name in names)), file.parent)
    return configs[-1], folder, [Path(os.path.normpath(folder / name)) for name in names]


def _with_kuttl_tests(suite: Suite, folders: list[Path]) -> Suite:
    for test in (folder for folder in folders if _steps(folder)):
        files = [file for file in _steps(test) if _mentions(file, r"TestStep")]
        suite.add(test, any(_mentions(file, r"""(^|[{,])\s*["']?kubeconfig["']?\s*: *[^\s#]""") for file in files))
    return suite


def _chainsaw_suite(path: Path, file: Path | None, folders: list[Path], test_file: str = "") -> Suite:
    config = next(iter(_objects(file, "Configuration")), {}) if file else {}
    suite = Suite(CHAINSAW, path, file.parent if file else folders[0], file, config, test_file=test_file)
    name = test_file or dig(config, "spec", "discovery", "testFile") or dig(config, "spec", "testFile")
    names = [name] if "." in str(name) else [f"{name or 'chainsaw-test'}.{end}" for end in ("yaml", "yml")]
    for folder in folders:
        if found := next((folder / name for name in names if (folder / name).is_file()), None):
            specs = [mapping(test, "spec") for test in _objects(found, "Test")]
            used = [dig(step, "use", "template") for spec in specs for step in each(spec, "steps")]
            templates = [item for name in used if name for item in _objects(folder / str(name), "StepTemplate")]
            suite.add(folder, names_cluster([*specs, *(template.get("spec") for template in templates)]))
    # Chainsaw also takes numbered files, as kuttl does.
    if file or suite.tests or suite.excluded:
        taken = {*suite.tests, *suite.excluded}
        suite.tests += [each for each in folders if each not in taken and _has_checks(each) and not _is_kuttls(each)]
    return suite


def project_of(folder: Path) -> Path | None:
    return next((up for up in (folder, *folder.parents) if (up / ".git").exists()), None)


def _nearest(folder: Path, name: str) -> Path | None:
    """In a folder or above it, as far as the top of its repository."""
    for up in (folder, *folder.parents):
        if os.path.isfile(up / name):
            return up / name
        if os.path.exists(up / ".git"):
            break
    return None


def _folders(top: Path) -> Iterator[Path]:
    for folder, below, _ in os.walk(top):
        below[:] = sorted(name for name in below if name[0] != "." and name not in _PASSED_OVER)
        yield Path(folder)


def _steps(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("[0-9]*")) if _STEP_FILE.fullmatch(path.name)]


def _is_test(folder: Path) -> bool:
    return _has_checks(folder) or _is_kuttls(folder)


def _has_checks(folder: Path) -> bool:
    """Our own scenarios, and the files that they expect, may have such names too."""
    if not any(_CHECK_FILE.fullmatch(file.name) and _mentions(file, "kind") for file in _steps(folder)):
        return False
    near = (file for up in (folder, *list(folder.parents)[:2]) for file in up.glob("*.y*ml"))
    ours = (file for file in near if _mentions(file, r"^(- )?(shared_)?steps:"))
    return not any(file.parent == folder or _mentions(file, rf"\b{re.escape(folder.name)}\b") for file in ours)


def _is_kuttls(folder: Path) -> bool:
    config = _nearest(folder, _KUTTL_CONFIG)
    if config and folder.parent in _kuttl_config(config)[2]:
        return True
    return any(_mentions(file, r"kuttl\.dev/|kudo\.dev/v1\w+\s+kind: Test") for file in _steps(folder))


def _mentions(file: Path, pattern: str) -> bool:
    """By text, because kuttl's files may be templates, which are not YAML yet."""
    with contextlib.suppress(OSError, SeatrialError):  # whoever reads it next says what is wrong with it
        is_small = file.is_file() and file.stat().st_size <= MAX_BYTES
        return is_small and bool(re.search(pattern, read_text(file), re.MULTILINE))
    return False


def _objects(file: Path, kind: str) -> list[Object]:
    return [item for item in load_documents(read_text(file), str(file)) if dig(item, "kind") == kind]
