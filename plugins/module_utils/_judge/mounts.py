# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a chart keeps data on its PersistentVolumeClaims, and which of these places an upgrade changes."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .._base.findings import Finding, Fix, ObjectRef
from .._base.objects import Object, dig, each, grouped, mapping, name_of, pod_template
from .facts.pod_references import references_of

# As in `PGDATA=/a`, `--data-dir /a`, `dir /a` and `"dbPath": "/a"`.
_PATH_SETTING = re.compile(r"""(?<![\w./-])([\w.-]{1,80})["']?[ \t=:]{1,20}["']?(/[\w./-]*)""")
_NAMES_DATA = re.compile(r"data|dir|path|home|stor(e|age)|folder|root", re.IGNORECASE)
_NAMES_OTHER = re.compile(r"(mk|rm|ch)dir|log|te?mp|cache|conf|pid|sock|cert|^path$", re.IGNORECASE)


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


def moved_data_folders(earlier: Sequence[Object], later: Sequence[Object], namespace: str) -> Iterator[Finding]:
    """The mounts stay as they were, but a setting sends the program to another folder."""
    workloads = {(obj.get("kind"), name_of(obj)): obj for obj in later}
    for old in earlier:
        new = workloads.get((old.get("kind"), name_of(old)), {})
        kept = {(claim, mount) for claim, (_, mount) in _mounts(new)}
        mounts = [(claim, mount) for claim, (_, mount) in _mounts(old) if (claim, mount) in kept]
        if not mounts:
            continue
        before, after = grouped(_data_settings(old, earlier)), grouped(_data_settings(new, later))
        for name, paths in before.items():
            added = [path for path in after.get(name, ()) if path not in paths]
            stored = [(path, claim) for path in paths for claim, at in mounts if f"{path}/".startswith(f"{at.path}/")]
            # A list of folders may grow, and then the same setting names the old ones too.
            if added and stored and (len(paths) == 1 or stored[0][0] not in after[name]):
                summary = (
                    f"The upgrade changes {name} of {new['kind']} {name_of(new)} from {stored[0][0]} to {added[0]}. "
                    f"What was stored on PersistentVolumeClaim {stored[0][1]} stays in the old folder."
                )
                fix = Fix(f"Keep {name} as it was, or move the data. A scenario with an upgrade step can prove it.")
                ref = ObjectRef(new["kind"], name_of(new), namespace, new["apiVersion"])
                yield Finding("upgrade-moves-volume", "warning", ref, summary, fix)


def _data_settings(workload: Object, objects: Sequence[Object]) -> Iterator[tuple[str, str]]:
    """The name and path of each setting for a data folder, in variables, arguments and ConfigMaps."""
    spec = mapping(pod_template(workload), "spec")
    used = {ref.name for ref in references_of(spec) if ref.kind == "ConfigMap"}
    config_maps = (obj for obj in objects if obj.get("kind") == "ConfigMap" and name_of(obj) in used)
    texts = [f"{key}={text}" for obj in config_maps for key, text in mapping(obj, "data").items()]
    for container in each(spec, "containers"):
        texts += [f"{variable.get('name')}={variable.get('value')}" for variable in each(container, "env")]
        texts.append(" ".join(map(str, [*(container.get("command") or ()), *(container.get("args") or ())])))
    lines = (line for text in texts for line in text.splitlines() if not line.lstrip().startswith("#"))
    for name, path in dict.fromkeys(found for line in lines for found in _PATH_SETTING.findall(line)):
        if _NAMES_DATA.search(name) and not _NAMES_OTHER.search(name):
            yield name, posixpath.normpath(path)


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
