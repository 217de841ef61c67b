# SPDX-License-Identifier: GPL-3.0-or-later
"""What the cluster adds to the question: its nodes, the images on them, and pull secrets."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import cached_property

from ..._base.findings import Gap
from ..._base.image_names import ImageName, parse_image_name
from ..._base.objects import Object, dig, each, mapping, name_of, namespace_of
from ..._clients.kube.client import KubeClient
from ..._clients.kube.discovery import CONFIG_MAPS, NODES, SECRETS, SERVICE_ACCOUNTS, Resource
from ..._clients.kube.errors import ApiError
from ..._clients.kube.nodes import IMAGE_LISTING, adds_nodes
from ..._judge.facts.creators import declares
from ..._judge.facts.node_fit import nodes_for
from .uses import ImageUse

# The kubelet's default for nodeStatusMaxImages.
MOST_IMAGES_IN_STATUS = 50
PLATFORMS = "whether the images' platforms fit the nodes"


def platform_of(node: Object) -> str:
    return f"{dig(node, 'status', 'nodeInfo', 'operatingSystem')}/{dig(node, 'status', 'nodeInfo', 'architecture')}"


class ClusterFacts:
    def __init__(
        self, client: KubeClient | None, planned: Iterable[Object], namespace: str, loaded: Iterable[ImageName]
    ) -> None:
        self.gaps: list[Gap] = []
        self.unread: set[tuple[str, str]] = set()  # the namespaces and names of what we may not read
        self._client = client
        self._stated = {image.pulled_as for image in loaded}
        self._planned = list(planned)
        self._objects: dict[tuple[str, str, str], Object | None] = {
            (str(obj.get("kind")), namespace_of(obj) or namespace, name_of(obj)): obj for obj in self._planned
        }

    @cached_property
    def nodes(self) -> list[Object]:
        reason = "there is no cluster to compare them with"
        try:
            if self._client and (nodes := self._client.list(NODES)):
                return nodes
            if self._adds_nodes:
                return []
            reason = "the cluster has no nodes" if self._client else reason
        except ApiError as error:
            reason = error.message
        self.gaps.append(Gap(PLATFORMS, reason))
        return []

    def nodes_of(self, use: ImageUse) -> list[Object]:
        """The nodes that could run it. Where none could, preflight says so, and all are compared.

        On a cluster that adds nodes, a stand-in takes the place of those that do not exist yet.
        """
        if fitting := nodes_for(use.spec, self.nodes):
            return fitting
        if not self._adds_nodes:
            return self.nodes
        selector = mapping(use.spec, "nodeSelector")
        if "kubernetes.io/arch" not in selector:
            self.gaps.append(Gap(PLATFORMS, "the nodes that will run some of the pods do not exist yet"))
            return []
        system = selector.get("kubernetes.io/os", "linux")
        platform = {"operatingSystem": system, "architecture": selector["kubernetes.io/arch"]}
        return [{"metadata": {"name": "(yet to be added)"}, "status": {"nodeInfo": platform}}]

    @cached_property
    def _adds_nodes(self) -> bool:
        return bool(self._client and adds_nodes(self._client))

    def is_loaded(self, image: ImageName, policy: str) -> bool:
        """The embedded cluster serves what it loaded to its own pulls too, so there it satisfies any policy."""
        usable = policy != "Always"
        if usable and image.pulled_as in self._stated:
            return True
        return image.pulled_as in self._loaded and (usable or dig(self._record, "data", "pullable") == "true")

    def lacking(self, image: ImageName, nodes: list[Object]) -> list[Object]:
        return [node for node in nodes if image.pulled_as not in self._on_nodes.get(name_of(node), ())]

    def digest_on(self, image: ImageName, nodes: list[Object]) -> str:
        """The digest that all these nodes report for it, if they agree."""
        digests = {self._on_nodes.get(name_of(node), {}).get(image.pulled_as, "") for node in nodes}
        return image.digest or (digests.pop() if len(digests) == 1 else "")

    def pull_secret_names(self, use: ImageUse) -> list[str]:
        """A pod gets its ServiceAccount's pull secrets only when it names none itself."""
        account = str(use.spec.get("serviceAccountName") or use.spec.get("serviceAccount") or "default")
        named = each(use.spec, "imagePullSecrets") or each(
            self._get(SERVICE_ACCOUNTS, use.namespace, account), "imagePullSecrets"
        )
        return [str(entry["name"]) for entry in named if entry.get("name")]

    def secret(self, namespace: str, name: str) -> Object | None:
        return self._get(SECRETS, namespace, name)

    def is_created_later(self, secret: str, user: Object) -> bool:
        """Whether a controller is asked to create this pull secret, as by an ExternalSecret."""
        return any(declares(obj, secret) for obj in self._planned if obj is not user)

    def _get(self, resource: Resource, namespace: str, name: str) -> Object | None:
        key = (resource.kind, namespace, name)
        if key not in self._objects:
            self._objects[key] = None
            try:
                self._objects[key] = self._client.get(resource, name, namespace) if self._client else None
            except ApiError:
                self.unread.add((namespace, name))
            if not self._client:
                self.unread.add((namespace, name))
        return self._objects[key]

    @cached_property
    def _record(self) -> Object | None:
        return self._get(CONFIG_MAPS, IMAGE_LISTING["namespace"], IMAGE_LISTING["name"])

    @cached_property
    def _loaded(self) -> set[str]:
        try:
            listed = list(json.loads(dig(self._record, "data", "images.json") or "[]"))
        except (TypeError, ValueError):
            listed = []
        return {image.pulled_as for image in map(parse_image_name, listed) if image}

    @cached_property
    def _on_nodes(self) -> dict[str, dict[str, str]]:
        """For each node, its images and their digests."""
        index: dict[str, dict[str, str]] = {name_of(node): {} for node in self.nodes}
        for node in self.nodes:
            for entry in each(node, "status", "images"):
                names = [image for image in map(parse_image_name, entry.get("names") or ()) if image]
                digests = {image.name: image.digest for image in names if image.digest}
                index[name_of(node)].update({image.pulled_as: digests.get(image.name, "") for image in names})
        return index
