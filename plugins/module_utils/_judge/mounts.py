# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a chart mounts its PersistentVolumeClaims, and which of these places an upgrade changes."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .._base.findings import Finding, Fix, ObjectRef
from .._base.objects import Object, dig, each, grouped, name_of, pod_template


class Mount(NamedTuple):
    path: str
    sub_path: str

    def __str__(self) -> str:
        return f"{self.path} from sub-path {self.sub_path}" if self.sub_path else self.path


def moved_mounts(earlier: Iterable[Object], later: Iterable[Object], namespace: str) -> Iterator[Finding]:
    """A warning, since the new version may move the data or look for it in the new place."""
    before, after = (grouped(pair for obj in objects for pair in _mounts(obj)) for objects in (earlier, later))
    for claim, users in after.items():
        now = [mount for _, mount in users]
        lost = [mount for _, mount in before.get(claim, ()) if not any(_shows(new, mount) for new in now)]
        if lost:
            workload = users[0][0]
            summary = (
                f"PersistentVolumeClaim {claim} was mounted at {lost[0]}, and {workload['kind']} {name_of(workload)} "
                f"now mounts it at {' and '.join(map(str, dict.fromkeys(now)))}. The data is no longer where it was."
            )
            fix = Fix("Keep mountPath and subPath, or move the data. A scenario with an upgrade step can prove it.")
            ref = ObjectRef(workload["kind"], name_of(workload), namespace, workload["apiVersion"])
            yield Finding("upgrade-moves-volume", "warning", ref, summary, fix)


def _shows(new: Mount, old: Mount) -> bool:
    """Whether the old folder is still at its path. /data from the root shows what /data/db from sub-path db did."""
    below = posixpath.relpath(f"/{old.sub_path}", f"/{new.sub_path}")
    return not below.startswith("..") and posixpath.normpath(posixpath.join(new.path, below)) == old.path


def _mounts(obj: Object) -> Iterator[tuple[str, tuple[Object, Mount]]]:
    """Init containers are left out: they prepare a volume, often at a path of their own."""
    spec = dig(pod_template(obj), "spec")
    claims = {volume.get("name"): dig(volume, "persistentVolumeClaim", "claimName") for volume in each(spec, "volumes")}
    for template in each(obj, "spec", "volumeClaimTemplates"):
        claims[name_of(template)] = f"{name_of(template)}-{name_of(obj)}-*"
    for mount in (mount for container in each(spec, "containers") for mount in each(container, "volumeMounts")):
        if claim := claims.get(mount.get("name")):
            sub_path = str(mount.get("subPath") or mount.get("subPathExpr") or "")
            yield claim, (obj, Mount(posixpath.normpath(str(mount.get("mountPath"))), sub_path))
