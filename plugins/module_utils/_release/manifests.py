# SPDX-License-Identifier: GPL-3.0-or-later
"""Plain manifests and kustomize folders that are checked instead of a chart."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from .._base.errors import SeatrialError
from .._base.files import read_text
from .._base.process import last_lines, run
from .._base.redact import strings_in
from .._base.yamlio import load_documents
from .._clients.helm.manifest import parse_objects
from .._clients.helm.render import RenderError
from .._clients.helm.rendered import RenderedObject

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_SUFFIXES = (".yaml", ".yml", ".json")
_SIGNS_OF_A_CHART = ("Chart.yaml", "templates", "values.yaml")


def is_plain(path: Path | None) -> bool:
    if not path or not path.is_dir():
        return bool(path and path.suffix in _SUFFIXES and path.name != "Chart.yaml")
    if kustomization_in(path):
        return not (path / "Chart.yaml").exists()
    return not any((path / sign).exists() for sign in _SIGNS_OF_A_CHART) and bool(_manifest_files(path))


def kustomization_in(folder: Path) -> Path | None:
    return next((folder / name for name in KUSTOMIZATIONS if (folder / name).is_file()), None)


def kustomize_inputs(folder: Path) -> list[Path]:
    """The files and folders that a kustomization names."""
    kustomization = kustomization_in(folder)
    words = strings_in(load_documents(read_text(kustomization), str(kustomization))) if kustomization else ()
    paths = (Path(os.path.normpath(folder / word.rpartition("=")[2])) for word in words if word[:1] != "/")
    return [path for path in paths if path != folder and os.path.exists(path)]


def read_plain(path: Path, kubectl: Callable[[], str]) -> list[RenderedObject]:
    """In the order in which `kubectl apply -f` or `-k` would send them."""
    folder = path.parent if path.name in KUSTOMIZATIONS else path
    if kustomization := kustomization_in(folder):
        done = run([kubectl(), "kustomize", folder])
        if done.returncode:
            raise RenderError(f"{kustomization.name}: {last_lines(done.stderr).removeprefix('error: ')}")
        texts = {kustomization.name: done.stdout}
    else:
        texts = {file.name: read_text(file) for file in (_manifest_files(path) if path.is_dir() else [path])}
    try:
        # kubectl knows nothing of Helm's hooks.
        return [
            RenderedObject(item.obj, name, duplicate_keys=item.duplicate_keys)
            for name, text in texts.items()
            for item in parse_objects(text, name, name)
        ]
    except SeatrialError as error:
        raise RenderError(str(error)) from error


def _manifest_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix in _SUFFIXES and path.is_file())
