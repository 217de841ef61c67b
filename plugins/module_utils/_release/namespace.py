# SPDX-License-Identifier: GPL-3.0-or-later
"""The release's namespace. It is created when absent, and deleted only if a trial created it and nobody uses it."""

from __future__ import annotations

import os
from collections.abc import Collection

from .._base.findings import Finding, Fix, ObjectRef
from .._base.helm_metadata import MANAGED_BY, RELEASE_NAME, RELEASE_NAMESPACE
from .._base.objects import Object, annotations_of, is_terminating, labels_of, uid_of
from .._clients.helm.rendered import RenderedRelease
from .._clients.kube.discovery import NAMESPACES
from .._clients.kube.errors import ApiError
from .._clients.kube.namespaces import await_service_account, ensure_namespace
from .._diagnose.contents import why_it_must_stay
from .release import Release
from .stage import StageReport

MADE_FOR = "seatrial.k8s/made-for-trial"


def prepare_namespace(release: Release, content: RenderedRelease | None, throwaway: bool) -> None:
    """Helm needs the namespace for its record before it creates anything.

    So if the chart renders that namespace, it gets the label and the annotations by which Helm adopts it.
    """
    own = content.own_namespace if content else None
    labels = {MANAGED_BY: "Helm"} if own else {}
    annotations = {MADE_FOR: release.name} if throwaway else {}
    if own:
        annotations[RELEASE_NAME] = release.name
        annotations[RELEASE_NAMESPACE] = release.namespace
    try:
        created = ensure_namespace(release.client, release.namespace, labels, annotations, max(release.timeout, 60))
    except ApiError as error:
        if error.status != 403 or "cannot get" not in error.message:
            raise
        return  # a user who is confined to the namespace
    release.context.changed |= created
    if created and release.cluster.runs_pods:  # Helm does not try a refused Pod again
        await_service_account(release.client, release.namespace, release.timeout)
    if own and created:
        # The first hooks may need the chart's labels. Helm 4 can change them later only if it is their field manager.
        wanted = {"labels": {**labels_of(own.obj), **labels}, "annotations": annotations_of(own.obj)}
        stub = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": release.namespace, **wanted}}
        release.client.apply(stub, field_manager=os.path.basename(release.context.helm.binary))


def trial_namespace(release: Release) -> Object | None:
    """The namespace, if a trial of this release created it and it is not being deleted."""
    found = release.cluster.find([_ref(release)], gaps=[]).get(_ref(release))
    ours = found and annotations_of(found).get(MADE_FOR) == release.name and not is_terminating(found)
    return found if ours else None


def remove_namespace(release: Release) -> StageReport:
    """If a trial of this release created it."""
    found = trial_namespace(release)
    return delete_namespace(release, found) if found else StageReport()


def delete_namespace(release: Release, namespace: Object, ours: Collection[str] = ()) -> StageReport:
    """Kubernetes takes 5 s to delete even an empty namespace, so this does not wait."""
    if reason := why_it_must_stay(release.client, namespace, ours):
        return StageReport(f"namespace {release.namespace} stays", [left_for_others(namespace, reason)])
    release.context.changed |= release.client.delete(NAMESPACES, release.namespace, uid=uid_of(namespace))
    return StageReport(f"namespace {release.namespace} is being deleted")


def left_for_others(obj: Object | ObjectRef, reason: str) -> Finding:
    ref = obj if isinstance(obj, ObjectRef) else ObjectRef.of(obj)
    fix = Fix("Delete it yourself when nothing needs it any more.")
    return Finding("left-for-others", "warning", ref, f"{ref.kind} {ref.name} stays, because {reason}.", fix)


def make_namespace_lasting(release: Release) -> None:
    if trial_namespace(release):
        release.client.patch(NAMESPACES, release.namespace, None, {"metadata": {"annotations": {MADE_FOR: None}}})


def _ref(release: Release) -> ObjectRef:
    return ObjectRef("Namespace", release.namespace, api_version="v1")
