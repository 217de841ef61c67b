# SPDX-License-Identifier: GPL-3.0-or-later
"""Image archives, in the layout of `docker save`, which is an OCI layout too."""

from __future__ import annotations

import hashlib
import io
import json
import os
import tarfile
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Union

from .._base.errors import SeatrialError
from .._base.image_names import ImageName

_NAME_ANNOTATION = "io.containerd.image.name"
_TAG_ANNOTATION = "org.opencontainers.image.ref.name"
_MEDIA = "application/vnd.oci.image"


@dataclass(frozen=True)
class File:
    content: bytes | Path
    mode: int = 0o644


@dataclass(frozen=True)
class Link:
    target: str


@dataclass(frozen=True)
class Folder:
    mode: int = 0o755


Entry = Union[File, Link, Folder]


def host_architecture() -> str:
    """This machine's processor, as images name it."""
    return architecture_of(os.uname().machine)


def architecture_of(machine: str) -> str:
    return {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)


@dataclass(frozen=True)
class Image:
    references: Sequence[str]
    layers: Sequence[bytes | Path]
    """Uncompressed tar files, lowest first; see `layer`."""
    config: Mapping[str, Any] = field(default_factory=dict)
    """As the image specification spells it: Entrypoint, Cmd, Env, User, WorkingDir, ExposedPorts, Labels."""
    architecture: str = field(default_factory=host_architecture)


def layer(entries: Mapping[str, Entry]) -> bytes:
    """A layer with `entries` and their parent folders, owned by root. The same entries give the same bytes."""
    named = {path.strip("/"): entry for path, entry in entries.items()}
    parents: dict[str, Entry] = {str(up): Folder() for path in named for up in list(PurePosixPath(path).parents)[:-1]}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for path, entry in sorted({**parents, **named}.items()):
            _add(tar, path, entry)
    return buffer.getvalue()


def write_archive(destination: Path, images: Sequence[Image]) -> Path:
    """Write `images` as one archive, whole or not at all."""
    blobs = _Blobs()
    listed, indexed = [], []
    for image in images:
        layers = [blobs.add(content, "layer.v1.tar") for content in image.layers]
        settings = {"architecture": image.architecture, "os": "linux", "config": dict(image.config)}
        rootfs = {"type": "layers", "diff_ids": [one["digest"] for one in layers]}
        history = [{"created": "1970-01-01T00:00:00Z"} for _ in layers]  # Podman builds on no image without it
        config = blobs.add(_json({**settings, "rootfs": rootfs, "history": history}), "config.v1+json")
        body = {"schemaVersion": 2, "mediaType": f"{_MEDIA}.manifest.v1+json", "config": config, "layers": layers}
        manifest = blobs.add(_json(body), "manifest.v1+json")
        names = [full_reference(reference) for reference in image.references]
        listed.append({"Config": _blob_path(config), "RepoTags": names, "Layers": [_blob_path(one) for one in layers]})
        for name in names:
            annotations = {_NAME_ANNOTATION: name, _TAG_ANNOTATION: name.rpartition(":")[2]}
            indexed.append({**manifest, "annotations": annotations})
    files = {
        "oci-layout": _json({"imageLayoutVersion": "1.0.0"}),
        "index.json": _json({"schemaVersion": 2, "manifests": indexed}),
        "manifest.json": _json(listed),
        **blobs.by_path,
    }
    destination.parent.mkdir(parents=True, exist_ok=True)
    draft = destination.with_name(f".{destination.name}.{uuid.uuid4().hex}")
    try:
        with tarfile.open(draft, "w") as tar:
            for path, content in files.items():
                _add(tar, path, File(content))
        draft.replace(destination)
    finally:
        draft.unlink(missing_ok=True)
    return destination


def images_in(archive: Path) -> dict[str, str]:
    """An ID for each named image of an archive, by its full reference. The ID changes whenever the image does."""
    try:
        with tarfile.open(archive) as tar:
            members = {os.path.normpath(member.name): member for member in tar}
            found = _named_by_docker(tar, members) or _named_by_oci(tar, members)
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise SeatrialError(
            f"The image archive {archive} cannot be read ({error.strerror}); check the path."
        ) from error
    except (tarfile.TarError, EOFError, OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise SeatrialError(f"{archive} is not a whole image archive; write it again with `docker save`.") from error
    if not found:
        raise SeatrialError(f"{archive} names no image; save the image by name and tag, not by its ID.")
    return {full_reference(reference): identity for reference, identity in found.items()}


def architectures_in(archive: Path) -> dict[str, set[str]]:
    """The processors that each image of a sound archive is for, by its full reference; see `images_in`."""
    found: dict[str, set[str]] = {}
    with tarfile.open(archive) as tar:
        members = {os.path.normpath(member.name): member for member in tar}

        def behind(descriptor: Mapping[str, Any]) -> set[str]:
            member = members.get(_blob_path(descriptor))  # an index may name platforms that were not saved
            blob = _read_json(tar, member) if member else {}
            if "architecture" in blob:
                return {blob["architecture"]} - {"unknown"}
            parts = [blob["config"]] if "config" in blob else blob.get("manifests", [])
            return {architecture for part in parts for architecture in behind(part)}

        for name, digest in (_named_by_oci(tar, members) if "index.json" in members else {}).items():
            found[full_reference(name)] = behind({"digest": digest})
        for entry in _read_json(tar, members["manifest.json"]) if "manifest.json" in members else []:
            config = _read_json(tar, members[os.path.normpath(entry["Config"])])
            for tag in entry.get("RepoTags") or ():
                found.setdefault(full_reference(tag), set()).update(filter(None, [config.get("architecture")]))
    return found


def full_reference(reference: str) -> str:
    """`busybox` as a container runtime spells it: docker.io/library/busybox:latest."""
    return ImageName.parse(reference).pulled_as


class _Blobs:
    def __init__(self) -> None:
        self.by_path: dict[str, bytes | Path] = {}

    def add(self, content: bytes | Path, kind: str) -> dict[str, Any]:
        data = content.read_bytes() if isinstance(content, Path) else content
        digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
        descriptor = {"mediaType": f"{_MEDIA}.{kind}", "digest": digest, "size": len(data)}
        self.by_path[_blob_path(descriptor)] = content
        return descriptor


def _blob_path(descriptor: Mapping[str, Any]) -> str:
    return "blobs/" + str(descriptor["digest"]).replace(":", "/")


def _json(data: object) -> bytes:
    return json.dumps(data, sort_keys=True, separators=(",", ":")).encode()


def _add(tar: tarfile.TarFile, path: str, entry: Entry) -> None:
    info = tarfile.TarInfo(path)
    if isinstance(entry, Link):
        info.type, info.linkname, info.mode = tarfile.SYMTYPE, entry.target, 0o777
        tar.addfile(info)
    elif isinstance(entry, Folder):
        info.type, info.mode = tarfile.DIRTYPE, entry.mode
        tar.addfile(info)
    else:
        with entry.content.open("rb") if isinstance(entry.content, Path) else io.BytesIO(entry.content) as stream:
            info.size, info.mode = stream.seek(0, os.SEEK_END), entry.mode
            stream.seek(0)
            tar.addfile(info, stream)


def _read_json(tar: tarfile.TarFile, member: tarfile.TarInfo) -> Any:
    return json.load(tar.extractfile(member) or io.BytesIO())


def _named_by_docker(tar: tarfile.TarFile, members: Mapping[str, tarfile.TarInfo]) -> dict[str, str]:
    entries = _read_json(tar, members["manifest.json"]) if "manifest.json" in members else []
    return {
        tag: hashlib.sha256(_json(_read_json(tar, members[os.path.normpath(entry["Config"])]))).hexdigest()
        for entry in entries
        for tag in entry.get("RepoTags") or ()
    }


def _named_by_oci(tar: tarfile.TarFile, members: Mapping[str, tarfile.TarInfo]) -> dict[str, str]:
    if "index.json" not in members and "manifest.json" in members:
        return {}
    found = {}
    for manifest in _read_json(tar, members["index.json"])["manifests"]:
        annotations = manifest.get("annotations") or {}
        name = annotations.get(_NAME_ANNOTATION) or annotations.get(_TAG_ANNOTATION, "")
        if ":" in name:
            found[name] = manifest["digest"]
    return found
