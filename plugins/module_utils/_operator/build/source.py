# SPDX-License-Identifier: GPL-3.0-or-later
"""The project to build: one that the scaffold wrote, or any kubebuilder project."""

from __future__ import annotations

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from ..._base.errors import SeatrialError, present
from ..._base.files import read_text, write_atomically
from ..._base.yamlio import load_mapping
from ..._clients.programs.api import ProgramSettings
from ..._clients.programs.cache import entry_name, writable_cache
from ..scaffold.layout import chart_copy
from ..scaffold.state import STATE_FILE, State, load_state
from ..scaffold.update import is_derived

_NOT_SOURCE = ("bin", "reports", "vendor", "testdata", "__pycache__")


@dataclass(frozen=True)
class Source:
    folder: Path
    name: str
    language: str
    state: State | None  # None for a project that we did not write
    output: Path  # for binaries and image archives

    @classmethod
    def at(cls, dest: str, settings: ProgramSettings) -> Source:
        folder = Path(os.path.abspath(dest))
        state = load_state(folder)
        if state:
            return cls(folder, state.name, state.language, state, folder / "bin")
        if not (folder / "go.mod").is_file():
            raise SeatrialError(
                f"{folder} has neither {STATE_FILE} nor go.mod: name a scaffolded or a kubebuilder project."
            )
        project = folder / "PROJECT"
        declared = load_mapping(read_text(project), str(project)).get("projectName") if project.exists() else None
        name = re.sub("[^a-z0-9]+", "-", str(declared or folder.name).lower())[:40].strip("-") or "operator"
        # Nothing is written into someone else's project.
        return cls(folder, name, "go", None, writable_cache(settings) / "operators" / entry_name([name, str(folder)]))

    @property
    def chart(self) -> Path:
        return self.folder / "charts" / self.name if self.state else self.output / "chart"

    def files(self) -> list[str]:
        found = []
        for parent, folders, names in os.walk(self.folder):
            skipped = _NOT_SOURCE if parent == str(self.folder) else _NOT_SOURCE[2:]
            folders[:] = [name for name in folders if not name.startswith(".") and name not in skipped]
            found += [Path(parent, name).relative_to(self.folder).as_posix() for name in names]
        return sorted(found)

    def text(self, path: str) -> str:
        return read_text(self.folder / path)

    def fresh_copy(self) -> Path:
        """Links are followed, so that nothing written to the copy can reach the project."""
        copy, left_out = self.output / "source", {self.folder / "bin", self.folder / ".git", self.output}

        def ignored(parent: str, names: list[str]) -> list[str]:
            paths = (Path(parent, name) for name in names)
            return [path.name for path in paths if path in left_out or not (path.is_file() or _leads_down(path))]

        shutil.rmtree(copy, ignore_errors=True)
        try:
            shutil.copytree(self.folder, copy, ignore=ignored)
        except OSError as error:
            raise SeatrialError(f"{self.folder} could not be copied for the build ({error}): fix that.") from error
        return copy

    def needs_its_neighbours(self) -> bool:
        """A module that names others by relative paths compiles only where it is."""
        in_workspace = any((folder / "go.work").exists() for folder in (self.folder, *self.folder.parents))
        return in_workspace or re.search(r'=>\s*"?\.\.', self.text("go.mod")) is not None

    def derived_files(self) -> dict[str, str]:
        return {path: self.text(path) for path in self.files() if is_derived(path)}

    def needs_generating(self) -> bool:
        """Not while types, markers and what is made from them are all as the scaffold wrote them."""
        current = {path: self.text(path) for path in self.files() if path.endswith((".go", ".py")) or is_derived(path)}
        return _generator_view(current) != _generator_view(present(self.state).files)

    def copy_manifests_to_chart(self) -> None:
        copies = {self.chart / str(chart_copy(path)): self.text(path) for path in self.files() if chart_copy(path)}
        for stale in {*self.chart.glob("generated/**/*.yaml")} - {*copies}:
            stale.unlink()
        for target, text in copies.items():
            write_if_changed(target, text.encode())


def write_if_changed(path: Path, content: bytes, mode: int = 0o666) -> None:
    if not path.exists() or path.read_bytes() != content:
        write_atomically(path, content, mode)


def _leads_down(path: Path) -> bool:
    """Whether it is a folder, and no link back to one above it."""
    return path.is_dir() and all(path.resolve() != parent.resolve() for parent in path.parents)


def _generator_view(files: dict[str, str]) -> dict[str, object]:
    view: dict[str, object] = {}
    for path, text in files.items():
        is_code = path.endswith((".go", ".py"))
        if is_derived(path) or (is_code and re.search(r"(^|/)api/|/runtime/(models|manifests)\.py", path)):
            view[path] = text
        elif is_code and "+kubebuilder:" in text:
            view[path] = re.findall(r"\+kubebuilder:.*", text)
    return view
