# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping Helm from destroying objects that are not ours.

Helm deletes or overwrites an object that has the name of a hook, without checking who owns it. It adopts an object
that carries the release's annotations. It deletes a Namespace or a CRD together with all that it holds.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable

from .._base.errors import SeatrialError
from .._base.findings import Finding, Fix, ObjectRef, Source
from .._base.helm_metadata import HOOK
from .._base.objects import Object, annotations_of, dig, each, epoch, is_terminating, name_of, namespace_of, uid_of
from .._clients.helm.history import Revision, revisions_in
from .._clients.helm.rendered import RenderedObject, RenderedRelease, is_kept
from .._clients.kube.discovery import CRDS
from .._clients.kube.errors import ApiError
from .._diagnose.contents import read_contents
from .._judge.ownership import HOLDERS, Origin, why_holder_stays, why_not_ours
from .cluster import identity
from .namespace import left_for_others, trial_namespace
from .objects import ReleaseObjects, helm_owner
from .record import ReleaseRecord
from .release import Release
from .stage import StageReport


def refuse_hooks(
    release: Release, content: RenderedRelease, verb: str, record: ReleaseRecord | None
) -> StageReport | None:
    """A failure if a hook of install, upgrade, rollback, delete or test would destroy someone else's object.

    `record` is None for a lasting release. Only there can the user allow it, with a waiver.
    """
    if release.flags.disable_hook and verb != "test":
        return None
    events = {verb, f"pre-{verb}", f"post-{verb}"}
    hooks = [item for item in content.objects if events & set(item.hooks) and _replaces(release, item)]
    findings = []
    for item, obj in release.cluster.live(hooks, release.namespace):
        origin = record.origin_of(release, obj) if record else _origin_of_lasting_hook(release, obj)
        reason = why_not_ours(origin) or _why_holder_stays(release, obj)
        if reason and not is_terminating(obj):
            summary = (
                f"{item.kind} {item.name} already exists, and Helm would replace it with the chart's "
                f"{', '.join(item.hooks)} hook of the same name. It is left alone, because {reason}."
            )
            fix = Fix("Give the hook another name, or switch it off. If nothing needs the object, delete it.")
            ref, source = ObjectRef.of(obj), Source(item.template)
            findings.append(Finding("hook-replaces-object", "error", ref, summary, fix, source=source))
    standing = findings if record else release.context.options.waivers.standing(findings)
    return StageReport.failure("refused", findings) if standing else None


def refuse_adoption(release: Release, content: RenderedRelease, record: ReleaseRecord) -> StageReport | None:
    """A failure if a throwaway release would take over an existing object, and so change it and later delete it."""
    cluster, findings = release.cluster, []
    ordinary = ReleaseObjects(set(), ReleaseObjects.of(cluster, content).pvcs).existing(cluster, [])
    ordinary += [obj for _, obj in cluster.live(content.resources, release.namespace)]
    for obj in ordinary:
        if (obj["kind"], name_of(obj)) == ("Namespace", release.namespace):
            origin = Origin(recorded=bool(trial_namespace(release)))
        else:
            origin = record.origin_of(release, obj)
        if (reason := why_not_ours(origin)) and not is_terminating(obj):
            summary = (
                f"{obj['kind']} {name_of(obj)} already exists, and the trial would take it over. "
                f"It is left alone, because {reason}."
            )
            fix = Fix("Choose another release_name or release_namespace. If nothing needs the object, delete it.")
            findings.append(Finding("helm-object-not-owned", "error", ObjectRef.of(obj), summary, fix))
    return StageReport.failure("refused", findings) if findings else None


def protect_dropped(release: Release, current: Revision, target: RenderedRelease) -> list[Finding]:
    """An upgrade or a rollback deletes what the target lacks, also if it belongs to others by now or holds theirs."""
    wanted = set(map(identity, release.cluster.refs(target.resources, release.namespace)))
    named = [item for item in current.content.resources if item.name and not is_kept(item.obj)]
    refs = release.cluster.refs(named, release.namespace)
    dropped = [item for item, ref in zip(named, refs) if identity(ref) not in wanted]
    staying = []
    for item, obj in release.cluster.live(dropped, release.namespace):
        own = "it holds the release" if item == current.content.own_namespace else None
        if reason := own or why_not_ours(origin_by_annotation(release, obj)) or _why_holder_stays(release, obj):
            staying.append((item, left_for_others(obj, reason)))
    if staying:
        current.forget(release.client, [item for item, _ in staying])
    return [finding for _, finding in staying]


def origin_by_annotation(release: Release, obj: Object) -> Origin:
    """For an ordinary object, on which Helm writes the name of its release."""
    owner = helm_owner(obj)
    other = f"release {owner.namespace}/{owner.name}" if owner and owner != release.ref else ""
    return Origin(recorded=bool(owner), other_owner=other)


def installed_revisions(release: Release) -> list[Revision]:
    """Of every release in the cluster."""
    try:
        return revisions_in(release.client, None, "status in (deployed,pending-install,pending-upgrade)")
    except SeatrialError:
        return []  # the look at a CRD's objects is then all that we have


def why_crd_is_needed(release: Release, obj: Object, installed: Callable[[], list[Revision]]) -> str | None:
    """Helm skips a CRD in crds/ that exists, so a release that came later relies on ours, even with no objects yet."""
    if obj["kind"] != CRDS.kind:
        return None
    created = epoch(dig(obj, "metadata", "creationTimestamp")) or 0
    for revision in installed():
        with contextlib.suppress(SeatrialError):  # a damaged record must not hide the others
            if revision.release != release.ref and revision.created >= created and revision.has_crd(name_of(obj)):
                return f"release {revision.release.namespace}/{revision.release.name} has it in its crds/ too"
    return None


def _replaces(release: Release, hook: RenderedObject) -> bool:
    """Where Helm does not delete the object first, Helm 3 fails to create the hook and Helm 4 overwrites the object."""
    deletes = "before-hook-creation" in hook.delete_policies and hook.kind != CRDS.kind
    return deletes or release.context.helm.major > 3


def _why_holder_stays(release: Release, obj: Object) -> str | None:
    if obj["kind"] not in HOLDERS:
        return None
    contents = read_contents(release.client, obj)
    hooks = {key for revision in release.history() for key in revision.hook_runs()}
    ours = [
        uid_of(item)
        for item in contents.objects
        if helm_owner(item) == release.ref or (HOOK in annotations_of(item) and (item["kind"], name_of(item)) in hooks)
    ]
    return why_holder_stays(contents, ours)


def _origin_of_lasting_hook(release: Release, obj: Object) -> Origin:
    """Here Helm's own records tell who ran the hook."""
    if helm_owner(obj):
        return origin_by_annotation(release, obj)
    if HOOK not in annotations_of(obj):
        return Origin(recorded=False, existed_before=True)
    if _release_that_ran(release, obj, release.history()):
        return Origin(recorded=True)
    try:
        nearby = release.namespace if namespace_of(obj) == release.namespace else None
        other = _release_that_ran(release, obj, revisions_in(release.client, nearby))
    except ApiError:
        return Origin(recorded=False)
    # An uninstall leaves hooks behind, and a new install of the chart must be able to run them again.
    managers = [str(entry.get("manager")) for entry in each(obj, "metadata", "managedFields")]
    by_helm = any("helm" in name or name == os.path.basename(release.context.helm.binary) for name in managers)
    return Origin(recorded=by_helm, other_owner=other)


def _release_that_ran(release: Release, hook: Object, revisions: Iterable[Revision]) -> str:
    wanted = identity(ObjectRef.of(hook))
    for revision in revisions:
        if (wanted.kind, wanted.name) in revision.hook_runs():
            content = revision.content
            if wanted in map(identity, release.cluster.refs(content.objects, content.namespace)):
                return f"release {content.namespace}/{content.name}"
    return ""
