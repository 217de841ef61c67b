# SPDX-License-Identifier: GPL-3.0-or-later
"""The objects that a step applies or expects, from files, folders, text or maps."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .._base.objects import Object, dig, mapping
from .documents import Document, read_documents
from .errors import InvalidScenario, at
from .matching import check_pattern, operators_in
from .sources import Files
from .variables import references

# `kubectl get -o yaml` prints these, and they are different in every run.
_RUN_SPECIFIC_FIELDS = ("uid", "resourceVersion", "creationTimestamp", "managedFields", "selfLink")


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
        if as_patterns and name is None and "name" not in mapping(data, "metadata"):
            del fields["metadata.name"]
        for field, value in fields.items():
            if not value or not isinstance(value, str):
                raise InvalidScenario(f"this is not a Kubernetes object, as it has no text for {field}; add it.")
        if as_patterns:
            check_pattern(data)
        yield _without_run_specific_fields(data) if as_patterns else data


def _without_run_specific_fields(pattern: Object) -> Object:
    """A field with a variable or an operator was not copied from a cluster, and so is meant."""

    def is_meant(key: str, value: Any) -> bool:
        return key not in _RUN_SPECIFIC_FIELDS or bool(operators_in(value) or references(str(value)))

    metadata = {key: value for key, value in mapping(pattern, "metadata").items() if is_meant(key, value)}
    return {**pattern, "metadata": metadata}
