# SPDX-License-Identifier: GPL-3.0-or-later
"""Where each program and image that a host lacks comes from."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from .._cluster.packaged_images import BASE_IMAGE
from .._cluster.system_images import CONTROL_PLANE_PROGRAMS, KUBEADM_REPOSITORY, component_of
from .layout import Layout
from .model import CONTAINERD, CONTROL_PLANE, Data, Node, Settings, Supply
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
    version_in,
)
from .stock import Stock

_PUBLISHED = ("amd64", "arm64")
_NEED_BUSYBOX = ("pause", "etcd")


@dataclass(frozen=True)
class Sourcing:
    supply: Supply
    missing: list[str]
    """Programs that nothing provides."""
    pulled: list[str]
    """Components whose images must come from a registry."""
    version: str
    """That of the kubeadm that the host will have, where it can be known."""


def components(role: str) -> list[str]:
    return [*((*CONTROL_PLANE_PROGRAMS, "etcd") if role == CONTROL_PLANE else ()), "kube-proxy", "coredns", "pause"]


def programs_needed(role: str, settings: Settings, assembled: Iterable[str], own_runtime: bool) -> list[str]:
    made = list(assembled)
    needed = [
        *("kubeadm", "kubelet", "iptables", "ip"),
        *(["kubectl"] if role == CONTROL_PLANE else []),
        *((*CONTAINERD_PROGRAMS, "runc") if own_runtime else ()),
        *(CNI_PLUGINS if settings.has_built_in_network else ()),
        *(name for name in made if name != "pause"),
        *(["busybox"] if set(made) & set(_NEED_BUSYBOX) else []),
    ]
    return list(dict.fromkeys(needed))


def to_assemble(role: str, architecture: str, settings: Settings, stock: Stock, at_hand: Iterable[str]) -> list[str]:
    """An image that is not at hand is assembled if the folder has its program, or if none is published."""
    unpublished = architecture not in _PUBLISHED and settings.image_repository == KUBEADM_REPOSITORY
    have = _components_among(at_hand, settings) | ({"pause"} if settings.pause_image else set())
    in_folder = {*stock.programs, *(["pause"] if "kube-proxy" in stock.programs else [])}
    return [name for name in components(role) if name not in have and (unpublished or name in in_folder)]


def beyond_the_folder(role: str, architecture: str, settings: Settings, stock: Stock) -> list[str]:
    """The programs that a host must have, or find in its repositories."""
    assembled = to_assemble(role, architecture, settings, stock, stock.image_architectures)
    needed = programs_needed(role, settings, assembled, settings.runtime == CONTAINERD)
    return [name for name in needed if name not in stock.programs]


def cluster_version(layout: Layout) -> str:
    """Empty where only the hosts will find out."""
    return str(
        layout.built.get("version") or _source(layout, layout.leader, layout.settings.kubernetes_version).version
    )


def source(layout: Layout, node: Node) -> Sourcing:
    return _source(layout, node, cluster_version(layout) or layout.settings.kubernetes_version)


def _source(layout: Layout, node: Node, version: str) -> Sourcing:
    facts, settings, stock = layout.facts(node), layout.settings, layout.run.stocks.get(node.architecture, Stock())
    held = facts["runtime"]["held"]
    at_hand = [*held, *stock.image_architectures]
    assembled = to_assemble(node.role, node.architecture, settings, stock, at_hand)
    needed = programs_needed(node.role, settings, assembled, facts["runtime"]["own"])
    has_busybox = "busybox" in (*needed, *stock.programs, *facts["programs"])
    if has_busybox and BASE_IMAGE not in at_hand and facts["runtime"]["loads_images"]:
        assembled, needed = [*assembled, "busybox"], list(dict.fromkeys([*needed, "busybox"]))

    extras = [name for name in stock.programs if name.startswith(CNI) and not settings.has_built_in_network]
    files = {name: stock.programs[name] for name in (*needed, *extras) if _is_carried(name, stock, layout, node)}
    lacking = [name for name in needed if name not in files and name not in facts["programs"]]
    chosen = {name: _package(name, facts, version) for name in lacking}
    packages = [*filter(None, chosen.values())]
    packages += [name for name in facts["packages_lacking"] if name not in {one.partition("=")[0] for one in packages}]

    loaded = {name: identity for name, identity in layout.record(node).get("images", {}).items() if name in held}
    archives = {path: images for path, images in stock.archives.items() if not images.items() <= loaded.items()}
    have = {*assembled, *_components_among(at_hand, settings), *(["pause"] if settings.pause_image in at_hand else [])}
    have -= {"pause"} if settings.pause_image and settings.pause_image not in at_hand else set()
    own = (
        stock.version
        if "kubeadm" in files
        else version_in(chosen.get("kubeadm") or facts["versions"].get("kubeadm", ""))
    )
    return Sourcing(
        Supply(files, list(dict.fromkeys(packages)), archives, assembled),
        missing=[name for name in lacking if not chosen[name]],
        pulled=[name for name in components(node.role) if name not in have],
        version=own,
    )


def _is_carried(name: str, stock: Stock, layout: Layout, node: Node) -> bool:
    """The folder comes before a distribution's copy, but a node that runs keeps its programs."""
    at = layout.facts(node)["programs"].get(name)
    if name not in stock.programs or name in IMAGE_PROGRAMS:
        return name in stock.programs
    if layout.has_joined(node):
        return not at and not (name.startswith(CNI) and name not in CNI_PLUGINS)
    theirs = layout.facts(node)["versions"].get(name)
    return at != destination(name) or bool(theirs and stock.version and theirs != stock.version)


def _package(program: str, facts: Data, version: str) -> str:
    """Kubernetes' own are pinned: to the cluster's version, or else to the newest of its minor version."""
    offers = facts["offers"] or {}
    names = sorted(PACKAGES[program], key=lambda name: name not in facts["packages_lacking"])
    for name in filter(offers.get, names):
        if not follows_kubernetes(program):
            return name
        for wanted in (version, version.rpartition(".")[0]) if version.count(".") == 2 else (version,):
            if fitting := [one for one in offers[name] if fits(version_in(one), wanted)]:
                return f"{name}={max(fitting, key=lambda one: numbers(version_in(one)))}"
    return ""


def _components_among(references: Iterable[str], settings: Settings) -> set[str]:
    return {component_of(name) for name in references if name.startswith(f"{settings.image_repository}/")}
