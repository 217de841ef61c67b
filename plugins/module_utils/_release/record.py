# SPDX-License-Identifier: GPL-3.0-or-later
"""The record of what a throwaway release creates. It is written first and lies in the cluster, so that any later
run can clean up, from any host and without the chart."""

from __future__ import annotations

import json
from dataclasses import dataclass, field

from .._base.errors import SeatrialError
from .._base.findings import Gap, ObjectRef
from .._base.objects import Object, dig, uid_of
from .._clients.kube.discovery import CONFIG_MAPS
from .._clients.kube.errors import ApiError
from .labels import USE
from .objects import ReleaseObjects
from .release import Release

FORMAT = 1


@dataclass
class ReleaseRecord:
    kept: bool = False
    footprint: ReleaseObjects = field(default_factory=ReleaseObjects)
    manifests: ReleaseObjects = field(default_factory=ReleaseObjects)  # the prerequisites that are no charts
    spared: set[str] = field(default_factory=set)  # the uids of what was there before
    prerequisites: list[ObjectRef] = field(default_factory=list)  # releases, in the order of their install
    restarts: dict[str, int] | None = None  # of each container, when the release was found healthy

    @classmethod
    def read(cls, release: Release) -> ReleaseRecord | None:
        try:
            stored = release.client.get(CONFIG_MAPS, _name(release), release.namespace)
        except ApiError as error:
            if error.status != 403:
                raise
            return None  # then we could not have written one either
        if not stored or not dig(stored, "metadata", "labels", USE):
            return None
        try:
            return cls._from_dict(json.loads(stored["data"]["ledger.json"]))
        except (KeyError, TypeError, ValueError) as error:
            raise SeatrialError(
                f"ConfigMap {release.namespace}/{_name(release)} is damaged or from a newer seatrial.k8s: "
                "update the collection, or delete it and the release."
            ) from error

    def extend(self, release: Release, footprint: ReleaseObjects, *, prerequisite: bool = False) -> list[Gap]:
        """Call it before anything in `footprint` is created."""
        new = footprint - self.footprint - self.manifests
        gaps: list[Gap] = []
        existing = new.traces(release.cluster, gaps)
        if not gaps:  # what may have been there before must never be taken for ours
            self.spared |= {uid_of(obj) for obj in existing}
            (self.manifests if prerequisite else self.footprint).objects.update(new.objects)
            self.footprint.claims |= new.claims
        self.write(release)
        return gaps

    def write(self, release: Release) -> None:
        data = {
            "format": FORMAT,
            "kept": self.kept,
            "objects": [ref.to_dict() for ref in sorted(self.footprint.objects)],
            "claims": [ref.to_dict() for ref in sorted(self.footprint.claims)],
            "manifests": [ref.to_dict() for ref in sorted(self.manifests.objects)],
            "spared": sorted(self.spared),
            "prerequisites": [ref.to_dict() for ref in self.prerequisites],
            "restarts": self.restarts,
        }
        labels = {USE: "kept" if self.kept else "trial"}
        metadata = {"name": _name(release), "namespace": release.namespace, "labels": labels}
        release.client.apply(
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"ledger.json": json.dumps(data)}}
        )

    @staticmethod
    def discard(release: Release) -> None:
        release.client.delete(CONFIG_MAPS, _name(release), release.namespace)

    @classmethod
    def _from_dict(cls, data: Object) -> ReleaseRecord:
        if data["format"] != FORMAT:
            raise ValueError("unknown format")
        objects, claims, manifests = (
            {ObjectRef.from_dict(ref) for ref in data[key]} for key in ("objects", "claims", "manifests")
        )
        prerequisites = [ObjectRef.from_dict(ref) for ref in data["prerequisites"]]
        return cls(
            data["kept"],
            ReleaseObjects(objects, claims),
            ReleaseObjects(manifests),
            set(data["spared"]),
            prerequisites,
            data["restarts"],
        )


def _name(release: Release) -> str:
    return f"seatrial.release.{release.name}"
