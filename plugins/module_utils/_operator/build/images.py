# SPDX-License-Identifier: GPL-3.0-or-later
"""An operator's image for each architecture: from its Dockerfile in the user's engine, or assembled without one."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Union

from ..._base.errors import SeatrialError, present
from ..._base.files import scratch_folder
from ..._base.process import last_lines
from ..._base.progress import progress
from ..._clients.programs.api import ProgramSettings
from ..._cluster.archives import Image, full_reference, images_in, write_archive
from ..._cluster.kind.engine import Engine, NoEngine
from ..._cluster.kind.users_engine import users_engine
from ..._cluster.packaged_images import SEARCH_PATH
from .failures import SLOWEST_STEP, failure
from .golang import GoProject
from .python import PythonProject
from .registry import Base, Registries, base_image_failure

Toolchain = Union[GoProject, PythonProject]

_USER = "65532:65532"
_PULL_FAILED = re.compile(
    r'pull access denied|resolve source metadata|manifest unknown|manifest for |Get "https?://|creating build container'
)


@dataclass(frozen=True)
class Built:
    repository: str
    tag: str
    archives: dict[str, Path]
    builder: str
    changed: bool

    @property
    def reference(self) -> str:
        return f"{self.repository}:{self.tag}"


class ImageMaker:
    def __init__(self, project: Toolchain, params: Mapping[str, Any], settings: ProgramSettings) -> None:
        self.project, self.source, self.settings = project, project.source, settings
        self.repository = params.get("image") or f"seatrial.local/{self.source.name}"
        self.base_image = None if params.get("base_image") == "scratch" else params.get("base_image")
        self.registries = Registries(params, settings)
        self.engine = self._choose_engine(params["builder"])

    def make(self, architectures: list[str]) -> Built:
        """The tag is a hash of every layer and setting, so it changes whenever the code does."""
        native = self.engine.check()["Arch"] if self.engine else None
        images = {
            name: self._from_dockerfile(name) if name == native else self._assembled(name) for name in architectures
        }
        tag = _digest({name: self._content_of(image) for name, image in images.items()})[:16]
        reference = f"{self.repository}:{tag}"
        archives = {name: self.source.output / f"image-{name}.tar" for name in architectures}
        changed = [self._save(images[name], reference, archive) for name, archive in archives.items()]
        return Built(self.repository, tag, archives, "engine" if native in images else "none", any(changed))

    def _choose_engine(self, builder: str) -> Engine | None:
        # kubebuilder's Dockerfile compiles again in base images from public registries, so it must be asked for.
        if builder == "none" or (builder == "auto" and not self.source.state):
            return None
        try:
            return users_engine(self.settings)
        except NoEngine as error:
            if builder == "auto":
                return None
            raise SeatrialError(f"builder is engine, but {error.cause}: start one, or set builder to none.") from error

    def _assembled(self, architecture: str) -> Image:
        base = self.registries.base(self.base_image, architecture) if self.base_image else Base()
        variables = dict(entry.partition("=")[::2] for entry in [SEARCH_PATH, *(base.config.get("Env") or ())])
        ours = self.project.image_config(variables["PATH"])
        variables.update(entry.partition("=")[::2] for entry in ours.get("Env", ()))
        config = {**ours, "User": _USER, "Env": [f"{name}={value}" for name, value in variables.items()]}
        return Image([], [*base.layers, *self.project.layers(architecture, base.has_libc)], config, architecture)

    def _from_dockerfile(self, architecture: str) -> str:
        """The ID of the image in the engine."""
        engine = present(self.engine)
        base = self.base_image or self._python_base(engine, architecture)
        arguments = [f"--build-arg=TARGETARCH={architecture}", *([f"--build-arg=BASE_IMAGE={base}"] if base else [])]
        progress("building the image in the engine")
        with scratch_folder() as scratch:
            identity = scratch / "id"
            done = engine.run("build", f"--iidfile={identity}", *arguments, self.source.folder, timeout=SLOWEST_STEP)
            if not done.returncode:
                return identity.read_text().strip()
        if _PULL_FAILED.search(done.stderr):
            raise base_image_failure(base or "that the Dockerfile names", done.stderr)
        fix = "Fix the Dockerfile, or set builder to none to build without it."
        summary = f"The engine could not build the image: {last_lines(done.stderr, 1)}"
        raise failure("operator-build-failed", summary, fix, done.stdout + done.stderr)

    def _python_base(self, engine: Engine, architecture: str) -> str | None:
        """Stands in for the Dockerfile's default, so that no registry is needed, unless the user changed that."""
        if not isinstance(self.project, PythonProject) or not self.source.state:
            return None
        texts = (self.source.text("Dockerfile"), self.source.state.files.get("Dockerfile", ""))
        if len({tuple(re.findall(r"^(?:ARG BASE_IMAGE|FROM).*", text, re.MULTILINE)) for text in texts}) > 1:
            return None
        variables = self.project.image_config(SEARCH_PATH.partition("=")[2])["Env"]
        image = Image([], self.project.runtime_layers(architecture, has_libc=False), {"Env": variables}, architecture)
        reference = f"seatrial.local/python:{self._content_of(image)[:16]}"
        if not engine.image_id(reference):
            with scratch_folder() as scratch:
                engine.load(write_archive(scratch / "base.tar", [replace(image, references=[reference])]))
        return reference

    def _content_of(self, image: Image | str) -> str:
        if isinstance(image, Image):
            layers = (content.read_bytes() if isinstance(content, Path) else content for content in image.layers)
            return _digest([[hashlib.sha256(content).hexdigest() for content in layers], image.config])
        found = json.loads(present(self.engine).run("image", "inspect", image, doing="Inspecting the image").stdout)[0]
        return _digest([found["RootFS"], {**found["Config"], "Image": None}])

    def _save(self, image: Image | str, reference: str, archive: Path) -> bool:
        if isinstance(image, str) and self.engine:
            self.engine.run("tag", image, self.engine.qualified(reference), doing="Tagging the image")
        if _holds(archive, reference):
            archive.touch()
            return False
        progress(f"writing {archive}")
        if isinstance(image, Image):
            write_archive(archive, [replace(image, references=[reference])])
        elif self.engine:
            archive.parent.mkdir(parents=True, exist_ok=True)
            self.engine.save(self.engine.qualified(reference), archive)
        return True


def _holds(archive: Path, reference: str) -> bool:
    try:
        return full_reference(reference) in images_in(archive)
    except SeatrialError:
        return False


def _digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()
