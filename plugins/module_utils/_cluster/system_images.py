# SPDX-License-Identifier: GPL-3.0-or-later
"""What the images that kubeadm asks for are made of, when they are assembled from programs."""

from __future__ import annotations

from pathlib import Path

from .._base.process import run
from .archives import Entry, File, Link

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
