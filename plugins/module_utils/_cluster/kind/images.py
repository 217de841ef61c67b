# SPDX-License-Identifier: GPL-3.0-or-later
"""Which image the nodes run, and getting it into the engine."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.module import Request, Result
from ..._base.process import last_lines
from ..._base.progress import milestone, progress
from ..._clients.programs.api import ProgramSettings
from ..._clients.programs.catalog import KUBERNETES_VERSION
from .engine import Engine
from .node_image import load_balancer
from .node_image.build import PackagedImage, can_build
from .options import checked_version

FROM_PACKAGES = "packages"

# By Kubernetes version. The first two were released with kind 0.33.0, and the others with 0.31.0.
_OFFICIAL = {
    "1.37.0": "a1ed56cfb0e7b93589bdf97c8cd566405a265939e3620fc4f5de89adff580ae5",
    "1.36.4": "099e049362a1526b2db71494e1947aae99bd16290d7c895f2b7ea312e3cbfaed",
    "1.35.0": "452d707d4862f52530247495d180205e029056831160e22870e37e3f6c1ac31f",
    "1.34.3": "08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48",
    "1.33.7": "d26ef333bdb2cbe9862a0f7c3803ecc7b4303d8cea8e814b481b09949d353040",
    "1.32.11": "5fc52d52a7b9574015299724bd68f183702956aa4a2116ae75a63cb574b35af8",
}


def full_version(version: str | None) -> str:
    """A minor version stands for the pinned one of its line."""
    if not version or version.count(".") == 2:
        return version or KUBERNETES_VERSION
    for pinned in _OFFICIAL:
        if pinned.startswith(f"{version}."):
            return pinned
    raise SeatrialError(
        f"No node image is pinned for Kubernetes {version}; choose from {', '.join(_OFFICIAL)}, "
        "give a version with its patch number, or name a node_image."
    )


def official_image(version: str) -> str:
    return f"kindest/node:v{version}" + (f"@sha256:{_OFFICIAL[version]}" if version in _OFFICIAL else "")


def build_packaged_image(request: Request) -> Result:
    """The kind_node_image module."""
    asked = request.params["kubernetes_version"]
    programs = ProgramSettings.from_params(request.params, request.check_mode)
    image = PackagedImage(full_version(asked and checked_version(asked)), programs)
    earlier = image.cached_archive()
    archive = earlier if request.check_mode else image.archive()
    return {"changed": not earlier, "verdict": "passed", "image": image.reference, "archive": archive and str(archive)}


class NodeImages:
    def __init__(self, engine: Engine, programs: ProgramSettings, settings: Mapping[str, Any]) -> None:
        self._engine = engine
        self._programs = programs
        self._named: str | None = settings.get("node_image")
        version = full_version(settings.get("kubernetes_version") if self._named in (None, FROM_PACKAGES) else None)
        self._official = official_image(version)
        self._packaged = PackagedImage(version, programs)

    def why_unavailable(self) -> str | None:
        """Why no image is available without building one, as a clause. What the user named is always tried."""
        if self._named or self._engine.image_id(self._official) or self._has_packaged() or self._can_pull_official():
            return None
        obstacle = "cannot pull it" if self._programs.allow_downloads else "downloads are off"
        return f"its engine lacks {self._official.partition('@')[0]} and {obstacle}"

    def provide(self, engine_has_route: bool) -> str:
        """The image for nodes that name none; it is in the engine afterwards."""
        if self._named and self._named != FROM_PACKAGES:
            return self.pull(self._named)
        if self._named or not engine_has_route:
            return self._load_packaged()
        if self._engine.image_id(self._official):
            return self._official
        if self._has_packaged():
            return self._load_packaged()
        if can_build() and self._programs.allow_downloads and not self._can_pull_official():
            milestone(f"{self._official.partition('@')[0]} cannot be pulled, so a node image is built from packages.")
            return self._load_packaged()
        return self.pull(self._official)

    def pull(self, reference: str) -> str:
        """kind would pull too, but tries five times and buries the registry's answer."""
        if self._engine.image_id(reference):
            return reference
        advice = f"check the name, load the image into the engine, or set node_image to {FROM_PACKAGES}"
        if not self._programs.allow_downloads:
            raise SeatrialError(f"The engine lacks the node image {reference} and downloads are off; {advice}.")
        progress(f"pulling {reference.partition('@')[0]}")
        done = self._engine.run("pull", "--quiet", "--", self._engine.qualified(reference), timeout=1800)
        if done.returncode:
            said = last_lines(done.stderr, 1).removeprefix("Error response from daemon: ")
            raise SeatrialError(f"The node image {reference} cannot be pulled ({said}); {advice}.")
        return reference

    def kubernetes_in(self, image: str) -> str:
        """The version of an image that is in the engine. Empty for one that is no node image."""
        if image in (self._official, self._packaged.reference):
            return self._packaged.version
        return self._engine.run("run", "--rm", "--network=none", "--entrypoint=cat", image, "/kind/version").stdout

    @contextlib.contextmanager
    def load_balancer(self, kind_version: tuple[int, ...], engine_has_route: bool) -> Iterator[None]:
        """Where kind could not pull its load balancer, ours is tagged with that name while kind runs."""
        name = load_balancer.name_in_kind(kind_version)
        if not name or not can_build() or self._engine.image_id(name) or (engine_has_route and self._can_pull(name)):
            yield
            return
        self._engine.load(load_balancer.archive(self._programs))
        self._engine.run("tag", load_balancer.REFERENCE, name, doing="Naming the load balancer's image")
        try:
            yield
        finally:
            self._engine.run("rmi", name)

    def _can_pull_official(self) -> bool:
        return self._can_pull(self._official)

    def _can_pull(self, reference: str) -> bool:
        return self._programs.allow_downloads and self._engine.can_pull(reference)

    def _has_packaged(self) -> bool:
        return bool(self._packaged.cached_archive() or self._engine.image_id(self._packaged.reference))

    def _load_packaged(self) -> str:
        if not self._engine.image_id(self._packaged.reference):
            archive = self._packaged.archive()
            progress("loading the node image into the engine")
            self._engine.load(archive)
        return self._packaged.reference
