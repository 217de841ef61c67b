# SPDX-License-Identifier: GPL-3.0-or-later
"""Charts and manifests that are installed before the release. One that someone else installed is used as it is."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from .._base.errors import SeatrialError
from .._base.findings import ObjectRef
from .._base.objects import Object, annotations_of, labels_of, mapping
from .._clients.helm.history import Revision
from .._clients.helm.rendered import RenderedObject
from .._clients.kube.errors import ApiError
from .._judge.ownership import HOLDERS
from .chart import Chart
from .health import not_deployed
from .install import converge
from .labels import PREREQUISITE, Use, is_throwaway, made_by_us
from .namespace import prepare_namespace
from .objects import ReleaseObjects
from .readiness import wait_until_ready
from .record import NEEDED_BY, ReleaseRecord, needed_by
from .release import Release
from .sharing import note_use, other_user
from .stage import StageReport


def locks_for(release: Release, prerequisites: Sequence[Chart], use: Use) -> Iterator[ObjectRef]:
    """The locks that installing and removing the prerequisites will take, as far as the cluster shows them now."""
    with contextlib.suppress(SeatrialError):  # the stage that meets the error reports it
        yield from (ReleaseRecord.read(release) or ReleaseRecord()).prerequisites
        for chart in prerequisites:
            if chart.plain:
                yield from _locks_for_manifests(release, chart)
                continue
            other = release.sibling(chart.options.name, chart.namespace)
            history = other.history()
            if not history or is_throwaway(history) or (use == "lasting" and _is_our_prerequisite(history)):
                yield other.ref


def _locks_for_manifests(release: Release, chart: Chart) -> Iterator[ObjectRef]:
    refs = release.cluster.refs(chart.rendered.objects, _namespace_of_manifests(release, chart))
    live = release.cluster.find(refs)
    owners = {owner for obj in live.values() if (owner := needed_by(obj))}
    trials = [owner for owner in owners if ReleaseRecord.read(release.sibling(owner.name, owner.namespace))]
    yield from trials
    if trials or set(refs) - set(live):  # until they exist, no release's lock stands for them
        yield ObjectRef("prerequisite", str(min(refs, key=lambda ref: (ref.namespace, ref.kind, ref.name))))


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
    if not history or is_throwaway(history):  # another trial would remove it while this one needs it
        history = other.locked_history()
    record = (ReleaseRecord.read(release) or ReleaseRecord(kept=use == "kept")) if use != "lasting" else None
    its_record = ReleaseRecord.config_map(other) if record and is_throwaway(history) else None
    if record:
        ours = other.ref in record.prerequisites and is_throwaway(history) and not other_user(release, its_record)
    else:  # an upgrade would reset the values of a release that the user installed or changed
        ours = _is_our_prerequisite(history)
    if history and not ours:
        note_use(release, its_record)
        return _use_as_it_is(other, history)
    if record and other.ref not in record.prerequisites and not release.context.check_mode:
        record.prerequisites.append(other.ref)
        record.write(release)
    report = converge(other, chart, use)
    return report if report.broken or report.skipped else report.absorb(wait_until_ready(other, chart.rendered))


def _is_our_prerequisite(history: list[Revision]) -> bool:
    return bool(history) and made_by_us(history[-1]) and history[-1].labels.get(PREREQUISITE) == "true"


def _use_as_it_is(release: Release, history: list[Revision]) -> StageReport:
    if history[-1].status != "deployed":
        return not_deployed(release, history)
    report = StageReport() if release.context.check_mode else wait_until_ready(release, history[-1].content)
    report.summary = "was there before; left as it is"
    return report


def _apply_manifests(release: Release, chart: Chart, use: Use) -> StageReport:
    context, content = release.context, chart.rendered
    namespace = _namespace_of_manifests(release, chart)
    report, applied = StageReport(), 0
    for first in (True, False):  # the kinds and namespaces of the rest must exist before they can be looked up
        items = [item for item in content.objects if (item.kind in HOLDERS) == first and item.name]
        refs = release.cluster.refs(items, namespace)
        live, trials = _find_after_other_trials(release, refs)
        owners = {release.ref, *trials} if use == "lasting" else {release.ref}  # a trial must not remove them later
        wanted = {ref: _annotated(item, ref, release) for item, ref in zip(items, refs)}
        due = {ref: obj for ref, obj in wanted.items() if _is_due(release, obj, live.get(ref), owners)}
        applied += len(due)
        context.changed |= bool(due)
        if context.check_mode or not items:
            continue
        if use != "lasting":
            record = ReleaseRecord.read(release) or ReleaseRecord(kept=use == "kept")
            report.gaps += record.add(release, ReleaseObjects(set(refs)), prerequisite=True)
            record.write(release)
            for obj in (obj for obj in live.values() if needed_by(obj) in trials):
                note_use(release, obj)
        for ref, obj in due.items():
            if use != "trial" or ref in live:
                release.client.apply(obj)
            elif not _create(release, obj):
                return _apply_manifests(release, chart, use)  # another run was quicker, so this one waits for it
        report.absorb(
            wait_until_ready(release, replace(content, namespace=namespace, objects=tuple(items)), whole=False)
        )
        release.client.discovery(refresh=True)
    report.summary = f"{applied} of {len(content.objects)} objects {'to apply' if context.check_mode else 'applied'}"
    return report


def _namespace_of_manifests(release: Release, chart: Chart) -> str:
    return chart.namespace if chart.options.namespace_given else release.namespace


def _find_after_other_trials(release: Release, refs: list[ObjectRef]) -> tuple[dict[ObjectRef, Object], set[ObjectRef]]:
    """The objects that exist, and the other trial releases that they were applied for.

    Such a trial removes them when it ends. So this waits for its lock, which is then held until this run ends.
    """
    seen = {release.ref}
    trials: set[ObjectRef] = set()
    while True:
        live = release.cluster.find(refs)
        owners = {owner for obj in live.values() if (owner := needed_by(obj))} - seen
        if not owners:
            return live, trials
        seen |= owners
        for other in (release.sibling(ref.name, ref.namespace) for ref in sorted(owners)):
            if ReleaseRecord.read(other) and (not (history := other.locked_history()) or is_throwaway(history)):
                trials.add(other.ref)


def _create(release: Release, obj: Object) -> bool:
    """False if it exists. Of two runs that apply an object at the same moment, both would take it for their own."""
    try:
        release.client.create(obj)
    except ApiError as error:
        if error.status != 409 or not release.cluster.find([ObjectRef.of(obj)]):
            raise
        return False
    return True


def _is_due(release: Release, wanted: Object, live: Object | None, owners: set[ObjectRef]) -> bool:
    if live is None:
        return True
    if needed_by(live) not in owners:
        return False
    after = release.client.apply(wanted, dry_run=True)
    return any(_content(after, part) != _content(live, part) for part in {*after, *live} - {"status"})


def _content(obj: Object, part: str) -> object:
    return (labels_of(obj), annotations_of(obj)) if part == "metadata" else obj.get(part)


def _annotated(item: RenderedObject, ref: ObjectRef, release: Release) -> Object:
    annotations = {**annotations_of(item.obj), NEEDED_BY: f"{release.namespace}/{release.name}"}
    place = {"namespace": ref.namespace} if ref.namespace else {}
    return {**item.obj, "metadata": {**mapping(item.obj, "metadata"), **place, "annotations": annotations}}
