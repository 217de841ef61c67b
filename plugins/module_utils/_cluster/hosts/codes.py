# SPDX-License-Identifier: GPL-3.0-or-later
"""Findings about hosts, and their codes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..._base.findings import Confidence, Finding, Fix, ObjectRef, Severity

CODES: dict[str, str] = {
    "host-unreachable": "Ansible cannot connect to a host, or lost the connection.",
    "host-unusable": "A host lacks Python, systemd or root, or its record cannot be read.",
    "host-foreign-cluster": "A host has another cluster, or its leftovers. It is neither changed nor cleaned.",
    "host-partial-cluster": "A cluster is only partly there: a host has not joined, or a removal did not finish.",
    "host-cluster-in-use": "A trial leaves the cluster that it built, because another run has used it since.",
    "host-settings-differ": "A setting, or a host's role, name or address, is not what the cluster was built with.",
    "host-duplicate": "Two hosts have one node name or one address.",
    "host-name-invalid": "A host's name cannot be the name of a node.",
    "host-wrong-architecture": "A host's processor is unsupported, or is not what the inventory says.",
    "host-cgroups": "A host lacks a cgroup controller, or has a cgroup version that the kubelet refuses.",
    "host-swap": "A host has swap on.",
    "host-kernel-module-missing": "A host's kernel lacks a module that a node needs.",
    "host-runtime-silent": "The host's own container runtime, which is to be used, does not answer on its socket.",
    "host-clock-skew": "A host's clock differs from that of the control plane.",
    "host-address-missing": "A host does not have the IPv4 address that its node is to use.",
    "host-network-overlap": "The pod or Service network overlaps the other, or a network of a host.",
    "host-network-too-small": "The pod network does not have a /24 for each node.",
    "host-port-in-use": "Another program listens on a port that a node needs.",
    "host-port-blocked": "A port that the cluster needs was tried from another host, and does not answer.",
    "host-peer-unreachable": "One host reaches another on none of the cluster's ports.",
    "host-firewall-active": "firewalld or ufw has no rule for a port or for the pod network, which could not be tried.",
    "host-endpoint-missing": "There are several control-plane hosts and no endpoint.",
    "host-endpoint-unreachable": "A host cannot connect to the control plane's endpoint.",
    "host-program-missing": "Neither a host, its repositories nor the controller's folder has a program that it needs.",
    "host-program-wrong-architecture": "A program in the controller's folder is built for another processor.",
    "host-version-mismatch": "A host's kubeadm or kubelet is not of the cluster's Kubernetes version.",
    "host-image-missing": "A registry does not have an image that a node needs.",
    "host-image-wrong-architecture": "An image that a node needs, such as the pause image, is for another processor.",
    "host-proof-failed": "In a built cluster, a node, a pod, cluster DNS or traffic between nodes does not work.",
    "host-api-out-of-reach": "The cluster works, but the controller cannot connect to its API server.",
    "host-package-kept": "Removal left a package that we installed, because another has come to depend on it.",
}


def about(
    host: str,
    code: str,
    summary: str,
    fix: str,
    *,
    commands: Sequence[str] = (),
    severity: Severity = "error",
    confidence: Confidence = "proven",
    affected: Iterable[str] = (),
) -> Finding:
    others = tuple(ObjectRef("Host", name) for name in affected)
    return Finding(code, severity, ObjectRef("Host", host), summary, Fix(fix, tuple(commands)), confidence, others)


def joined(words: Iterable[str]) -> str:
    *most, last = dict.fromkeys(words)
    return f"{', '.join(most)} and {last}" if most else last
