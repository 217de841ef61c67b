# SPDX-License-Identifier: GPL-3.0-or-later
"""Uninstalling a release, listing what it leaves, and for a trial removing that too."""

from __future__ import annotations

from dataclasses import replace

from .._base.findings import Gap, ObjectRef
from .._base.objects import Object, annotations_of, each, is_terminating, name_of, namespace_of, pod_template, uid_of
from .._clients.helm.history import Revision
from .._clients.helm.rendered import RenderedObject, is_kept
from .._clients.kube.discovery import Resource
from .cluster import NO_NODES
from .deletion import delete_and_wait, wait_until_gone
from .labels import made_by_us, use_of
from .leftovers import left_behind, stuck
from .namespace import prepare_namespace, remove_namespace, trial_namespace
from .objects import ReleaseObjects, pods_of
from .record import ReleaseRecord
from .release import Release
from .stage import StageReport, counted


def remove_release(
    release: Release, *, throwaway: bool, whole: bool = True, crds: tuple[RenderedObject, ...] = ()
) -> StageReport:
    """Without `whole`, the prerequisites and the namespace stay for a fresh install."""
    history = release.history()
    record = ReleaseRecord.read(release) if throwaway else None
    report = StageReport("there is no release")
    if history:
        release.context.changed = True
        report = _uninstall(release, history[-1], record, crds)
    if not throwaway or release.history():
        return report
    if record:
        _remove_traces(release, record.footprint, record, report)
    if whole:
        _end_trial(release, record, report)
    elif record and history and history[-1].content.own_namespace:  # Helm has deleted the record with it
        prepare_namespace(release, history[-1].content, throwaway=True)
        record.write(release)
    return report


def _uninstall(
    release: Release, last: Revision, record: ReleaseRecord | None, crds: tuple[RenderedObject, ...]
) -> StageReport:
    content, cluster = replace(last.content, crds=crds), release.cluster
    report = StageReport("uninstalled")
    going = [item for item in content.resources if not is_kept(item.obj) and item != content.own_namespace]
    live = cluster.find(cluster.refs(going, release.namespace), report.gaps).values()
    objects = [obj for obj in live if _release_of(obj) == release.ref]
    pods = pods_of(cluster, objects, report.gaps)
    if failure := _run_helm(release, last, report):
        report = failure.absorb(report)
        if not record:
            return report
        release.run("uninstall", ["--no-hooks"])
    remaining = wait_until_gone(release, [*objects, *pods], report.gaps)
    footprint = ReleaseObjects.of(cluster, content) | (record.footprint if record else ReleaseObjects())
    accounted = {*map(uid_of, remaining), *(record.spared if record else ())}
    traces = footprint.traces(cluster, report.gaps)
    left = [obj for obj in traces if uid_of(obj) not in accounted and not is_terminating(obj)]
    findings = [*map(stuck, remaining), *left_behind(content, left, report)]
    report.findings += findings
    report.summary += f"; {counted(len(findings), 'object')} left behind" if findings else ""
    return report


def _run_helm(release: Release, last: Revision, report: StageReport) -> StageReport | None:
    """The failure, if it fails."""
    hooks = [*last.content.hooks("pre-delete"), *last.content.hooks("post-delete")]
    # The hooks of a release that never stood would wait for what is not there.
    never_stood = last.number == 1 and made_by_us(last) and (last.pending or last.status == "failed")
    no_pods = not release.cluster.runs_pods and any(pod_template(item.obj) for item in hooks)
    if no_pods:
        report.gaps.append(Gap(f"the delete hooks of release {release.name}", NO_NODES))
    scope = release.scope(release.cluster.refs(hooks, release.namespace), whole=not hooks)
    attempt = release.run("uninstall", ["--no-hooks"] if never_stood or no_pods else [], watch=scope if hooks else None)
    # Helm also exits with 1 when it has deleted the namespace that holds its record.
    lost_record = last.content.own_namespace and "not found" in attempt.outcome.error
    if attempt.outcome.ok or (lost_record and not release.history()):
        return None
    return release.explain(attempt, "uninstall-failed", "uninstall", scope)


def _end_trial(release: Release, record: ReleaseRecord | None, report: StageReport) -> None:
    if record:
        _remove_prerequisites(release, record, report)
        _remove_traces(release, record.manifests, record, report)
        if _stuck_in(report):  # the namespace would never finish terminating, and the next run needs the record
            return
        release.context.changed = True
        ReleaseRecord.discard(release)
    report.summary = "; ".join(filter(None, (report.summary, remove_namespace(release))))


def _remove_prerequisites(release: Release, record: ReleaseRecord, report: StageReport) -> None:
    """What they leave behind is removed, and is not the concern of the chart under test."""
    for ref in reversed(record.prerequisites):
        other = release.sibling(ref.name, ref.namespace)
        history = other.locked_history()
        if not history or use_of(history) in ("trial", "kept"):
            findings = remove_release(other, throwaway=True).findings
            report.findings += [finding for finding in findings if finding.severity == "error"]


def _remove_traces(release: Release, footprint: ReleaseObjects, record: ReleaseRecord, report: StageReport) -> None:
    traces = footprint.traces(release.cluster, report.gaps)
    ours = [obj for obj in traces if uid_of(obj) not in record.spared and _release_of(obj) in (None, release.ref)]
    ours = [obj for obj in ours if not _others_need(release, obj, ours, report)]
    going = [obj for obj in ours if ObjectRef.of(obj) not in _stuck_in(report)]
    release.context.changed |= bool(going)
    report.findings += map(stuck, delete_and_wait(release, going, report.gaps))
    report.add_table("Removed by the clean-up", ("Object",), ([ObjectRef.of(obj)] for obj in going))


def _stuck_in(report: StageReport) -> set[ObjectRef]:
    return {finding.object for finding in report.findings if finding.code == "uninstall-stuck"}


def _others_need(release: Release, obj: Object, ours: list[Object], report: StageReport) -> bool:
    """Deleting a CRD would delete every object of its kind, whoever made it."""
    if obj["kind"] != "CustomResourceDefinition":
        return False
    spec = obj["spec"]
    version = next((version["name"] for version in each(spec, "versions") if version.get("served")), "v1")
    resource = Resource(f"{spec['group']}/{version}", spec["names"]["kind"], spec["names"]["plural"])
    unreadable: list[Gap] = []
    doomed = {release.namespace} if trial_namespace(release) else set()
    others = [
        item
        for item in release.cluster.every(resource, "", unreadable, metadata_only=True)
        if uid_of(item) not in map(uid_of, ours) and namespace_of(item) not in doomed and not is_terminating(item)
    ]
    if others or unreadable:
        users = ", ".join(map(name_of, others[:5])) or "we may not list them"
        report.add_text(f"CRD {name_of(obj)} stays", f"Others have objects of this kind: {users}")
    return bool(others or unreadable)


def _release_of(obj: Object) -> ObjectRef | None:
    name, namespace = (annotations_of(obj).get(f"meta.helm.sh/release-{key}") for key in ("name", "namespace"))
    return ObjectRef("HelmRelease", name, namespace or "") if name else None
