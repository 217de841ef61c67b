# SPDX-License-Identifier: GPL-3.0-or-later
"""A kind node image assembled from Debian and conda-forge packages, for places that cannot pull kindest/node."""

from __future__ import annotations

import hashlib
import json
import shutil
from pathlib import Path

from ...._base.files import scratch_folder
from ...._clients.programs.api import ProgramMissing, ProgramSettings
from ...._clients.programs.cache import cached, entry_name
from ...._clients.programs.catalog import CNI_PLUGINS, PROGRAMS
from ...._clients.programs.conda import conda_prefix
from ...._clients.programs.debian import debian_root, os_release
from ...archives import Entry, File, Folder, Image, layer, write_archive
from ...node_config import CNI_PROGRAMS
from ...packaged_images import CONTROL_PLANE_PROGRAMS, SEARCH_PATH, iptables_links, kubeadm_images, older_etcd_entries
from . import addons, boot
from .layers import debian_layer

_REVISION = 1  # raise it when this file changes what goes into the image
_NODE_PACKAGES = (
    *("systemd", "runc", "iptables", "iproute2", "procps", "mount", "util-linux", "ca-certificates"),
    *("base-files", "bash", "dash", "coreutils", "grep", "sed"),
)
_POD_PACKAGES = ("busybox-static", "iptables", "conntrack")
# These are too old in the node's own release. Their builds for the next one need no newer library.
_NEWER_PACKAGES, _NEWER_SUITE = ("containerd", "etcd-server"), "trixie"


class PackagedImage:
    """The image for one Kubernetes version, such as 1.34.3, on this machine's processor."""

    def __init__(self, version: str, settings: ProgramSettings) -> None:
        self.version = version
        self._settings = settings
        recipe = [_REVISION, _NODE_PACKAGES, _POD_PACKAGES, _scripts(), _plain_files(version, pause_image="")]
        self.reference = f"seatrial.local/kind-node:v{version}-{_digest(recipe)}"

    def cached_archive(self) -> Path | None:
        try:
            return self._archive(ProgramSettings(False, self._settings.cache_dir))
        except ProgramMissing:
            return None

    def archive(self) -> Path:
        """For `docker load`; built on first use."""
        # Building is allowed even with downloads off. `self._settings` decides whether packages are fetched.
        return self._archive(ProgramSettings(True, self._settings.cache_dir))

    def _archive(self, settings: ProgramSettings) -> Path:
        entry = f"images/{entry_name([self.reference])}"
        return cached(entry, f"a kind node image for Kubernetes {self.version}", settings, self._build) / "image.tar"

    def _build(self, folder: Path) -> None:
        if not can_build():
            raise ProgramMissing(
                "A node image can be built from packages only on Debian; build it there with the node_image playbook, "
                "and load its archive into the engine here."
            )
        specs = [f"kubernetes-server={self.version}", f"kubernetes-client={self.version}"]
        conda = conda_prefix([*specs, str(PROGRAMS["coredns"].conda), CNI_PLUGINS], self._settings)
        newer = debian_root(_NEWER_PACKAGES, self._settings, _NEWER_SUITE, "none")
        names = kubeadm_images(conda / "bin/kubeadm", self.version)
        with scratch_folder() as scratch:
            base = debian_layer(_POD_PACKAGES, self._settings, scratch / "pod.tar")
            common, control_plane = _system_images(names, base, conda, newer)
            entries = {
                **_programs(conda, newer),
                **{path: File(text.encode(), 0o755) for path, text in _scripts().items()},
                **{path: File(text.encode()) for path, text in _plain_files(self.version, names["pause"]).items()},
                **{path: Folder() for path in ("etc/cni/net.d", "etc/kubernetes/manifests", "root")},
                boot.COMMON_IMAGES: File(write_archive(scratch / "common.tar", common)),
                boot.CONTROL_PLANE_IMAGES: File(write_archive(scratch / "control-plane.tar", control_plane)),
            }
            system = debian_layer(_NODE_PACKAGES, self._settings, scratch / "node.tar")
            config = {
                "Entrypoint": [boot.ENTRYPOINT],
                "Env": [SEARCH_PATH, "container=docker"],
                "StopSignal": "SIGRTMIN+3",
            }
            write_archive(folder / "image.tar", [Image([self.reference], [system, layer(entries)], config)])


def can_build() -> bool:
    """The packages come from the host's own mirror."""
    return bool(shutil.which("apt-get")) and os_release().get("ID") == "debian"


def _system_images(names: dict[str, str], base: Path, conda: Path, newer: Path) -> tuple[list[Image], list[Image]]:
    """Those for every node, and those for control planes alone."""

    def image(component: str, entries: dict[str, Entry], *entrypoint: str) -> Image:
        config = {"Env": [SEARCH_PATH], "Entrypoint": list(entrypoint)}
        return Image([names[component]], [base, layer(entries)] if entries else [base], config)

    def program(name: str) -> dict[str, Entry]:
        return {f"usr/local/bin/{name}": File(conda / "bin" / name, 0o755)}

    common = [
        image("pause", {}, "/bin/busybox", "sleep", str(2**31 - 1)),
        image("kube-proxy", {**program("kube-proxy"), **iptables_links()}),
        image("coredns", program("coredns"), "coredns"),
    ]
    return common, [
        image("etcd", older_etcd_entries(newer / "usr/bin/etcd")),
        *(image(name, program(name)) for name in CONTROL_PLANE_PROGRAMS),
    ]


def _programs(conda: Path, newer: Path) -> dict[str, Entry]:
    sources = {
        "usr/bin": [
            *(conda / "bin" / name for name in ("kubelet", "kubeadm", "kubectl", "coredns")),
            *(newer / "usr/bin" / name for name in ("containerd", "containerd-shim-runc-v2", "ctr")),
        ],
        "opt/cni/bin": [conda / "lib/cni" / name for name in CNI_PROGRAMS],
    }
    files = {f"{folder}/{path.name}": File(path, 0o755) for folder, paths in sources.items() for path in paths}
    return {**files, **iptables_links()}


def _scripts() -> dict[str, str]:
    return {**boot.programs(), **{f"/usr/local/bin/{name}": text for name, text in addons.AGENTS.items()}}


def _plain_files(version: str, pause_image: str) -> dict[str, str]:
    return {**boot.settings(pause_image, list(addons.AGENTS)), **addons.MANIFESTS, "/kind/version": f"v{version}"}


def _digest(recipe: object) -> str:
    return hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:8]
