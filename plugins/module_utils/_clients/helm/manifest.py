# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading a stream of manifests, as Helm prints and stores it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.objects import each
from ..._base.yamlio import Reader, load_documents
from .rendered import RenderedObject

_SOURCE = re.compile(r"^---\n# Source: [^/\n]+/(.+)\n", re.M)
_SEPARATOR = re.compile(r"^---(?:[ \t].*)?$", re.M)


def parse_manifest(text: str) -> list[RenderedObject]:
    return [item for name, body in split_manifest(text) for item in parse_objects(body, name, f"The output of {name}")]


def split_manifest(text: str) -> list[tuple[str, str]]:
    """Each document with its template, which Helm names above it."""
    head, *parts = _SOURCE.split(text)
    return [("", head), *zip(parts[::2], parts[1::2])]


def parse_objects(text: str, template: str, name: str) -> Iterator[RenderedObject]:
    lines_before = 0
    for body in _SEPARATOR.split(text):
        reader = Reader(name)
        # Padded, so that an error gives the line within the whole file.
        for document in load_documents("\n" * lines_before + body, name, reader):
            duplicates = dict.fromkeys(key.text for key in reader.repeated_keys)
            for obj in _flattened(document, name):  # Helm reads a List's hook annotations, and not those of its items
                yield replace(RenderedObject.of(document, template), obj=obj, duplicate_keys=tuple(duplicates))
        lines_before += body.count("\n")


def _flattened(document: Any, name: str) -> list[dict[str, Any]]:
    if not isinstance(document, dict):
        raise SeatrialError(f"{name} holds a document that is not a Kubernetes object: correct or remove it.")
    if str(document.get("kind")).endswith("List") and "items" in document:
        return each(document, "items")
    return [document] if document else []
