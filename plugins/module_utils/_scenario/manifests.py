# SPDX-License-Identifier: GPL-3.0-or-later
"""The objects that an `apply` step names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .._base.objects import Object, dig
from .documents import Document, read_documents
from .problems import Invalid, at
from .sources import Files


def collect_manifests(entries: list[Any], folder: str, files: Files) -> list[Object]:
    objects: list[Object] = []
    for index, entry in enumerate(entries):
        with at(index):
            found = list(_objects_in(entry) if not isinstance(entry, str) else _objects_at(entry, folder, files))
            if not found:
                raise Invalid(f"{entry if isinstance(entry, str) else 'the list'} holds no object; add one.")
            objects += found
    return objects


def _objects_at(entry: str, folder: str, files: Files) -> Iterator[Object]:
    for document in _documents_at(entry, folder, files):
        with document.blamed():
            objects = list(_objects_in(document.data))
        yield from objects


def _documents_at(entry: str, folder: str, files: Files) -> list[Document]:
    if "\n" in entry:
        return read_documents(entry, "The manifest given as text")
    if not entry or "://" in entry or "\0" in entry:
        raise Invalid("a manifest is a file or folder beside the scenario, or an object; give one.")
    path = files.locate(entry, folder)
    listing = files.listing(path)
    paths = [path] if listing is None else listing
    return [document for path in paths for document in read_documents(files.read(path), path)]


def _objects_in(data: Any) -> Iterator[Object]:
    if isinstance(data, dict) and str(data.get("kind")).endswith("List") and isinstance(data.get("items"), list):
        with at("items"):
            yield from _objects_in(data["items"])
    elif isinstance(data, list):
        for index, item in enumerate(data):
            with at(index):
                yield from _objects_in(item)
    else:
        name = dig(data, "metadata", "name") or dig(data, "metadata", "generateName")
        fields = {"apiVersion": dig(data, "apiVersion"), "kind": dig(data, "kind"), "metadata.name": name}
        for field, value in fields.items():
            if not value or not isinstance(value, str):
                raise Invalid(f"this is no Kubernetes object, as it has no text for {field}; add it.")
        yield data
