# SPDX-License-Identifier: GPL-3.0-or-later
"""Images assembled from packaged programs, so that a cluster needs no registry."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from .._base.process import run
from .._clients.programs.api import ProgramSettings, find_program
from .._clients.programs.cache import cached, entry_name
from .archives import Entry, File, Folder, Image, Link, layer, write_archive

BASE_IMAGE = "seatrial.local/busybox:1"
PAUSE_IMAGE = "seatrial.local/pause:1"
SEARCH_PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
SHELL_CONFIG = {"Cmd": ["sh"], "Env": [SEARCH_PATH]}
PAUSE_CONFIG = {"Entrypoint": ["/bin/sleep", str(2**31 - 1)], "User": "65535:65535"}
CONTROL_PLANE_PROGRAMS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
KUBEADM_REPOSITORY = "registry.k8s.io"

# kubeadm passes the flags of etcd 3.6, and the packaged one is 3.5.
_ETCD_LAUNCHER = b"""#!/bin/busybox sh
for flag; do
  shift
  case $flag in
    --feature-gates=*) ;;
    --watch-progress-notify-interval=*) set -- "$@" "--experimental-${flag#--}" ;;
    *) set -- "$@" "$flag" ;;
  esac
done
exec /usr/bin/etcd "$@"
"""


def busybox_archive(references: Sequence[str], settings: ProgramSettings) -> Path:
    """An archive, in the cache, of a busybox image with these names."""
    return cached_archive(references, settings, lambda: Image(references, [busybox_layer(settings)], SHELL_CONFIG))


def pause_archive(settings: ProgramSettings) -> Path:
    """The image that holds a pod's namespaces open."""
    return cached_archive(
        [PAUSE_IMAGE], settings, lambda: Image([PAUSE_IMAGE], [busybox_layer(settings)], PAUSE_CONFIG)
    )


def cached_archive(key: Sequence[str], settings: ProgramSettings, build: Callable[[], Image]) -> Path:
    """The archive of the image that `build` makes, built once for each `key`."""

    def fill(folder: Path) -> None:
        write_archive(folder / "image.tar", [build()])

    # Building is allowed even with downloads off. The settings that `build` uses decide whether programs are fetched.
    return cached(f"images/{entry_name(key)}", key[0], ProgramSettings(True, settings.cache_dir), fill) / "image.tar"


def busybox_layer(settings: ProgramSettings) -> bytes:
    return shell_layer(find_program("busybox", settings))


def shell_layer(busybox: str | Path) -> bytes:
    """A shell, the usual commands, and the folders and accounts that programs expect."""
    commands = run([busybox, "--list"], doing="Listing busybox's commands").stdout.split()
    return layer(
        {
            **{f"bin/{command}": Link("busybox") for command in commands},
            **program_entries(Path(busybox), "bin/busybox"),
            "usr/bin/env": Link("../../bin/busybox"),
            "etc/passwd": File(b"root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/home:/bin/false\n"),
            "etc/group": File(b"root:x:0:\nnogroup:x:65534:\n"),
            "tmp": Folder(0o1777),
            "root": Folder(0o700),
            "home": Folder(),
            "var/www": Folder(),
        }
    )


def program_entries(program: Path, destination: str, library_folders: Sequence[Path] = ()) -> dict[str, Entry]:
    """A program of this machine at `destination`, with the loader and the shared libraries that it needs."""
    # ldd calls a position-independent Go program static, though it needs the loader.
    with program.open("rb") as file:
        loaders = [Path(name.decode()) for name in re.findall(rb"(/lib[\w/]*/ld-[\w.-]+)\0", file.read(8192))]
    loader: dict[str, Entry] = {str(path): File(path, 0o755) for path in loaders if path.exists()}
    return {destination: File(program, 0o755), **loader, **library_entries([program], library_folders)}


def library_entries(programs: Sequence[Path], library_folders: Sequence[Path] = ()) -> dict[str, Entry]:
    listing = run(["ldd", *programs], env={"LD_LIBRARY_PATH": ":".join(map(str, library_folders))}).stdout
    entries: dict[str, Entry] = {}
    for library in map(Path, re.findall(r"(?:=> |^\s+)(/.*) \(0x", listing, re.MULTILINE)):
        unpacked = library.parent in library_folders
        entries[f"usr/lib/{library.parent.name}/{library.name}" if unpacked else str(library)] = File(library, 0o755)
    return entries


def kubeadm_images(kubeadm: str | Path, version: str, repository: str = KUBEADM_REPOSITORY) -> dict[str, str]:
    """The references that kubeadm will ask for, by component."""
    options = [f"--kubernetes-version=v{version}", f"--image-repository={repository}"]
    listed = run([kubeadm, "config", "images", "list", *options], doing="Asking kubeadm for its images").stdout
    return {component_of(reference): reference for reference in listed.split()}


def component_of(reference: str) -> str:
    return reference.rpartition("/")[2].partition(":")[0]


def older_etcd_entries(etcd: Path) -> dict[str, Entry]:
    """etcd 3.5 behind a launcher, which needs /bin/busybox."""
    return {"usr/bin/etcd": File(etcd, 0o755), "usr/local/bin/etcd": File(_ETCD_LAUNCHER, 0o755)}


def iptables_links(program: str = "xtables-nft-multi") -> dict[str, Entry]:
    return {
        f"usr/sbin/{family}{action}": Link(program)
        for family in ("iptables", "ip6tables")
        for action in ("", "-save", "-restore")
    }
