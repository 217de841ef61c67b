# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of the images stage."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.files import read_text
from ..._base.image_names import DIGEST, ImageName, canonical_registry

ARGUMENT_SPEC: dict[str, Any] = {
    "expected_images": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {
            "image": {"type": "str", "required": True},
            "digest": {"type": "str"},
            "platforms": {"type": "list", "elements": "str"},
        },
    },
    "loaded_images": {"type": "list", "elements": "str", "default": []},
    "docker_config": {"type": "path"},
    "registry_mirrors": {"type": "dict", "default": {}},
    "registry_ca_certs": {"type": "list", "elements": "str", "default": []},
    "insecure_registries": {"type": "list", "elements": "str", "default": []},
    "registry_timeout": {"type": "float", "default": 5},
}
_ADDRESS = re.compile(r"(?:(https?)://)?([^/\s@]+)(?:/v2)?(?:/(\S*?))?/?")


@dataclass(frozen=True)
class Endpoint:
    """Where a registry's images are asked for. A mirror may keep them under a path."""

    host: str
    prefix: str = ""
    scheme: str = ""

    @classmethod
    def parse(cls, text: object, option: str) -> Endpoint:
        match = _ADDRESS.fullmatch(text) if isinstance(text, str) else None
        if not match:
            raise SeatrialError(f"An entry of {option} is not a registry address: write host:5000, with no user.")
        return cls(canonical_registry(match[2]), match[3] or "", match[1] or "")

    def repository_of(self, image: ImageName) -> str:
        return f"{self.prefix}/{image.repository}" if self.prefix else image.repository


@dataclass(frozen=True)
class Expectation:
    image: ImageName
    any_tag: bool
    digest: str = ""
    platforms: tuple[str, ...] = ()

    @classmethod
    def parse(cls, entry: Mapping[str, Any]) -> Expectation:
        text, digest, platforms = entry["image"], entry.get("digest") or "", tuple(entry.get("platforms") or ())
        if digest and not DIGEST.fullmatch(digest):
            raise SeatrialError(f"The digest expected of {text} is malformed: write sha256: and 64 hex digits.")
        if not all(re.fullmatch(r"\w+/\w+(/[\w.]+)?", platform) for platform in platforms):
            raise SeatrialError(f"A platform expected of {text} is malformed: write it like linux/arm64.")
        image = ImageName.parse(text)
        return cls(image, ":" not in text.rpartition("/")[2], digest or image.digest, platforms)

    def covers(self, image: ImageName) -> bool:
        return image.name == self.image.name and (self.any_tag or self.image.tag in ("", image.tag))


@dataclass(frozen=True)
class ImageSettings:
    expected: tuple[Expectation, ...] = ()
    loaded: tuple[ImageName, ...] = ()
    docker_config: str | None = None
    mirrors: Mapping[str, tuple[Endpoint, ...]] = field(default_factory=dict)
    ca_certs: tuple[str, ...] = ()  # PEM text
    insecure: frozenset[str] = frozenset()
    timeout: float = 5

    @classmethod
    def from_params(cls, params: Mapping[str, Any]) -> ImageSettings:
        timeout = params.get("registry_timeout")
        if timeout is not None and timeout <= 0:
            raise SeatrialError("registry_timeout must be greater than 0: give it in seconds.")
        return cls(
            expected=tuple(map(Expectation.parse, params.get("expected_images") or ())),
            loaded=tuple(map(ImageName.parse, params.get("loaded_images") or ())),
            docker_config=params.get("docker_config"),
            mirrors={
                Endpoint.parse(registry, "registry_mirrors").host: tuple(
                    Endpoint.parse(mirror, "registry_mirrors")
                    for mirror in (mirrors if isinstance(mirrors, list) else [mirrors])
                )
                for registry, mirrors in (params.get("registry_mirrors") or {}).items()
            },
            ca_certs=tuple(
                entry if "-----BEGIN" in entry else read_text(entry, "CA file")
                for entry in params.get("registry_ca_certs") or ()
            ),
            insecure=frozenset(
                Endpoint.parse(entry, "insecure_registries").host for entry in params.get("insecure_registries") or ()
            ),
            timeout=timeout or cls.timeout,
        )

    def endpoints(self, registry: str) -> tuple[Endpoint, ...]:
        return self.mirrors.get(registry) or self.mirrors.get("*") or (Endpoint(registry),)
