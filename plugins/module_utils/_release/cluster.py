# SPDX-License-Identifier: GPL-3.0-or-later
"""The target cluster: what it is, and where a chart's objects are in it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from .._base.findings import Gap, ObjectRef
from .._base.objects import Object, annotations_of, dig, each, group_of, mapping, name_of
from .._clients.helm.rendered import RenderedObject
from .._clients.kube import nodes
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import NODES, SERVICES, Resource
from .._clients.kube.errors import ApiError

_FEW = 3  # up to so many objects of a kind are read one by one, and more with a list


@dataclass(frozen=True)
class Cluster:
    client: KubeClient
    version: str
    nodes: list[Object] | None  # None where we may not list them

    @classmethod
    def reach(cls, client: KubeClient) -> Cluster:
        version = client.version()
        client.discovery()  # anyone may read the version; this proves the credentials
        try:
            return cls(client, version, client.list(NODES))
        except ApiError:
            return cls(client, version, None)

    @property
    def runs_pods(self) -> bool:
        """A cluster that had no nodes is asked again, as they may have come since."""
        return self.nodes != [] or nodes.runs_pods(self.client)

    def may_skip_hooks(self, throwaway: bool) -> bool:
        """Whether hooks that need a pod are left out for lack of nodes.

        Helm never runs a skipped hook later, so a release that outlives the lack would miss its migrations for good.
        Only of a cluster that we made do we know that this cannot happen.
        """
        marks = [nodes.CONTROL_PLANE_ONLY, *([nodes.IMAGE_LISTING] if throwaway else [])]
        return not self.runs_pods and any(nodes.has_config_map(self.client, mark) for mark in marks)

    def api_versions(self) -> list[str]:
        discovery = self.client.discovery()
        return [*discovery.api_versions(), *(f"{item.api_version}/{item.kind}" for item in discovery.resources)]

    def resource(self, api_version: str, kind: str) -> Resource | None:
        """If this version is not served, another version of the kind reaches the same objects."""
        discovery = self.client.discovery()
        same = (item for item in discovery.resources if (item.group, item.kind) == (group_of(api_version), kind))
        return discovery.by_kind(api_version, kind) or next(same, None)

    def refs(self, items: Iterable[RenderedObject], namespace: str) -> list[ObjectRef]:
        """With the namespace that Helm gives each."""
        found = []
        for item in items:
            resource = self.resource(item.api_version, item.kind)
            place = "" if resource and not resource.namespaced else item.namespace or namespace
            found.append(ObjectRef(item.kind, item.name, place, item.api_version))
        return [ref for ref in found if ref.name]

    def find(self, refs: Iterable[ObjectRef], gaps: list[Gap] | None = None) -> dict[ObjectRef, Object]:
        """The objects that exist. A refusal is added to `gaps` where that is given, and raised otherwise."""
        groups: dict[tuple[Resource, str], list[ObjectRef]] = defaultdict(list)
        for ref in refs:
            if resource := self.resource(ref.api_version, ref.kind):
                groups[resource, ref.namespace if resource.namespaced else ""].append(ref)
        found = {}
        for (resource, namespace), wanted in groups.items():
            if len(wanted) <= _FEW:
                by_name = {ref.name: self._get(resource, ref, gaps) for ref in wanted}
            else:
                by_name = {name_of(obj): obj for obj in self.every(resource, namespace, gaps)}
            found.update({ref: obj for ref in wanted if (obj := by_name.get(ref.name))})
        return found

    def live(
        self, items: Iterable[RenderedObject], namespace: str, gaps: list[Gap] | None = None
    ) -> list[tuple[RenderedObject, Object]]:
        """Each rendered object whose name exists in the cluster, with the object that has that name."""
        named = [item for item in items if item.name]
        refs = self.refs(named, namespace)
        found = self.find(refs, gaps)
        return [(item, found[ref]) for item, ref in zip(named, refs) if ref in found]

    def learn_kinds(self, items: Iterable[RenderedObject]) -> None:
        """Asks the API server again if a kind is unknown, since the release may have brought its CRD."""
        if not all(self.resource(item.api_version, item.kind) for item in items):
            self.client.discovery(refresh=True)

    def serves(self, crd: Object) -> bool:
        """Whether discovery, where Helm and we look kinds up, has the CRD. That lags behind its being Established."""
        group, kind = dig(crd, "spec", "group"), str(dig(crd, "spec", "names", "kind"))
        versions = [f"{group}/{version['name']}" for version in each(crd, "spec", "versions") if version.get("served")]
        discoveries = (self.client.discovery(refresh=refresh) for refresh in (False, True))
        return any(all(discovery.by_kind(version, kind) for version in versions) for discovery in discoveries)

    def assigns_load_balancers(self, names_a_class: bool) -> bool:
        """Whether there is a sign of it: a cloud's nodes, a known controller, or a Service that has an address."""
        providers = {str(dig(node, "spec", "providerID") or "").partition(":")[0] for node in self.nodes or ()}
        kinds = {resource.kind for resource in self.client.discovery().resources}
        if providers - {"", "kind", "embedded"} or kinds & {"IPAddressPool", "CiliumLoadBalancerIPPool"}:
            return True
        if nodes.has_config_map(self.client, nodes.LOAD_BALANCER):
            return not names_a_class  # ours leaves such a Service to the controller of that class
        return any(each(service, "status", "loadBalancer", "ingress") for service in self.every(SERVICES, "", []))

    def binds_on_first_use(self, storage_class: str | None) -> bool:
        """None stands for the default StorageClass."""
        for obj in self.every(self.client.resource("storage.k8s.io/v1", "StorageClass"), "", []):
            is_default = annotations_of(obj).get("storageclass.kubernetes.io/is-default-class") == "true"
            if name_of(obj) == storage_class or (storage_class is None and is_default):
                return obj.get("volumeBindingMode") == "WaitForFirstConsumer"
        return False

    def every(self, resource: Resource, namespace: str, gaps: list[Gap] | None, **options: Any) -> list[Object]:
        try:
            return self.client.list(resource, namespace or None, **options)
        except ApiError as error:
            _note(error, str(resource), gaps)
            return []

    def environment(self) -> dict[str, Any]:
        connection = self.client.connection
        return {
            "context": connection.context,
            "server": connection.server,
            "kubernetes_version": self.version,
            "nodes": [_describe(node) for node in self.nodes or ()],
        }

    def _get(self, resource: Resource, ref: ObjectRef, gaps: list[Gap] | None) -> Object | None:
        try:
            return self.client.get(resource, ref.name, ref.namespace)
        except ApiError as error:
            _note(error, str(ref), gaps)
            return None


def identity(ref: ObjectRef) -> ObjectRef:
    """The same for an object in each of its API versions."""
    return replace(ref, api_version=group_of(ref.api_version))


def _note(error: ApiError, what: str, gaps: list[Gap] | None) -> None:
    if error.status == 404:  # its CRD has just gone
        return
    if gaps is None:
        raise error
    gaps.append(Gap(what, error.message))


def _describe(node: Object) -> dict[str, Any]:
    info = mapping(node, "status", "nodeInfo")
    return {
        "name": name_of(node),
        "os_image": info.get("osImage"),
        "runtime": info.get("containerRuntimeVersion"),
        "architecture": info.get("architecture"),
        "kubelet_version": info.get("kubeletVersion"),
    }
