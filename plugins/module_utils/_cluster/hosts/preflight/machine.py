# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a host's system can run a node: architecture, systemd, cgroups, swap, modules, runtime and clock."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from ...._base.findings import Finding, Gap
from ...archives import architecture_of
from ..codes import about, joined
from ..layout import Layout
from ..local_files import ARCHITECTURES
from ..model import CONTAINERD, Node
from ..programs import numbers
from ..sources import cluster_version

_CONTROLLERS = {1: ("cpu", "cpuacct", "cpuset", "memory", "pids"), 2: ("cpu", "cpuset", "memory", "pids")}
_FIRST_WITHOUT_CGROUP_V1 = (1, 35)
_SKEW_WARNING, _SKEW_ERROR = 5, 60


def check(layout: Layout) -> Iterator[Finding | Gap]:
    version = cluster_version(layout) or layout.settings.kubernetes_version
    for node in layout.nodes:
        yield from _platform(layout, node)
        yield from _cgroups(layout, node, version)
        yield from _kernel(layout, node)
        yield from _runtime(layout, node)
    yield from _clocks(layout)


def _platform(layout: Layout, node: Node) -> Iterator[Finding]:
    expected = architecture_of(layout.run.member(node.host).architecture)
    if expected and expected != node.architecture:
        summary = f"{node.host} is {node.architecture}, and the inventory says {expected}."
        yield about(node.host, "host-wrong-architecture", summary, "Correct the host's address or its architecture.")
    if node.architecture not in ARCHITECTURES:
        summary = f"{node.host} is {node.architecture}, and a node must be {', '.join(ARCHITECTURES)}."
        yield about(node.host, "host-wrong-architecture", summary, "Take the host out of the inventory.")
    if not layout.facts(node)["systemd"]:
        summary = f"{node.host} does not run systemd, through which kubeadm starts the kubelet."
        yield about(node.host, "host-unusable", summary, "Use a distribution that boots with systemd.")


def _cgroups(layout: Layout, node: Node, version: str) -> Iterator[Finding]:
    cgroups = layout.facts(node)["cgroups"]
    if lacking := [name for name in _CONTROLLERS[cgroups["version"]] if name not in cgroups["controllers"]]:
        summary = f"{node.host} lacks the cgroup controllers that the kubelet needs: {joined(lacking)}."
        options = " ".join(f"cgroup_enable={name}" for name in lacking)
        yield about(node.host, "host-cgroups", summary, f"Boot it with {options}, or with a kernel that has them.")
    if cgroups["version"] == 1 and numbers(version) >= _FIRST_WITHOUT_CGROUP_V1:
        summary = f"{node.host} uses cgroup v1, which the kubelet of Kubernetes {version} refuses."
        fix = "Boot it with systemd.unified_cgroup_hierarchy=1, or set kubernetes_version to 1.34."
        yield about(node.host, "host-cgroups", summary, fix)


def _kernel(layout: Layout, node: Node) -> Iterator[Finding | Gap]:
    facts = layout.facts(node)
    if facts["swap"]:
        summary = f"{node.host} has swap on ({joined(facts['swap'])}), so memory limits may not act as elsewhere."
        fix = "The kubelet is set to allow swap. For realistic results, turn swap off."
        yield about(node.host, "host-swap", summary, fix, commands=["swapoff --all"], severity="warning")
    if missing := [name for name, state in facts["modules"].items() if state == "missing"]:
        summary = f"The kernel of {node.host} lacks the modules that a node needs: {joined(missing)}."
        fix = "Install the running kernel's extra modules, or boot a kernel that has them."
        yield about(node.host, "host-kernel-module-missing", summary, fix)
    if unknown := [name for name, state in facts["modules"].items() if state == "unknown"]:
        yield Gap(f"kernel modules {joined(unknown)} on {node.host}", "the host has no list of its modules")


def _runtime(layout: Layout, node: Node) -> Iterator[Finding | Gap]:
    facts, name = layout.facts(node), layout.settings.runtime
    runtime = facts["runtime"]
    if runtime["connection_error"] and runtime["socket"] and facts["packages_lacking"]:
        yield Gap(f"{name} on {node.host}", "it may come with the packages that are still to be installed")
    elif runtime["connection_error"]:
        where = f" on {runtime['socket']}" if runtime["socket"] else ""
        summary = f"The runtime {name} of {node.host} does not answer{where}: {runtime['connection_error']}."
        fix = "Start it, or correct cluster_setup_runtime_socket."
        fix += " Without that setting, a containerd is set up for the cluster." if name == CONTAINERD else ""
        yield about(node.host, "host-runtime-silent", summary, fix, commands=[shlex.join(["systemctl", "start", name])])


def _clocks(layout: Layout) -> Iterator[Finding]:
    """A host's clock is known only within the time that asking took, so the least possible difference counts."""

    def offsets(node: Node) -> tuple[float, float]:
        outcome = layout.run.outcome("inspect", node.host)
        return outcome["clock"][1] - outcome["answered"], outcome["clock"][0] - outcome["asked"]

    low, high = offsets(layout.leader)
    others = [(node.host, node.host, *offsets(node)) for node in layout.nodes]
    for host, subject, other_low, other_high in [*others, (layout.leader.host, "the controller", 0.0, 0.0)]:
        ahead, behind = other_low - high, low - other_high
        if (skew := max(ahead, behind)) > _SKEW_WARNING:
            way = "ahead of" if ahead > behind else "behind"
            summary = f"The clock of {subject} is at least {skew:.0f} s {way} that of {layout.leader.host}."
            fix = "Synchronize the clocks; certificates and tokens are valid only between set times."
            serious = skew > _SKEW_ERROR and subject == host
            commands = ["timedatectl set-ntp true"]
            yield about(
                host, "host-clock-skew", summary, fix, commands=commands, severity="error" if serious else "warning"
            )
