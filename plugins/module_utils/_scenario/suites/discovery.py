# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding the Chainsaw and kuttl suites that a file or folder stands for. Nothing here needs a cluster."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.objects import Object, dig
from .contents import (
    chainsaw_names,
    chainsaw_test_names_cluster,
    kuttl_test_names_cluster,
    mentions,
    numbered_entries,
    numbered_manifests,
    objects_in,
)

CHAINSAW, KUTTL = "Chainsaw", "kuttl"
_CHAINSAW_CONFIG, _KUTTL_CONFIG = ".chainsaw.yaml", "kuttl-test.yaml"
_CHECK_FILE = re.compile(r"\d+-([^/]*/)?(assert|errors)\b.*\.ya?ml")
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
    test_file: str = ""  # the name of Chainsaw's, perhaps without its extension
    root: Path = Path("/")  # on another host, the folder that stands for the controller's /
    names: list[str] = field(default_factory=list)  # of the tests that the tool must report

    def to_dict(self) -> Object:
        paths = {key: str(getattr(self, key) or "") for key in ("path", "folder", "config_file")}
        lists = {"tests": list(map(str, self.tests)), "excluded": [[str(at), why] for at, why in self.excluded.items()]}
        return {**{key: getattr(self, key) for key in ("tool", "config", "test_file", "names")}, **paths, **lists}

    @classmethod
    def from_dict(cls, data: Object, root: str) -> Suite:
        def moved(path: str) -> Path:
            return Path(root, path.lstrip("/"))

        tests, excluded = list(map(moved, data["tests"])), {moved(test): why for test, why in data["excluded"]}
        file = moved(data["config_file"]) if data["config_file"] else None
        own = data["tool"], Path(data["path"]), moved(data["folder"]), file, data["config"]
        return cls(*own, tests, excluded, data["test_file"], Path(root), data["names"])

    def holds(self, path: Path) -> bool:
        return path == self.config_file or not {*self.tests, *self.excluded}.isdisjoint(path.parents)

    def leaves_to_us(self, file: str) -> bool:
        """A suite's own files may be templates, which we cannot read. A scenario may lie among them."""
        path = self.root / file.lstrip("/")
        return not self.holds(path) or mentions(path, r"^(- )?steps:")

    def discovery_option(self, name: str) -> Any:
        """From either version of Chainsaw's configuration."""
        return dig(self.config, "spec", "discovery", name) or dig(self.config, "spec", name)

    def test_file_in(self, folder: Path) -> Path | None:
        endings = [""] if "." in self.test_file else [".yaml", ".yml"]
        return next(filter(Path.is_file, (folder / f"{self.test_file}{end}" for end in endings)), None)

    def add(self, test: Path, names: list[str], names_another_cluster: bool) -> None:
        if names_another_cluster:
            self.excluded[test] = "it names another cluster, and only the cluster under trial may be used"
        elif test not in self.tests:
            self.tests.append(test)
            self.names += names


def find_suites(path: Path) -> list[Suite]:
    suites = _in_folder(path) if path.is_dir() else _of_file(path)
    for suite in suites:
        if not (suite.tests or suite.excluded):
            raise SeatrialError(f"The {suite.tool} suite {suite.path} has no test; check its folders.")
    return suites


def _of_file(path: Path) -> list[Suite]:
    if not mentions(path, r"kuttl\.dev/|kudo\.dev/|chainsaw\.kyverno\.io/"):
        return []
    if objects_in(path, "TestSuite"):
        return [_kuttl_suite(path)]
    if objects_in(path, "Configuration"):
        return [_chainsaw_suite(path, path, list(_folders(path.parent)))]
    if objects_in(path, "Test"):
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
    for parent in dict.fromkeys(folder.parent for folder in rest if _step_files(folder) and _is_test(folder)):
        if not any(suite.holds(parent / "any") for suite in suites):
            suites.append(
                _kuttl_part(parent, [folder for folder in rest if folder.parent == parent and _step_files(folder)])
            )
    return suites


def _kuttl_suite(file: Path) -> Suite:
    config, folder, places = _kuttl_config(file)
    for missing in (place for place in places if not place.is_dir()):
        raise SeatrialError(f"{file} has {missing} among its testDirs, which is no folder; correct it.")
    if places:
        tests = [child for place in places for child in place.iterdir()]
    else:
        tests = outermost(list(filter(_step_files, _folders(folder))))
    return _with_kuttl_tests(Suite(KUTTL, file, folder, file, config), tests)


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
    configs = objects_in(file, "TestSuite")
    if not configs or not isinstance(configs[-1].get("testDirs") or [], list):
        raise SeatrialError(f"{file} must hold a TestSuite whose testDirs is a list; correct it.")
    names = [str(name) for name in configs[-1].get("testDirs") or ()]
    folder = next((up for up in file.parents if all((up / name).is_dir() for name in names)), file.parent)
    return configs[-1], folder, [Path(os.path.normpath(folder / name)) for name in names]


def _with_kuttl_tests(suite: Suite, folders: list[Path]) -> Suite:
    for test in filter(numbered_entries, sorted(folders)):
        # The copy of a test inside an excluded one would bring that one back.
        is_inside_excluded = not suite.excluded.keys().isdisjoint(test.parents)
        suite.add(test, [test.name], is_inside_excluded or kuttl_test_names_cluster(test))
    return suite


def _chainsaw_suite(path: Path, file: Path | None, folders: list[Path], test_file: str = "") -> Suite:
    config = next(iter(objects_in(file, "Configuration")), {}) if file else {}
    suite = Suite(CHAINSAW, path, file.parent if file else folders[0], file, config)
    suite.test_file = test_file or str(suite.discovery_option("testFile") or "chainsaw-test")
    for folder in folders:
        if found := suite.test_file_in(folder):
            tests = objects_in(found, "Test")
            suite.add(folder, chainsaw_names(folder, tests), chainsaw_test_names_cluster(folder, tests, config))
    # Chainsaw also takes numbered files, as kuttl does.
    if file or suite.tests or suite.excluded:
        for folder in (folder for folder in folders if not suite.test_file_in(folder) and numbered_manifests(folder)):
            if (suite.holds(folder) or _has_checks(folder)) and not _is_kuttls(folder):
                suite.add(folder, chainsaw_names(folder, []), names_another_cluster=False)
    return suite


def outermost(folders: list[Path]) -> list[Path]:
    every = set(folders)
    return [folder for folder in folders if every.isdisjoint(folder.parents)]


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


def _step_files(folder: Path) -> list[Path]:
    """A numbered folder is one of kuttl's steps, unless it has numbered entries and so is a test itself."""
    steps = [step for step in numbered_entries(folder) if not numbered_entries(step)]
    return [file for step in steps for file in (step, *sorted(step.glob("*"))) if file.is_file()]


def _is_test(folder: Path) -> bool:
    return _has_checks(folder) or _is_kuttls(folder)


def _has_checks(folder: Path) -> bool:
    """Our own scenarios, and the files that they expect, may have such names too."""
    checks = (file for file in _step_files(folder) if _CHECK_FILE.fullmatch(str(file.relative_to(folder))))
    if not any(mentions(file, "kind") for file in checks):
        return False
    near = (file for up in (folder, *list(folder.parents)[:2]) for file in up.glob("*.y*ml"))
    ours = (file for file in near if mentions(file, r"^(- )?(shared_)?steps:"))
    return not any(file.parent == folder or mentions(file, rf"\b{re.escape(folder.name)}\b") for file in ours)


def _is_kuttls(folder: Path) -> bool:
    config = _nearest(folder, _KUTTL_CONFIG)
    if config and folder.parent in _kuttl_config(config)[2]:
        return True
    return any(mentions(file, r"kuttl\.dev/|kudo\.dev/v1\w+\s+kind: Test") for file in _step_files(folder))
