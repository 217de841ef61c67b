# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding the objects of a release in the cluster, including those that Helm does not track."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from .._base.findings import Gap, ObjectRef
from .._base.helm_metadata import RELEASE_NAME, RELEASE_NAMESPACE
from .._base.objects import Object, annotations_of, controller_of, dig, each, mapping, name_of, namespace_of, uid_of
from .._base.selectors import selects
from .._clients.helm.rendered import RenderedRelease
from .._clients.kube.discovery import PODS
from .cluster import Cluster, identity

PVC = "PersistentVolumeClaim"
# The kinds that make the API server call a Service.
WEBHOOK_KINDS = (
    ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"),
    ("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"),
    ("apiregistration.k8s.io/v1", "APIService"),
)


@dataclass
class ReleaseObjects:
    objects: set[ObjectRef] = field(default_factory=set)  # what the chart names, hooks and CRDs included
    pvcs: set[ObjectRef] = field(default_factory=set)  # of StatefulSets, named without their ordinal

    @classmethod
    def of(cls, cluster: Cluster, content: RenderedRelease) -> ReleaseObjects:
        pvcs = {
            ObjectRef(PVC, f"{name_of(template)}-{item.name}", item.namespace or content.namespace, "v1")
            for item in content.objects
            for template in each(item.obj, "spec", "volumeClaimTemplates")
        }
        objects = cluster.refs((*content.crds, *content.objects), content.namespace)
        # The release's own namespace is left out, because namespace.py looks after it.
        return cls({ref for ref in objects if (ref.kind, ref.name) != ("Namespace", content.namespace)}, pvcs)

    def __or__(self, other: ReleaseObjects) -> ReleaseObjects:
        return ReleaseObjects(self.objects | other.objects, self.pvcs | other.pvcs)

    def __sub__(self, other: ReleaseObjects) -> ReleaseObjects:
        known = set(map(identity, other.objects))
        return ReleaseObjects({ref for ref in self.objects if identity(ref) not in known}, self.pvcs - other.pvcs)

    def names(self, obj: Object) -> bool:
        """A cluster-scoped object is listed with a namespace if its kind was not yet known."""
        wanted = identity(ObjectRef.of(obj))
        same_name = (identity(ref) for ref in self.objects if ref.name == wanted.name)
        return any(wanted in (ref, replace(ref, namespace="")) for ref in same_name)

    def existing(self, cluster: Cluster, gaps: list[Gap]) -> list[Object]:
        """Those that exist now, with the webhooks that the release's programs registered by themselves."""
        found = [*cluster.find(self.objects, gaps).values(), *self._pvcs(cluster, gaps), *self._webhooks(cluster)]
        return list({uid_of(obj): obj for obj in found}.values())

    def _pvcs(self, cluster: Cluster, gaps: list[Gap]) -> Iterator[Object]:
        for namespace in {ref.namespace for ref in self.pvcs}:
            stems = {f"{ref.name}-" for ref in self.pvcs if ref.namespace == namespace}
            for pvc in cluster.every(cluster.client.resource("v1", PVC), namespace, gaps):
                if re.sub(r"\d+$", "", name_of(pvc)) in stems:
                    yield pvc

    def _webhooks(self, cluster: Cluster) -> Iterator[Object]:
        services = {(ref.namespace, ref.name) for ref in self.objects if ref.kind == "Service"}
        for api_version, kind in WEBHOOK_KINDS if services else ():
            # A refusal is not a gap: a user who may not list these cannot have given a pod the right to create one.
            for obj in cluster.every(cluster.client.resource(api_version, kind), "", []):
                if (called := set(backends_of(obj))) and called <= services:
                    yield obj


def helm_owner(obj: Object) -> ObjectRef | None:
    """The release that an object belongs to. Helm writes this on ordinary objects, and not on hooks."""
    name, namespace = (annotations_of(obj).get(key) for key in (RELEASE_NAME, RELEASE_NAMESPACE))
    return ObjectRef("HelmRelease", name, namespace or "") if name else None


def backends_of(obj: Object) -> list[tuple[str, str]]:
    """The Services, by namespace and name, that the API server calls for a webhook, an APIService or a CRD."""
    services = [mapping(webhook, "clientConfig", "service") for webhook in each(obj, "webhooks")]
    if obj.get("kind") == "APIService":
        services.append(mapping(obj, "spec", "service"))
    services.append(mapping(obj, "spec", "conversion", "webhook", "clientConfig", "service"))
    return [(str(service.get("namespace")), str(service.get("name"))) for service in services if service]


def pods_of(cluster: Cluster, objects: list[Object], gaps: list[Gap]) -> list[Object]:
    owners = [obj for obj in objects if obj["kind"] in ("Pod", "CronJob") or dig(obj, "spec", "template")]
    pods = (pod for place in set(map(namespace_of, owners)) - {""} for pod in cluster.every(PODS, place, gaps))
    return [pod for pod in pods if any(runs(owner, pod) for owner in owners)]


def runs(owner: Object, pod: Object) -> bool:
    """Whether the pod belongs to the workload. The selector alone could also match another workload's pods."""
    if namespace_of(owner) != namespace_of(pod):
        return False
    if owner["kind"] == "Pod":
        return name_of(owner) == name_of(pod)
    parent = controller_of(pod)
    between = {"Deployment": "ReplicaSet", "CronJob": "Job"}.get(owner["kind"])
    if between and parent.get("kind") == between and str(parent["name"]).rpartition("-")[0] == name_of(owner):
        return selects(mapping(owner, "spec", "selector"), mapping(pod, "metadata", "labels"))
    return bool(parent) and parent.get("uid") == uid_of(owner)
