# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether each host's programs and images exist, for its architecture and in one version."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from ...._base.findings import Finding, Gap
from ...._base.image_names import ImageName
from ...._clients.registry.lookup import Answer
from ...packaged_images import BASE_IMAGE
from ..codes import about, joined
from ..layout import Layout
from ..local_files import LocalFiles
from ..model import Node
from ..programs import CNI, PACKAGES, fits, follows_kubernetes, numbers, offered, version_in
from ..sources import OLDEST_VERSION, Sources, cluster_version, sources_for

AskRegistries = Callable[[Iterable[ImageName]], dict[ImageName, Answer]]


def check(layout: Layout, ask_registries: AskRegistries) -> Iterator[Finding | Gap]:
    version = cluster_version(layout)
    sourced = {node: sources_for(layout, node) for node in layout.nodes if node.architecture in layout.run.local_files}
    pulls = {node: _pulls(layout, node, sources, version) for node, sources in sourced.items()}
    answers = ask_registries({ImageName.parse(name) for names in pulls.values() for name in names})
    for node, sources in sourced.items():
        local = layout.run.local_files[node.architecture]
        yield from _missing(layout, node, sources)
        yield from _programs(node, sources, local)
        yield from _local_images(layout, node, sources, local)
        if not layout.has_joined(node):
            yield from _versions(layout, node, sources, version)
        for name in pulls[node]:
            yield from _in_registry(layout, node, name, answers[ImageName.parse(name)])
        if sources.pulled and not version:
            yield Gap("Kubernetes' images", "their version is known only once kubeadm is installed")


def _missing(layout: Layout, node: Node, sources: Sources) -> Iterator[Finding | Gap]:
    facts = layout.facts(node)
    offers, manager = facts["offers"], facts["package_manager"]
    if offers is None:
        if sources.missing or facts["packages_lacking"]:
            yield Gap(f"packages for {node.host}", f"the package lists of {manager} are not available")
        return
    if unknown := [name for name in facts["packages_lacking"] if name not in offers]:
        summary = f"No repository of {node.host} ({node.architecture}) offers the package {joined(unknown)}."
        yield about(node.host, "host-program-missing", summary, "Correct the name, or add its repository to the host.")
    elif sources.missing and set(facts["packages_lacking"]) - {name for names in PACKAGES.values() for name in names}:
        yield Gap(f"{joined(sources.missing)} on {node.host}", "a package that is still to come may have it")
    elif sources.missing:
        yield _missing_programs(node, sources.missing, offers, manager)


def _missing_programs(node: Node, programs: list[str], offers: dict[str, list[str]], manager: str) -> Finding:
    packages = [package for name in programs for package in PACKAGES[name]]
    versions = sorted({version_in(one) for package in packages for _, one in offered(package, offers)}, key=numbers)
    on_offer = f"only version {joined(versions[-3:])}" if versions else "no package"
    elsewhere = f"{manager} offers {on_offer}" if manager else "the host has neither apt nor dnf"
    summary = f"{node.host} lacks {joined(programs)} for {node.architecture}: programs_dir has none, and {elsewhere}."
    places = joined(f"{node.architecture}/{'' if name.startswith(CNI) else 'bin/'}{name}" for name in programs)
    fix = f"Put {places} in cluster_setup_programs_dir, or add a repository with them to the host."
    return about(node.host, "host-program-missing", summary, fix)


def _programs(node: Node, sources: Sources, local: LocalFiles) -> Iterator[Finding]:
    built_for = {name: local.built_for.get(name, node.architecture) for name in sources.plan.files}
    if wrong := {name: built for name, built in built_for.items() if built != node.architecture}:
        paths = joined(local.programs[name] for name in wrong)
        summary = f"{node.host} is {node.architecture}, and these programs are for {joined(wrong.values())}: {paths}."
        yield about(
            node.host, "host-program-wrong-architecture", summary, f"Replace them with builds for {node.architecture}."
        )


def _versions(layout: Layout, node: Node, sources: Sources, version: str) -> Iterator[Finding]:
    coming = {*sources.plan.files, *sources.missing}
    found = {
        "kubeadm": sources.version,
        "kubelet": "" if "kubelet" in coming else layout.facts(node)["versions"].get("kubelet"),
    }
    wanted = layout.settings.kubernetes_version or version.rpartition(".")[0]
    if wrong := [f"{name} {has}" for name, has in found.items() if has and not fits(has, wanted)]:
        summary = f"{node.host} would run {joined(wrong)}, and the cluster is to be Kubernetes {wanted}."
        fix = "Provide that version, in programs_dir or on the host, or change cluster_setup_kubernetes_version."
        yield about(node.host, "host-version-mismatch", summary, fix)
    elif sources.version and numbers(sources.version) < numbers(OLDEST_VERSION):
        summary = f"{node.host} would run kubeadm {sources.version}, which cannot read the configuration that we write."
        yield about(node.host, "host-version-mismatch", summary, f"Provide Kubernetes {OLDEST_VERSION} or newer.")


def _local_images(layout: Layout, node: Node, sources: Sources, local: LocalFiles) -> Iterator[Finding]:
    facts, settings = layout.facts(node), layout.settings
    runtime = facts["runtime"]
    for path, images in sources.plan.archives.items():
        for name in images:
            yield from _fit(layout, node, name, local.image_architectures.get(name, []), f"in {path}")
    if runtime["pause_architecture"] and settings.pause_image not in local.image_architectures:
        yield from _fit(layout, node, settings.pause_image, [runtime["pause_architecture"]], f"in {settings.runtime}")
    loads = sources.plan.archives or sources.plan.assembled
    if loads and not runtime["loads_images"] and not runtime["connection_error"] and not facts["packages_lacking"]:
        summary = f"{node.host} has no program that loads images into {settings.runtime}."
        fix = "Install its own (ctr, isula, or podman for CRI-O), or serve the images from a registry."
        yield about(node.host, "host-program-missing", summary, fix)


def _pulls(layout: Layout, node: Node, sources: Sources, version: str) -> list[str]:
    """Only kubeadm knows the tags of etcd, CoreDNS and its own pause image."""
    settings, runtime = layout.settings, layout.facts(node)["runtime"]
    names = [
        f"{settings.image_repository}/{name}:v{version}"
        for name in sources.pulled
        if follows_kubernetes(name) and version
    ]
    if "pause" in sources.pulled and settings.pause_image and runtime["pause_architecture"] is None:
        names.append(settings.pause_image)
    available = {*runtime["held"], *layout.run.local_files[node.architecture].image_architectures}
    has_own = "busybox" in sources.plan.assembled or BASE_IMAGE in available
    if (
        settings.proof_image not in available
        and not layout.has_joined(node)
        and ("proof_image" in layout.run.given or not has_own)
    ):
        names.append(settings.proof_image)
    return names


def _in_registry(layout: Layout, node: Node, name: str, answer: Answer) -> Iterator[Finding | Gap]:
    if answer.status == "available":
        built_for = [platform.split("/")[1] for platform in answer.platforms if platform.startswith("linux/")]
        yield from _fit(layout, node, name, built_for, f"at {answer.host}")
    elif answer.status == "missing":
        summary = f"{node.host} needs the image {name}, which {answer.host} does not have."
        fix = f"Correct the setting, push the image, or put it in {node.architecture}/images of programs_dir."
        # A runtime that is not ours may hold the image, or have mirrors of its own.
        own = layout.facts(node)["runtime"]["own"]
        yield about(node.host, "host-image-missing", summary, fix, severity="error" if own else "warning")
    else:
        yield Gap(f"image {name}", answer.reason or "its registry refuses the controller")


def _fit(layout: Layout, node: Node, name: str, built_for: list[str], where: str) -> Iterator[Finding]:
    if built_for and node.architecture not in built_for:
        mismatch = f"{name} {where} is for {joined(built_for)}, and {node.host} is {node.architecture}"
        summary, fix = f"The image {mismatch}.", f"Provide that image for {node.architecture}."
        if name == layout.settings.pause_image or "/pause" in name:
            summary = f"The pause image {mismatch}, so no pod could start."
            fix = f"Provide that image for {node.architecture}, or set cluster_setup_pause_image to one."
        yield about(node.host, "host-image-wrong-architecture", summary, fix)
