# SPDX-License-Identifier: GPL-3.0-or-later
"""CRDs, RBAC and webhook configurations, as the project's own generator (controller-gen, for Go) would write them."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._base.yamlio import dump
from .fields import RULES_KEY, all_rules
from .kinds import BUILT_IN
from .kubernetes_types import ATOMIC, SCHEMAS
from .model import Api, Field, Project, Workload

CONTROLLER_GEN_VERSION = "v0.23.0"
WEBHOOK_VERBS = {"defaulting": "mutate", "validation": "validate"}

_READ = ("get", "list", "watch")
_WRITE = (*_READ, "create", "update", "patch", "delete")
# Those that a marker written by hand is likely to name.
_OTHER_CLUSTER_SCOPED = (
    *("nodes", "customresourcedefinitions", "apiservices", "runtimeclasses", "certificatesigningrequests"),
    *("mutatingwebhookconfigurations", "validatingwebhookconfigurations", "tokenreviews", "subjectaccessreviews"),
    *("csidrivers", "csinodes", "volumeattachments"),
)


class Permission(NamedTuple):
    group: str
    resource: str
    verbs: tuple[str, ...]
    name: str = ""  # of the only object that it is for

    @property
    def marker(self) -> str:
        resources = f"{self.resource},resourceNames={self.name}" if self.name else self.resource
        return f"+kubebuilder:rbac:groups={self.group or 'core'},resources={resources},verbs={';'.join(self.verbs)}"


def permissions(project: Project, api: Api) -> list[Permission]:
    group, plural = api.resource.group, api.resource.plural
    report = ("update", "patch") if project.language == "go" else ("patch",)
    needed = [
        Permission(group, plural, (*_READ, "patch") if api.finalizer else _READ),
        Permission(group, f"{plural}/status", report),
    ]
    if api.workload or api.owns or api.finalizer:
        # OpenShift asks for this before it accepts an owner reference that blocks deletion.
        needed.append(Permission(group, f"{plural}/finalizers", ("update",)))
    if api.workload:
        needed += _workload_permissions(api.workload)
    needed += [Permission(kind.group, kind.plural, _READ) for kind in api.referenced if kind != api.resource]
    if api in project.migrated:
        needed += [
            Permission("apiextensions.k8s.io", "customresourcedefinitions", ("get",), api.crd_name),
            Permission("apiextensions.k8s.io", "customresourcedefinitions/status", ("patch",), api.crd_name),
        ]
    needed += [Permission(kind.group, kind.plural, _WRITE) for kind in api.owns]
    if project.language == "go":
        return [*needed, Permission("events.k8s.io", "events", ("create", "patch"))]  # client-go folds repeated events
    # kopf posts core events. Those about a cluster-scoped resource are the runtime's own.
    return [*needed, Permission("events.k8s.io" if project.has_cluster_scoped_kinds else "", "events", ("create",))]


def _workload_permissions(workload: Workload) -> Iterator[Permission]:
    keep = (*_READ, "create", "patch")
    main, *others = (BUILT_IN[name] for name in workload.children)
    yield Permission(main.group, main.plural, keep)
    yield Permission("", "pods", ("list", "watch"))
    yield from (Permission(kind.group, kind.plural, keep) for kind in others)
    if workload.claims and workload.kind == "Job":
        yield Permission("", "persistentvolumeclaims", keep)
    elif workload.claims and workload.secrets and workload.retain:
        yield Permission("", "persistentvolumeclaims", ("list", "watch"))


def cluster_scoped_resources(project: Project) -> list[str]:
    """The resources that a Role cannot grant, apart from the project's own."""
    kinds = (*BUILT_IN.values(), *(kind for api in project.apis for kind in api.owns))
    return sorted({*_OTHER_CLUSTER_SCOPED, *(kind.plural for kind in kinds if not kind.namespaced)})


def role(project: Project) -> dict[str, Any]:
    verbs: dict[tuple[str, str, str], set[str]] = {}
    for permission in (permission for api in project.reconciled for permission in permissions(project, api)):
        verbs.setdefault((permission.group, permission.resource, permission.name), set()).update(permission.verbs)
    rules = [
        ([group], [resource], sorted(allowed), [name] if name else [])
        for (group, resource, name), allowed in sorted(verbs.items())
    ]
    if project.language == "go":
        rules = _joined(_joined(rules, 1), 0)
        rules.sort(key=lambda rule: f"{'&'.join(rule[0])} + {'&'.join(rule[1])} + {'&'.join(rule[3])} + ")
    return {
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRole",
        "metadata": {"name": "manager-role"},
        "rules": [_present(**dict(zip(("apiGroups", "resources", "verbs", "resourceNames"), rule))) for rule in rules],
    }


def _joined(rules: list[Any], column: int) -> list[Any]:
    """Rules that differ only in `column` become one."""
    joined: dict[str, list[list[str]]] = {}
    for rule in rules:
        first = joined.setdefault(repr([*rule[:column], *rule[column + 1 :]]), list(rule))
        first[column] = sorted({*first[column], *rule[column]})
    return list(joined.values())


def crd(project: Project, api: Api, standard: dict[str, Any]) -> dict[str, Any]:
    """`standard` has the schemas of apiVersion, kind, metadata and a condition."""
    names = {"kind": api.kind, "listKind": f"{api.kind}List", "plural": api.resource.plural, "singular": api.singular}
    annotations = {"controller-gen.kubebuilder.io/version": CONTROLLER_GEN_VERSION} if project.language == "go" else {}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": _present(name=api.crd_name, annotations=annotations),
        "spec": {
            "group": api.resource.group,
            "names": _present(**names, shortNames=api.short_names, categories=api.categories),
            "scope": "Namespaced" if api.resource.namespaced else "Cluster",
            "versions": [_version(version, standard) for version in project.versions_of(api)],
        },
    }


def _version(api: Api, standard: dict[str, Any]) -> dict[str, Any]:
    properties = {name: standard[name] for name in ("apiVersion", "kind", "metadata")}
    properties.update({root.name: _schema(root, standard) for root in (api.spec, api.status)})
    required = ["spec"] if api.spec.required else []
    root = _present(type="object", description=api.description, properties=properties, required=required)
    return {
        "name": api.version,
        "served": True,
        "storage": api.storage,
        "additionalPrinterColumns": api.columns,
        "schema": {"openAPIV3Schema": root},
        "subresources": {"status": {}, **_present(scale=api.scale)},
    }


def _schema(field: Field, standard: dict[str, Any]) -> dict[str, Any]:
    if field.type == "condition":
        return dict(standard["condition"])
    schema = _present(
        type="object" if field.type in ("map", "any") else field.type,
        description=field.description,
        format=field.format,
        properties={child.name: _schema(child, standard) for child in field.fields},
        required=sorted(child.name for child in field.fields if child.required),
        **{RULES_KEY: all_rules(field), "x-kubernetes-preserve-unknown-fields": field.type == "any"},
    )
    if field.type in SCHEMAS:
        del schema["type"]
        schema.update(copy.deepcopy(SCHEMAS[field.type]))
    if field.builtin in ATOMIC:
        schema["x-kubernetes-map-type"] = "atomic"
    if field.element:
        schema["items" if field.type == "array" else "additionalProperties"] = _schema(field.element, standard)
    if not field.webhook_only:
        schema.update(field.limits if field.default is None else {**field.limits, "default": field.default})
    return schema


def _present(**entries: Any) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value}


def webhook_name(api: Api, webhook: str) -> str:
    return f"{WEBHOOK_VERBS[webhook][0]}{api.singular}-{api.version}.{api.resource.group}"


def webhook_configurations(project: Project) -> Iterator[dict[str, Any]]:
    for webhook, adjective in (("defaulting", "mutating"), ("validation", "validating")):
        hooks = [_webhook(api, webhook) for api in project.reconciled if webhook in api.webhooks]
        if hooks:
            yield {
                "apiVersion": "admissionregistration.k8s.io/v1",
                "kind": f"{adjective.title()}WebhookConfiguration",
                "metadata": {"name": f"{adjective}-webhook-configuration"},
                "webhooks": sorted(hooks, key=lambda hook: hook["name"]),
            }


def _webhook(api: Api, webhook: str) -> dict[str, Any]:
    service = {"name": "webhook-service", "namespace": "system", "path": api.webhook_path(WEBHOOK_VERBS[webhook])}
    resource = api.resource
    rule = {"apiGroups": [resource.group], "apiVersions": [resource.version], "resources": [resource.plural]}
    return {
        "name": webhook_name(api, webhook),
        "admissionReviewVersions": ["v1"],
        "clientConfig": {"service": service},
        "failurePolicy": "Fail",
        "sideEffects": "None",
        "rules": [{**rule, "operations": ["CREATE", "UPDATE"]}],
    }


def as_yaml(data: Any, sort_keys: bool = True) -> str:
    """Sorted and folded, so that controller-gen finds nothing to change."""
    return dump(data, sort_keys=sort_keys, fold=True)
