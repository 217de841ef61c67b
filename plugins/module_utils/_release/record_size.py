# SPDX-License-Identifier: GPL-3.0-or-later
"""An estimate of the Secret in which Helm stores a release: the top chart's files and all that was rendered."""

from __future__ import annotations

import base64
import json
import os
import zlib
from pathlib import Path

from .._base.yamlio import dump
from .._clients.helm.helmignore import ignore_rules, is_ignored
from .._clients.helm.rendered import RenderedRelease
from .._judge.rules.size_limits import LARGEST_RECORD
from .._snapshot.questions import RecordSizeAnswer


def record_size(release: RenderedRelease) -> RecordSizeAnswer:
    files = stored_files(Path(str(release.chart_dir)))
    parts = {path: base64.b64encode(content) for path, content in files.items()}
    parts["the values"] = json.dumps(release.values, default=str).encode()
    objects = [item.obj for item in release.objects]
    # JSON is far quicker to make than YAML, and packs to much the same size.
    rough_size = _packed(b"".join(parts.values()) + json.dumps(objects).encode())
    if rough_size < LARGEST_RECORD * 0.7:
        return RecordSizeAnswer(rough_size)
    parts["the rendered objects"] = json.dumps("".join(map(dump, objects))).encode()
    largest = sorted(((name, _packed(part)) for name, part in parts.items()), key=lambda pair: -pair[1])[:3]
    largest_file = next((name for name, _ in largest if name in files), "")
    return RecordSizeAnswer(_packed(b"".join(parts.values())), largest, largest_file)


def _packed(content: bytes) -> int:
    """Helm compresses the record, and then encodes it in base64."""
    return len(zlib.compress(content)) * 4 // 3


def stored_files(folder: Path) -> dict[str, bytes]:
    """What Helm loads of the top chart: hidden files too, unless .helmignore names them."""
    ignore_file = folder / ".helmignore"
    rules = ignore_rules(folder)
    files = {".helmignore": ignore_file.read_bytes()} if ignore_file.is_file() else {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        prefix = "" if Path(parent) == folder else f"{Path(parent).relative_to(folder).as_posix()}/"
        folders[:] = sorted(n for n in folders if prefix + n != "charts" and not is_ignored(rules, prefix + n, True))
        for name in sorted(names):
            path = Path(parent, name)
            if not is_ignored(rules, prefix + name, False) and path.is_file() and os.access(path, os.R_OK):
                files[prefix + name] = path.read_bytes()
    return files
