# SPDX-License-Identifier: GPL-3.0-or-later
"""The kinds that an operator can own."""

from __future__ import annotations

from ..._base.suggest import did_you_mean
from .model import Kind
from .names import DNS_NAME, LETTER_LABEL, plural_of
from .section import Section, refuse

KIND_PATTERN = "[A-Z][A-Za-z0-9]{0,58}"
VERSION_PATTERN = r"v[1-9][0-9]*((alpha|beta)[1-9][0-9]*)?"

_NAMESPACED = {
    ("", "v1"): "ConfigMap LimitRange PersistentVolumeClaim Pod ResourceQuota Secret Service ServiceAccount",
    ("apps", "v1"): "DaemonSet Deployment ReplicaSet StatefulSet",
    ("autoscaling", "v2"): "HorizontalPodAutoscaler",
    ("batch", "v1"): "CronJob Job",
    ("coordination.k8s.io", "v1"): "Lease",
    ("discovery.k8s.io", "v1"): "EndpointSlice",
    ("networking.k8s.io", "v1"): "Ingress NetworkPolicy",
    ("policy", "v1"): "PodDisruptionBudget",
    ("rbac.authorization.k8s.io", "v1"): "Role RoleBinding",
}
_CLUSTER_SCOPED = {
    ("", "v1"): "Namespace PersistentVolume",
    ("networking.k8s.io", "v1"): "IngressClass",
    ("rbac.authorization.k8s.io", "v1"): "ClusterRole ClusterRoleBinding",
    ("scheduling.k8s.io", "v1"): "PriorityClass",
    ("storage.k8s.io", "v1"): "StorageClass",
}
BUILT_IN = {
    kind: Kind(group, version, kind, plural_of(kind), table is _NAMESPACED)
    for table in (_NAMESPACED, _CLUSTER_SCOPED)
    for (group, version), kinds in table.items()
    for kind in kinds.split()
}


def is_namespaced(section: Section) -> bool:
    return section.name("scope", "(?i)namespaced|cluster", "Namespaced or Cluster", "Namespaced").lower() != "cluster"


def read_owned(entry: object, place: str, declared: list[Kind]) -> Kind:
    """A known kind by its name or plural, or any kind as a mapping."""
    known = [*BUILT_IN.values(), *declared]
    if isinstance(entry, str):
        *prefix, name = entry.split("/")
        for kind in known:
            if name.lower() in (kind.kind.lower(), kind.plural) and "/".join(prefix) in (
                "",
                kind.group,
                kind.api_version,
            ):
                return kind
        hint = did_you_mean(entry, [kind.kind for kind in known]) or " Give it as {group, version, kind}"
        refuse(place, f"is {entry!r}, which is not a built-in or declared kind.{hint}")
    section = Section(entry, place, ("group", "version", "api_version", "apiVersion", "kind", "plural", "scope"))
    name = section.name("kind", KIND_PATTERN, "a kind such as Certificate")
    api_version = section.get("api_version", str) or section.get("apiVersion", str)
    if api_version:
        group, _, version = api_version.rpartition("/")
        section = Section({**section.data, "group": group, "version": version}, place)
    if section.data.get("group") is None and any(kind.kind == name for kind in known):
        return read_owned(name, place, declared)
    group = section.name("group", f"|{DNS_NAME}", "an API group such as cert-manager.io")
    group = "" if group == "core" else group
    for kind in known:
        if (kind.group, kind.kind) == (group, name) and section.data.get("version") in (None, kind.version):
            return kind
    version = section.name("version", LETTER_LABEL, "a version such as v1")
    plural = section.name("plural", LETTER_LABEL, "a name in lower case", plural_of(name))
    return Kind(group, version, name, plural, is_namespaced(section))
