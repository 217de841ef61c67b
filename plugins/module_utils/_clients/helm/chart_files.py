# SPDX-License-Identifier: GPL-3.0-or-later
"""The files of a chart, in a folder or an archive."""

from __future__ import annotations

import hashlib
import io
import os
import re
import tarfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.files import decode_text
from ..._base.objects import each
from ..._base.yamlio import load_mapping, parse

MAX_UNPACKED = 100 * 2**20  # Helm's own limit
TEMPLATE_ACTION = re.compile(r"\{\{.*?\}\}", re.S)

Files = dict[str, bytes]


def chart_metadata(folder: Path) -> dict[str, Any]:
    """Chart.yaml, or nothing where it is broken: lint says what is wrong with it."""
    try:
        metadata = parse_metadata((folder / "Chart.yaml").read_bytes())
    except OSError:
        return {}
    requirements = folder / "requirements.yaml"
    return {**parse_metadata(requirements.read_bytes()), **metadata} if requirements.is_file() else metadata


def parse_metadata(raw: bytes) -> dict[str, Any]:
    try:
        text = decode_text(raw, "Chart.yaml")
        metadata = load_mapping(text, "Chart.yaml")
    except SeatrialError:
        return {}
    # As written: version 1.10 is not the number 1.1.
    for key, value in parse(text, "Chart.yaml")[0].pairs if metadata else ():
        if key.text in ("name", "version", "appVersion") and value.kind == "scalar":
            metadata[key.text] = value.text
    return metadata


def local_dependencies(folder: Path) -> list[Path]:
    """The folders that `file://` dependencies name."""
    repositories = (str(entry.get("repository") or "") for entry in each(chart_metadata(folder), "dependencies"))
    return [Path(os.path.normpath(folder / url[7:])) for url in repositories if url.startswith("file://")]


def read_archive(raw: bytes, name: str) -> Files:
    """The files of a packaged chart, by their paths below its top folder."""
    files: Files = {}
    size = 0
    try:
        with tarfile.open(fileobj=io.BytesIO(raw)) as archive:
            for member in archive:
                path = PurePosixPath(member.name)
                size += member.size
                if path.is_absolute() or ".." in path.parts or size > MAX_UNPACKED:
                    fault = "unpacks to over 100 MiB" if size > MAX_UNPACKED else "holds a path outside the chart"
                    raise SeatrialError(f"{name} {fault}: package the chart again with helm package.")
                if member.isfile() and len(path.parts) > 1 and (content := archive.extractfile(member)):
                    files["/".join(path.parts[1:])] = content.read()
    except (tarfile.TarError, EOFError, OSError, zlib.error) as error:
        raise SeatrialError(f"{name} is not a whole .tgz archive: download or package the chart again.") from error
    if "Chart.yaml" not in files:
        raise SeatrialError(f"{name} holds no Chart.yaml: give an archive that helm package made.")
    return files


def read_chart(folder: Path) -> Files:
    """Every file outside hidden folders, with packaged subcharts opened."""
    files: Files = {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(parent, name) for name in names):
            if path.is_file() and os.access(path, os.R_OK) and path.stat().st_size <= MAX_UNPACKED:
                files[path.relative_to(folder).as_posix()] = path.read_bytes()
    return _with_subcharts(files)


def digest_of(files: Files) -> str:
    digest = hashlib.sha256()
    for path, content in sorted(files.items()):
        if not path.endswith(("Chart.lock", "requirements.lock")):  # they hold the time of the build
            digest.update(os.fsencode(path) + b"\0" + hashlib.sha256(content).digest())
    return digest.hexdigest()[:32]


def _with_subcharts(files: Files) -> Files:
    opened: Files = {}
    for path, content in files.items():
        if path.endswith(".tgz") and PurePosixPath(path).parent.name == "charts" and "/." not in path:
            inner = _with_subcharts(read_archive(content, path))
            opened.update({f"{path[:-4]}/{name}": data for name, data in inner.items()})
        else:
            opened[path] = content
    return opened
