# SPDX-License-Identifier: GPL-3.0-or-later
"""Uninstalling a release and listing what it leaves behind. For a throwaway release, that is then removed too."""

from __future__ import annotations

import functools
from dataclasses import replace

from .._base.findings import Finding, Fix, Gap, ObjectRef, Severity, Source
from .._base.objects import Object, dig, group_of, is_terminating, name_of, namespace_of, pod_template, uid_of
from .._clients.helm.history import Revision
from .._clients.helm.rendered import RenderedObject, RenderedRelease, is_kept
from .._clients.kube.nodes import NO_NODES
from .._diagnose.contents import why_it_must_stay
from .._judge.ownership import HOLDERS, why_not_ours
from .._judge.wording import counted, kubectl
from .deletion import delete_and_wait, reserve_for_quick_stop, stop_quickly, wait_until_gone
from .labels import REVISION, USE, is_throwaway, made_by_us
from .namespace import MADE_FOR, delete_namespace, left_for_others, make_namespace_lasting, remove_namespace
from .objects import PVC, ReleaseObjects, backends_of, helm_owner, pods_of
from .record import ReleaseRecord
from .release import Release
from .safeguards import installed_revisions, origin_by_annotation, refuse_hooks, why_crd_is_needed
from .sharing import hand_over_objects, other_user, still_used_by, trial_record
from .stage import StageReport


def remove_release(
    release: Release, *, throwaway: bool, whole: bool = True, crds: tuple[RenderedObject, ...] = ()
) -> StageReport:
    """Without `whole`, the prerequisites and the namespace stay for a fresh install."""
    if not throwaway:
        make_lasting(release)
    history = release.history()
    record = ReleaseRecord.read(release) if throwaway else None
    cluster_ends = whole and throwaway and release.context.options.cluster_is_throwaway
    report = StageReport("there is no release")
    if history:
        release.context.changed = True
        report = _uninstall(release, history[-1], replace(history[-1].content, crds=crds), record, whole)
    elif record:  # an earlier run may have been killed between Helm's uninstall and this
        stop_quickly(release, record.as_owner)
    if not throwaway or cluster_ends or release.history():
        return report
    if record:
        _remove_recorded(release, record.chart, record, report)
    if whole:
        _end_trial(release, record, report)
    return report


def make_lasting(release: Release) -> None:
    """Turns a trial's release into the user's, with its prerequisites. No later run cleans up after it."""
    history, record = release.history(), ReleaseRecord.read(release)
    if is_throwaway(history):
        history[-1].add_labels(release.client, {USE: "lasting", REVISION: str(history[-1].number)})
    if record:
        for ref in record.prerequisites:
            make_lasting(release.sibling(ref.name, ref.namespace))
        make_namespace_lasting(release)
        ReleaseRecord.discard(release)
        release.context.changed = True


def spare_data_of_kept_release(release: Release) -> list[Finding]:
    """For a release that has no history. If it was kept, someone has uninstalled it with Helm.

    Its history is gone, so nothing shows whether they had taken it over. If data is left, it is treated as theirs.
    """
    record = ReleaseRecord.read(release)
    data = _data_of(release, record) if record and record.kept and record.chart.objects else []
    if data and not release.context.check_mode:
        make_lasting(release)
    reason = f"the kept release {release.name} was uninstalled with Helm, and may have been in real use"
    return [left_for_others(obj, reason) for obj in data]


def _data_of(release: Release, record: ReleaseRecord) -> list[Object]:
    existing = _ours(release, record.chart | record.manifests, record, StageReport())
    data = [obj for obj in existing if (obj["kind"] == PVC or is_kept(obj)) and not is_terminating(obj)]
    for other in (release.sibling(ref.name, ref.namespace) for ref in record.prerequisites):
        if its_record := ReleaseRecord.read(other):
            data += _data_of(other, replace(its_record, prerequisites=[]))
    return data


def _uninstall(
    release: Release, last: Revision, content: RenderedRelease, record: ReleaseRecord | None, whole: bool
) -> StageReport:
    report = StageReport("uninstalled")
    refused = refuse_hooks(release, content, "delete", record)
    if refused and not record:
        return refused
    objects, holders = _hide_from_helm(release, last, record, report)
    pods = pods_of(release.cluster, objects, report.gaps)
    may_hurry = record and not _acts_while_stopping(content)
    if record and may_hurry:
        reserve_for_quick_stop(release, pods, record.as_owner)
    if failure := refused or _run_helm(release, last, bool(record), report):
        report = failure.absorb(report)
        if not record:
            for revision in release.history()[-1:]:
                revision.restore(release.client, last, "manifest")
            return report
        release.run("uninstall", ["--no-hooks"])
    if record:
        stop_quickly(release, record.as_owner)
    if may_hurry and whole and release.context.options.cluster_is_throwaway:
        pods = [pod for pod in pods if dig(pod, "metadata", "finalizers")]
    remaining = wait_until_gone(release, [*objects, *pods], report.gaps)

    expected = record or ReleaseRecord(chart=ReleaseObjects.of(release.cluster, content))
    accounted = set(map(uid_of, [*remaining, *holders]))
    left = [obj for obj in _ours(release, expected.chart, expected, report) if uid_of(obj) not in accounted]
    # A plain helm uninstall would have deleted these together with their namespace.
    namespaces = {name_of(obj) for obj in holders if obj["kind"] == "Namespace"}
    leftovers = [obj for obj in left if namespace_of(obj) not in namespaces and not is_terminating(obj)]
    findings = [*map(_stuck, remaining), *_list_leftovers(content, leftovers, report)]
    report.findings += findings
    if findings:
        report.summary += f"; {counted(len(findings), 'object')} left behind"
    if not record:
        hooks = [uid_of(obj) for obj in left if obj["kind"] != PVC and not is_kept(obj)]
        _delete_holders(release, holders, hooks, report, with_own_namespace=whole)
    return report


def _hide_from_helm(
    release: Release, last: Revision, record: ReleaseRecord | None, report: StageReport
) -> tuple[list[Object], list[Object]]:
    """Returns the objects that Helm will delete, and our Namespaces and CRDs, which we delete after a look inside."""
    objects: list[Object] = []
    holders: list[Object] = []
    hidden = []
    going = [item for item in last.content.resources if not is_kept(item.obj)]
    for item, obj in release.cluster.live(going, release.namespace, report.gaps):
        origin = record.origin_of(release, obj) if record else origin_by_annotation(release, obj)
        reason = why_not_ours(origin)
        if reason or item.kind in HOLDERS:
            hidden.append(item)
        if not reason:
            (holders if item.kind in HOLDERS else objects).append(obj)
        elif last.status == "deployed":  # after a failed install it is no surprise that the object is not ours
            report.findings.append(left_for_others(obj, reason))
    if hidden:
        last.forget(release.client, hidden)
    return objects, holders


def _acts_while_stopping(content: RenderedRelease) -> bool:
    """A pod with API permissions may clean up on SIGTERM, and a post-delete hook may wait for the pods to stop."""
    return any(item.kind.endswith("RoleBinding") for item in content.resources) or bool(content.hooks("post-delete"))


def _run_helm(release: Release, last: Revision, throwaway: bool, report: StageReport) -> StageReport | None:
    """Returns the failure, if it fails."""
    hooks = [*last.content.hooks("pre-delete"), *last.content.hooks("post-delete")]
    # The delete hooks of such a release would wait for workloads that never ran.
    first_install_failed = last.number == 1 and made_by_us(last) and (last.pending or last.status == "failed")
    no_pods = any(pod_template(item.obj) for item in hooks) and release.cluster.may_skip_hooks(throwaway)
    if no_pods:
        report.gaps.append(Gap(f"the delete hooks of release {release.name}", NO_NODES))
    scope = release.scope(release.cluster.refs(hooks, release.namespace), whole=not hooks)
    flags = ["--no-hooks"] if first_install_failed or no_pods else []
    attempt = release.run("uninstall", flags, watch=scope if hooks else None)
    return None if attempt.outcome.ok else release.explain(attempt, "uninstall-failed", "uninstall", scope)


def _end_trial(release: Release, record: ReleaseRecord | None, report: StageReport) -> None:
    if record:
        for ref in reversed(record.prerequisites):
            report.absorb(_remove_prerequisite(release.sibling(ref.name, ref.namespace), release))
        report.findings += hand_over_objects(release, _ours(release, record.manifests, record, StageReport()))
        _remove_recorded(release, record.manifests, record, report)
        if _stuck_in(report):  # the namespace would never finish terminating, and the next run needs the record
            return
        release.context.changed = True
        ReleaseRecord.discard(release)
    _add_outcome(report, remove_namespace(release))


def _remove_prerequisite(release: Release, owner: Release) -> StageReport:
    """Its leftovers are removed without a finding, because they are not the fault of the chart under test."""
    history = release.locked_history()
    if history and not is_throwaway(history):
        return StageReport()
    if history and (heir := other_user(owner, ReleaseRecord.config_map(release))):
        if not (record := trial_record(heir)):
            make_lasting(release)
        elif release.ref not in record.prerequisites:
            record.prerequisites.insert(0, release.ref)
            record.write(heir)
        return StageReport(findings=[left_for_others(release.ref, still_used_by(heir))])
    removal = remove_release(release, throwaway=True)
    findings = [item for item in removal.findings if item.severity == "error" or item.code == "left-for-others"]
    return StageReport(findings=findings, gaps=removal.gaps)


def _ours(release: Release, objects: ReleaseObjects, record: ReleaseRecord, report: StageReport) -> list[Object]:
    existing = objects.existing(release.cluster, report.gaps)
    return [obj for obj in existing if not why_not_ours(record.origin_of(release, obj))]


def _remove_recorded(release: Release, objects: ReleaseObjects, record: ReleaseRecord, report: StageReport) -> None:
    ours = _ours(release, objects, record, report)
    going = [obj for obj in ours if ObjectRef.of(obj) not in _stuck_in(report)]
    ordinary = [obj for obj in going if obj["kind"] not in HOLDERS]
    release.context.changed |= bool(going)
    report.findings += map(_stuck, delete_and_wait(release, ordinary, report.gaps))
    staying = _delete_holders(release, [obj for obj in going if obj["kind"] in HOLDERS], [], report)
    for obj in staying:
        if helm_owner(obj):  # without this annotation the next trial would refuse to adopt it
            change = {"metadata": {"annotations": {MADE_FOR: release.name}}}
            release.client.patch(release.client.resource_of(obj), name_of(obj), None, change)
    removed = ([ObjectRef.of(obj)] for obj in going if obj not in staying)
    report.add_table("Removed by the clean-up", ("Object",), removed)


def _delete_holders(
    release: Release, holders: list[Object], ours: list[str], report: StageReport, with_own_namespace: bool = False
) -> list[Object]:
    """Returns the Namespaces and CRDs that stay, because they hold objects of others."""
    own = [obj for obj in holders if (obj["kind"], name_of(obj)) == ("Namespace", release.namespace)]
    going, staying = [], []
    installed = functools.cache(lambda: installed_revisions(release))
    for obj in (obj for obj in holders if obj not in own):
        if reason := why_it_must_stay(release.client, obj, ours) or why_crd_is_needed(release, obj, installed):
            report.findings.append(left_for_others(obj, reason))
            staying.append(obj)
        else:
            going.append(obj)
    report.findings += map(_stuck, delete_and_wait(release, going, report.gaps))
    if own and with_own_namespace:
        _add_outcome(report, delete_namespace(release, own[0], ours))
    return staying


def _add_outcome(report: StageReport, outcome: StageReport) -> None:
    report.absorb(outcome).summary = "; ".join(filter(None, (report.summary, outcome.summary)))


def _stuck_in(report: StageReport) -> set[ObjectRef]:
    return {finding.object for finding in report.findings if finding.code == "uninstall-stuck"}


def _list_leftovers(content: RenderedRelease, objects: list[Object], report: StageReport) -> list[Finding]:
    """An object that the chart keeps on purpose is listed, and is not a finding."""
    report.add_table("Kept on purpose", ("Object",), ([ObjectRef.of(obj)] for obj in objects if is_kept(obj)))
    findings = [_leftover(obj, content) for obj in objects if not is_kept(obj)]
    report.add_table("Left behind", ("Object", "Why"), ((finding.object, finding.summary) for finding in findings))
    return findings


def _leftover(obj: Object, content: RenderedRelease) -> Finding:
    ref = ObjectRef.of(obj)
    item = next((item for item in content.objects if (item.kind, item.name) == (ref.kind, name_of(obj))), None)
    severity: Severity = "warning"
    if item and item.hooks:
        why, advice = "Helm does not track hooks", "Add hook-succeeded to its helm.sh/hook-delete-policy."
    elif ref.kind == PVC:
        why = "a StatefulSet keeps its PersistentVolumeClaims"
        advice = "Delete it, or set persistentVolumeClaimRetentionPolicy."
    elif ref.kind == "CustomResourceDefinition":
        severity, why, advice = "info", "Helm never removes what is in crds/", "Delete it once nothing uses it."
    elif backends_of(obj):
        why, advice = "the API server still calls its Service, which is gone", "Remove it in a pre-delete hook."
    else:
        why, advice = "Helm did not remove it", "Delete it."
    summary = f"{ref.kind} {ref.name} is left behind by the uninstall: {why}."
    source = Source(item.template) if item else None
    return Finding("uninstall-leftover", severity, ref, summary, Fix(advice, (_kubectl(ref, "delete"),)), source=source)


def _stuck(obj: Object) -> Finding:
    ref, finalizers = ObjectRef.of(obj), dig(obj, "metadata", "finalizers")
    if finalizers and is_terminating(obj):
        summary = f"{ref.kind} {ref.name} does not go away: nothing removes its finalizer {', '.join(finalizers)}."
        command = _kubectl(ref, "patch", "--type=merge", "-p", '{"metadata":{"finalizers":null}}')
        advice = "Delete it in a pre-delete hook, while its controller runs. The command skips the finalizer's work."
        return Finding("uninstall-stuck", "error", ref, summary, Fix(advice, (command,)))
    fix = Fix("Look at its events; raise timeout if it is only slow.", (_kubectl(ref, "describe"),))
    return Finding("uninstall-stuck", "error", ref, f"{ref.kind} {ref.name} is still there after the uninstall.", fix)


def _kubectl(ref: ObjectRef, verb: str, *more: str) -> str:
    kind = ".".join(filter(None, (ref.kind.lower(), group_of(ref.api_version))))
    return kubectl(ref.namespace, verb, kind, ref.name, *more)
