# SPDX-License-Identifier: GPL-3.0-or-later
"""The objects that a pod spec names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..._base.objects import Object, containers_of, each, mapping

_BUILT_IN_PRIORITIES = ("system-cluster-critical", "system-node-critical")
_PUBLISHED_EVERYWHERE = ("kube-root-ca.crt", "openshift-service-ca.crt")


class Reference(NamedTuple):
    kind: str
    name: str
    key: str = ""  # of a ConfigMap or Secret
    field: str = ""
    optional: bool = False


def references_of(spec: Object) -> list[Reference]:
    """Leaves out objects that always exist. A pull secret is optional, because the pull is tried without it."""
    account = spec.get("serviceAccountName") or spec.get("serviceAccount")
    found = []
    if account != "default":
        found.append(Reference("ServiceAccount", account or "", field="serviceAccountName"))
    if spec.get("priorityClassName") not in _BUILT_IN_PRIORITIES:
        found.append(Reference("PriorityClass", spec.get("priorityClassName") or "", field="priorityClassName"))
    found.append(Reference("RuntimeClass", spec.get("runtimeClassName") or "", field="runtimeClassName"))
    for secret in each(spec, "imagePullSecrets"):
        found.append(Reference("Secret", secret.get("name") or "", field="imagePullSecrets", optional=True))
    used = {
        str(mount.get("name"))
        for container in containers_of(spec)
        for mount in each(container, "volumeMounts") + each(container, "volumeDevices")
    }
    for volume in each(spec, "volumes"):
        # The kubelet leaves a volume alone that no container mounts, but the scheduler still needs its PVC.
        unused = str(volume.get("name")) not in used and "persistentVolumeClaim" not in volume
        found += [ref._replace(optional=ref.optional or unused) for ref in volume_references(volume)]
    for container in containers_of(spec):
        found += environment_references(container)
    named = (ref._replace(name=str(ref.name), key=str(ref.key)) for ref in found if ref.name)
    return [ref for ref in named if ref.name not in _PUBLISHED_EVERYWHERE]


def environment_references(container: Object) -> Iterator[Reference]:
    owner = f"container {container.get('name')}"
    for kind, prefix in (("ConfigMap", "configMap"), ("Secret", "secret")):
        for source in each(container, "envFrom"):
            if ref := mapping(source, f"{prefix}Ref"):
                yield Reference(kind, ref.get("name") or "", "", f"envFrom of {owner}", bool(ref.get("optional")))
        for variable in each(container, "env"):
            if ref := mapping(variable, "valueFrom", f"{prefix}KeyRef"):
                field = f"env {variable.get('name')} of {owner}"
                yield Reference(kind, ref.get("name") or "", ref.get("key") or "", field, bool(ref.get("optional")))


def volume_references(volume: Object) -> Iterator[Reference]:
    field = f"volume {volume.get('name')}"
    if pvc := mapping(volume, "persistentVolumeClaim").get("claimName"):
        yield Reference("PersistentVolumeClaim", pvc, field=field)
    for source in (volume, *each(volume, "projected", "sources")):
        for kind, ref in (("ConfigMap", mapping(source, "configMap")), ("Secret", mapping(source, "secret"))):
            name = ref.get("name") or ref.get("secretName")
            for key in [item.get("key") or "" for item in each(ref, "items")] or [""]:
                if name:
                    yield Reference(kind, name, key, field, bool(ref.get("optional")))


def keys_of(obj: Object) -> list[str]:
    return sorted(str(key) for part in ("data", "binaryData", "stringData") for key in mapping(obj, part))
