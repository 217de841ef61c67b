# SPDX-License-Identifier: GPL-3.0-or-later
"""The rules that diagnose a cluster, run on the release laid over it, with each finding traced to its template."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from .._base.fields import parse_field, value_at
from .._base.findings import Finding, Gap
from .._base.objects import Object, labels_of
from .._base.redact import Redactor
from .._clients.helm.locate import field_holding
from .._clients.helm.set_syntax import ValuePath
from .._clients.kube.client import KubeClient
from .._diagnose.api import predict
from .._snapshot.kinds import Key, key_of_ref, stub
from .crowding import crowded_replicas
from .plan import Entry, Plan, namespace_key, numbered
from .timeline import moments_of
from .weighing import weighed

# Where a kind of fault is mended. `POD` stands for the pod spec.
_FIELDS = {
    "no-node-matches": "POD.nodeSelector",
    "taint-not-tolerated": "POD.tolerations",
    "request-exceeds-node": "POD.containers[0].resources",
    "quota-exceeded": "POD.containers[0].resources",
    "quota-needs-resources": "POD.containers[0].resources",
    "limit-range": "POD.containers[0].resources",
    "pod-affinity-unmet": "POD.affinity",
    "probe-wrong": "POD.containers[0].ports",
    "service-selects-nothing": "spec.selector",
    "service-selects-too-much": "spec.selector",
    "service-port-mismatch": "spec.ports[0].targetPort",
    "backend-port-missing": "spec.rules",
    "webhook-blocks-itself": "webhooks[0].namespaceSelector",
    "webhook-unreachable": "webhooks[0].clientConfig.service",
    "api-service-unavailable": "spec.service",
    "autoscaler-cannot-work": "spec.scaleTargetRef",
    "disruption-budget-idle": "spec.selector",
    "binding-wrong": "subjects",
}


def shared_findings(client: KubeClient | None, plan: Plan, redactor: Redactor) -> Iterator[Finding | Gap]:
    diagnosis = predict(client, _final_state(plan), redactor)
    yield from diagnosis.not_checked if client else ()
    yield from crowded_replicas(plan, diagnosis.snapshot.of_kind("Node"))
    for finding in diagnosis.findings:
        touched = [entry for ref in (finding.object, *finding.affected) if (entry := plan.planned(key_of_ref(ref)))]
        if touched:
            yield _traced(plan, weighed(plan, finding, touched), touched)


def _final_state(plan: Plan) -> list[Object]:
    objects = dict(plan.prerequisites)
    for entry in sorted(plan.entries, key=lambda entry: not entry.hooks):
        if moments_of(plan, entry) and not (entry.goes_first and plan.live.get(entry.key)):
            objects[entry.key] = _identified(entry)
    home = namespace_key(plan.release.namespace)
    if plan.is_chart and plan.never_exists(home):
        objects[home] = stub(*home)
        objects[home]["metadata"]["labels"] = {"name": home.name}
    return [_with_name_label(key, obj) if key.kind == "Namespace" else obj for key, obj in objects.items()]


def _identified(entry: Entry) -> Object:
    """With its identity as text, which a name such as 123 is not in YAML."""
    identity = {"apiVersion": entry.item.api_version, "kind": entry.item.kind}
    return {**entry.obj, **identity, "metadata": {**entry.obj["metadata"], "name": entry.name}}


def _with_name_label(key: Key, namespace: Object) -> Object:
    labels = {**labels_of(namespace), "kubernetes.io/metadata.name": key.name}
    return {**namespace, "metadata": {**namespace["metadata"], "labels": labels}}


def _traced(plan: Plan, finding: Finding, touched: list[Entry]) -> Finding:
    """The fix belongs in the object itself if the release renders it, else in the one that names it."""
    others = [ref.name for ref in (finding.object, *finding.affected[:1]) if not plan.planned(key_of_ref(ref))]
    for entry in touched:
        if field := next(filter(None, (field_holding(entry.obj, name) for name in others)), ()):
            return replace(finding, source=plan.locator.locate(entry.item, field))
    return replace(finding, source=plan.locator.locate(touched[0].item, _field_of(finding, touched[0])))


def _field_of(finding: Finding, entry: Entry) -> ValuePath:
    field = parse_field(_FIELDS.get(finding.code, ""))
    if field[:1] == ("POD",):
        field = (*entry.template_field, "spec", *field[1:])
    if 0 not in field:
        return field
    # Of a list, the item that the summary names.
    head, tail = field[: field.index(0)], field[field.index(0) + 1 :]
    words = {word.rstrip(".") for word in re.findall(r"[\w.-]+", finding.summary.partition(", but")[0])}
    items = numbered(value_at(entry.obj, head))
    return (
        *head,
        next((index for index, item in items if str(item.get("port") or item.get("name")) in words), 0),
        *tail,
    )
