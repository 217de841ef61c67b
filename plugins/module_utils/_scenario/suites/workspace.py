# SPDX-License-Identifier: GPL-3.0-or-later
"""The copy of a suite that its tool runs on, and the tool's command line.

kuttl writes the cluster's credentials to a file `kubeconfig` where it runs, over any that is there, and scripts write
files too. So the tests are copied, at their own paths below a private root, and links lead to all that is around them.
"""

from __future__ import annotations

import json
import os
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.objects import each, mapping
from ..host import link_contents
from .contents import mentions, names_cluster, numbered_manifests
from .discovery import CHAINSAW, Suite, outermost

_CHAINSAW_DEFAULTS = {
    "apiVersion": "chainsaw.kyverno.io/v1alpha2",
    "kind": "Configuration",
    "metadata": {"name": "suite"},
}
_TEST_FILE, _LEFT_OUT = ".seatrial-test", "seatrial.k8s/left-out"
_LEFT_OUT_TEST = {
    "apiVersion": "chainsaw.kyverno.io/v1alpha1",
    "kind": "Test",
    "metadata": {"name": "left-out", "labels": {_LEFT_OUT: "true"}},
    "spec": {"steps": [{"try": [{"sleep": {"duration": "0s"}}]}]},
}
_KUTTL_OWN_CLUSTER = ("startKIND", "startControlPlane", "attachControlPlaneOutput", "config", "skipClusterDelete")


class Workspace:
    def __init__(self, suite: Suite, folder: Path) -> None:
        self.root = folder / "root"
        self.holds = folder / "holds"  # a failed Chainsaw test waits while this folder has a file
        self._suite, self._folder = suite, folder
        self._outermost = outermost(suite.tests)

    def copy_of(self, path: Path) -> Path:
        return self.root / path.relative_to(path.anchor)

    def fill(self) -> None:
        """Both tools pass over a link to a folder when they look for tests, so only the copies run."""
        suite = self._suite
        self.holds.mkdir()

        def not_copied(folder: str, names: list[str]) -> list[str]:
            others = {self._folder, *(() if suite.tool == CHAINSAW else suite.excluded)}
            return [name for name in names if name == ".git" or Path(folder, name) in others]

        try:
            for test in self._outermost:
                shutil.copytree(test, self.copy_of(test), symlinks=True, ignore=not_copied)
                for copied, _, _ in os.walk(self.copy_of(test)):
                    os.chmod(copied, 0o700)  # the original may be read-only
                link_contents(test, self.copy_of(test))
            if suite.tool == CHAINSAW:
                self._mark_chainsaw_tests()
        except OSError as error:
            raise SeatrialError(f"The suite {suite.path} cannot be copied: {error}") from error
        around = {suite.folder, *(up for path in (suite.folder, *self._outermost) for up in path.parents)}
        for folder in sorted(around):
            self.copy_of(folder).mkdir(parents=True, exist_ok=True)
        for folder in sorted(around):
            link_contents(folder, self.copy_of(folder))
        for name in ("kubeconfig", "kuttl-test.yaml", ".chainsaw.yaml"):
            if (link := self.copy_of(suite.folder) / name).is_symlink():
                link.unlink()

    def _mark_chainsaw_tests(self) -> None:
        """Chainsaw runs every test below the folders that it gets, so it is given a file name that only ours have."""
        tests = {self.copy_of(test) for test in self._suite.tests}
        for folder in (Path(found) for top in self._outermost for found, _, _ in os.walk(self.copy_of(top))):
            if folder in tests and (file := self._suite.test_file_in(Path("/", folder.relative_to(self.root)))):
                shutil.copyfile(file, folder / _TEST_FILE)
            elif folder not in tests and numbered_manifests(folder):
                (folder / _TEST_FILE).write_text(json.dumps(_LEFT_OUT_TEST), "utf-8")

    def arguments(self, variables: Mapping[str, Any], keep: bool) -> list[str]:
        own = self._for_chainsaw(variables) if self._suite.tool == CHAINSAW else self._for_kuttl()
        return ["test", *own, *(["--skip-delete"] if keep else [])]

    def _for_chainsaw(self, variables: Mapping[str, Any]) -> list[str]:
        suite, spec = self._suite, mapping(self._suite.config, "spec")
        if names_cluster([{"catch": [*each(spec, "catch"), *each(spec, "error", "catch")]}], suite.config):
            raise SeatrialError(f"{suite.config_file} has a catch that names another cluster; remove it.")
        spec = {key: value for key, value in spec.items() if key not in ("clusters", "report", "reportFormat")}
        config = {**_CHAINSAW_DEFAULTS, **suite.config, "spec": spec}
        wait = f'while sleep 0.2; [ -n "$(ls {shlex.quote(str(self.holds))})" ]; do :; done'
        hold = {"script": {"content": wait, "timeout": "10m", "skipLogOutput": True}}
        if str(config["apiVersion"]).endswith("/v1alpha1"):
            spec["catch"] = [hold, *each(spec, "catch")]
        else:
            spec["error"] = {**mapping(spec, "error"), "catch": [hold, *each(spec, "error", "catch")]}
        # Without --remarshal, which no configuration can set, Chainsaw refuses a key that overrides a YAML merge.
        has_merge = any(mentions(file, "<<:") for file in filter(None, map(suite.test_file_in, suite.tests)))
        return [
            "--no-color",
            *(["--remarshal"] if has_merge else []),
            f"--values={self._written('values.json', variables)}",
            f"--config={self._written('chainsaw.json', config)}",
            f"--test-file={_TEST_FILE}",
            f"--selector=!{_LEFT_OUT}",
            *(str(self.copy_of(test)) for test in self._outermost),
        ]

    def _for_kuttl(self) -> list[str]:
        config = {key: value for key, value in self._suite.config.items() if key not in _KUTTL_OWN_CLUSTER}
        folders = dict.fromkeys(str(self.copy_of(test.parent)) for test in self._suite.tests)
        config.update(apiVersion="kuttl.dev/v1beta1", kind="TestSuite", testDirs=list(folders), reportFormat="")
        # kuttl takes a link to a folder of manifests for an empty one, unless its name ends in a slash.
        config["crdDir"] = self._as_folder(config.get("crdDir") or "")
        config["manifestDirs"] = [self._as_folder(name) for name in config.get("manifestDirs") or ()]
        return [f"--config={self._written('kuttl.json', config)}"]

    def _as_folder(self, name: Any) -> str:
        path = self._suite.folder / str(name)
        return f"{name}/" if name and path.is_dir() else str(name)

    def _written(self, name: str, data: Any) -> Path:
        (self._folder / name).write_text(json.dumps(data), "utf-8")
        return self._folder / name
