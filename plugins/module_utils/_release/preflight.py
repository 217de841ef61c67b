# SPDX-License-Identifier: GPL-3.0-or-later
"""What would go wrong if a release were installed now, with each finding traced to its template. It changes nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .._base.findings import Finding, Gap, Source
from .._base.objects import Object
from .._base.progress import progress
from .._base.redact import Redactor
from .._clients.helm.history import Revision, last_deployed, read_history, release_store
from .._clients.helm.locate import Locator
from .._clients.helm.rendered import RenderedRelease
from .._clients.kube.client import KubeClient
from .._clients.kube.errors import ApiError
from .._diagnose.prediction import Cluster, Prediction
from .._diagnose.reader import Answerers
from .._judge.rule import Cause
from .._judge.wording import counted
from .._snapshot.install import EarlierRelease, Install
from .._snapshot.questions import DryRun, NextUpgrade, RecordSize, SchemaCheck
from .._snapshot.snapshot import Snapshot
from .next_upgrade import Render, foresee_upgrade
from .record_size import record_size
from .template_lines import template_line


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
    findings = [replace(f, source=_source_of(f, judgement.causes[f], prediction, locator)) for f in judgement.findings]
    snapshot = prediction.snapshot
    return PreflightReport(_summary(snapshot), findings, gaps + judgement.gaps, _hook_table(release), snapshot)


def _earlier_release(history: list[Revision]) -> EarlierRelease | None:
    if not history:
        return None
    last, deployed = history[-1], last_deployed(history)
    chart = str(deployed.content.chart.get("name")) if deployed else ""
    return EarlierRelease(last.number, last.status, deployed.number if deployed else 0, chart, last.is_server_side)


def _source_of(finding: Finding, cause: Cause, prediction: Prediction, locator: Locator) -> Source | None:
    install = prediction.install
    touched = [prediction.sources[item] for item in map(install.rendered_as, (cause.at, *cause.affected)) if item]
    if cause.source or not touched:
        return cause.source or (Source("Chart.yaml") if install.is_chart else None)
    name = cause.field_value or (cause.missing.name if cause.missing and not install.get(cause.missing) else "")
    return template_line(replace(finding, field_value=name), touched, locator)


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
