# SPDX-License-Identifier: GPL-3.0-or-later
"""Deleting objects, and waiting until they and their pods are gone."""

from __future__ import annotations

import re
import time

from .._base.findings import Gap, ObjectRef
from .._base.objects import Object, dig, name_of, namespace_of, uid_of
from .._base.progress import progress
from .._clients.kube.errors import ApiError, UnknownKind
from .._clients.kube.watcher import Watches
from .objects import pods_of
from .release import Release

_FINALIZER_SECONDS = 15  # once the pods are gone, a finalizer that nothing has removed by now has lost its controller


def delete_and_wait(release: Release, objects: list[Object], gaps: list[Gap]) -> list[Object]:
    """Returns what would not go."""
    pods = pods_of(release.cluster, objects, gaps)
    deleted = []
    for obj in objects:
        try:
            release.client.delete(release.client.resource_of(obj), name_of(obj), namespace_of(obj), uid=uid_of(obj))
            deleted.append(obj)
        except ApiError as error:
            gaps.append(Gap(f"the removal of {ObjectRef.of(obj)}", error.message))
    return wait_until_gone(release, [*deleted, *pods], gaps)


def wait_until_gone(release: Release, objects: list[Object], gaps: list[Gap]) -> list[Object]:
    present = release.cluster.find(map(ObjectRef.of, objects), gaps)
    uids = set(map(uid_of, objects))
    with Watches(release.client) as watches:
        watched = {}
        for ref, obj in present.items():
            try:
                watched[ref] = watches.of(release.client.resource_of(obj), ref.namespace)
            except (ApiError, UnknownKind) as error:
                gaps += [Gap(f"the removal of {ref}", str(error))] if getattr(error, "status", 404) != 404 else []
        busy_until = time.monotonic()

        def remaining() -> list[Object]:
            return [obj for ref, watch in watched.items() if (obj := watch.get(ref.name)) and uid_of(obj) in uids]

        def settled() -> bool:
            nonlocal busy_until
            left = remaining()
            if not left:
                return True
            progress(f"waiting for {ObjectRef.of(left[0])} to go ({len(left)} left)")
            if not any(map(_is_held, left)) or any(obj["kind"] == "Pod" and not _is_held(obj) for obj in left):
                busy_until = time.monotonic()
            return release.context.options.fail_fast and time.monotonic() - busy_until > _FINALIZER_SECONDS

        watches.wait_until(settled, max(release.timeout, _longest_grace(objects) + 10))
        return remaining()


def _is_held(obj: Object) -> bool:
    """By a finalizer other than those of Kubernetes itself, which always get their turn."""
    finalizers = dig(obj, "metadata", "finalizers") or ()
    return any(not re.search(r"(kubernetes|k8s)\.io(/|$)|^foregroundDeletion$", name) for name in finalizers)


def _longest_grace(objects: list[Object]) -> float:
    return max((dig(obj, "spec", "terminationGracePeriodSeconds") or 0 for obj in objects), default=0)
