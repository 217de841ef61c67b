# SPDX-License-Identifier: GPL-3.0-or-later
"""Charts and manifests that go in before the release. One that somebody else has put there is used as it is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._base.findings import ObjectRef
from .._base.objects import Object, annotations_of, labels_of, mapping
from .._clients.helm.rendered import RenderedObject
from .chart import Chart
from .install import converge
from .labels import PREREQUISITE, Use, use_of
from .namespace import prepare_namespace
from .objects import ReleaseObjects
from .readiness import wait_until_ready
from .record import ReleaseRecord
from .release import Release
from .stage import StageReport

NEEDED_BY = "seatrial.k8s/prerequisite-of"
_FIRST = ("Namespace", "CustomResourceDefinition")


def install_prerequisites(release: Release, chart: Chart, prerequisites: Sequence[Chart], use: Use) -> StageReport:
    report, rows = StageReport(), []
    if prerequisites and not release.context.check_mode:
        prepare_namespace(release, chart.rendered, throwaway=use != "lasting")
    for prerequisite in prerequisites:
        step = (_apply_manifests if prerequisite.plain else _install_chart)(release, prerequisite, use)
        rows.append((prerequisite.options.name, step.summary))
        report.absorb(step)
        if step.status(release.context.options.waivers) == "failed":
            report.summary, report.broken = f"prerequisite {prerequisite.options.name} failed", True
            break
    report.add_table("Prerequisites", ("Name", "Result"), rows)
    release.client.discovery(refresh=bool(prerequisites))
    return report


def _install_chart(release: Release, chart: Chart, use: Use) -> StageReport:
    other = release.sibling(chart.options.name, chart.namespace)
    other.is_prerequisite = True
    history = other.history()
    record = (ReleaseRecord.read(release) or ReleaseRecord(kept=use == "kept")) if use != "lasting" else None
    # One that chart_install put there in its own right has values that we would reset.
    came_as_one = use_of(history) == "lasting" and history[-1].labels.get(PREREQUISITE) == "true"
    ours = other.ref in record.prerequisites if record else came_as_one
    if history and not ours:
        report = StageReport() if release.context.check_mode else wait_until_ready(other, history[-1].content)
        report.summary = "was there before; left as it is"
        return report
    if record and not ours and not release.context.check_mode:
        record.prerequisites.append(other.ref)
        record.write(release)
    report = converge(other, chart, use)
    return report if report.broken or report.skipped else report.absorb(wait_until_ready(other, chart.rendered))


def _apply_manifests(release: Release, chart: Chart, use: Use) -> StageReport:
    context, content, mark = release.context, chart.rendered, f"{release.namespace}/{release.name}"
    namespace = content.namespace if chart.options.namespace_given else release.namespace
    report, applied = StageReport(), 0
    for first in (True, False):  # the kinds and namespaces of the rest must exist before they can be looked up
        items = [item for item in content.objects if (item.kind in _FIRST) == first and item.name]
        refs = release.cluster.refs(items, namespace)
        live = release.cluster.find(refs)
        marked = {ref: _marked(item, ref, mark) for item, ref in zip(items, refs)}
        due = [obj for ref, obj in marked.items() if _is_due(release, obj, live.get(ref))]
        applied += len(due)
        context.changed |= bool(due)
        if context.check_mode or not items:
            continue
        if use != "lasting":
            record = ReleaseRecord.read(release) or ReleaseRecord(kept=use == "kept")
            report.gaps += record.extend(release, ReleaseObjects(set(refs)), prerequisite=True)
        for obj in due:
            release.client.apply(obj)
        report.absorb(
            wait_until_ready(release, replace(content, namespace=namespace, objects=tuple(items)), whole=False)
        )
        release.client.discovery(refresh=True)
    report.summary = f"{applied} of {len(content.objects)} objects {'to apply' if context.check_mode else 'applied'}"
    return report


def _is_due(release: Release, wanted: Object, live: Object | None) -> bool:
    if live is None:
        return True
    if annotations_of(live).get(NEEDED_BY) != annotations_of(wanted)[NEEDED_BY]:
        return False
    after = release.client.apply(wanted, dry_run=True)
    return any(_content(after, part) != _content(live, part) for part in {*after, *live} - {"status"})


def _content(obj: Object, part: str) -> object:
    return (labels_of(obj), annotations_of(obj)) if part == "metadata" else obj.get(part)


def _marked(item: RenderedObject, ref: ObjectRef, mark: str) -> Object:
    annotations = {**annotations_of(item.obj), NEEDED_BY: mark}
    place = {"namespace": ref.namespace} if ref.namespace else {}
    return {**item.obj, "metadata": {**mapping(item.obj, "metadata"), **place, "annotations": annotations}}
