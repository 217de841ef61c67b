# SPDX-License-Identifier: GPL-3.0-or-later
"""Deleting objects, and waiting until they and their pods are gone."""

from __future__ import annotations

import contextlib
import re
import time

from .._base.findings import Gap, ObjectRef
from .._base.objects import (
    Object,
    containers_of,
    controller_of,
    dig,
    each,
    is_terminating,
    name_of,
    namespace_of,
    uid_of,
)
from .._base.progress import progress
from .._clients.kube.discovery import PODS
from .._clients.kube.errors import ApiError, UnknownKind
from .._clients.kube.watcher import Watches
from .objects import pods_of
from .release import Release

_FINALIZER_SECONDS = 15  # a finalizer that is still there this long after the last pod has lost its controller
_COLLECTOR_SECONDS = 30  # for the garbage collector to reach the pods of a deleted workload


def delete_and_wait(release: Release, objects: list[Object], gaps: list[Gap]) -> list[Object]:
    """Returns the objects that did not go away."""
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
    """Returns the objects that did not go away."""
    present = release.cluster.find(map(ObjectRef.of, objects), gaps)
    uids = set(map(uid_of, objects))
    with Watches(release.client) as watches:
        watched = {}
        for ref, obj in present.items():
            try:
                watched[ref] = watches.of(release.client.resource_of(obj), ref.namespace)
            except UnknownKind:
                continue
            except ApiError as error:
                if error.status != 404:
                    gaps.append(Gap(f"the removal of {ref}", str(error)))
        busy_until = time.monotonic()

        def remaining() -> list[Object]:
            return [obj for ref, watch in watched.items() if (obj := watch.get(ref.name)) and uid_of(obj) in uids]

        def settled() -> bool:
            nonlocal busy_until
            left = remaining()
            if not left:
                return True
            progress(f"waiting for {ObjectRef.of(left[0])} to be deleted ({len(left)} left)")
            if not any(map(_is_held, left)) or any(obj["kind"] == "Pod" and not _is_held(obj) for obj in left):
                busy_until = time.monotonic()
            return release.context.options.fail_fast and time.monotonic() - busy_until > _FINALIZER_SECONDS

        watches.wait_until(settled, max(release.timeout, _longest_grace(objects) + 10))
        return remaining()


def reserve_for_quick_stop(release: Release, pods: list[Object], owner: Object) -> None:
    """Gives pods a second owner, so that the garbage collector leaves them for `stop_quickly`.

    The kubelet does not shorten a grace period that has begun, so our request to delete them must be the first.
    """
    for pod in pods:
        has_pre_stop = any(dig(container, "lifecycle", "preStop") for container in containers_of(pod["spec"]))
        if (
            namespace_of(pod) == release.namespace
            and _longest_grace([pod])
            and not (has_pre_stop or is_terminating(pod))
        ):
            with contextlib.suppress(ApiError):  # then it gets its own grace period
                change = {"metadata": {"ownerReferences": [owner]}}
                release.client.patch(PODS, name_of(pod), release.namespace, change, style="strategic")


def stop_quickly(release: Release, owner: Object) -> None:
    """The kubelet sends SIGTERM, and SIGKILL 2 s later. With a grace period of 0, the Pod object goes at once."""
    for pod in _abandoned_pods(release, owner):
        spec = pod["spec"]
        has_volume = any({"persistentVolumeClaim", "ephemeral"} & volume.keys() for volume in each(spec, "volumes"))
        has_host_port = any(port.get("hostPort") for item in containers_of(spec) for port in each(item, "ports"))
        grace = 1 if has_volume or has_host_port or spec.get("hostNetwork") else 0  # these must be free before we go on
        release.client.delete(PODS, name_of(pod), release.namespace, uid=uid_of(pod), grace_seconds=grace)


def _abandoned_pods(release: Release, owner: Object) -> list[Object]:
    """The reserved pods, once the garbage collector has taken their controllers off them.

    A ReplicaSet outlives its Deployment for a moment, and would replace a pod that is deleted in that time.
    """

    def reserved(pods: list[Object]) -> list[Object]:
        return [pod for pod in pods if owner["uid"] in (o["uid"] for o in each(pod, "metadata", "ownerReferences"))]

    pods = reserved(release.cluster.every(PODS, release.namespace, []))
    if any(map(controller_of, pods)):
        progress("waiting for the controllers of the pods to be deleted")
        with Watches(release.client) as watches, contextlib.suppress(ApiError):
            watch, seconds = watches.of(PODS, release.namespace), min(release.timeout, _COLLECTOR_SECONDS)
            watches.wait_until(lambda: not any(map(controller_of, reserved(watch.objects()))), seconds)
    return pods


def _is_held(obj: Object) -> bool:
    """By a finalizer that is not one of Kubernetes itself. Those are always removed in the end."""
    finalizers = dig(obj, "metadata", "finalizers") or ()
    return any(not re.search(r"(kubernetes|k8s)\.io(/|$)|^foregroundDeletion$", name) for name in finalizers)


def _longest_grace(objects: list[Object]) -> float:
    return max((dig(obj, "spec", "terminationGracePeriodSeconds") or 0 for obj in objects), default=0)
