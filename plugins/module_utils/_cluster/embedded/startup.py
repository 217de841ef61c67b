# SPDX-License-Identifier: GPL-3.0-or-later
"""Waiting for a launched cluster to become Ready, and adding the objects that a new one needs."""

from __future__ import annotations

import time
from collections.abc import Callable

from ..._base.durations import format_duration
from ..._base.errors import SeatrialError
from ..._base.objects import condition, each
from ..._base.progress import progress
from ..._clients.kube.discovery import CONFIG_MAPS, ENDPOINT_SLICES, NODES, SERVICES, Resource
from ..._clients.kube.nodes import CONTROL_PLANE_ONLY
from ..detached import cause_in_log, check_sandbox
from ..readiness import answers, await_fresh_pod_statuses, client_for, kubelet_answers, node_is_ready
from ..records import Record
from ..sandbox.plan import SUPERVISOR_FILE
from .layout import API_READY, DNS_SERVICE_IP, NODE_IP, Layout
from .node import CONTAINERD_SOCKET, DNS_HEALTH_PORT, PROXY_HEALTH_PORT

_STORAGE_CLASSES = Resource("storage.k8s.io/v1", "StorageClass", "storageclasses", namespaced=False)
_DNS_PORTS = [{"name": "dns", "port": 53, "protocol": "UDP"}, {"name": "dns-tcp", "port": 53, "protocol": "TCP"}]


class Startup:
    def __init__(self, record: Record, timeout: float) -> None:
        self._layout = Layout.of(record)
        self._client = client_for(record)
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout

    def finish_creation(self) -> None:
        self._wait_for_api()
        self._add_storage_class()
        if self._layout.isolated:
            self._add_dns_service()
            self._wait("kubelet", self._node_takes_pods)
            self._wait_for_network()
        for path in ("serviceaccounts/default", "configmaps/kube-root-ca.crt"):
            self._wait_for_answer("kube-controller-manager", f"/api/v1/namespaces/default/{path}")
        if not self._layout.isolated:
            self._wait_for_answer("kube-apiserver", "/api/v1/namespaces/kube-public")
            self._create(CONFIG_MAPS, metadata=CONTROL_PLANE_ONLY)

    def finish_restart(self) -> None:
        """The node's taints are not waited for, since the user may have set them."""
        self._wait_for_api()
        if self._layout.isolated:
            name = self._layout.node_name
            launched = (self._layout.folder / SUPERVISOR_FILE).stat().st_mtime
            since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(launched))
            self._wait(
                "kubelet", lambda: kubelet_answers(self._client, name) and node_is_ready(self._client, name, since)
            )
            self._wait_for_network()
            await_fresh_pod_statuses(self._client, {name: since})

    def wait_for_runtime(self) -> None:
        self._wait("containerd", self._layout.outside(CONTAINERD_SOCKET).exists)

    def _wait_for_api(self) -> None:
        self._wait("kube-apiserver", lambda: answers(self._client, "/readyz"))
        self._layout.outside(API_READY).parent.mkdir(exist_ok=True)
        self._layout.outside(API_READY).touch()

    def _wait_for_network(self) -> None:
        for name, port, path in (("kube-proxy", PROXY_HEALTH_PORT, "healthz"), ("coredns", DNS_HEALTH_PORT, "ready")):
            self._wait_for_answer(name, f"/api/v1/nodes/http:{self._layout.node_name}:{port}/proxy/{path}")

    def _add_storage_class(self) -> None:
        metadata = {"name": "standard", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
        self._create(_STORAGE_CLASSES, metadata=metadata, provisioner="kubernetes.io/host-path")

    def _add_dns_service(self) -> None:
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

    def _wait_for_answer(self, service: str, path: str) -> None:
        self._wait(service, lambda: answers(self._client, path))

    def _wait(self, service: str, is_ready: Callable[[], bool]) -> None:
        progress(f"waiting for {service}")
        while not is_ready():
            check_sandbox(self._layout.folder)
            if time.monotonic() > self._deadline:
                raise SeatrialError(
                    f"{service} was not ready within {format_duration(self._timeout)}; raise timeout, or correct "
                    f"what its log says: {cause_in_log(self._layout.folder, service)}"
                )
            time.sleep(0.1)
