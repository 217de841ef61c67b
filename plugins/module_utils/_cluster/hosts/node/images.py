# SPDX-License-Identifier: GPL-3.0-or-later
"""The images of a node: loaded from archives, assembled from programs, or pulled."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ...._base.errors import SeatrialError
from ...._base.process import run
from ...archives import Entry, File, Image, full_reference, layer, write_archive
from ...packaged_images import (
    BASE_IMAGE,
    CONTROL_PLANE_PROGRAMS,
    PAUSE_CONFIG,
    SEARCH_PATH,
    SHELL_CONFIG,
    iptables_links,
    kubeadm_images,
    library_entries,
    older_etcd_entries,
    program_entries,
    shell_layer,
)
from ..model import ASSEMBLED, CONTROL_PLANE, PULLED, HostTask
from ..programs import installed, numbers, version_in
from .record import HOME, HostRecord
from .runtime import ImageStore

_PARALLEL_IMAGES = 3


def references(task: HostTask, version: str) -> dict[str, str]:
    """The images that this node runs, by component."""
    names = kubeadm_images("kubeadm", version, task.settings.image_repository)
    names["pause"] = task.settings.pause_image or names["pause"]
    unused = () if task.node.role == CONTROL_PLANE else (*CONTROL_PLANE_PROGRAMS, "etcd")
    return {component: full_reference(name) for component, name in names.items() if component not in unused}


def provide(record: HostRecord, task: HostTask, names: Mapping[str, str]) -> None:
    store = ImageStore(task.settings.runtime, record.socket, record.own_runtime)
    for archive, images in task.plan.archives.items():
        kept = store.holding([name for name in images if name not in record.images])
        record.update(images={**record.images, **dict.fromkeys(images, "")}, kept_images=[*record.kept_images, *kept])
        store.load(Path(archive), ", ".join(images))
        record.update(images={**record.images, **images})

    wanted = {**names, **({"busybox": BASE_IMAGE} if "busybox" in task.plan.assembled else {})}
    # An empty entry in the record means that loading the image was cut short.
    held = [name for name in store.holding(list(wanted.values())) if record.images.get(name) != ""]
    lacking = {component: name for component, name in wanted.items() if name not in held}
    record.update(images={**record.images, **dict.fromkeys(lacking.values(), "")})

    def fetch(component: str) -> str:
        if component not in task.plan.assembled:
            store.pull(lacking[component], task.settings.timeout)
            return PULLED
        image = _assemble(component, lacking[component], task.plan.files)
        with tempfile.TemporaryDirectory(dir=HOME) as folder:
            store.load(write_archive(Path(folder, "image.tar"), [image]), lacking[component])
        return ASSEMBLED

    with ThreadPoolExecutor(_PARALLEL_IMAGES) as pool:
        record.update(images={**record.images, **dict(zip(lacking.values(), pool.map(fetch, lacking)))})


def _assemble(component: str, reference: str, copied: Mapping[str, str]) -> Image:
    """With the host's own libraries, and for kube-proxy its own iptables, so that the two use one kernel interface."""

    def program(name: str) -> Path:
        path = copied.get(name) or installed(name)
        if not path:
            raise SeatrialError(f"{name} is needed to assemble the image {reference}; put it in programs_dir.")
        return Path(path)

    if component in ("pause", "busybox"):
        return Image(
            [reference], [shell_layer(program("busybox"))], PAUSE_CONFIG if component == "pause" else SHELL_CONFIG
        )
    entries = program_entries(program(component), f"usr/local/bin/{component}")
    if component == "etcd" and numbers(version_in(run([program("etcd"), "--version"]).stdout)) < (3, 6):
        entries.update({**older_etcd_entries(program("etcd")), **program_entries(program("busybox"), "bin/busybox")})
    if component == "kube-proxy":
        entries.update(_iptables_entries(program("iptables").resolve()))
    return Image([reference], [layer(entries)], {"Env": [SEARCH_PATH], "Entrypoint": [component]})


def _iptables_entries(iptables: Path) -> dict[str, Entry]:
    extensions = [
        path for pattern in ("lib*/xtables/*.so", "lib/*/xtables/*.so") for path in Path("/usr").glob(pattern)
    ]
    helpers = [Path(path) for path in filter(None, [installed("conntrack")])]
    return {
        **iptables_links(iptables.name),
        **{f"usr/sbin/{path.name}": File(path, 0o755) for path in (iptables, *helpers)},
        **{str(path): File(path, 0o755) for path in extensions if os.path.exists(path)},
        **library_entries([iptables, *helpers, *extensions]),
    }
