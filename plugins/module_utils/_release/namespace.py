# SPDX-License-Identifier: GPL-3.0-or-later
"""The release's namespace: made when absent, and removed only where a trial of this release made it."""

from __future__ import annotations

import os

from .._base.findings import ObjectRef
from .._base.objects import Object, annotations_of, is_terminating, labels_of, uid_of
from .._clients.helm.history import releases_in
from .._clients.helm.rendered import RenderedRelease
from .._clients.kube.discovery import NAMESPACES
from .._clients.kube.errors import ApiError
from .._clients.kube.namespaces import ensure_namespace
from .release import Release

MADE_FOR = "seatrial.k8s/made-for-trial"


def prepare_namespace(release: Release, content: RenderedRelease | None, throwaway: bool) -> None:
    """Helm needs the namespace for its record before it creates anything. So where the chart renders that namespace,
    it is made with the marks by which Helm adopts it."""
    own = content.own_namespace if content else None
    labels = {"app.kubernetes.io/managed-by": "Helm"} if own else {}
    annotations = {MADE_FOR: release.name} if throwaway else {}
    if own:
        annotations["meta.helm.sh/release-name"] = release.name
        annotations["meta.helm.sh/release-namespace"] = release.namespace
    try:
        created = ensure_namespace(release.client, release.namespace, labels, annotations, max(release.timeout, 60))
    except ApiError as error:
        if error.status != 403 or "cannot get" not in error.message:
            raise
        return  # a user who is confined to the namespace
    release.context.changed |= created
    if own and created:
        # Now, as the first hooks may need them; and in Helm's name, or Helm 4 could never change them.
        wanted = {"labels": {**labels_of(own.obj), **labels}, "annotations": annotations_of(own.obj)}
        stub = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": release.namespace, **wanted}}
        release.client.apply(stub, field_manager=os.path.basename(release.context.helm.binary))


def trial_namespace(release: Release) -> Object | None:
    """The namespace, if it stands and a trial of this release made it."""
    found = release.cluster.find([_ref(release)], gaps=[]).get(_ref(release))
    ours = found and annotations_of(found).get(MADE_FOR) == release.name and not is_terminating(found)
    return found if ours else None


def remove_namespace(release: Release) -> str:
    """Says what became of it. The deletion of even an empty namespace takes 5 s, which is not waited for."""
    found = trial_namespace(release)
    if not found:
        return ""
    if others := releases_in(release.client, release.namespace):
        return f"namespace {release.namespace} stays, as it holds release {', '.join(sorted(others))}"
    release.context.changed |= release.client.delete(NAMESPACES, release.namespace, uid=uid_of(found))
    return f"deletion of namespace {release.namespace} asked for, not awaited"


def make_lasting(release: Release) -> None:
    if trial_namespace(release):
        release.client.patch(NAMESPACES, release.namespace, None, {"metadata": {"annotations": {MADE_FOR: None}}})


def _ref(release: Release) -> ObjectRef:
    return ObjectRef("Namespace", release.namespace, api_version="v1")
