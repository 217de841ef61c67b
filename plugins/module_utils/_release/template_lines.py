# SPDX-License-Identifier: GPL-3.0-or-later
"""Traces a finding to the line of the template where its fix belongs, before an install and after it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._base.fields import FieldPath, parse_field, pod_spec_field, value_at
from .._base.findings import Finding, Source
from .._base.objects import pod_template
from .._clients.helm.locate import Locator, field_holding
from .._clients.helm.rendered import RenderedObject, RenderedRelease

# The field to change, for the causes that do not name one. POD stands for the pod spec.
_USUAL_FIELDS = {
    "no-node-matches": "POD.nodeSelector",
    "taint-not-tolerated": "POD.tolerations",
    "request-exceeds-node": "POD.containers[0].resources",
    "quota-exceeded": "POD.containers[0].resources",
    "quota-needs-resources": "POD.containers[0].resources",
    "limit-range": "POD.containers[0].resources",
    "pod-affinity-unmet": "POD.affinity",
    "probe-wrong": "POD.containers[0].ports",
    "probe-kills": "POD.containers[0].livenessProbe",
    "probe-failing": "POD.containers[0].readinessProbe",
    "out-of-memory": "POD.containers[0].resources",
    "command-not-found": "POD.containers[0].command",
    "command-not-executable": "POD.containers[0].command",
    "post-start-hook": "POD.containers[0].lifecycle",
    "container-crashes": "POD.containers[0]",
    "container-exits": "POD.containers[0]",
    "container-restarted": "POD.containers[0]",
    "image-not-found": "POD.containers[0].image",
    "image-pull-failed": "POD.containers[0].image",
    "service-selects-nothing": "spec.selector",
    "service-selects-too-much": "spec.selector",
    "backend-port-missing": "spec.rules",
    "webhook-blocks-itself": "webhooks[0].namespaceSelector",
    "webhook-unreachable": "webhooks[0].clientConfig.service",
    "api-service-unavailable": "spec.service",
    "autoscaler-cannot-work": "spec.scaleTargetRef",
    "disruption-budget-idle": "spec.selector",
    "binding-wrong": "subjects",
}


def template_line(finding: Finding, touched: Sequence[RenderedObject], locator: Locator) -> Source:
    """`touched` are the rendered objects that the finding is about, its own object first if the chart renders it."""
    for item in touched if finding.field_value else ():
        if field := field_holding(item.obj, finding.field_value):
            return locator.locate(item, field)
    item = touched[0]
    field = finding.field_path or _usual_field(finding.code, item)
    if field[:1] == ("data",) and value_at(item.obj, field) is None:
        field = ("stringData", *field[1:])
    return locator.locate(item, field, prefer="tag")


def with_template_lines(findings: Sequence[Finding], content: RenderedRelease | None) -> list[Finding]:
    """For findings that no stage has traced. An object that the chart lacks leads to the field that names it."""
    if not content:
        return list(findings)
    rendered, locator = {(item.kind, item.name): item for item in content.objects}, Locator(content)

    def traced(finding: Finding) -> Finding:
        own, *others = (rendered.get((ref.kind, ref.name)) for ref in (finding.object, *finding.affected))
        touched = [item for item in (own, *others) if item and item.template]
        if finding.source or not touched:
            return finding
        hinted = (
            finding if own else replace(finding, field_path=(), field_value=finding.field_value or finding.object.name)
        )
        return replace(finding, source=template_line(hinted, touched, locator))

    return [traced(finding) for finding in findings]


def _usual_field(code: str, item: RenderedObject) -> FieldPath:
    field = parse_field(_USUAL_FIELDS.get(code, ""))
    if field[:1] == ("POD",):
        field = (*pod_spec_field(item.kind), *field[1:]) if pod_template(item.obj) else ()
    if 0 in field and value_at(item.obj, (*field[: field.index(0)], 1)) is not None:
        return field[: field.index(0)]  # the list has several entries, and any of them may be the one
    return field
