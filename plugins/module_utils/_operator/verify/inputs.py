# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading the sample resources."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.objects import Object
from ..._judge.operators.samples import is_custom
from ..._scenario.documents import LocatedError, plain_document
from ..._scenario.manifests import collect_manifests
from ..._scenario.sources import Files

MOST_SAMPLES = 50


def load_resources(entries: Sequence[Any], files: Files) -> list[Object]:
    """A folder such as config/samples also holds a kustomization, which is passed over."""
    expanded: list[Any] = []
    try:
        for entry in entries:
            is_path = isinstance(entry, str) and entry and "\n" not in entry and "://" not in entry
            listing = files.listing(files.locate(entry, "")) if is_path else None
            if listing is None:
                expanded.append(plain_document(entry, "An entry of resources").data)
            else:
                expanded += [path for path in listing if not _is_kustomization(path)]
        objects = collect_manifests(expanded, "", files)
    except LocatedError as error:
        raise SeatrialError(str(error)) from error
    count = sum(map(is_custom, objects))
    if not count:
        raise SeatrialError("resources holds no custom resource: give a sample of a kind that the operator manages.")
    if count > MOST_SAMPLES:
        raise SeatrialError(f"resources holds {count} custom resources, and the limit is {MOST_SAMPLES}: give fewer.")
    return objects


def _is_kustomization(path: str) -> bool:
    return os.path.basename(path).lower().startswith("kustomization.")
