# SPDX-License-Identifier: GPL-3.0-or-later
"""Image references, read as a container runtime reads them."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .errors import SeatrialError

DOCKER_HUB = "docker.io"
DIGEST = re.compile(r"sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}")
_DOCKER_HUB_ALIASES = ("index.docker.io", "registry-1.docker.io")
_LABEL = r"[A-Za-z0-9](?:[A-Za-z0-9-]*[A-Za-z0-9])?"
_REGISTRY = re.compile(rf"(?:{_LABEL}(?:\.{_LABEL})*|\[[0-9a-fA-F:]+\])(?::[0-9]+)?")
_PATH_STEP = re.compile(r"[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*")
_TAG = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}")
_LONGEST_NAME = 255


class InvalidImageName(SeatrialError):
    def __init__(self, text: str, reason: str) -> None:
        self.reason = reason
        super().__init__(f"'{text}' is no image reference, as {reason}: write it like host/team/app:1.2.")


@dataclass(frozen=True, order=True)
class ImageName:
    registry: str
    repository: str
    tag: str = ""
    digest: str = ""

    @classmethod
    def parse(cls, text: str) -> ImageName:
        """Fills in Docker Hub, `library/` and `latest`. Raises InvalidImageName."""
        rest, at, digest = text.partition("@")
        name, colon, tag = rest.rpartition(":") if ":" in rest.rpartition("/")[2] else (rest, "", "")
        first, slash, path = name.partition("/")
        has_registry = slash and (re.search("[.:A-Z]", first) or first == "localhost")
        registry, repository = (first, path) if has_registry else (DOCKER_HUB, name)
        faults = (
            ("://" in text, "it has a URL scheme"),
            (re.search(r"\s", text), "it holds white space"),
            (colon and not tag, "its tag is empty"),
            (colon and not _TAG.fullmatch(tag), f"'{tag}' is no valid tag"),
            (at and not DIGEST.fullmatch(digest), f"'{digest}' is no valid digest"),
            (not _REGISTRY.fullmatch(registry), f"'{registry}' is no host name"),
            (len(name) > _LONGEST_NAME, f"its name is longer than {_LONGEST_NAME} characters"),
            (repository != repository.lower(), "its repository has upper-case letters"),
            (not all(map(_PATH_STEP.fullmatch, repository.split("/"))), f"'{repository}' is no valid repository"),
        )
        for found, reason in faults:
            if found:
                raise InvalidImageName(text, reason)
        registry = canonical_registry(registry)
        if registry == DOCKER_HUB and "/" not in repository:
            repository = f"library/{repository}"
        return cls(registry, repository, tag or ("" if digest else "latest"), digest)

    @property
    def name(self) -> str:
        return f"{self.registry}/{self.repository}"

    @property
    def pulled_as(self) -> str:
        """A digest overrides the tag beside it."""
        return f"{self.name}@{self.digest}" if self.digest else f"{self.name}:{self.tag}"

    def __str__(self) -> str:
        return self.name + (f":{self.tag}" if self.tag else "") + (f"@{self.digest}" if self.digest else "")


def canonical_registry(host: str) -> str:
    return DOCKER_HUB if host in _DOCKER_HUB_ALIASES else host


def parse_image_name(text: object) -> ImageName | None:
    try:
        return ImageName.parse(str(text))
    except InvalidImageName:
        return None


def name_fault(text: str) -> str:
    """Why a text is no image reference; empty when it is one."""
    try:
        ImageName.parse(text)
    except InvalidImageName as error:
        return error.reason
    return ""
