# SPDX-License-Identifier: GPL-3.0-or-later
"""The node: containerd, the kubelet, kube-proxy, CoreDNS and the network between pods."""

from __future__ import annotations

import json
import os
import shlex
from string import Template

from ..._base.files import write_atomically
from .. import load_balancer
from ..node_config import CONFINED_KUBELET, cni_config, containerd_config, snapshotter_for
from ..packaged_images import PAUSE_IMAGE
from ..sandbox.plan import Service
from .layout import API_READY, CONFIG, DNS_SERVICE_IP, NODE_IP, POD_NETWORK, Layout, flags
from .programs import Programs

CONTAINERD_SOCKET = "run/containerd/containerd.sock"
REGISTRIES = "etc/containerd/certs.d"
VOLUMES = "tmp/hostpath_pv"  # fixed in the controller manager's provisioner
PROXY_HEALTH_PORT, DNS_HEALTH_PORT = 10256, 8181

_COMMANDS = "opt/seatrial/bin"
_SLIRP_RESOLVER = "10.0.2.3"
_CRI_SWITCHES = ("disable_hugetlb_controller", "enable_unprivileged_ports", "enable_unprivileged_icmp")

_COREFILE = Template("""\
cluster.local in-addr.arpa ip6.arpa {
    bind $node
    errors
    ready $node:$health
    kubernetes {
        kubeconfig $kubeconfig coredns
        pods insecure
    }
}
. {
    bind $node
    errors
    $other_names
}
""")


def write_files(layout: Layout, programs: Programs, egress: bool) -> None:
    files = {
        "etc/hosts": f"127.0.0.1 localhost\n{NODE_IP} {layout.node_name}\n",
        "etc/resolv.conf": f"nameserver {_SLIRP_RESOLVER if egress else '127.0.0.1'}\n",
        "etc/cni/net.d/10-pods.conflist": cni_config("pods", POD_NETWORK),
        f"{CONFIG}/kubelet.json": json.dumps(_kubelet(layout)),
        "etc/containerd/config.toml": containerd_config(
            pause_image=PAUSE_IMAGE,
            cni_folder=programs["cni"],
            snapshotter=snapshotter_for(layout.folder),
            confined=True,
            registry_folder=f"/{REGISTRIES}",
            cri=dict.fromkeys(_CRI_SWITCHES, True),
            runc={"BinaryName": programs["runc"]},
        ),
        f"{CONFIG}/Corefile": _COREFILE.substitute(
            node=NODE_IP,
            health=DNS_HEALTH_PORT,
            kubeconfig=layout.config("coredns.conf"),
            other_names=f"forward . {_SLIRP_RESOLVER}" if egress else "template ANY ANY {\n rcode NXDOMAIN\n }",
        ),
    }
    if not layout.outside("etc/machine-id").exists():
        files["etc/machine-id"] = os.urandom(16).hex() + "\n"
    for path, text in files.items():
        write_atomically(layout.outside(path), text)
    for command in (f"{family}{job}" for family in ("iptables", "ip6tables") for job in ("", "-save", "-restore")):
        script = f'#!/bin/sh\nexec {shlex.quote(programs["iptables"])} {command} "$@"\n'
        write_atomically(layout.outside(f"{_COMMANDS}/{command}"), script, 0o755)
    for folder in (VOLUMES, REGISTRIES):
        layout.outside(folder).mkdir(parents=True, exist_ok=True)


def search_path(programs: Programs) -> list[str]:
    """containerd looks for its shim on PATH."""
    return [f"/{_COMMANDS}", os.path.dirname(os.path.realpath(programs["containerd"]))]


def network_setup(programs: Programs, egress: bool) -> list[list[str]]:
    ip = [programs["busybox"], "ip"]
    # Service addresses need a default route even without egress, so that one leads into a bridge with no ports.
    masquerade = ["iptables", "-t", "nat", "-A", "POSTROUTING", "-o", "tap0", "-j", "MASQUERADE"]
    return [
        [*ip, "link", "set", "lo", "up"],
        [*ip, "link", "add", "node0", "type", "bridge"],
        [*ip, "address", "add", f"{NODE_IP}/32", "dev", "node0"],
        [*ip, "link", "set", "node0", "up"],
        masquerade if egress else [*ip, "route", "add", "default", "dev", "node0"],
    ]


def services(layout: Layout, programs: Programs, proxy_variables: list[str]) -> list[Service]:
    api = f"/{API_READY}"
    kubelet = {"config": layout.config("kubelet.json"), "kubeconfig": layout.config("kubelet.conf"), "node-ip": NODE_IP}
    kube_proxy = {
        "kubeconfig": layout.config("kube-proxy.conf"),
        "cluster-cidr": POD_NETWORK,
        "oom-score-adj": 0,
        "iptables-min-sync-period": "100ms",
        # Zero leaves the host's connection tracking settings alone.
        "conntrack-max-per-core": 0,
        "conntrack-tcp-timeout-established": 0,
        "conntrack-tcp-timeout-close-wait": 0,
    }
    balancer = {"KUBECTL": programs["kubectl"], "KUBECONFIG": layout.config("load-balancer.conf")}
    return [
        Service("containerd", [programs["containerd"], "--log-level=warn"], inherits=proxy_variables),
        Service("kubelet", [programs["kubelet"], *flags(kubelet)], [api, f"/{CONTAINERD_SOCKET}"]),
        Service("kube-proxy", [programs["kube-proxy"], *flags(kube_proxy)], [api]),
        Service("coredns", [programs["coredns"], "-conf", layout.config("Corefile")], [api]),
        Service("load-balancer", [programs["busybox"], "sh", "-c", load_balancer.SCRIPT], [api], balancer),
    ]


def _kubelet(layout: Layout) -> dict[str, object]:
    return {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "providerID": f"embedded://{layout.name}/{layout.node_name}",
        "authentication": {"x509": {"clientCAFile": layout.config("ca.crt")}},
        "tlsCertFile": layout.config("kubelet.crt"),
        "tlsPrivateKeyFile": layout.config("kubelet.key"),
        "clusterDNS": [DNS_SERVICE_IP],
        "clusterDomain": "cluster.local",
        "containerRuntimeEndpoint": f"unix:///{CONTAINERD_SOCKET}",
        "volumePluginDir": "/var/lib/flexvolume",
        "cgroupDriver": "cgroupfs",
        "failSwapOn": False,
        "maxPods": 250,
        "serializeImagePulls": False,
        "registryPullQPS": 0,
        **CONFINED_KUBELET,
    }
