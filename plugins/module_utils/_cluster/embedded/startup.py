# SPDX-License-Identifier: GPL-3.0-or-later
"""Seeing a started cluster through to Ready."""

from __future__ import annotations

import time
from collections.abc import Callable

from ..._base.durations import format_duration
from ..._base.errors import SeatrialError
from ..._base.objects import condition, each
from ..._base.progress import progress
from ..._clients.kube.client import KubeClient
from ..._clients.kube.discovery import ENDPOINT_SLICES, NODES, SERVICES, Resource
from ..._clients.kube.errors import ApiError, Unreachable
from ..detached import cause_in_log, check_sandbox
from .layout import API_READY, DNS_SERVICE_IP, NODE_IP, Layout
from .node import CONTAINERD_SOCKET, DNS_HEALTH_PORT, PROXY_HEALTH_PORT

_STORAGE_CLASSES = Resource("storage.k8s.io/v1", "StorageClass", "storageclasses", namespaced=False)
_DNS_PORTS = [{"name": "dns", "port": 53, "protocol": "UDP"}, {"name": "dns-tcp", "port": 53, "protocol": "TCP"}]


class Startup:
    def __init__(self, layout: Layout, client: KubeClient, timeout: float) -> None:
        self._layout = layout
        self._client = client
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout

    def wait_for_runtime(self) -> None:
        self._wait("containerd", self._layout.outside(CONTAINERD_SOCKET).exists)

    def wait_for_api(self) -> None:
        self._wait("kube-apiserver", lambda: self._answers("/readyz"))
        self._layout.outside(API_READY).parent.mkdir(exist_ok=True)
        self._layout.outside(API_READY).touch()

    def wait_for_controllers(self) -> None:
        for path in ("serviceaccounts/default", "configmaps/kube-root-ca.crt"):
            self._wait_for_answer("kube-controller-manager", f"/api/v1/namespaces/default/{path}")

    def wait_for_node(self) -> None:
        self._wait("kubelet", self._node_takes_pods)
        for name, port, path in (("kube-proxy", PROXY_HEALTH_PORT, "healthz"), ("coredns", DNS_HEALTH_PORT, "ready")):
            self._wait_for_answer(name, f"/api/v1/nodes/http:{self._layout.node_name}:{port}/proxy/{path}")

    def add_storage_class(self) -> None:
        metadata = {"name": "standard", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
        self._create(_STORAGE_CLASSES, metadata=metadata, provisioner="kubernetes.io/host-path")

    def add_dns_service(self) -> None:
        """CoreDNS runs beside the kubelet, not in a pod, so its Service has a fixed endpoint."""
        metadata = {"name": "kube-dns", "namespace": "kube-system", "labels": {"k8s-app": "kube-dns"}}
        self._create(SERVICES, metadata=metadata, spec={"clusterIP": DNS_SERVICE_IP, "ports": _DNS_PORTS})
        self._create(
            ENDPOINT_SLICES,
            metadata={**metadata, "labels": {"kubernetes.io/service-name": "kube-dns"}},
            addressType="IPv4",
            endpoints=[{"addresses": [NODE_IP], "conditions": {"ready": True}}],
            ports=_DNS_PORTS,
        )

    def _create(self, resource: Resource, **fields: object) -> None:
        self._client.create({"apiVersion": resource.api_version, "kind": resource.kind, **fields}, resource=resource)

    def _node_takes_pods(self) -> bool:
        node = self._client.get(NODES, self._layout.node_name) or {}
        return condition(node, "Ready").get("status") == "True" and not each(node, "spec", "taints")

    def _answers(self, path: str) -> bool:
        try:
            return bool(self._client.transport.send("GET", path, timeout=5, retry_seconds=0).status == 200)
        except (Unreachable, ApiError):
            return False

    def _wait_for_answer(self, service: str, path: str) -> None:
        self._wait(service, lambda: self._answers(path))

    def _wait(self, service: str, is_ready: Callable[[], bool]) -> None:
        progress(f"waiting for {service}")
        while not is_ready():
            check_sandbox(self._layout.folder)
            if time.monotonic() > self._deadline:
                raise SeatrialError(
                    f"{service} was not ready within {format_duration(self._timeout)}; raise timeout, or mend "
                    f"what its log says: {cause_in_log(self._layout.folder, service)}"
                )
            time.sleep(0.1)
