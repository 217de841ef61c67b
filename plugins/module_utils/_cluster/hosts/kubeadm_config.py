# SPDX-License-Identifier: GPL-3.0-or-later
"""kubeadm's configuration, as documents."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..node_config import CONFINED_KUBELET
from .model import API_PORT, CONTROL_PLANE, Data, HostTask
from .programs import numbers

CONFIG_FOLDER = "/etc/seatrial"
PATCHES = f"{CONFIG_FOLDER}/patches"
DISCOVERY_FILE = f"{CONFIG_FOLDER}/discovery.conf"

# Our preflight judges these, and a small host still makes a cluster for a trial.
_IGNORED_CHECKS = ("NumCPU", "Mem", "Swap", "SystemVerification")
_BRIDGE_CHECK = "FileContent--proc-sys-net-bridge-bridge-nf-call-iptables"


@dataclass(frozen=True)
class KubeadmConfig:
    """`task.details` has the run's `token` and `certificate_key`."""

    task: HostTask
    version: str
    socket: str

    def init(self, names: Sequence[str]) -> str:
        """`names` are further names and addresses of the API server."""
        first = self._document("InitConfiguration", **self._common(), **self._token(), **self._control_plane())
        return _joined([first, self._cluster(names), self._proxy()])

    def token(self) -> str:
        """For the commands that prepare a running cluster for further hosts."""
        first = self._document("InitConfiguration", **self._common(), **self._token(), **self._control_plane())
        return _joined([first, self._cluster([])])

    def join(self) -> str:
        # A file, as discovery by token polls for a signature that a new cluster takes seconds to make.
        discovery = {"file": {"kubeConfigPath": DISCOVERY_FILE}, "tlsBootstrapToken": self.task.details["token"]}
        extra = {"controlPlane": self._control_plane()} if self.task.node.role == CONTROL_PLANE else {}
        return _joined([self._document("JoinConfiguration", **self._common(), discovery=discovery, **extra)])

    @property
    def _is_v1beta4(self) -> bool:
        return numbers(self.version) >= (1, 31)

    def _document(self, kind: str, **fields: object) -> Data:
        return {"apiVersion": f"kubeadm.k8s.io/{'v1beta4' if self._is_v1beta4 else 'v1beta3'}", "kind": kind, **fields}

    def _arguments(self, values: Mapping[str, str]) -> object:
        return [{"name": name, "value": value} for name, value in values.items()] if self._is_v1beta4 else values

    def _common(self) -> Data:
        node, settings = self.task.node, self.task.settings
        registration = {
            "name": node.name,
            "criSocket": f"unix://{self.socket}",
            "kubeletExtraArgs": self._arguments({"node-ip": node.address}),
            "ignorePreflightErrors": [*_IGNORED_CHECKS, *([_BRIDGE_CHECK] if settings.has_built_in_network else [])],
            # The images are in place by now, and kubeadm would pull its own pause image whichever is used.
            "imagePullPolicy": "Never",
            **({"taints": []} if node.takes_pods else {}),
        }
        return {"nodeRegistration": registration, "patches": {"directory": PATCHES}}

    def _token(self) -> Data:
        lifetime = max(900, round(self.task.settings.timeout) * len(self.task.nodes))
        return {"bootstrapTokens": [{"token": self.task.details["token"], "ttl": f"{lifetime}s"}]}

    def _control_plane(self) -> Data:
        return {
            "localAPIEndpoint": {"advertiseAddress": self.task.node.address, "bindPort": API_PORT},
            "certificateKey": self.task.details["certificate_key"],
        }

    def _cluster(self, names: Sequence[str]) -> Data:
        settings = self.task.settings
        # The built-in network divides the pod network itself, before a node exists.
        manager = {"allocate-node-cidrs": "false"} if settings.has_built_in_network else {}
        return self._document(
            "ClusterConfiguration",
            clusterName=settings.name,
            kubernetesVersion=f"v{self.version}",
            imageRepository=settings.image_repository,
            networking={"podSubnet": settings.pod_network, "serviceSubnet": settings.service_network},
            apiServer={"certSANs": list(names)},
            controllerManager={"extraArgs": self._arguments(manager)},
            **({"controlPlaneEndpoint": settings.endpoint} if settings.endpoint else {}),
        )

    def _proxy(self) -> Data:
        """Neither of these then changes a kernel setting."""
        return {
            "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
            "kind": "KubeProxyConfiguration",
            "conntrack": {"maxPerCore": 0, "tcpEstablishedTimeout": "0s", "tcpCloseWaitTimeout": "0s"},
            "iptables": {"localhostNodePorts": False},
        }


def kubelet_patch(cgroup_driver: str, confined: bool, loaded_images: bool, resolver_file: str) -> Data:
    """What differs from host to host."""
    return {
        "cgroupDriver": cgroup_driver,
        "failSwapOn": False,
        "resolvConf": resolver_file,
        **({"imageGCHighThresholdPercent": 100} if loaded_images else {}),
        **(CONFINED_KUBELET if confined else {}),
    }


def discovery_file(server: str, authority: str) -> str:
    cluster = {"server": f"https://{server}", "certificate-authority-data": authority}
    return json.dumps({"apiVersion": "v1", "kind": "Config", "clusters": [{"name": "", "cluster": cluster}]})


def _joined(documents: Sequence[Data]) -> str:
    return "".join(f"---\n{json.dumps(document, indent=1)}\n" for document in documents)
