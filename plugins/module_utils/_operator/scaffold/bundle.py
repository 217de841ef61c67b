# SPDX-License-Identifier: GPL-3.0-or-later
"""An OLM bundle, from the files in a project's config/. The scaffold and `make bundle` both write it with this.

The base ClusterServiceVersion holds what a person decides: the texts, the install modes and the Deployment.
The CRDs, the RBAC rules, the admission webhooks and the samples are added to it.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from ..._base.errors import SeatrialError
from ..._base.image_names import ImageName
from ..._base.objects import Object, dig
from ..._base.yamlio import load_documents, load_mapping
from .kinds import BUILT_IN
from .manifests import as_yaml

_NUMBER = "(0|[1-9][0-9]*)"
_PRERELEASE = f"({_NUMBER}|[0-9]*[a-z]([a-z0-9-]*[a-z0-9])?)"
# Semantic versions that can be part of an object's name, so without upper case or build metadata.
_VERSION = rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(-{_PRERELEASE}(\.{_PRERELEASE})*)?"
_LONGEST_LABEL = 63
_OLM_CERTIFICATES = "--webhook-cert-path=/tmp/k8s-webhook-server/serving-certs"
_WEBHOOK_KEYS = (
    *("admissionReviewVersions", "failurePolicy", "matchPolicy", "objectSelector"),
    *("reinvocationPolicy", "rules", "sideEffects", "timeoutSeconds"),
)


@dataclass(frozen=True)
class Release:
    name: str
    version: str = "0.1.0"
    image: str = ""
    channels: Sequence[str] = ("alpha",)
    default_channel: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(_VERSION, self.version):
            raise SeatrialError(
                f"The version is {self.version!r}: give one such as 1.2.0 or 1.2.0-rc.1, in lower case and without a v."
            )
        if len(self.csv_name) > _LONGEST_LABEL:
            raise SeatrialError(
                f"{self.csv_name} is longer than OLM's {_LONGEST_LABEL} characters: shorten the version."
            )
        for channel in (*(self.channels or [""]), self.default_channel or "none"):
            if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]*", channel):
                raise SeatrialError(f"{channel!r} is not a channel's name: give one such as stable or fast-v1.2.")
        if self.image:
            ImageName.parse(self.image)

    @property
    def csv_name(self) -> str:
        return f"{self.name}.v{self.version}"


def base_path(name: str) -> str:
    return f"config/manifests/bases/{name}.clusterserviceversion.yaml"


def csv_path(name: str) -> str:
    return f"bundle/manifests/{name}.clusterserviceversion.yaml"


def crd_path(crd_name: str) -> str:
    plural, _, group = crd_name.partition(".")
    return f"bundle/manifests/{group}_{plural}.yaml"


def bundle_files(release: Release, files: Mapping[str, str]) -> dict[str, str]:
    """`files` and the result map paths in the project to their text."""
    path = base_path(release.name)
    csv = load_mapping(files[path], path)
    deployment: Object = next(iter(dig(csv, "spec", "install", "spec", "deployments") or ()), {})
    pod = dig(deployment, "spec", "template", "spec") or {}
    if not (dig(deployment, "name") and pod.get("containers") and pod.get("serviceAccountName")):
        raise SeatrialError(f"{path} needs the operator's Deployment, with a container and a serviceAccountName.")
    crds = list(_objects(files, "config/crd/bases/*.yaml"))
    spec, manager = csv["spec"], pod["containers"][0]

    manager["image"] = release.image or f"{release.name}:{release.version}"
    spec["version"] = release.version
    spec["customresourcedefinitions"] = _with_owned(spec.get("customresourcedefinitions") or {}, crds)
    for key, rules in _permissions(list(_objects(files, "config/rbac/role.yaml")), crds).items():
        granted = spec["install"]["spec"].setdefault(key, [])
        granted += [{"serviceAccountName": pod["serviceAccountName"], "rules": rules}] if rules else []
    webhooks = [*(spec.get("webhookdefinitions") or ()), *_admission_webhooks(files, deployment["name"])]
    if webhooks:
        spec["webhookdefinitions"] = webhooks
        manager["args"] = [*(manager.get("args") or ()), _OLM_CERTIFICATES]
    csv["metadata"] = metadata = {**(csv.get("metadata") or {}), "name": release.csv_name}
    metadata["annotations"] = {
        **(metadata.get("annotations") or {}),
        # The validators read this as YAML, which has no escapes for surrogate pairs.
        "alm-examples": json.dumps(_examples(files, crds), indent=2, ensure_ascii=False),
        "containerImage": manager["image"],
    }

    documents = {crd_path(crd["metadata"]["name"]): _with_conversion(crd, webhooks, release) for crd in crds}
    annotations = _annotations(release)
    documents.update({csv_path(release.name): csv, "bundle/metadata/annotations.yaml": {"annotations": annotations}})
    labels = "".join(f"LABEL {key}={value}\n" for key, value in annotations.items())
    dockerfile = f"FROM scratch\n\n{labels}\nCOPY bundle/manifests /manifests/\nCOPY bundle/metadata /metadata/\n"
    return {**{path: as_yaml(document) for path, document in documents.items()}, "bundle.Dockerfile": dockerfile}


def _objects(files: Mapping[str, str], pattern: str) -> Iterator[Object]:
    for path in sorted(files):
        if path.startswith("config/") and PurePosixPath(path).match(pattern):
            yield from (document for document in load_documents(files[path], path) if isinstance(document, dict))


def _with_owned(declared: Object, crds: list[Object]) -> Object:
    """What the base says of a kind, such as its specDescriptors, is kept."""
    described = {(entry.get("name"), entry.get("version")): entry for entry in declared.get("owned") or ()}
    owned = []
    for crd in crds:
        name, kind = crd["metadata"]["name"], crd["spec"]["names"]["kind"]
        # The stored version comes first, because consoles offer the first.
        for version in sorted(crd["spec"]["versions"], key=lambda version: not version["storage"]):
            description = dig(version, "schema", "openAPIV3Schema", "description") or kind
            entry = {"name": name, "version": version["name"], "kind": kind, "displayName": kind}
            owned.append({**entry, "description": description, **described.get((name, version["name"]), {})})
    return {**declared, "owned": owned}


def _examples(files: Mapping[str, str], crds: list[Object]) -> list[Object]:
    groups = {crd["spec"]["group"] for crd in crds}
    samples = _objects(files, "config/samples/*.yaml")
    return [sample for sample in samples if str(sample.get("apiVersion")).partition("/")[0] in groups]


def _permissions(roles: list[Object], crds: list[Object]) -> dict[str, list[Object]]:
    """OLM grants `permissions` only in the watched namespaces. A resource of unknown scope is granted everywhere."""
    namespaced = {(kind.group, kind.plural) for kind in BUILT_IN.values() if kind.namespaced}
    namespaced |= {("", "events"), ("events.k8s.io", "events")}
    specs = (crd["spec"] for crd in crds)
    namespaced |= {(spec["group"], spec["names"]["plural"]) for spec in specs if spec["scope"] == "Namespaced"}
    found: dict[str, list[Object]] = {"permissions": [], "clusterPermissions": []}
    for role in roles:
        if (namespace := role["metadata"].get("namespace", "system")) != "system":
            raise SeatrialError(
                f"An RBAC marker names the namespace {namespace}, which a bundle cannot express: remove its namespace."
            )
        for rule in role.get("rules") or ():
            groups, resources = rule.get("apiGroups", ()), rule.get("resources", ())
            named = {(group, resource.partition("/")[0]) for group in groups for resource in resources}
            is_local = role["kind"] == "Role" or (named and named <= namespaced)
            found["permissions" if is_local else "clusterPermissions"].append(rule)
    return found


def _admission_webhooks(files: Mapping[str, str], deployment: str) -> Iterator[Object]:
    for configuration in _objects(files, "config/webhook/manifests.yaml"):
        for webhook in configuration["webhooks"]:
            name = webhook["name"]
            if len(name) > _LONGEST_LABEL:  # OLM uses it as a label's value
                name = f"{name[:45].rstrip('.-')}.{hashlib.sha256(name.encode()).hexdigest()[:8]}.webhook"
            yield {
                "type": configuration["kind"].replace("WebhookConfiguration", "AdmissionWebhook"),
                "generateName": name,
                "deploymentName": deployment,
                "containerPort": 443,
                "targetPort": 9443,
                "webhookPath": webhook["clientConfig"]["service"]["path"],
                **{key: webhook[key] for key in _WEBHOOK_KEYS if key in webhook},
            }


def _with_conversion(crd: Object, webhooks: list[Object], release: Release) -> Object:
    """OLM updates a CRD first, and fills in its webhook later. Without a strategy, a write in between loses fields."""
    for webhook in webhooks:
        if crd["metadata"]["name"] in webhook.get("conversionCRDs", ()):
            name, namespace = f"{webhook['deploymentName']}-service", f"{release.name}-system"
            service = {"name": name, "namespace": namespace, "path": webhook["webhookPath"]}
            settings = {"clientConfig": {"service": service}, "conversionReviewVersions": ["v1"]}
            crd["spec"]["conversion"] = {"strategy": "Webhook", "webhook": settings}
    return crd


def _annotations(release: Release) -> dict[str, str]:
    values = {
        "mediatype.v1": "registry+v1",
        "manifests.v1": "manifests/",
        "metadata.v1": "metadata/",
        "package.v1": release.name,
        "channels.v1": ",".join(release.channels),
        "channel.default.v1": release.default_channel,
    }
    return {f"operators.operatorframework.io.bundle.{key}": value for key, value in values.items() if value}
