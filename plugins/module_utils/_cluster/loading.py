# SPDX-License-Identifier: GPL-3.0-or-later
"""Loading images into a cluster of ours, each only once."""

from __future__ import annotations

import bz2
import gzip
import lzma
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._base.files import scratch_folder
from .._base.progress import progress
from .._clients.kube.discovery import CONFIG_MAPS
from .._clients.kube.nodes import IMAGE_LISTING
from .archives import full_reference, images_in
from .packaged_images import BASE_IMAGE
from .provider import NoSuchImage, Provider
from .readiness import client_for
from .records import Record
from .result import image_listing

_OPENERS: dict[bytes, Callable[[Path], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}


@dataclass(frozen=True)
class ImageSource:
    """An archive, or else one image of the container engine."""

    images: dict[str, str]
    archive: Path | None = None
    engine_reference: str = ""


def read_sources(provider: Provider, options: Mapping[str, Any], missing: list[str] | None = None) -> list[ImageSource]:
    """Raises for an image that cannot be loaded, so call it before creating anything.

    In check mode an earlier task has not built its image. Give `missing` to have those listed there instead.
    """
    sources = []
    for archive in map(Path, options.get("image_archives") or ()):
        if missing is None or archive.exists():
            sources.append(ImageSource(images_in(archive), archive))
        else:
            missing.append(f"image archive {archive}")
    for name in options.get("images") or ():
        try:
            sources.append(ImageSource({full_reference(name): provider.engine_image_id(name)}, engine_reference=name))
        except NoSuchImage:
            if missing is None:
                raise
            missing.append(f"image {name}")
    return sources


def still_to_load(record: Record, sources: Sequence[ImageSource]) -> list[ImageSource]:
    """Where two sources have one name, the later wins."""
    wanted = {name: identity for source in sources for name, identity in source.images.items()}
    if record.no_pods_reason or wanted.items() <= record.images.items():
        return []
    held, pending = dict(record.images), []
    for source in sources:
        if not source.images.items() <= held.items():
            pending.append(source)
            held.update(source.images)
    return pending


def load(provider: Provider, record: Record, sources: Sequence[ImageSource]) -> None:
    if record.no_pods_reason:
        return
    if BASE_IMAGE not in record.images:
        provider.load_base_image(record)
        record.images[BASE_IMAGE] = "built-in"
    for source in sources:
        progress(f"loading {', '.join(source.images)}")
        if source.archive:
            with uncompressed(source.archive) as archive:
                provider.load_archive(record, archive)
        else:
            provider.load_engine_image(record, source.engine_reference)
        record.images.update(source.images)
    _publish(provider, record)
    record.save()


def _publish(provider: Provider, record: Record) -> None:
    listing = image_listing(record.images, provider.serves_loaded_images)
    client = client_for(record)
    client.patch(
        CONFIG_MAPS, IMAGE_LISTING["name"], IMAGE_LISTING["namespace"], listing, style="apply", query={"force": "true"}
    )


@contextmanager
def uncompressed(archive: Path) -> Iterator[Path]:
    with archive.open("rb") as file:
        start = file.read(8)
    opener = next((opener for magic, opener in _OPENERS.items() if start.startswith(magic)), None)
    if not opener:
        yield archive
        return
    with scratch_folder() as folder:
        with opener(archive) as packed, (folder / archive.stem).open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        yield folder / archive.stem
