# SPDX-License-Identifier: GPL-3.0-or-later
"""Explores one chart, and gives what a stage reports."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .._base.findings import Gap, Severity
from .._base.objects import Object, group_of
from .._base.redact import Redactor, strings_in
from .._clients.helm.chart_files import read_chart
from .._clients.helm.locate import Locator
from .._clients.helm.render import RenderOptions
from .._clients.helm.rendered import RenderedRelease
from .._clients.helm.runner import Helm
from .._clients.kube.client import KubeClient
from .._judge.health.assess import is_built_in_group
from .._judge.wording import counted
from .._release.stage import StageReport
from .batch import Budget, Renderer
from .chart_model import ChartModel
from .coverage import Coverage, share
from .faults import Judge
from .findings import Reporter
from .patches import as_patch
from .probes import Probes
from .proof import Prover
from .reads import find_reads
from .search import Search

_NO_CLUSTER = Gap("the dry runs of the explored values", "there is no cluster to ask, so they were only rendered")
_ASKS_FOR_API = re.compile(r'APIVersions\.Has +"([\w.-]+/[\w/]+)"')


@dataclass(frozen=True)
class Exploration:
    """What to explore, and with what."""

    folder: Path  # the chart, with its dependencies
    options: RenderOptions
    chart_arguments: Sequence[str]  # how the user names the chart and their own values to Helm
    helm: Helm
    client: KubeClient | None
    redactor: Redactor
    scratch: Path
    severity: Severity = "warning"


def explore(job: Exploration, budget: Budget) -> tuple[StageReport, Object]:
    """The stage's report, and the module's return value `explore`."""
    model = ChartModel(read_chart(job.folder), job.options.values.data)
    reads, apis = find_reads(model), _custom_apis(model)
    options = replace(job.options, api_versions=(*job.options.api_versions, *apis), live=False)
    secrets = [text for text in strings_in(options.values.data) if job.redactor.knows(text)]
    judge = Judge(job.client, options, secrets)
    with tempfile.TemporaryDirectory(dir=job.scratch) as scratch:
        renderer = Renderer(job.helm, model, options, Path(scratch), budget)
        # A packaged subchart has no file that a patch could change.
        prover = Prover(model, reads, Probes(model, reads), renderer, judge, lambda file: (job.folder / file).is_file())
        search = Search(prover)
        search.run()
    locator = Locator(RenderedRelease(options.name, options.namespace, chart_dir=str(job.folder)))
    arguments = [*job.chart_arguments, *(f"--api-versions={api}" for api in apis)]
    reporter = Reporter(model, reads, locator, options, arguments, job.severity)
    findings = [
        replace(finding, summary=job.redactor.text(finding.summary))
        for finding in reporter.findings(search.proven, search.without_effect)
    ]
    coverage = Coverage(model, search.ran_by_own_values, search.ran)
    edits = {(edit.file, edit.line): edit for proven in reversed(search.proven) for edit in proven.edits}
    result: Object = {
        "tried": search.tried,
        "untried": search.untried,
        "complete": search.is_complete,
        "dry_runs": job.client is not None,
        "coverage": coverage.to_dict(),
        "patch": as_patch(edits.values(), model),
    }
    report = StageReport(
        _summary(result, len(findings)), findings, [*judge.gaps.values()] if job.client else [_NO_CLUSTER]
    )
    if not search.is_complete:
        gaps = report.not_covered if search.tried else report.gaps  # with nothing tried, nothing has passed
        gaps.append(Gap(f"at least {counted(search.untried, 'set')} of values", "the time ran out"))
    rows = (
        (file["file"], file["branches"], file["own_values"], file["reached"]) for file in result["coverage"]["files"]
    )
    report.add_table("Branch coverage", ("Template", "Branches", "Own values", "Explored"), rows)
    report.add_text("Lines never run", coverage.listing() if search.tried else "")
    report.add_text("Proven patches", result["patch"])
    return report, result


def _custom_apis(model: ChartModel) -> list[str]:
    """Those that the templates ask for, so that what needs a CRD is rendered too. OpenShift is another platform."""
    asked = {api for file in model.templates for api in _ASKS_FOR_API.findall(model.text(file))}
    return sorted(
        api
        for api in asked
        if "." in group_of(api) and not is_built_in_group(api.partition("/")[0]) and "openshift" not in api
    )


def _summary(result: Object, findings: int) -> str:
    coverage = result["coverage"]
    parts = [f"{counted(findings, 'fault')} in {counted(result['tried'], 'set')} of values"]
    if branches := coverage["branches"]:
        parts.append(
            f"{share(coverage['reached'], branches)} of {branches} branches ran, "
            f"{share(coverage['own_values'], branches)} with the chart's and your own values"
        )
    if not result["complete"]:
        parts.append(f"the time ran out with at least {counted(result['untried'], 'set')} untried")
    if not result["dry_runs"]:
        parts.append("rendered only, without a cluster")
    return "; ".join(parts)
