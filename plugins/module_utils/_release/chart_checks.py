# SPDX-License-Identifier: GPL-3.0-or-later
"""The lint and render stages."""

from __future__ import annotations

import contextlib
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from .._base.findings import Finding, Fix, ObjectRef, Severity, Source
from .._base.objects import annotations_of, dig, group_of
from .._base.suggest import did_you_mean
from .._clients.helm.chart_files import chart_metadata
from .._clients.helm.render import LintMessage, RenderError, lint_chart
from .._clients.helm.rendered import HOOK_EVENTS, RenderedObject, RenderedRelease
from .._clients.helm.values import Values
from .._judge.wording import counted
from .chart import Chart
from .render_errors import explain_render_error
from .run_context import RunContext
from .stage import StageReport
from .unread_values import unread_values

# These lint errors do not stop an install. They concern the chart's metadata, or lint's render without a cluster.
_HARMLESS = re.compile(
    r"(?i)icon|maintainer|email|invalid (source )?url|of type string|executing \"|template: |metadata is missing these"
)
_NAMELESS = 'naming requirements: ""'  # for a List or generateName; the render stage checks names


def lint_stage(context: RunContext, chart: Chart, as_chart_testing: bool = False) -> StageReport:
    """chart-testing fails a chart for every error in Chart.yaml, also for one that stops no install."""
    if chart.plain:
        return StageReport.skip("plain manifests have nothing for Helm to lint")
    messages = lint_chart(context.helm, chart.folder, chart.render_options)
    report = StageReport()
    faults = [message for message in messages if message.level != "INFO" and _NAMELESS not in message.text]
    if context.cluster:  # lint renders without the cluster's APIs; preflight judges the versions that are really used
        faults = [message for message in faults if " is deprecated in v" not in message.text]
    if chart.options.flags.skip_schema_validation:  # Helm 3 checks values.yaml against the schema even with that flag
        faults = [message for message in faults if not (message.file == "values.yaml" and message.text[:2] == "- ")]
    is_library = chart_metadata(chart.folder).get("type") == "library"  # which never renders
    if any(message.level == "ERROR" for message in faults) and not is_library:
        try:
            chart.rendered  # noqa: B018 - helm template explains a fault better than helm lint
        except RenderError as error:
            return render_failure(context, chart, error)
    faults = [message for message in faults if not _is_of_lints_own_render(message, chart)]
    report.findings = [_lint_finding(context, chart, message, as_chart_testing) for message in faults]
    errors = sum(finding.severity == "error" for finding in report.findings)
    report.summary = f"{counted(errors, 'error')}, {counted(len(faults) - errors, 'warning')}"
    notes = ((message.file, message.text) for message in messages if message.level == "INFO")
    report.add_table("Helm's notes", ("File", "Note"), notes)
    return report


def render_stage(context: RunContext, chart: Chart) -> StageReport:
    release = chart.rendered
    inventory = release.inventory()
    version = None if chart.plain else chart.render_options.kube_version or "at Helm's default version"
    report = StageReport(counted(inventory["count"], "object") + (f" for Kubernetes {version}" if version else ""))
    report.findings += malformed_objects(release, 0 if chart.plain else context.helm.major)
    report.findings += dropped_hooks(context, chart)
    if not chart.plain:
        report.findings += unread_values(
            release.values,
            chart.files,
            chart_ref(chart),
            lambda data: chart.render(chart.folder, chart.as_upgrade, Values(data)),
        )
    if not inventory["count"]:
        summary = f"{chart_ref(chart)} renders no objects."
        report.findings.append(Finding("nothing-rendered", "warning", chart_ref(chart), summary, Fix("Check values.")))
    report.add_table("Inventory", ("Kind", "Count"), inventory["kinds"].items())
    return report


def malformed_objects(release: RenderedRelease, helm_major: int) -> Iterator[Finding]:
    yield from _incomplete_objects(release)
    yield from _duplicate_keys(release)
    # Helm 3 creates each object and so fails on the second; Helm 4 and kubectl apply one over the other.
    yield from _duplicate_objects(release, fatal=helm_major == 3)


def render_failure(context: RunContext, chart: Chart, error: RenderError) -> StageReport:
    complaint = context.redactor.text(error.complaint)
    findings = explain_render_error(complaint, chart_ref(chart), {} if chart.plain else chart.files)
    return StageReport.failure("it does not render", findings)


def chart_ref(chart: Chart) -> ObjectRef:
    source = chart.options.source
    return (
        ObjectRef("File", source.path.name) if chart.plain and source.path else ObjectRef("Chart", source.chart_name())
    )


def dropped_hooks(context: RunContext, chart: Chart) -> Iterator[Finding]:
    """Helm leaves out an object whose helm.sh/hook names an unknown event, and logs only that annotation's value."""
    if not chart.rendered.unknown_hooks:
        return
    objects = _objects_with_hook_annotation(context, chart)
    for value in chart.rendered.unknown_hooks:
        unknown = [
            word for word in map(str.strip, value.lower().split(",")) if word not in (*HOOK_EVENTS, "test-success")
        ]
        # Charts that also support Helm 2 have their CRDs in crds/ as well.
        severity: Severity = "warning" if unknown == ["crd-install"] else "error"
        hint = did_you_mean(unknown[0], HOOK_EVENTS) if unknown else ""
        fix = Fix(f"Use only these events in helm.sh/hook: {', '.join(HOOK_EVENTS)}.{hint}")
        places = [(_ref(item), Source(item.template)) for item, events in objects if events == value]
        for ref, source in places or [(chart_ref(chart), Source())]:
            subject = f"{ref.kind} {ref.name}" if places else "an object"
            summary = f"Helm never creates {subject}, because its helm.sh/hook is '{value}', which Helm does not know."
            yield Finding("hook-unknown", severity, ref, summary, fix, source=source if places else None)


def _objects_with_hook_annotation(context: RunContext, chart: Chart) -> list[tuple[RenderedObject, str]]:
    """Renders a copy of the chart in which the annotation has another name, so that Helm leaves nothing out."""
    renamed = "seatrial.k8s/hook"
    with tempfile.TemporaryDirectory(dir=context.scratch) as folder, contextlib.suppress(RenderError):
        for path, content in chart.files.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(re.sub(rb"helm\.sh/hook(?![-\w])", renamed.encode(), content))
        objects = [
            item for item in chart.render(folder, chart.as_upgrade).objects if renamed in annotations_of(item.obj)
        ]
        return [(item, annotations_of(item.obj)[renamed] or "") for item in objects]
    return []


def _is_of_lints_own_render(message: LintMessage, chart: Chart) -> bool:
    """Lint cannot be told the cluster's APIs, so there a chart that asks for them falls back on an old version."""
    deprecated = re.match(r"(\S+) (\w+) is deprecated", message.text)
    with contextlib.suppress(RenderError):
        if deprecated:
            return all((item.api_version, item.kind) != deprecated.groups() for item in chart.rendered.objects)
    return False


def _lint_finding(context: RunContext, chart: Chart, message: LintMessage, as_chart_testing: bool) -> Finding:
    file = "" if message.file.startswith("/") else message.file
    is_excused = _HARMLESS.search(message.text) and not (as_chart_testing and file in ("Chart.yaml", ""))
    severity: Severity = "error" if message.level == "ERROR" and not is_excused else "warning"
    said = context.redactor.text(" ".join(message.text.split())).rstrip(".")
    summary = f"helm lint reports a problem in {file or 'the chart'}: {said}."
    fix = Fix(f"Correct {file or 'the chart'}.")
    return Finding("helm-lint", severity, chart_ref(chart), summary, fix, source=Source(file) if file else None)


def _ref(item: RenderedObject) -> ObjectRef:
    return ObjectRef.of(item.obj) if item.kind and item.name else ObjectRef("File", item.template)


def _incomplete_objects(release: RenderedRelease) -> Iterator[Finding]:
    for item in (*release.crds, *release.objects):
        name = item.name or dig(item.obj, "metadata", "generateName")
        fields = {"apiVersion": item.api_version, "kind": item.kind, "metadata.name": name}
        if missing := " and ".join(field for field, value in fields.items() if not value):
            summary = f"A document in {item.template} has no {missing}."
            fix = Fix(f"Add {missing}; in a template, a '-}}}}' may have joined it to the comment above.")
            yield Finding("object-incomplete", "error", _ref(item), summary, fix, source=Source(item.template))


def _duplicate_keys(release: RenderedRelease) -> Iterator[Finding]:
    for item in (*release.crds, *release.objects):
        if keys := ", ".join(dict.fromkeys(item.duplicate_keys)):
            summary = f"{item.kind} {item.name} has the key {keys} twice in one mapping, so the first is lost."
            fix = Fix("Write each key once; stricter tools, such as kustomize and Flux, refuse the object.")
            yield Finding("duplicate-key", "warning", _ref(item), summary, fix, source=Source(item.template))


def _duplicate_objects(release: RenderedRelease, fatal: bool) -> Iterator[Finding]:
    copies = defaultdict(list)
    for item in release.resources:
        copies[group_of(item.api_version), item.kind, item.namespace or release.namespace, item.name].append(item)
    for first, *others in copies.values():
        if others and first.name:
            places = " and ".join(dict.fromkeys(item.template for item in (first, *others)))
            effect = "the install fails with 'already exists'" if fatal else "one overwrites the other"
            summary = f"{first.kind} {first.name} is defined {len(others) + 1} times, in {places}: {effect}."
            differ = any(item.obj != first.obj for item in others)
            severity: Severity = "error" if fatal or differ else "warning"
            fix, source = Fix("Remove or rename the copies."), Source(others[-1].template)
            yield Finding("duplicate-object", severity, _ref(first), summary, fix, source=source)
