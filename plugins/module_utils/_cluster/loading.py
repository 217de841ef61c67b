# SPDX-License-Identifier: GPL-3.0-or-later
"""Loading images into a cluster of ours, each only once."""

from __future__ import annotations

import bz2
import gzip
import json
import lzma
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._base.files import scratch_folder
from .._base.objects import dig
from .._base.progress import progress
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import CONFIG_MAPS
from .._clients.kube.errors import ApiError
from .archives import full_reference, images_in
from .packaged_images import BASE_IMAGE
from .provider import Provider
from .records import Record

_LISTING = {"name": "seatrial-images", "namespace": "kube-public"}
_OPENERS: dict[bytes, Callable[[Path], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}


@dataclass(frozen=True)
class ImageSource:
    """An archive, or else one image of the container engine."""

    images: dict[str, str]
    archive: Path | None = None
    engine_reference: str = ""


def read_sources(provider: Provider, archives: Sequence[str], references: Sequence[str]) -> list[ImageSource]:
    """Raises for any that cannot be loaded, so call it before creating anything."""
    sources = [ImageSource(images_in(Path(archive)), Path(archive)) for archive in archives]
    for name in references:
        sources.append(ImageSource({full_reference(name): provider.engine_image_id(name)}, engine_reference=name))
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


def published_images(client: KubeClient) -> list[str]:
    """The images that were loaded, if the cluster is one that we made."""
    try:
        listing = client.get(CONFIG_MAPS, _LISTING["name"], _LISTING["namespace"])
        return [str(name) for name in json.loads(dig(listing, "data", "images.json") or "[]")]
    except (ApiError, ValueError):
        return []


def image_listing(images: Iterable[str], pullable: bool) -> dict[str, Any]:
    """Image checks read this, as a node lists only its 50 largest images, and those late."""
    data = {"format": "1", "images.json": json.dumps(sorted(images)), "pullable": json.dumps(pullable)}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": _LISTING, "data": data}


def _publish(provider: Provider, record: Record) -> None:
    listing = image_listing(record.images, provider.serves_loaded_images)
    client = KubeClient.from_params({"kubeconfig": str(record.kubeconfig)})
    client.patch(CONFIG_MAPS, _LISTING["name"], _LISTING["namespace"], listing, style="apply", query={"force": "true"})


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
