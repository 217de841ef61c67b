# SPDX-License-Identifier: GPL-3.0-or-later
"""The programs of a node: where they are put, and which packages have them."""

from __future__ import annotations

import fnmatch
import os
import re
import shutil
from collections.abc import Mapping, Sequence

from ..node_config import CNI_FOLDERS, CNI_PROGRAMS
from ..packaged_images import CONTROL_PLANE_PROGRAMS

PROGRAM_FOLDER, CNI_FOLDER = "/usr/local/bin", "/opt/cni/bin"
SEARCH_FOLDERS = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
CNI = "cni/"
CNI_PLUGINS = tuple(CNI + name for name in CNI_PROGRAMS)
CONTAINERD_PROGRAMS = ("containerd", "containerd-shim-runc-v2", "ctr")
IMAGE_PROGRAMS = (*CONTROL_PLANE_PROGRAMS, "etcd", "kube-proxy", "coredns", "busybox")

# The first that the host's repositories offer is taken: Kubernetes' own, then Debian's, Fedora's and openEuler's.
# Fedora has a package for each minor version of Kubernetes, so some names are shell patterns.
PACKAGES: dict[str, tuple[str, ...]] = {
    "kubeadm": ("kubeadm", "kubernetes1.??-kubeadm", "kubernetes-kubeadm"),
    "kubelet": ("kubelet", "kubernetes1.??", "kubernetes-kubelet", "kubernetes-node"),
    "kubectl": ("kubectl", "kubernetes1.??-client", "kubernetes-client"),
    **dict.fromkeys(CONTAINERD_PROGRAMS, ("containerd", "containerd.io")),
    "runc": ("runc",),
    **dict.fromkeys(CNI_PLUGINS, ("kubernetes-cni", "containernetworking-plugins")),
    "iptables": ("iptables", "iptables-nft"),
    "conntrack": ("conntrack", "conntrack-tools"),
    "ip": ("iproute2", "iproute"),
    **dict.fromkeys(CONTROL_PLANE_PROGRAMS, ("kubernetes-master",)),
    "kube-proxy": ("kubernetes-node",),
    "etcd": ("etcd-server", "etcd"),
    "coredns": ("coredns",),
    "busybox": ("busybox-static", "busybox"),
}


def installed(program: str) -> str | None:
    """Its path on this host."""
    if program.startswith(CNI):
        return shutil.which(program.removeprefix(CNI), path=os.pathsep.join(CNI_FOLDERS))
    return shutil.which(program, path=SEARCH_FOLDERS)


def offered(pattern: str, offers: Mapping[str, Sequence[str]]) -> list[tuple[str, str]]:
    """The name and version of each package on offer that an entry of PACKAGES stands for."""
    return [(name, version) for name in fnmatch.filter(offers, pattern) for version in offers[name]]


def destination(program: str) -> str:
    return f"{CNI_FOLDER}/{program.removeprefix(CNI)}" if program.startswith(CNI) else f"{PROGRAM_FOLDER}/{program}"


def follows_kubernetes(program: str) -> bool:
    """Whether its version is that of Kubernetes."""
    return program.startswith("kube")


def version_in(text: str) -> str:
    """1.34.3 from `Kubernetes v1.34.3`, or from the package version `1:1.34.3-1.1`."""
    found = re.search(r"\d+\.\d+\.\d+", text)
    return found[0] if found else ""


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def fits(version: str, wanted: str) -> bool:
    """`wanted` is empty, a minor version or a whole one."""
    return numbers(version)[: len(numbers(wanted))] == numbers(wanted)
