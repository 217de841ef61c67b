# SPDX-License-Identifier: GPL-3.0-or-later
"""What would go wrong if a release were installed now, with each finding traced to its template. It changes nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .._base.fields import FieldPath, parse_field, value_at
from .._base.findings import Finding, Gap, Source
from .._base.objects import Object
from .._base.progress import progress
from .._base.redact import Redactor
from .._clients.helm.history import Revision, last_deployed, read_history, release_store
from .._clients.helm.locate import Locator, field_holding
from .._clients.helm.rendered import RenderedRelease
from .._clients.kube.client import KubeClient
from .._clients.kube.errors import ApiError
from .._diagnose.prediction import Cluster, Prediction
from .._diagnose.reader import Answerers
from .._judge.rule import Cause
from .._judge.wording import counted
from .._snapshot.install import EarlierRelease, Install, Rendered
from .._snapshot.questions import DryRun, NextUpgrade, RecordSize, SchemaCheck
from .._snapshot.snapshot import Snapshot
from .next_upgrade import Render, foresee_upgrade
from .record_size import record_size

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


@dataclass(frozen=True)
class InstallContext:
    """What preflight must know about the install that would follow."""

    helm_major: int = 3
    render: Render | None = None  # without it, the next upgrade is not rendered
    prerequisites: Sequence[Object] = ()
    may_upgrade: bool = True
    repairs_release: bool = False
    forces_conflicts: bool = False
    will_run: bool = False
    known: Snapshot | None = None  # of an earlier report, to judge another rendering without reading the cluster again


@dataclass
class PreflightReport:
    summary: str
    findings: list[Finding]
    gaps: list[Gap]
    details: list[Object]
    snapshot: Snapshot


def preflight(
    release: RenderedRelease, client: KubeClient | None, context: InstallContext, redactor: Redactor
) -> PreflightReport:
    progress("the dry runs")
    is_chart, history, gaps = release.chart_dir is not None, list[Revision](), list[Gap]()
    try:
        history = read_history(client, release.name, release.namespace) if client and is_chart else []
    except ApiError as error:
        gaps.append(Gap("earlier revisions of the release", error.message))
    install = Install(
        release.name,
        release.namespace,
        chart_name=str(release.chart.get("name") or ""),
        helm_major=context.helm_major if is_chart else 0,
        earlier=_earlier_release(history),
        record_resource=release_store().plural if is_chart else "",
        may_upgrade=context.may_upgrade,
        repairs_release=context.repairs_release,
        forces_conflicts=context.forces_conflicts,
        will_run=context.will_run,
    )
    prediction = Prediction(Cluster(client, redactor, context.known), install, release, context.prerequisites)
    locator, render = Locator(release), context.render
    answerers: Answerers = {RecordSize: lambda _: record_size(release)} if is_chart else {}
    if render:
        answerers = {**answerers, NextUpgrade: lambda _: foresee_upgrade(prediction, locator.files, render, redactor)}
    judgement = prediction.judge(answerers, (last_deployed(history) or history[-1]).content if history else None)
    findings = [replace(f, source=_source_of(judgement.causes[f], prediction, locator)) for f in judgement.findings]
    snapshot = prediction.snapshot
    return PreflightReport(_summary(snapshot), findings, gaps + judgement.gaps, _hook_table(release), snapshot)


def _earlier_release(history: list[Revision]) -> EarlierRelease | None:
    if not history:
        return None
    last, deployed = history[-1], last_deployed(history)
    chart = str(deployed.content.chart.get("name")) if deployed else ""
    return EarlierRelease(last.number, last.status, deployed.number if deployed else 0, chart, last.is_server_side)


def _source_of(cause: Cause, prediction: Prediction, locator: Locator) -> Source | None:
    """The fix belongs in the object itself if the release renders it, else in the one that names it."""
    install = prediction.install
    touched = [item for item in map(install.rendered_as, (cause.at, *cause.affected)) if item]
    if cause.source or not touched:
        return cause.source or (Source("Chart.yaml") if install.is_chart else None)
    name = cause.field_value or (cause.missing.name if cause.missing and not install.get(cause.missing) else "")
    for item in touched if name else ():
        if field := field_holding(item.obj, name):
            return locator.locate(prediction.sources[item], field)
    source = prediction.sources[touched[0]]
    field = cause.field or _usual_field(cause.code, touched[0])
    if field[:1] == ("data",) and value_at(source.obj, field) is None:
        field = ("stringData", *field[1:])
    return locator.locate(source, field, prefer="tag")


def _usual_field(code: str, item: Rendered) -> FieldPath:
    field = parse_field(_USUAL_FIELDS.get(code, ""))
    if field[:1] == ("POD",):
        field = (*item.pod_spec_field, *field[1:]) if item.pod_template else ()
    if 0 in field and value_at(item.obj, (*field[: field.index(0)], 1)) is not None:
        return field[: field.index(0)]  # the list has several entries, and any of them may be the one
    return field


def _summary(snapshot: Snapshot) -> str:
    install = snapshot.planned_install()
    if install.apis is None:
        return f"{counted(len(install.objects), 'object')} checked without a cluster"
    requests = [question.request for question in snapshot.answers if isinstance(question, DryRun)]
    pods = requests.count("pod")
    summary = f"dry runs of {counted(len(requests) - pods, 'object')} and {counted(pods, 'pod')}"
    by_schema = sum(isinstance(question, SchemaCheck) for question in snapshot.answers)
    return f"{summary}; {by_schema} checked against CRDs that are not installed yet" if by_schema else summary


def _hook_table(release: RenderedRelease) -> list[Object]:
    phases = [f"{when}-{what}" for what in ("install", "upgrade", "rollback", "delete") for when in ("pre", "post")]
    rows = [
        [phase, item.weight, f"{item.kind} {item.name}", item.template]
        for phase in (*phases, "test")
        for item in release.hooks(phase)
    ]
    columns = ["Phase", "Weight", "Object", "Template"]
    return [{"title": "Hooks, in order", "columns": columns, "rows": rows}] if rows else []
