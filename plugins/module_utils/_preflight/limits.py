# SPDX-License-Identifier: GPL-3.0-or-later
"""Limits of Helm and the API server that no dry run reaches."""

from __future__ import annotations

import base64
import json
import os
import zlib
from collections.abc import Iterator
from pathlib import Path

from .._base.findings import Finding, Fix, Source
from .._base.objects import dig
from .._base.yamlio import dump
from .._clients.helm.helmignore import ignore_rules, is_ignored
from .._judge.wording import listed
from .plan import Plan

_KIB = 1024
_RELEASE_RECORD = 1024 * _KIB  # a Secret's data
_STORED_OBJECT = 1536 * _KIB  # etcd's default for one request
_ANNOTATIONS = 256 * _KIB
_ESTIMATE_ERROR = 0.05
# A label value has 63 characters, and controller-revision-hash adds a hyphen and up to 10 to the name.
_STATEFUL_SET_NAME = 52


def release_size(plan: Plan) -> Iterator[Finding]:
    """Helm stores the top chart's files and all that was rendered in one Secret: JSON, gzipped, then base64."""
    if not plan.release.chart_dir:
        return
    files = stored_files(Path(plan.release.chart_dir))
    parts = {path: base64.b64encode(content) for path, content in files.items()}
    objects = [item.obj for item in plan.release.objects]
    parts["the values"] = json.dumps(plan.release.values, default=str).encode()
    # JSON is far quicker to make than YAML, and packs to much the same size.
    if _packed(b"".join(parts.values()) + json.dumps(objects).encode()) < _RELEASE_RECORD * 0.7:
        return
    parts["the rendered objects"] = json.dumps("".join(map(dump, objects))).encode()
    size = _packed(b"".join(parts.values()))
    if size > _RELEASE_RECORD * (1 - _ESTIMATE_ERROR):
        largest = sorted(((_packed(part), name) for name, part in parts.items()), reverse=True)[:3]
        certain = size > _RELEASE_RECORD * (1 + _ESTIMATE_ERROR)
        yield Finding(
            "release-too-large",
            "error" if size > _RELEASE_RECORD else "warning",
            plan.ref,
            f"Helm's record of the release would take about {size // _KIB} KiB, and its Secret holds at most 1024 KiB "
            f"(1 MiB). The largest parts are {listed(f'{name} ({part // _KIB} KiB)' for part, name in largest)}.",
            Fix(
                "List files that the chart does not need in .helmignore, or move large CRDs into a chart of their own."
            ),
            "proven" if certain else "likely",
            source=Source(next((name for _, name in largest if name in files), "Chart.yaml")),
        )


def _packed(content: bytes) -> int:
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


def object_sizes(plan: Plan) -> Iterator[Finding]:
    for entry in plan.entries:
        size = len(json.dumps(entry.obj, separators=(",", ":"), ensure_ascii=False).encode(errors="replace"))
        # A Secret or ConfigMap has a lower limit of its own, which its dry run meets.
        if size > _STORED_OBJECT and entry.kind not in ("Secret", "ConfigMap"):
            summary = f"{entry.title} takes {size // _KIB} KiB, and etcd stores at most 1536 KiB by default."
            fix = "Make it smaller; in a CRD, drop descriptions or old versions."
            yield plan.finding("object-too-large", "error", entry, summary, fix, likely=True)
        elif size > _ANNOTATIONS and not plan.is_chart:
            summary = f"{entry.title} takes {size // _KIB} KiB; kubectl apply copies it into a 256 KiB annotation."
            yield plan.finding("object-too-large", "warning", entry, summary, "Use kubectl apply --server-side.")


def name_lengths(plan: Plan) -> Iterator[Finding]:
    for entry in plan.of_kind("StatefulSet"):
        if len(entry.name) > _STATEFUL_SET_NAME and dig(entry.obj, "spec", "replicas") != 0:
            yield plan.finding(
                "name-too-long",
                "error",
                entry,
                f"{entry.title} has a name of {len(entry.name)} characters. Above {_STATEFUL_SET_NAME} its pods are "
                "refused, as their label controller-revision-hash passes 63.",
                f"Shorten the release's name, or cut the name with `trunc {_STATEFUL_SET_NAME}`.",
                field=("metadata", "name"),
            )
