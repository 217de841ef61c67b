# SPDX-License-Identifier: GPL-3.0-or-later
"""Generating and testing a Python operator, on the same Python from conda-forge that its image gets."""

from __future__ import annotations

import functools
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..._base.files import scratch_folder
from ..._base.findings import ObjectRef
from ..._base.process import last_lines, run
from ..._base.progress import progress
from ..._clients.programs.api import ProgramSettings
from ..._clients.programs.cache import cached, entry_name
from ..._clients.programs.conda import conda_prefix
from ..._cluster.archives import Entry, File, Folder, Link, layer
from ..scaffold.python_code import package_name
from .failures import NO_CLUSTER, SLOWEST_STEP, failure
from .source import Source

_VERSION = "3.13"
_PYTHON = (f"python-gil={_VERSION}", "pip")
_GLIBC = "2.28"
_TEST_TOOLS = ("mypy", "pytest", "ruff", "types-PyYAML")
# An architecture as images, conda and wheels name it.
_PLATFORMS = {"amd64": ("linux-64", "x86_64"), "arm64": ("linux-aarch64", "aarch64")}
_PREFIX = "opt/python"
_UNUSED = (
    "__pycache__",
    "*.a",
    "test",
    "idlelib",
    "tkinter",
    "turtledemo",
    "ensurepip",
    "config-3*",
    "*tcl*",
    "libtk*",
)
_GLIBC_FILES = re.compile(r"(ld|lib(c|m|dl|pthread|util|rt|resolv|nss_dns|nss_files))[-.].*so.*|lib(c|m|dl|rt)\.so\.\d")


class PythonProject:
    architectures = tuple(_PLATFORMS)

    def __init__(self, source: Source, params: Mapping[str, Any], settings: ProgramSettings) -> None:
        self.source, self.settings = source, settings
        self.package = package_name(source.name)

    def generate(self) -> None:
        # A project is built as it is, and the scaffold once put the generator inside the package.
        inside = (self.source.folder / self.package / "runtime/manifests.py").exists()
        self._module("operator-build-failed", f"{self.package}.runtime.manifests" if inside else "hack.manifests")

    def compile(self, architectures: list[str]) -> str:
        self._module("operator-build-failed", f"{self.package}.__main__", "--help")
        for architecture in architectures:
            self._runtime(architecture)
        return f"Python {_VERSION} for {', '.join(architectures)}"

    def test(self) -> str:
        progress("running ruff, mypy and pytest")
        self._module("operator-tests-failed", "ruff", "check", "--no-cache", "--output-format=concise", ".")
        self._module("operator-tests-failed", "mypy", "--cache-dir=bin/mypy")
        output = self._module("operator-tests-failed", "pytest", "-q", "-p", "no:cacheprovider")
        return f"ruff, mypy, and pytest ({last_lines(output, 1).partition(' in ')[0]})"

    def layers(self, architecture: str, has_libc: bool) -> list[bytes | Path]:
        paths = [path for path in self.source.files() if path.startswith(f"{self.package}/")]
        code = layer({f"app/{path}": File(self.source.folder / path) for path in paths})
        return [*self.runtime_layers(architecture, has_libc), code]

    def runtime_layers(self, architecture: str, has_libc: bool) -> list[bytes | Path]:
        """Python with the project's requirements, and a C library unless the base image brings one."""
        return [*([] if has_libc else [self._glibc(architecture)]), self._runtime(architecture)]

    def image_config(self, base_path: str) -> dict[str, Any]:
        variables = [f"PATH=/{_PREFIX}/bin:{base_path}", f"LD_LIBRARY_PATH=/{_PREFIX}/lib", "PYTHONUNBUFFERED=1"]
        variables.append(f"SSL_CERT_FILE=/{_PREFIX}/ssl/cacert.pem")
        return {"Entrypoint": ["python3", "-m", self.package], "WorkingDir": "/app", "Env": variables}

    def _module(self, code: str, module: str, *arguments: str) -> str:
        env = {**NO_CLUSTER, "PYTHONPATH": "", "PYTHONPYCACHEPREFIX": str(self._tools.parents[1] / "bytecode")}
        done = run([self._tools, "-m", module, *arguments], cwd=self.source.folder, env=env, timeout=SLOWEST_STEP)
        if done.returncode:
            output, subject = done.stdout + done.stderr, ObjectRef("File", str(self.source.folder))
            summary = f"{module} fails in {self.source.name}: {last_lines(output)}"
            raise failure(code, summary, "Fix the code there; `make test` checks it.", output, subject)
        return done.stdout

    @functools.cached_property
    def _python(self) -> Path:
        return conda_prefix(_PYTHON, self.settings) / "bin/python3"

    @functools.cached_property
    def _tools(self) -> Path:
        """The Python of a virtual environment with the requirements and the test tools."""

        def fill(folder: Path) -> None:
            run([self._python, "-m", "venv", "--without-pip", folder], doing="Making a virtual environment")
            self._pip("--python", str(folder / "bin/python"), "install", *_TEST_TOOLS)

        return cached(self._entry("tools"), f"the test tools of {self.source.name}", self.settings, fill) / "bin/python"

    def _runtime(self, architecture: str) -> Path:
        platform, machine = _PLATFORMS[architecture]

        def fill(folder: Path) -> None:
            prefix = conda_prefix(_PYTHON, self.settings, platform)
            with scratch_folder() as scratch:
                root = _copy_python(prefix, scratch / _PREFIX)
                wheels = [f"--platform=manylinux{glibc}_{machine}" for glibc in ("_2_28", "_2_17", "2014")]
                target = f"--target={root}/lib/python{_VERSION}/site-packages"
                self._pip("install", "--upgrade", "--no-compile", "--only-binary=:all:", target, *wheels)
                # The image's file system is read-only, and its files have no times to compare.
                flags = ("-q", "-j0", "--invalidation-mode=unchecked-hash", "-s", str(scratch), "-p", "/")
                run([self._python, "-m", "compileall", *flags, root], env={"PYTHONPYCACHEPREFIX": ""})
                (folder / "layer.tar").write_bytes(layer(_entries(scratch, list(scratch.rglob("*")))))

        what = f"Python and the requirements of {self.source.name} for {architecture}"
        return cached(self._entry(architecture), what, self.settings, fill) / "layer.tar"

    def _glibc(self, architecture: str) -> bytes:
        platform, machine = _PLATFORMS[architecture]
        root = (
            conda_prefix([f"sysroot_{platform}={_GLIBC}"], self.settings, platform)
            / f"{machine}-conda-linux-gnu/sysroot"
        )
        files = [path for path in root.glob("lib64/*") if _GLIBC_FILES.fullmatch(path.name)]
        # Without this file, glibc never looks in /etc/hosts once a name server has answered.
        names = {"etc/nsswitch.conf": File(b"hosts: files dns\n")}
        return layer({**_entries(root, files), **names, "lib": Link("lib64"), "tmp": Folder(0o1777)})

    def _pip(self, *arguments: str) -> None:
        words = ["-m", "pip", "--disable-pip-version-check", *arguments, "--requirement=requirements.txt"]
        done = run([self._python, *words], cwd=self.source.folder, env={"PYTHONPATH": ""}, timeout=SLOWEST_STEP)
        if done.returncode:
            summary = f"pip could not install the requirements of {self.source.name}: {last_lines(done.stderr, 1)}"
            fix = "Check requirements.txt, which needs a wheel for each line, and that this host reaches PIP_INDEX_URL."
            raise failure("build-dependencies-unavailable", summary, fix, done.stderr)

    def _entry(self, purpose: str) -> str:
        return f"python/{entry_name([purpose, *_PYTHON, self.source.text('requirements.txt')])}"


def _copy_python(prefix: Path, root: Path) -> Path:
    """Without headers, manuals and the like."""
    ignore = shutil.ignore_patterns(*_UNUSED)
    shutil.copytree(prefix / f"lib/python{_VERSION}", root / f"lib/python{_VERSION}", symlinks=True, ignore=ignore)
    libraries = [path for path in prefix.glob("lib/*.so*") if not re.match("lib(tcl|tk|python)", path.name)]
    for path in (*libraries, *prefix.glob("ssl/cacert.pem"), prefix / f"bin/python{_VERSION}", prefix / "bin/python3"):
        (root / path.relative_to(prefix)).parent.mkdir(exist_ok=True)
        shutil.copy(path, root / path.relative_to(prefix), follow_symlinks=False)
    return root


def _entries(root: Path, paths: list[Path]) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for path in paths:
        name = path.relative_to(root).as_posix()
        if path.is_symlink():
            entries[name] = Link(str(path.readlink()))
        elif path.is_file():
            entries[name] = File(path, 0o755 if path.stat().st_mode & 0o100 else 0o644)
    return entries
