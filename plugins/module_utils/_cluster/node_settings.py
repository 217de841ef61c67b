# SPDX-License-Identifier: GPL-3.0-or-later
"""Settings of the kubelet, containerd and CoreDNS that the providers have in common."""

from __future__ import annotations

import os
from pathlib import Path

# For a node that shares its kernel and its disk with others.
CONFINED_KUBELET = {
    # This gate has the kubelet carry on when it may not set a limit or read the kernel's log.
    "featureGates": {"KubeletInUserNamespace": True},
    "oomScoreAdj": 0,
    # A full disk must not evict pods, or drop images that cannot be pulled again.
    "imageGCHighThresholdPercent": 100,
    "evictionHard": {"nodefs.available": "0%", "nodefs.inodesFree": "0%", "imagefs.available": "0%"},
}

# An older CoreDNS rejects kubeadm's Corefile.
PLAIN_COREFILE_MANIFEST = """---
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  Corefile: |
    .:53 {
        errors
        health
        ready
        kubernetes cluster.local in-addr.arpa ip6.arpa {
            pods insecure
            fallthrough in-addr.arpa ip6.arpa
            ttl 5
        }
        prometheus :9153
        forward . /etc/resolv.conf
        reload 2s
        loadbalance
    }
"""


def snapshotter(folder: Path) -> str:
    """Overlay mounts cannot be stacked, so inside a container layers are copied."""
    device = folder.stat().st_dev
    for line in Path("/proc/self/mountinfo").read_text().splitlines():
        if line.split()[2] == f"{os.major(device)}:{os.minor(device)}" and " - overlay " in line:
            return "native"
    return "overlayfs"
