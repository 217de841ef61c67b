# SPDX-License-Identifier: GPL-3.0-or-later
"""Charts and manifests that are installed before the release. One that someone else installed is used as it is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._base.findings import ObjectRef
from .._base.objects import Object, annotations_of, labels_of, mapping
from .._clients.helm.history import Revision
from .._clients.helm.rendered import RenderedObject
from .chart import Chart
from .health import not_deployed
from .install import converge
from .labels import PREREQUISITE, Use, is_throwaway, made_by_us, use_of
from .namespace import prepare_namespace
from .objects import ReleaseObjects
from .readiness import wait_until_ready
from .record import NEEDED_BY, ReleaseRecord
from .release import Release
from .stage import StageReport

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
    if not history or use_of(history) == "trial":  # another trial would remove it while this one needs it
        history = other.locked_history()
    record = (ReleaseRecord.read(release) or ReleaseRecord(kept=use == "kept")) if use != "lasting" else None
    if record:
        ours = other.ref in record.prerequisites and is_throwaway(history)
    else:  # an upgrade would reset the values of a release that the user installed or changed
        ours = bool(history) and made_by_us(history[-1]) and history[-1].labels.get(PREREQUISITE) == "true"
    if history and not ours:
        return _use_as_it_is(other, history)
    if record and other.ref not in record.prerequisites and not release.context.check_mode:
        record.prerequisites.append(other.ref)
        record.write(release)
    report = converge(other, chart, use)
    return report if report.broken or report.skipped else report.absorb(wait_until_ready(other, chart.rendered))


def _use_as_it_is(release: Release, history: list[Revision]) -> StageReport:
    if history[-1].status != "deployed":
        return not_deployed(release, history)
    report = StageReport() if release.context.check_mode else wait_until_ready(release, history[-1].content)
    report.summary = "was there before; left as it is"
    return report


def _apply_manifests(release: Release, chart: Chart, use: Use) -> StageReport:
    context, content, needed_by = release.context, chart.rendered, f"{release.namespace}/{release.name}"
    namespace = content.namespace if chart.options.namespace_given else release.namespace
    report, applied = StageReport(), 0
    for first in (True, False):  # the kinds and namespaces of the rest must exist before they can be looked up
        items = [item for item in content.objects if (item.kind in _FIRST) == first and item.name]
        refs = release.cluster.refs(items, namespace)
        live = release.cluster.find(refs)
        annotated = {ref: _annotated(item, ref, needed_by) for item, ref in zip(items, refs)}
        due = [obj for ref, obj in annotated.items() if _is_due(release, obj, live.get(ref))]
        applied += len(due)
        context.changed |= bool(due)
        if context.check_mode or not items:
            continue
        if use != "lasting":
            record = ReleaseRecord.read(release) or ReleaseRecord(kept=use == "kept")
            report.gaps += record.add(release, ReleaseObjects(set(refs)), prerequisite=True)
            record.write(release)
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


def _annotated(item: RenderedObject, ref: ObjectRef, needed_by: str) -> Object:
    annotations = {**annotations_of(item.obj), NEEDED_BY: needed_by}
    place = {"namespace": ref.namespace} if ref.namespace else {}
    return {**item.obj, "metadata": {**mapping(item.obj, "metadata"), **place, "annotations": annotations}}
