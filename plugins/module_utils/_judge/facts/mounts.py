# SPDX-License-Identifier: GPL-3.0-or-later
"""The volumes that a container mounts, and which of them holds a path."""

from __future__ import annotations

from typing import NamedTuple

from ..._base.objects import Object, dig, each
from ..wording import listed
from .container_state import Container
from .pod_references import keys_of, volume_references
from .view import View


class Mount(NamedTuple):
    spec: Object  # the entry of volumeMounts
    volume: Object

    @property
    def path(self) -> str:
        return str(self.spec["mountPath"])

    @property
    def kind(self) -> str:
        return next((field for field in self.volume if field != "name"), "")

    @property
    def claim(self) -> str:
        return str(dig(self.volume, "persistentVolumeClaim", "claimName") or "")

    @property
    def is_configuration(self) -> bool:
        return self.kind in ("configMap", "secret", "projected", "downwardAPI")

    @property
    def is_writable(self) -> bool:
        return not (self.is_configuration or self.spec.get("readOnly") or dig(self.volume, self.kind, "readOnly"))


def mounts_of(container: Container) -> list[Mount]:
    volumes = {volume.get("name"): volume for volume in each(container.pod_spec, "volumes")}
    return [Mount(mount, volumes.get(mount.get("name"), {})) for mount in each(container.spec, "volumeMounts")]


def mount_at(container: Container, path: str) -> Mount | None:
    over = (mount for mount in mounts_of(container) if f"{path}/".startswith(f"{mount.path.rstrip('/')}/"))
    return max(over, key=lambda mount: len(mount.path), default=None)


def mount_note(view: View, container: Container, path: str) -> str:
    """A sentence on the volume that is mounted over a path, if any."""
    mount = mount_at(container, path)
    if mount is None:
        return ""
    facts = [f"{field} {mount.spec[field]}" for field in ("subPath", "readOnly") if mount.spec.get(field)]
    for reference in {ref[:2]: ref for ref in volume_references(mount.volume)}.values():
        holder = view.get(reference.kind, container.namespace, reference.name)
        keys = [item.get("path") for item in each(mount.volume, mount.kind, "items")] or keys_of(holder or {})
        contents = f" with keys {listed(keys)}" if holder else ", which does not exist"
        facts.append(f"{reference.kind} {reference.name}{'' if mount.claim else contents}")
        if holder and keys and mount.spec.get("subPath") not in (None, "", *keys):
            facts.append("the subPath is none of these keys, so an empty directory is mounted")
    if isinstance(mode := dig(mount.volume, mount.kind, "defaultMode"), int):
        facts.append(f"defaultMode {mode:04o}")
    return f" Volume {mount.spec.get('name')} ({'; '.join(facts) or mount.kind}) is mounted at {mount.path}."
