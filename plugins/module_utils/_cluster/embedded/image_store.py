# SPDX-License-Identifier: GPL-3.0-or-later
"""The images of an embedded cluster's node."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..._base.errors import SeatrialError
from ..._base.files import write_atomically
from ..._base.process import run
from ..archives import architectures_in, host_architecture, images_in
from ..node_config import hosts_file, snapshotter_for
from ..records import Record
from ..sandbox.image_mirror import INDEX_FILE
from .node import CONTAINERD_SOCKET, REGISTRIES

MIRROR_PORT = 10300


def load(record: Record, archive: Path) -> None:
    snapshotter = snapshotter_for(record.folder)
    try:
        _ctr(record, f"Loading {archive}", "import", "--snapshotter", snapshotter, archive.absolute())
    except SeatrialError:
        refuse_other_platforms(archive)
        raise
    rows = [line.split() for line in _ctr(record, "Listing the node's images", "list").splitlines()[1:]]
    loaded = {*record.images, *images_in(archive)}
    images = {name: {"media_type": kind, "digest": digest} for name, kind, digest, *_ in rows if name in loaded}
    write_atomically(record.folder / "root" / INDEX_FILE, json.dumps({"format": 1, "images": images}))
    configure_registries(record, images)


def refuse_other_platforms(archive: Path) -> None:
    """containerd says only that the image "might be filtered out"."""
    wanted = host_architecture()
    for name, found in architectures_in(archive).items():
        if wanted not in found:
            built_for = " and ".join(sorted(found - {""})) or "no platform"
            raise SeatrialError(f"The image {name} in {archive} is for {built_for}; save it for linux/{wanted}.")


def configure_registries(record: Record, loaded_images: Iterable[str]) -> None:
    """containerd reads these files at every pull."""
    mirrors = {registry: list(urls) for registry, urls in record.settings["registry_mirrors"].items()}
    for registry in {name.partition("/")[0] for name in loaded_images}:
        mirrors.setdefault(registry, []).insert(0, f"http://127.0.0.1:{MIRROR_PORT}")
    plain = record.settings["insecure_registries"]
    for registry in {*mirrors, *plain}:
        text = hosts_file(registry, mirrors.get(registry, ()), registry in plain)
        write_atomically(record.folder / "root" / REGISTRIES / registry / "hosts.toml", text)


def host_loopback_ports(settings: Mapping[str, Any], proxies: Mapping[str, str]) -> list[int]:
    """The ports of registries and proxies on the host's loopback address, which are forwarded from the node."""
    urls = [url for urls in settings["registry_mirrors"].values() for url in urls] + settings["insecure_registries"]
    urls += [url for name, url in proxies.items() if name.lower() in ("http_proxy", "https_proxy")]
    addresses = [urlsplit(url if "://" in url else f"http://{url}") for url in urls]
    local = [address for address in addresses if address.hostname in ("localhost", "127.0.0.1")]
    return sorted({address.port or (443 if address.scheme == "https" else 80) for address in local})


def _ctr(record: Record, doing: str, *arguments: str | Path) -> str:
    socket = record.folder / "root" / CONTAINERD_SOCKET
    # A socket's path may have only 107 bytes, so it is named from its own folder.
    command = [record.details["ctr"], "--address", f"/proc/self/cwd/{socket.name}", "--timeout=0", "-n", "k8s.io"]
    return run([*command, "images", *arguments], doing=doing, cwd=socket.parent, timeout=1800).stdout
