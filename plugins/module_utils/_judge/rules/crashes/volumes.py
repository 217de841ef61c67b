# SPDX-License-Identifier: GPL-3.0-or-later
"""Failures that come from what a volume holds, or from another pod that holds what this one needs."""

from __future__ import annotations

from ...._base.objects import Object, dig, each, is_terminating, name_of
from ...facts.mounts import Mount, mount_note
from ...rule import LONG_WAIT
from ...wording import duration, patch, title
from .crash import Crash, Hint

CODES = {
    "volume-full": "A program has no space left on a volume or in its container.",
    "data-incompatible": "A program cannot use what it finds in its data directory, such as another version's data.",
    "held-by-other-pod": "A pod needs a lock or Lease that another pod holds, such as the one that it is to replace.",
}

_IS_HELD = (
    r"(\b|_)(f?lock(ed|file|s)?|lease)\b.*(held|another|other|unavailable|in use|exists|time[d ]*out|fail)|is locked"
    r"|((acquir|obtain|get|tak|wait)(e|t?ing)?|unable to|cannot|can't|could not|failed to) ([\w-]+ ){0,3}(lock|lease)\b"
    r"|(another|other) [\w ]{0,30}(running|using|holds)|(in use|used|locked) by another|LockObtainFailed"
)
_IS_OTHER_VERSION = (
    r"\b(data\w*|files?|directory|format|schema|index|db)\b.*(incompatible|not compatible|(newer|older|later) version)"
    r"|(incompatible|unsupported|can't handle)\b.*\b(data\w*|format|schema)\b|downgrad|featureCompatibilityVersion"
    r"|(created|initiali[sz]ed|written) (by|with) .*version|cannot upgrade .*from"
)
_IS_OTHER_IDENTITY = r"(cluster|node|system|member)[ ._]?id(entifier)?\b.*(n[o']t match|mismatch|differs|expected)"


def _claim(crash: Crash, mount: Mount | None) -> Object | None:
    if not mount or not mount.claim:
        return None
    return crash.view.get("PersistentVolumeClaim", crash.container.namespace, mount.claim)


def full_volume(crash: Crash) -> Hint | None:
    is_full = crash.says(
        r"no space left|ENOSPC|disk (is )?full|disk quota exceeded|(enough|of|\bno|cient) (free )?disk"
    )
    if not is_full or crash.says("inotify|watcher"):  # the kernel reports its limit on watches in the same words
        return None
    if crash.says("shared memory|/dev/shm"):
        fix = "Mount a larger emptyDir with medium: Memory at /dev/shm."
        return Hint("volume-full", " Its shared memory is full; a container gets 64 MiB by default.", fix)
    mount = crash.data_mount
    if mount and (claim := _claim(crash, mount)):
        size = dig(claim, "status", "capacity", "storage") or dig(claim, "spec", "resources", "requests", "storage")
        fix = (
            f"Expand {title(claim)} by raising spec.resources.requests.storage, which needs a StorageClass with "
            "allowVolumeExpansion, or free some space on it."
        )
        return Hint("volume-full", f" {title(claim)} ({size}), mounted at {mount.path}, is full.", fix, at=claim)
    if mount and (limit := dig(mount.volume, "emptyDir", "sizeLimit")):
        note = f" Volume {mount.spec['name']}, an emptyDir with sizeLimit {limit} at {mount.path}, is full."
        return Hint("volume-full", note, "Raise its sizeLimit, or write less to it.")
    note = mount_note(crash.view, crash.container, mount.path) if mount else " It writes outside any volume."
    return Hint("volume-full", note, "Free space on the disk that is full, or mount a larger volume there.")


def unusable_data(crash: Crash) -> Hint | None:
    mount = crash.data_mount
    if not mount or not mount.is_writable:
        return None
    claim, note = _claim(crash, mount), mount_note(crash.view, crash.container, mount.path)
    if "lost+found" in crash.text:
        fix = "Keep the data in a subdirectory of the volume: set subPath on the mount, or move the data directory."
        return Hint("data-incompatible", f"{note} The root of a new file system holds lost+found.", fix)
    if crash.says(_IS_OTHER_VERSION):
        note += f" Its data was written by another version than that of image {crash.container.spec.get('image')}."
        note += f" The volume is {duration(crash.view.age(claim))} old." if claim else ""
        fix = "Go back to the image version that wrote the data, or migrate the data, such as by a dump and restore."
        return Hint("data-incompatible", note, fix)
    if claim and crash.says(_IS_OTHER_IDENTITY):
        note += f" The volume is {duration(crash.view.age(claim))} old, and keeps the identity of an earlier install."
        fix = f"Configure the earlier ID again. Only if its data is not needed, delete {title(claim)} and start again."
        return Hint("data-incompatible", note, fix, confidence="likely")
    return None


def held_by_other_pod(crash: Crash) -> Hint | None:
    if not crash.says(_IS_HELD) or crash.says("denied|forbidden|not permitted|read-only|no such file|refused"):
        return None
    workload, mount = crash.container.workload, crash.data_mount
    sharing = _pods_sharing(crash, mount) if mount else []
    shared = f" It shares {_storage(mount)}, mounted at {mount.path}," if mount and sharing else ""
    if workload.is_surging:
        current = set(map(id, workload.pods_of(workload.current_owners[0])))
        old = next((pod for pod in sharing or workload.ready_pods if id(pod) not in current), None)
        if old and crash.view.workload_of(old) is workload and (sharing or crash.says("lease|leader")):
            note = f"{shared} with the old {title(old)}." if shared else f" The old {title(old)} still runs."
            note += " The rollout is stuck: the old pod holds the lock, and is stopped only once the new one is Ready."
            change = patch(workload.obj, {"spec": {"strategy": {"type": "Recreate", "rollingUpdate": None}}}, "merge")
            fix = "Use the Recreate strategy, which stops the old pod first."
            return Hint("held-by-other-pod", note, fix, LONG_WAIT, commands=[change])
    if sharing and crash.container.has_crashed:
        fix = "Run one pod on this volume, or give each pod a volume of its own, as a StatefulSet does."
        return Hint("held-by-other-pod", f"{shared} with {title(sharing[0])}, which holds the lock.", fix, LONG_WAIT)
    return None


def _storage(mount: Mount) -> str:
    return (
        f"PersistentVolumeClaim {mount.claim}" if mount.claim else f"hostPath {dig(mount.volume, 'hostPath', 'path')}"
    )


def _pods_sharing(crash: Crash, mount: Mount) -> list[Object]:
    """The other pods that run with the same storage, and do not crash themselves."""

    def place(pod: Object, volume: Object) -> object:
        on_node = (dig(pod, "spec", "nodeName"), dig(volume, "hostPath", "path")) if "hostPath" in volume else None
        return dig(volume, "persistentVolumeClaim", "claimName") or on_node

    def index() -> dict[object, list[Object]]:
        users: dict[object, list[Object]] = {}
        for pod in crash.view.loaded("Pod", crash.container.namespace):
            is_up = all(dig(status, "state", "running") for status in each(pod, "status", "containerStatuses"))
            if is_up and dig(pod, "status", "phase") == "Running" and not is_terminating(pod):
                for volume in each(pod, "spec", "volumes"):
                    users.setdefault(place(pod, volume), []).append(pod)
        return {key: pods for key, pods in users.items() if key}

    own = crash.container.pod
    users = crash.view.cached(("storage users", crash.container.namespace), index).get(place(own, mount.volume), [])
    return [pod for pod in users[:20] if name_of(pod) != name_of(own)]
