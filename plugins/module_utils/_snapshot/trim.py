# SPDX-License-Identifier: GPL-3.0-or-later
"""Cutting objects down to what rules read. No value of a Secret gets past this, and few of a ConfigMap."""

from __future__ import annotations

import json
import re
from collections.abc import Callable

from .._base.objects import Object, annotations_of, containers_of, dig, each, labels_of, mapping, secret_text
from .._base.secrets.sources import is_helm_record, release_in, secret_values
from .kinds import is_custom, kind_of

ENDS_WITH_NEWLINE = "(ends with a newline)"
HOLDS_CERTIFICATE = "(set)"
_LONGEST_ANNOTATION = 500
_SETTING_KEY = re.compile(r"host|url|uri|addr|port|endpoint|server|service|upstream|namespace", re.IGNORECASE)
_SETTING_VALUE = re.compile(r"(\w+://)?[-\w.,]*(:\d+)?(/[-\w./]*)?")
_UNREAD_IN_METADATA = ("resourceVersion", "selfLink", "generateName")
_UNREAD_IN_STATUS = ("containerID", "imageID", "image", "volumeMounts", "user", "resources", "allocatedResources")
_UNREAD_IN_POD_STATUS = ("hostIPs", "podIPs", "qosClass", "startTime", "observedGeneration")
_UNREAD_IN_POD_SPEC = ("preemptionPolicy", "serviceAccount", "terminationGracePeriodSeconds")
_TOKEN_VOLUME = "kube-api-access-"


def trim(obj: Object) -> Object:
    """In place."""
    kind, metadata = kind_of(obj), obj.setdefault("metadata", {})
    managers = each(metadata, "managedFields")
    metadata.pop("managedFields", None)
    if is_custom(kind):
        metadata["managedFields"] = [_pick(entry, "manager", "time", "subresource") for entry in managers]
    elif kind in ("ConfigMap", "Secret"):
        metadata["managedFields"] = [_pick(entry, "time") for entry in managers if dig(entry, "fieldsV1", "f:data")]
    _drop(metadata, _UNREAD_IN_METADATA)
    if annotations := annotations_of(obj):
        metadata["annotations"] = {
            key: value
            for key, value in annotations.items()
            if len(str(value)) <= _LONGEST_ANNOTATION and not str(value).startswith("{")  # copies of the object
        }
    if trimmer := _TRIMMERS.get(kind):
        trimmer(obj)
    return obj


def _secret(obj: Object) -> None:
    values = secret_values(obj)
    release = release_in(obj) if is_helm_record(obj) and labels_of(obj).get("status") != "deployed" else None
    keys = [*mapping(obj, "data"), *mapping(obj, "stringData")]
    obj.pop("stringData", None)
    ends_with_newline = {key for key, value in values.items() if re.fullmatch(r"[^\n]+\n", value)}
    obj["data"] = {key: ENDS_WITH_NEWLINE if key in ends_with_newline else "" for key in keys}
    if empty := [key for key, value in values.items() if not value.strip()]:
        obj["emptyKeys"] = empty
    obj["metadata"]["annotations"] = {key: value for key, value in annotations_of(obj).items() if "helm.sh/" in key}
    if release is not None:
        obj["release"] = _pick(mapping(release, "info"), "description", "last_deployed")
    for key in (".dockerconfigjson", ".dockercfg"):
        if key in values:
            obj["registries"] = _registries(values[key])


def _registries(config: str) -> list[str]:
    try:
        parsed = json.loads(config)
    except ValueError:
        return []
    hosts = mapping(parsed, "auths") or mapping(parsed)
    return sorted(re.sub(r"^\w+://([^/]*@)?", "", host).partition("/")[0] for host in hosts)


def _config_map(obj: Object) -> None:
    """Addresses and namespace names stay, as rules follow them."""
    data = {**dict.fromkeys(mapping(obj, "binaryData"), ""), **mapping(obj, "data")}
    obj.pop("binaryData", None)
    obj["data"] = {key: value if _is_address(str(key), str(value)) else "" for key, value in data.items()}


def _is_address(key: str, value: str) -> bool:
    return len(value) <= 200 and bool(_SETTING_KEY.search(key) and _SETTING_VALUE.fullmatch(value))


def _pod(obj: Object) -> None:
    spec, status = mapping(obj, "spec"), mapping(obj, "status")
    _drop(spec, _UNREAD_IN_POD_SPEC if "serviceAccountName" in spec else ())
    _drop(status, _UNREAD_IN_POD_STATUS)
    _without_token(spec, "volumes")
    for container in containers_of(spec):
        _drop(container, ("terminationMessagePath", "terminationMessagePolicy"))
        _without_token(container, "volumeMounts")
    for entry in each(status, "initContainerStatuses") + each(status, "containerStatuses"):
        _drop(entry, _UNREAD_IN_STATUS)
    if conditions := each(status, "conditions"):
        usual = ("Initialized", "PodReadyToStartContainers")
        status["conditions"] = [c for c in conditions if c.get("type") not in usual or c.get("status") != "True"]


def _without_token(holder: Object, field: str) -> None:
    if field in holder:
        holder[field] = [item for item in each(holder, field) if not str(item.get("name")).startswith(_TOKEN_VOLUME)]


def _event(obj: Object) -> None:
    obj["metadata"] = _pick(obj["metadata"], "name", "namespace")
    obj["involvedObject"] = _pick(mapping(obj, "involvedObject"), "kind", "name", "uid", "fieldPath")
    _drop(obj, ("source", "reportingInstance", "related", "action"))


def _node(obj: Object) -> None:
    _drop(mapping(obj, "status"), ("images", "capacity", "volumesInUse", "volumesAttached", "features"))


def _definition(obj: Object) -> None:
    """Of a schema, only the names of the fields in spec and status are kept."""
    for version in each(obj, "spec", "versions"):
        parts = mapping(version.pop("schema", None), "openAPIV3Schema", "properties")
        version["fields"] = {
            part: sorted(mapping(parts, part, "properties")) for part in ("spec", "status") if part in parts
        }
    _without_bundle(mapping(obj, "spec", "conversion", "webhook", "clientConfig"))


def _webhooks(obj: Object) -> None:
    for webhook in each(obj, "webhooks"):
        _without_bundle(mapping(webhook, "clientConfig"))


def _without_bundle(holder: Object) -> None:
    if holder.get("caBundle"):
        has_certificate = "CERTIFICATE" in secret_text({"data": holder}, "caBundle")
        holder["caBundle"] = HOLDS_CERTIFICATE if has_certificate else "(no certificate)"


def _route(obj: Object) -> None:
    _drop(mapping(obj, "spec", "tls"), ("key", "certificate", "caCertificate", "destinationCACertificate"))


def _pick(holder: Object, *fields: str) -> Object:
    return {field: holder[field] for field in fields if field in holder}


def _drop(holder: Object, fields: tuple[str, ...]) -> None:
    for field in fields:
        holder.pop(field, None)


_TRIMMERS: dict[str, Callable[[Object], None]] = {
    "Secret": _secret,
    "ConfigMap": _config_map,
    "Pod": _pod,
    "Event": _event,
    "Node": _node,
    "CustomResourceDefinition": _definition,
    "ValidatingWebhookConfiguration": _webhooks,
    "MutatingWebhookConfiguration": _webhooks,
    "APIService": lambda obj: _without_bundle(mapping(obj, "spec")),
    "Route.route.openshift.io": _route,
}
