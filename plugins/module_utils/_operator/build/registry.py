# SPDX-License-Identifier: GPL-3.0-or-later
"""Fetching a base image and pushing ours, with crane and no engine."""

from __future__ import annotations

import base64
import contextlib
import json
import subprocess
import tarfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..._base.files import private_file
from ..._base.image_names import DOCKER_HUB, ImageName
from ..._base.process import last_lines, run
from ..._base.progress import progress
from ..._clients.programs.api import ProgramSettings, find_program
from ..._clients.programs.cache import cached, entry_name
from .failures import SLOWEST_STEP, BuildFailed, failure

_ANSWER_SECONDS = 120


@dataclass(frozen=True)
class Base:
    layers: list[bytes | Path] = field(default_factory=list)
    config: dict[str, Any] = field(default_factory=dict)
    has_libc: bool = False


def base_image_failure(reference: str, output: str) -> BuildFailed:
    summary = f"The base image {reference} could not be fetched: {last_lines(output, 1)}"
    fix = "Set base_image to an image that this host reaches, or leave it out to build with no base image."
    return failure("base-image-unavailable", summary, fix)


class Registries:
    def __init__(self, params: Mapping[str, Any], settings: ProgramSettings) -> None:
        self._params, self._settings = params, settings

    def base(self, reference: str, architecture: str) -> Base:
        """The image's files as one layer, kept in the cache under its digest."""

        def ask(*arguments: str | Path, timeout: float = _ANSWER_SECONDS) -> str:
            done = self._crane(reference, f"--platform=linux/{architecture}", *arguments, timeout=timeout)
            if done.returncode:
                raise base_image_failure(reference, done.stderr)
            return done.stdout.strip()

        def fill(folder: Path) -> None:
            (folder / "config.json").write_text(ask("config", pinned))
            ask("export", pinned, folder / "layer.tar", timeout=SLOWEST_STEP)

        progress(f"asking for the base image {reference}")
        pinned = f"{ImageName.parse(reference).name}@{ask('digest', reference)}"
        folder = cached(f"images/{entry_name(['base', pinned])}", f"the base image {reference}", self._settings, fill)
        document = json.loads((folder / "config.json").read_text())
        if document.get("architecture") != architecture:
            raise base_image_failure(reference, f"it is for {document.get('architecture')}, not {architecture}")
        with tarfile.open(folder / "layer.tar") as files:
            has_libc = any("/ld-linux" in name for name in files.getnames())
        return Base([folder / "layer.tar"], document.get("config") or {}, has_libc)

    def push(self, reference: str, archives: Mapping[str, Path]) -> tuple[str, bool]:
        """The digest, and whether anything had to be sent. A tag that is there already has this content."""
        present = self._crane(reference, "digest", reference)
        if not present.returncode:
            return present.stdout.strip(), False
        progress(f"pushing {reference}")
        if len(archives) == 1:
            return self._send(reference, "push", *archives.values(), reference), True
        parts = [f"{reference}-{architecture}" for architecture in archives]
        for part, archive in zip(parts, archives.values()):
            self._send(reference, "push", archive, part)
        return self._send(
            reference, "index", "append", *(f"--manifest={part}" for part in parts), "--tag", reference
        ), True

    def _send(self, reference: str, *arguments: str | Path) -> str:
        done = self._crane(reference, *arguments, timeout=SLOWEST_STEP)
        if done.returncode:
            fix = "Check registry_username and registry_password, and registry_ca_cert or registry_insecure."
            raise failure(
                "operator-build-failed", f"{reference} could not be pushed: {last_lines(done.stderr, 1)}", fix
            )
        return done.stdout.strip().rpartition("@")[2]

    def _crane(
        self, about: str, *arguments: str | Path, timeout: float = _ANSWER_SECONDS
    ) -> subprocess.CompletedProcess[str]:
        """The registry options are for our own image's registry; another sees only the user's Docker logins."""
        params, registry = self._params, ImageName.parse(about).registry
        is_ours = not params.get("image") or registry == ImageName.parse(params["image"]).registry
        flags = ["--insecure"] if is_ours and params.get("registry_insecure") else []
        env = {"SSL_CERT_FILE": params["registry_ca_cert"]} if is_ours and params.get("registry_ca_cert") else {}
        with contextlib.ExitStack() as stack:
            if is_ours and params.get("registry_username"):
                login = base64.b64encode(f"{params['registry_username']}:{params['registry_password']}".encode())
                host = "https://index.docker.io/v1/" if registry == DOCKER_HUB else registry
                config = private_file(json.dumps({"auths": {host: {"auth": login.decode()}}}), needs_folder=True)
                env["DOCKER_CONFIG"] = str(stack.enter_context(config).parent)
            return run([find_program("crane", self._settings), *flags, *arguments], env=env, timeout=timeout)
