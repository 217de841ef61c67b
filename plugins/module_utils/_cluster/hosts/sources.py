# SPDX-License-Identifier: GPL-3.0-or-later
"""Where each program and image that a host lacks comes from."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatch

from ..packaged_images import BASE_IMAGE, CONTROL_PLANE_PROGRAMS, KUBEADM_REPOSITORY, component_of
from .layout import Layout
from .local_files import LocalFiles
from .model import CONTAINERD, CONTROL_PLANE, Data, InstallPlan, Node, Settings
from .programs import (
    CNI,
    CNI_PLUGINS,
    CONTAINERD_PROGRAMS,
    IMAGE_PROGRAMS,
    PACKAGES,
    destination,
    fits,
    follows_kubernetes,
    numbers,
    offered,
    version_in,
)

OLDEST_VERSION = "1.26"
_PUBLISHED = ("amd64", "arm64")
_NEED_BUSYBOX = ("pause", "etcd")


@dataclass(frozen=True)
class Sources:
    plan: InstallPlan
    missing: list[str]
    """Programs that nothing provides."""
    pulled: list[str]
    """Components whose images must come from a registry."""
    version: str
    """That of the kubeadm that the host will have, where it can be known."""


def components(role: str) -> list[str]:
    return [*((*CONTROL_PLANE_PROGRAMS, "etcd") if role == CONTROL_PLANE else ()), "kube-proxy", "coredns", "pause"]


def programs_needed(
    role: str, settings: Settings, assembled: Iterable[str], own_runtime: bool, version: str
) -> list[str]:
    made = list(assembled)
    needed = [
        *("kubeadm", "kubelet", "iptables", "ip"),
        *(["conntrack"] if version and numbers(version) < (1, 32) else []),  # until then, kubeadm insists on it
        *(["kubectl"] if role == CONTROL_PLANE else []),
        *((*CONTAINERD_PROGRAMS, "runc") if own_runtime else ()),
        *(CNI_PLUGINS if settings.has_built_in_network else ()),
        *(name for name in made if name != "pause"),
        *(["busybox"] if set(made) & set(_NEED_BUSYBOX) else []),
    ]
    return list(dict.fromkeys(needed))


def to_assemble(
    role: str, architecture: str, settings: Settings, local: LocalFiles, available: Iterable[str]
) -> list[str]:
    """An image that no archive or runtime has is assembled if the folder has its program, or if none is published."""
    unpublished = architecture not in _PUBLISHED and settings.image_repository == KUBEADM_REPOSITORY
    in_folder = {*local.programs, *(["pause"] if "kube-proxy" in local.programs else [])}
    lacking = [name for name in _not_among(available, role, settings) if not (name == "pause" and settings.pause_image)]
    return [name for name in lacking if unpublished or name in in_folder]


def programs_not_in_folder(role: str, architecture: str, settings: Settings, local: LocalFiles) -> list[str]:
    """The programs that a host may have to find in its repositories. Any version is possible until one is known."""
    assembled = to_assemble(role, architecture, settings, local, local.image_architectures)
    version = settings.kubernetes_version or local.version or OLDEST_VERSION
    needed = programs_needed(role, settings, assembled, settings.runtime == CONTAINERD, version)
    return [name for name in needed if name not in local.programs]


def cluster_version(layout: Layout) -> str:
    """Empty where only the hosts will find out."""
    if layout.built:
        return str(layout.built["version"])
    return _sources_for(layout, layout.leader, layout.settings.kubernetes_version).version


def sources_for(layout: Layout, node: Node) -> Sources:
    return _sources_for(layout, node, cluster_version(layout) or layout.settings.kubernetes_version)


def _sources_for(layout: Layout, node: Node, version: str) -> Sources:
    facts, settings, local = (
        layout.facts(node),
        layout.settings,
        layout.run.local_files.get(node.architecture, LocalFiles()),
    )
    available = [*facts["runtime"]["held"], *local.image_architectures]
    assembled = to_assemble(node.role, node.architecture, settings, local, available)
    needed = programs_needed(node.role, settings, assembled, facts["runtime"]["own"], version)
    has_busybox = "busybox" in (*needed, *local.programs, *facts["programs"])
    if has_busybox and BASE_IMAGE not in available and facts["runtime"]["loads_images"]:
        assembled, needed = [*assembled, "busybox"], list(dict.fromkeys([*needed, "busybox"]))

    # Nothing says which CNI programs another network plugin calls.
    extras = [name for name in local.programs if name.startswith(CNI) and not settings.has_built_in_network]
    files = {name: local.programs[name] for name in (*needed, *extras) if _is_copied(name, local, layout, node)}
    lacking = [name for name in needed if name not in files and name not in facts["programs"]]
    chosen = {name: _package(name, facts, version) for name in lacking}
    by_name = {package.partition("=")[0]: package for package in (*facts["packages_lacking"], *chosen.values())}
    kubeadm = local.version if "kubeadm" in files else chosen.get("kubeadm") or facts["versions"].get("kubeadm", "")
    return Sources(
        InstallPlan(files, list(filter(None, by_name.values())), _archives_to_load(layout, node, local), assembled),
        missing=[name for name in lacking if not chosen[name]],
        pulled=[name for name in _not_among(available, node.role, settings) if name not in assembled],
        version=version_in(kubeadm),
    )


def _archives_to_load(layout: Layout, node: Node, local: LocalFiles) -> dict[str, dict[str, str]]:
    loaded = {name: layout.record(node)["images"][name] for name in layout.facts(node)["runtime"]["held"]}
    return {path: images for path, images in local.archives.items() if not images.items() <= loaded.items()}


def _is_copied(name: str, local: LocalFiles, layout: Layout, node: Node) -> bool:
    if name not in local.programs or name in IMAGE_PROGRAMS:
        return name in local.programs
    facts = layout.facts(node)
    at, version = facts["programs"].get(name), facts["versions"].get(name)
    if layout.has_joined(node):
        return not at and name in PACKAGES
    if not (follows_kubernetes(name) or name.startswith(CNI)):
        return not at  # ours would also take the place of the containerd or runc that Docker uses
    return at != destination(name) or bool(version and local.version and version != local.version)


def _package(program: str, facts: Data, version: str) -> str:
    """Kubernetes' own are pinned: to the cluster's version, or else to the newest of its minor version."""
    offers = facts["offers"] or {}
    asked_for = [name for name in facts["packages_lacking"] if any(fnmatch(name, one) for one in PACKAGES[program])]
    for pattern in (*asked_for, *PACKAGES[program]):
        candidates = offered(pattern, offers)
        if candidates and not follows_kubernetes(program):
            return candidates[0][0]
        for wanted in (version, version.rpartition(".")[0]) if version.count(".") == 2 else (version,):
            if fitting := [one for one in candidates if fits(version_in(one[1]), wanted)]:
                return "=".join(max(fitting, key=lambda one: numbers(version_in(one[1]))))
    return ""


def _not_among(references: Iterable[str], role: str, settings: Settings) -> list[str]:
    """The components of a node for which none of these is the image."""
    names = set(references)
    have = {component_of(name) for name in names if name.startswith(f"{settings.image_repository}/")}
    if settings.pause_image:
        have = have | {"pause"} if settings.pause_image in names else have - {"pause"}
    return [name for name in components(role) if name not in have]
