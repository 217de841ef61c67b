# SPDX-License-Identifier: GPL-3.0-or-later
"""The kinds that a snapshot holds, and the one name that each goes by."""

from __future__ import annotations

from typing import NamedTuple

from .._base.findings import ObjectRef
from .._base.objects import Object, group_of


class Kind(NamedTuple):
    api_version: str
    plural: str
    namespaced: bool


_RBAC = "rbac.authorization.k8s.io/v1"
_ADMISSION = "admissionregistration.k8s.io/v1"
BUILT_IN = {
    "Pod": Kind("v1", "pods", True),
    "Event": Kind("v1", "events", True),
    "Service": Kind("v1", "services", True),
    "ServiceAccount": Kind("v1", "serviceaccounts", True),
    "ConfigMap": Kind("v1", "configmaps", True),
    "Secret": Kind("v1", "secrets", True),
    "PersistentVolumeClaim": Kind("v1", "persistentvolumeclaims", True),
    "ResourceQuota": Kind("v1", "resourcequotas", True),
    "LimitRange": Kind("v1", "limitranges", True),
    "ReplicationController": Kind("v1", "replicationcontrollers", True),
    "Deployment": Kind("apps/v1", "deployments", True),
    "ReplicaSet": Kind("apps/v1", "replicasets", True),
    "StatefulSet": Kind("apps/v1", "statefulsets", True),
    "DaemonSet": Kind("apps/v1", "daemonsets", True),
    "ControllerRevision": Kind("apps/v1", "controllerrevisions", True),
    "Job": Kind("batch/v1", "jobs", True),
    "CronJob": Kind("batch/v1", "cronjobs", True),
    "EndpointSlice": Kind("discovery.k8s.io/v1", "endpointslices", True),
    "Ingress": Kind("networking.k8s.io/v1", "ingresses", True),
    "NetworkPolicy": Kind("networking.k8s.io/v1", "networkpolicies", True),
    "HorizontalPodAutoscaler": Kind("autoscaling/v2", "horizontalpodautoscalers", True),
    "PodDisruptionBudget": Kind("policy/v1", "poddisruptionbudgets", True),
    "Lease": Kind("coordination.k8s.io/v1", "leases", True),
    "Role": Kind(_RBAC, "roles", True),
    "RoleBinding": Kind(_RBAC, "rolebindings", True),
    "ClusterRole": Kind(_RBAC, "clusterroles", False),
    "ClusterRoleBinding": Kind(_RBAC, "clusterrolebindings", False),
    "Namespace": Kind("v1", "namespaces", False),
    "Node": Kind("v1", "nodes", False),
    "PersistentVolume": Kind("v1", "persistentvolumes", False),
    "StorageClass": Kind("storage.k8s.io/v1", "storageclasses", False),
    "PriorityClass": Kind("scheduling.k8s.io/v1", "priorityclasses", False),
    "RuntimeClass": Kind("node.k8s.io/v1", "runtimeclasses", False),
    "IngressClass": Kind("networking.k8s.io/v1", "ingressclasses", False),
    "ValidatingWebhookConfiguration": Kind(_ADMISSION, "validatingwebhookconfigurations", False),
    "MutatingWebhookConfiguration": Kind(_ADMISSION, "mutatingwebhookconfigurations", False),
    "ValidatingAdmissionPolicyBinding": Kind(_ADMISSION, "validatingadmissionpolicybindings", False),
    "APIService": Kind("apiregistration.k8s.io/v1", "apiservices", False),
    "CustomResourceDefinition": Kind("apiextensions.k8s.io/v1", "customresourcedefinitions", False),
}
CRD = "CustomResourceDefinition"
CERTIFICATE = "Certificate.cert-manager.io"
NAMESPACE_NAME_LABEL = "kubernetes.io/metadata.name"
ROUTE = "Route.route.openshift.io"
DEPLOYMENT_CONFIG = "DeploymentConfig.apps.openshift.io"
OPENSHIFT = {
    ROUTE: Kind("route.openshift.io/v1", "routes", True),
    DEPLOYMENT_CONFIG: Kind("apps.openshift.io/v1", "deploymentconfigs", True),
}
KNOWN = {**BUILT_IN, **OPENSHIFT}
BUILT_IN_GROUPS = {group_of(kind.api_version) for kind in BUILT_IN.values()} | {"extensions"}


class Key(NamedTuple):
    """An object's identity, whatever version of its API it was read through."""

    kind: str
    namespace: str
    name: str


def kind_name(api_version: str | None, kind: str) -> str:
    """`Deployment` for what Kubernetes ships and `Kind.group` for the rest, so that Knative's Service is no Service."""
    group = group_of(api_version)
    return kind if group in BUILT_IN_GROUPS else f"{kind}.{group}"


def kind_of(obj: Object) -> str:
    return kind_name(obj.get("apiVersion"), obj.get("kind") or "")


def is_custom(kind: str) -> bool:
    return "." in kind and kind not in KNOWN


def key_of(obj: Object) -> Key:
    metadata = obj["metadata"]
    return Key(kind_of(obj), metadata.get("namespace") or "", metadata.get("name") or "")


def key_of_ref(ref: ObjectRef) -> Key:
    return Key(kind_name(ref.api_version, ref.kind), ref.namespace, ref.name)


def namespace_key(name: str) -> Key:
    return Key("Namespace", "", name)


def stub(kind: str, namespace: str, name: str) -> Object:
    """Stands for an object that does not exist, or that was not read."""
    known = KNOWN.get(kind)
    return {
        "apiVersion": known.api_version if known else "",
        "kind": kind.partition(".")[0],
        "metadata": {"name": name, "namespace": "" if known and not known.namespaced else namespace},
    }
