# SPDX-License-Identifier: GPL-3.0-or-later
"""The objects that a step applies or expects, from files, folders, text or maps."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .._base.objects import Object, dig
from .documents import Document, read_documents
from .errors import InvalidScenario, at
from .matching import check_pattern
from .sources import Files


def collect_manifests(entries: list[Any], folder: str, files: Files, as_patterns: bool = False) -> list[Object]:
    """A pattern needs no name, and may hold the operators of `match`."""
    objects: list[Object] = []
    for index, entry in enumerate(entries):
        with at(index):
            found = [] if isinstance(entry, str) else list(_objects_in(entry, as_patterns))
            for document in _documents_at(entry, folder, files) if isinstance(entry, str) else ():
                with document.locating_errors():
                    found += _objects_in(document.data, as_patterns)
            if not found:
                raise InvalidScenario(f"{entry if isinstance(entry, str) else 'the list'} holds no object; add one.")
            objects += found
    return objects


def _documents_at(entry: str, folder: str, files: Files) -> list[Document]:
    if "\n" in entry:
        return read_documents(entry, "The manifest given as text")
    if not entry or "://" in entry or "\0" in entry:
        raise InvalidScenario("a manifest is a file or folder beside the scenario, or an object; give one.")
    path = files.locate(entry, folder)
    listing = files.listing(path)
    paths = [path] if listing is None else listing
    return [document for path in paths for document in read_documents(files.read(path), path)]


def _objects_in(data: Any, as_patterns: bool) -> Iterator[Object]:
    if isinstance(data, dict) and str(data.get("kind")).endswith("List") and isinstance(data.get("items"), list):
        with at("items"):
            yield from _objects_in(data["items"], as_patterns)
    elif isinstance(data, list):
        for index, item in enumerate(data):
            with at(index):
                yield from _objects_in(item, as_patterns)
    else:
        name = dig(data, "metadata", "name") or dig(data, "metadata", "generateName")
        fields = {"apiVersion": dig(data, "apiVersion"), "kind": dig(data, "kind"), "metadata.name": name}
        if as_patterns and name is None:
            del fields["metadata.name"]
        for field, value in fields.items():
            if not value or not isinstance(value, str):
                raise InvalidScenario(f"this is not a Kubernetes object, as it has no text for {field}; add it.")
        if as_patterns:
            check_pattern(data)
        yield data
