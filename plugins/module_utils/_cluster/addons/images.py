# SPDX-License-Identifier: GPL-3.0-or-later
"""An add-on's images as archives in the cache, so that a cluster needs no egress and a second one no download."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from ..._base.errors import SeatrialError
from ..._base.image_names import ImageName
from ..._base.objects import Object, containers_of, mapping, pod_template
from ..._base.process import run
from ..._base.progress import progress
from ..._clients.programs.api import ProgramSettings, find_program
from ..._clients.programs.cache import cached, entry_name
from ..archives import full_reference
from ..records import Record


def images_of(objects: Iterable[Object]) -> list[str]:
    containers = (one for obj in objects for one in containers_of(mapping(pod_template(obj), "spec")))
    return sorted({full_reference(container["image"]) for container in containers})


def archives_for(record: Record, images: list[str], architecture: str, settings: ProgramSettings) -> list[Path]:
    """Of the images that the cluster lacks. The nodes pull those that have a mirror, or that we cannot get."""
    archives = []
    for image in images:
        if image in record.images or ImageName.parse(image).registry in record.settings["registry_mirrors"]:
            continue
        try:
            archives.append(_archive_of(image, architecture, settings))
        except SeatrialError as error:
            if record.settings.get("egress") is False:
                raise SeatrialError(
                    f"The cluster has no egress, and an add-on's image cannot be cached for it. "
                    f"{str(error).rstrip('.')}. Give the image in image_archives, or name a mirror in registry_mirrors."
                ) from error
            progress(f"leaving {image} to the nodes: {error}")
    return archives


def _archive_of(image: str, architecture: str, settings: ProgramSettings) -> Path:
    def fill(entry: Path) -> None:
        pull = [find_program("crane", settings), "pull", f"--platform=linux/{architecture}", image]
        run([*pull, entry / "image.tar"], doing=f"Pulling {image}")

    return cached(f"addons/{entry_name([image, architecture])}", f"Image {image}", settings, fill) / "image.tar"
