# SPDX-License-Identifier: GPL-3.0-or-later
"""The configuration of a node, for every provider: containerd, its registries, CNI, the kubelet and CoreDNS."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._base.errors import SeatrialError

CNI_PROGRAMS = ("ptp", "host-local", "portmap", "loopback")
CNI_FOLDERS = ("/opt/cni/bin", "/usr/libexec/cni", "/usr/lib/cni")

_CRI = 'plugins."io.containerd.grpc.v1.cri"'
_HOST = r"[A-Za-z0-9][A-Za-z0-9.-]*(:[0-9]{1,5})?"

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


def containerd_config(
    *,
    pause_image: str,
    cni_folder: str,
    snapshotter: str,
    confined: bool,
    registry_folder: str = "",
    opt_folder: str = "/opt/containerd",
    general: Mapping[str, object] | None = None,
    cri: Mapping[str, object] | None = None,
    runc: Mapping[str, object] | None = None,
) -> str:
    """containerd's config.toml. A `confined` node runs in a container or a sandbox, without the host's privileges.

    `general`, `cri` and `runc` hold further settings by their dotted keys: for the top level, the CRI plugin and runc.
    """
    tables: dict[str, Mapping[str, object]] = {
        "": {"version": 2, **(general or {})},
        '[plugins."io.containerd.internal.v1.opt"]': {"path": opt_folder},
        f"[{_CRI}]": {
            "sandbox_image": pause_image,
            "restrict_oom_score_adj": confined,
            "disable_apparmor": confined,
            "registry.config_path": registry_folder,
            "cni.bin_dir": cni_folder,
            "containerd.snapshotter": snapshotter,
            **(cri or {}),
        },
        f"[{_CRI}.containerd.runtimes.runc]": {
            "runtime_type": "io.containerd.runc.v2",
            **{f"options.{key}": value for key, value in (runc or {}).items()},
        },
    }
    lines = []
    for heading, settings in tables.items():
        lines += [heading, *(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items())]
    return "\n".join(lines).lstrip() + "\n"


def cni_config(name: str, subnet: str, mtu: int | str | None = None, ipam_folder: str | None = None) -> str:
    """A conflist for pods that are routed, not bridged, so that Services work without the br_netfilter module."""
    ipam = {"type": "host-local", "dataDir": ipam_folder, "subnet": subnet, "routes": [{"dst": "0.0.0.0/0"}]}
    ptp = {"type": "ptp", "mtu": mtu, "ipam": _without_nulls(ipam)}
    plugins = [_without_nulls(ptp), {"type": "portmap", "capabilities": {"portMappings": True}}]
    return json.dumps({"cniVersion": "0.4.0", "name": name, "plugins": plugins}, indent=1)


def snapshotter_for(folder: Path) -> str:
    """Overlay mounts cannot be stacked, so layers are copied where `folder` is itself on an overlay."""
    device = folder.stat().st_dev
    for line in Path("/proc/self/mountinfo").read_text().splitlines():
        if line.split()[2] == f"{os.major(device)}:{os.minor(device)}" and " - overlay " in line:
            return "native"
    return "overlayfs"


def registry_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """`registry_mirrors` and `insecure_registries`, checked and in one spelling; absent where not given."""
    settings: dict[str, Any] = {}
    if options.get("registry_mirrors") is not None:
        settings["registry_mirrors"] = {
            _host(registry): [_url(url) for url in (urls if isinstance(urls, list) else [urls])]
            for registry, urls in options["registry_mirrors"].items()
        }
    if options.get("insecure_registries") is not None:
        settings["insecure_registries"] = sorted({_host(registry) for registry in options["insecure_registries"]})
    return settings


def hosts_file(registry: str, mirrors: Sequence[str], plain_http: bool) -> str:
    """The mirrors are tried in order, and then the registry itself."""
    plain = [f"http://{registry}"] if plain_http else []
    lines = [f"server = {json.dumps(url)}" for url in plain]
    # containerd 1.6 ignores a file that has no host table.
    for url in dict.fromkeys(mirrors or plain):
        lines += [f"[host.{json.dumps(url)}]", '  capabilities = ["pull", "resolve"]']
    return "".join(f"{line}\n" for line in lines)


def _host(registry: object) -> str:
    if not re.fullmatch(_HOST, str(registry)):
        raise SeatrialError(f"'{registry}' is not a registry; give a host or host:port, without a scheme or path.")
    return str(registry)


def _url(mirror: object) -> str:
    if not re.fullmatch(rf"https?://{_HOST}(/[\w./-]*)?", str(mirror)):
        raise SeatrialError("A registry mirror is not valid; give a URL such as https://HOST, without credentials.")
    return str(mirror).rstrip("/")


def _without_nulls(fields: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in fields.items() if value is not None}
