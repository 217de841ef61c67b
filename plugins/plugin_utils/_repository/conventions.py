# SPDX-License-Identifier: GPL-3.0-or-later
"""What a chart, or the repository for all its charts, keeps for the tests in a ci folder."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.files import read_text
from ...module_utils._base.records import RecordFormat
from ...module_utils._base.suggest import did_you_mean
from ...module_utils._base.yamlio import load_mapping
from ...module_utils._release.manifests import kustomization_in

_FORMAT = RecordFormat("settings file", if_damaged="set its format to 1, or leave that key out")
VALUES_SUFFIX = "-values.yaml"
SETTINGS_FILE = "ci/seatrial.yaml"
_SETTINGS = {
    "prerequisites": list,
    "waivers": list,
    "custom_health": list,
    "timeout": (str, int),
    "operator_options": dict,
}
_REPOSITORY_SETTINGS = {**_SETTINGS, "skip": list}
_LOOKS_MEANT = re.compile(
    r"(.*values.*|seatrial|scenarios?)\.ya?ml|(.*-)?(scenario|prerequisite|sample)s?", re.IGNORECASE
)
_FOLDERS = ("scenarios", "prerequisites", "samples")
_PREREQUISITE_SUFFIXES = (".yaml", ".yml", ".json", ".tgz")


def values_files(chart: Path) -> list[Path]:
    return sorted(path for path in chart.glob(f"ci/*{VALUES_SUFFIX}") if not path.is_dir())


def misnamed(chart: Path) -> list[Path]:
    """Files that are not read, though their names come close to those that are."""
    files = values_files(chart)
    folders = (_folders(chart, values, kind) for values in (None, *files) for kind in _FOLDERS)
    read = {*files, chart / SETTINGS_FILE, *(folder for found in folders for folder in found)}
    return [path for path in sorted(chart.glob("ci/*")) if _LOOKS_MEANT.fullmatch(path.name) and path not in read]


def scenario_folders(chart: Path, values: Path | None) -> list[str]:
    return [str(folder) for folder in _folders(chart, values, "scenarios") if any(folder.glob("[!.]*"))]


def chart_settings(chart: Path, values: Path | None) -> dict[str, Any]:
    """Options of helm_verify: those of ci/seatrial.yaml, and the prerequisites and samples in the folders beside it."""
    settings = _read_settings(chart / SETTINGS_FILE, _SETTINGS)
    found = [str(path) for folder in _folders(chart, values, "prerequisites") for path in _entries(folder)]
    if samples := [str(folder) for folder in _folders(chart, values, "samples") if any(folder.glob("[!.]*"))]:
        settings["samples"] = samples
    return {**settings, "prerequisites": [*settings["prerequisites"], *found]}


def repository_settings(root: Path) -> dict[str, Any]:
    """Options of helm_verify for every case, and `skip`. Where the root is a chart, the file is that chart's own."""
    return {} if (root / "Chart.yaml").is_file() else _read_settings(root / SETTINGS_FILE, _REPOSITORY_SETTINGS)


def for_chart(settings: Mapping[str, Any], chart: Path) -> dict[str, Any]:
    """A chart that is one of the repository's prerequisites gets only those before it."""

    def is_another(entry: Any) -> bool:
        return (entry.get("chart_ref") if isinstance(entry, dict) else entry) != str(chart)

    return {**settings, "prerequisites": list(itertools.takewhile(is_another, settings.get("prerequisites", ())))}


def _folders(chart: Path, values: Path | None, kind: str) -> list[Path]:
    names = [kind, *([f"{values.name.removesuffix(VALUES_SUFFIX)}-{kind}"] if values else [])]
    return [folder for name in names if (folder := chart / "ci" / name).is_dir()]


def _entries(folder: Path) -> list[Path]:
    if kustomization_in(folder) or (folder / "Chart.yaml").exists():
        return [folder]
    shown = (path for path in sorted(folder.iterdir()) if not path.name.startswith("."))
    return [path for path in shown if path.is_dir() or path.suffix in _PREREQUISITE_SUFFIXES]


def _read_settings(path: Path, keys: Mapping[str, Any]) -> dict[str, Any]:
    written = load_mapping(read_text(path), str(path)) if path.exists() else {}
    given = {key: value for key, value in written.items() if value is not None}
    version = str(given.get("format", 1))  # people leave it out, or quote it
    settings = _FORMAT.restore({**given, "format": int(version) if version.isdecimal() else None}, path, dict)
    for key, value in settings.items():
        if key not in keys:
            hint = did_you_mean(str(key), keys) or f" It takes {', '.join(keys)}."
            raise SeatrialError(f"{path} has no key '{key}'.{hint}")
        if not isinstance(value, keys[key]):
            wanted = {"timeout": "duration", "operator_options": "map"}.get(key, "list")
            raise SeatrialError(f"{key} in {path} must be a {wanted}: correct it.")
    return {**settings, "prerequisites": [_placed(entry, path.parent) for entry in settings.get("prerequisites", ())]}


def _placed(entry: Any, folder: Path) -> Any:
    """The prerequisite with its relative paths starting in `folder`. helm_verify refuses a malformed one later."""
    if isinstance(entry, str):
        is_path = entry.startswith(".") or os.path.exists(folder / entry)
        return os.path.normpath(folder / entry) if is_path else entry
    if not isinstance(entry, dict):
        return entry
    placed = dict(entry)
    if "chart_ref" in entry and not entry.get("chart_repo_url"):
        placed["chart_ref"] = _placed(entry["chart_ref"], folder)
    if isinstance(entry.get("values_files"), list):
        placed["values_files"] = [str(folder / str(name)) for name in entry["values_files"]]
    return placed
