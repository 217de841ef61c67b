# SPDX-License-Identifier: GPL-3.0-or-later
"""The record of what a throwaway release creates.

It is written before anything is created. It is a ConfigMap, so that any later run can clean up, from any host and
without the chart.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from .._base.findings import Gap, ObjectRef
from .._base.helm_metadata import HOOK
from .._base.objects import Object, annotations_of, dig, uid_of
from .._base.records import RecordFormat
from .._clients.kube.discovery import CONFIG_MAPS, CRDS
from .._clients.kube.errors import ApiError
from .._judge.ownership import Origin
from .labels import USE
from .namespace import MADE_FOR
from .objects import PVC, WEBHOOK_KINDS, ReleaseObjects, helm_owner
from .release import Release

NEEDED_BY = "seatrial.k8s/prerequisite-of"
_FORMAT = RecordFormat("release record", if_damaged="delete it and the release")
_KEY = "ledger.json"
_CREATED_INDIRECTLY = (PVC, *(kind for _, kind in WEBHOOK_KINDS))


@dataclass
class ReleaseRecord:
    kept: bool = False
    chart: ReleaseObjects = field(default_factory=ReleaseObjects)
    manifests: ReleaseObjects = field(default_factory=ReleaseObjects)  # the prerequisites that are not charts
    existed_before: set[str] = field(default_factory=set)  # the UIDs of objects that had one of those names
    prerequisites: list[ObjectRef] = field(default_factory=list)  # releases, in the order of their install
    restarts: dict[str, int] | None = None  # of each container, when the release was found healthy
    as_owner: Object = field(default_factory=dict, compare=False)  # an owner reference to the ConfigMap

    @classmethod
    def read(cls, release: Release) -> ReleaseRecord | None:
        stored = cls.config_map(release)
        return cls.from_config_map(stored) if stored else None

    @staticmethod
    def config_map(release: Release) -> Object | None:
        try:
            stored = release.client.get(CONFIG_MAPS, _name(release), release.namespace)
        except ApiError as error:
            if error.status != 403:
                raise
            return None  # then we could not have written one either
        return stored if dig(stored, "metadata", "labels", USE) else None

    @classmethod
    def from_config_map(cls, stored: Object) -> ReleaseRecord:
        ref = ObjectRef.of(stored)
        record = _FORMAT.loads(dig(stored, "data", _KEY) or "", ref, cls._from_fields)
        record.as_owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": ref.name, "uid": uid_of(stored)}
        return record

    def add(self, release: Release, objects: ReleaseObjects, *, prerequisite: bool = False) -> list[Gap]:
        """Call this, and then `write`, before any of the objects is created."""
        new = objects - self.chart - self.manifests
        gaps: list[Gap] = []
        existing = new.existing(release.cluster, gaps)
        self.existed_before |= {uid_of(obj) for obj in existing if not self._is_ours_already(release, obj)}
        if not gaps:  # what may have been there before must never count as ours
            (self.manifests if prerequisite else self.chart).objects.update(new.objects)
            self.chart.pvcs |= new.pvcs
        return gaps

    def origin_of(self, release: Release, obj: Object) -> Origin:
        """For an object that `ReleaseObjects.existing` has found.

        A recorded name is not enough, because someone else may have used it since. The object must also look as if
        Helm or we created it. CRDs from crds/ carry no sign of that, and neither do the PersistentVolumeClaims of a
        StatefulSet and the webhooks that a program registers.
        """
        owner, is_named = helm_owner(obj) or needed_by(obj), self.chart.names(obj) or self.manifests.names(obj)
        has_sign = bool(owner) or HOOK in annotations_of(obj)
        needs_no_sign = obj["kind"] in ((CRDS.kind,) if is_named else _CREATED_INDIRECTLY)
        other_owner = f"release {owner.namespace}/{owner.name}" if owner and owner != release.ref else ""
        return Origin(has_sign or needs_no_sign, uid_of(obj) in self.existed_before, other_owner)

    def write(self, release: Release) -> None:
        fields = {
            "kept": self.kept,
            "objects": [ref.to_dict() for ref in sorted(self.chart.objects)],
            "claims": [ref.to_dict() for ref in sorted(self.chart.pvcs)],
            "manifests": [ref.to_dict() for ref in sorted(self.manifests.objects)],
            "spared": sorted(self.existed_before),
            "prerequisites": [ref.to_dict() for ref in self.prerequisites],
            "restarts": self.restarts,
        }
        labels = {USE: "kept" if self.kept else "trial"}
        metadata = {"name": _name(release), "namespace": release.namespace, "labels": labels}
        data = {_KEY: _FORMAT.dumps(fields)}
        release.client.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})

    @staticmethod
    def discard(release: Release) -> None:
        release.client.delete(CONFIG_MAPS, _name(release), release.namespace)

    def _is_ours_already(self, release: Release, obj: Object) -> bool:
        """Either one of our prerequisites, or a Namespace or CRD that an earlier trial of the release had to leave."""
        if self.manifests.names(obj):
            return needed_by(obj) == release.ref
        return annotations_of(obj).get(MADE_FOR) == release.name and helm_owner(obj) == release.ref

    @classmethod
    def _from_fields(cls, fields: Object) -> ReleaseRecord:
        objects, pvcs, manifests, prerequisites = (
            [ObjectRef.from_dict(ref) for ref in fields[key]]
            for key in ("objects", "claims", "manifests", "prerequisites")
        )
        chart, before = ReleaseObjects(set(objects), set(pvcs)), set(fields["spared"])
        return cls(fields["kept"], chart, ReleaseObjects(set(manifests)), before, prerequisites, fields["restarts"])


def needed_by(obj: Object) -> ObjectRef | None:
    """The release for which we applied the object as a prerequisite."""
    namespace, _, name = str(annotations_of(obj).get(NEEDED_BY, "")).partition("/")
    return ObjectRef("HelmRelease", name, namespace) if name else None


def _name(release: Release) -> str:
    return f"seatrial.release.{release.name}"
