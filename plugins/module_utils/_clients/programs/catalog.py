# SPDX-License-Identifier: GPL-3.0-or-later
"""The programs that we run: which versions fit, and where the pinned one comes from."""

from __future__ import annotations

from dataclasses import dataclass

KUBERNETES_VERSION = "1.34.3"


@dataclass(frozen=True)
class Program:
    """One program. It has a `conda` spec, a `debian` package, or a `go` module with its version."""

    command: str
    conda: str | None = None
    debian: str | None = None
    go: str | None = None
    go_package: str = "."
    """The program's folder in that module."""
    built_with: str = "go"
    debian_suite: str | None = None
    """A release other than the host's. Such a package comes without its dependencies."""
    self_contained: bool = False
    """Whether the Debian package runs without its dependencies, and so from where it is unpacked."""
    version_arguments: tuple[str, ...] = ("--version",)
    fits: tuple[tuple[int, ...], tuple[int, ...]] | None = None
    """A copy on PATH is used from the first version up to, but not including, the second. None takes any."""


def _kubernetes(command: str) -> Program:
    # The parts of one cluster must agree, so only the pinned minor version fits.
    return Program(command, conda=f"kubernetes-server={KUBERNETES_VERSION}", fits=((1, 34), (1, 35)))


def _helm(pinned: str, lowest: tuple[int, ...], beyond: tuple[int, ...]) -> Program:
    arguments = ("version", "--short")
    return Program("helm", conda=f"kubernetes-helm={pinned}", version_arguments=arguments, fits=(lowest, beyond))


PROGRAMS: dict[str, Program] = {
    "helm": _helm("3.19.0", (3, 14), (5,)),
    "helm3": _helm("3.19.0", (3, 14), (4,)),
    "helm4": _helm("4.2.0", (4,), (5,)),
    "kubectl": Program(
        "kubectl",
        conda=f"kubernetes-client={KUBERNETES_VERSION}",
        version_arguments=("version", "--client"),
        fits=((1, 33), (1, 36)),
    ),
    "kube-apiserver": _kubernetes("kube-apiserver"),
    "kube-controller-manager": _kubernetes("kube-controller-manager"),
    "kube-scheduler": _kubernetes("kube-scheduler"),
    "kube-proxy": _kubernetes("kube-proxy"),
    "kubelet": _kubernetes("kubelet"),
    "etcd": Program("etcd", conda="etcd=3.4.16", fits=((3, 4, 16), (3, 7))),
    "coredns": Program("coredns", conda="coredns=1.8.4", fits=((1, 8, 4), (2,))),
    "runc": Program("runc", conda="runc=1.4.1", fits=((1, 1), (2,))),
    "slirp4netns": Program("slirp4netns", conda="slirp4netns=1.1.8", fits=((1, 1), (2,))),
    "containerd": Program("containerd", debian="containerd", self_contained=True, fits=((1, 6), (3,))),
    "xtables-nft-multi": Program("xtables-nft-multi", debian="iptables"),
    "xtables-legacy-multi": Program("xtables-legacy-multi", debian="iptables"),
    "busybox": Program("busybox", debian="busybox-static"),
    "docker-registry": Program("docker-registry", debian="docker-registry"),
    "nginx": Program("nginx", debian="nginx"),
    "memcached": Program("memcached", debian="memcached"),
    "redis-cli": Program("redis-cli", debian="redis-tools"),
    "redis-check-rdb": Program("redis-check-rdb", debian="redis-tools"),
    "sshd": Program("sshd", debian="openssh-server"),
    # A node image works best with the kind that it was released with. From Kubernetes 1.36, kind must write
    # kubeadm's v1beta4 configuration, which it does from 0.32. conda-forge's builds end at 0.31.
    "kind": Program("kind", conda="kubernetes-kind=0.31.0", go="sigs.k8s.io/kind@v0.31.0", fits=((0, 27), (1,))),
    "newer-kind": Program("kind", go="sigs.k8s.io/kind@v0.33.0", fits=((0, 32), (1,))),
    "docker": Program("docker", conda="docker-cli=27.5.1"),
    "dockerd": Program("dockerd", debian="docker.io", debian_suite="trixie", fits=((23,), (100,))),
    "oc": Program("oc", conda="openshift-cli=4.20.2"),
    "kustomize": Program("kustomize", conda="kustomize=5.8.1"),
    "crane": Program("crane", conda="crane=0.21.6"),
    "ct": Program("ct", conda="chart-testing=3.14.0", version_arguments=("version",)),
    "yamllint": Program("yamllint", conda="yamllint=1.38.0"),
    "yamale": Program("yamale", conda="yamale=6.1.0"),
    # From 1.21 on, Go fetches the newer toolchain that a module asks for.
    "go": Program("go", conda="go-nocgo=1.26.3", version_arguments=("version",), fits=((1, 21), (2,))),
    # Chainsaw and kuttl implement a private interface of Go's test package, which changes between releases of Go.
    "go1.26": Program("go", conda="go-nocgo=1.26.3", version_arguments=("version",), fits=((1, 26), (1, 27))),
    "chainsaw": Program("chainsaw", go="github.com/kyverno/chainsaw@v0.2.15", built_with="go1.26"),
    "kuttl": Program(
        "kubectl-kuttl",
        go="github.com/kudobuilder/kuttl@v0.26.0",
        go_package="./cmd/kubectl-kuttl",
        built_with="go1.26",
    ),
    "actionlint": Program("actionlint", conda="actionlint=1.7.12"),
}

CNI_PLUGINS = "cni-plugins=1.3.0"
