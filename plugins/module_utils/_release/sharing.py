# SPDX-License-Identifier: GPL-3.0-or-later
"""Prerequisites that several trials use. The trial that created one hands it over to the next, and the last removes it.

The users are noted on each object of a manifest, and on the record of a prerequisite that is a release.
"""

from __future__ import annotations

from collections.abc import Iterable

from .._base.findings import Finding, ObjectRef
from .._base.objects import Object, annotations_of, name_of, namespace_of, uid_of
from .labels import is_throwaway
from .namespace import left_for_others
from .record import NEEDED_BY, ReleaseRecord
from .release import Release

SHARED_WITH = "seatrial.k8s/shared-with"


def note_use(release: Release, obj: Object | None) -> None:
    """The caller holds the lock of the release that `obj` belongs to."""
    if obj and not release.context.check_mode and _key(release) not in _users(obj):
        _annotate(release, obj, {SHARED_WITH: " ".join([*_users(obj), _key(release)])})


def other_user(release: Release, obj: Object | None) -> Release | None:
    """A release that uses the prerequisite and is still installed."""
    places = (user.partition("/") for user in _users(obj or {}) if user != _key(release))
    return next((other for space, _, name in places if (other := release.sibling(name, space)).history()), None)


def hand_over_objects(release: Release, objects: Iterable[Object]) -> list[Finding]:
    findings = []
    for obj in objects:
        if heir := other_user(release, obj):
            if record := trial_record(heir):
                record.manifests.objects.add(ObjectRef.of(obj))
                record.existed_before.discard(uid_of(obj))
                record.write(heir)
            _annotate(release, obj, {NEEDED_BY: _key(heir)})
            findings.append(left_for_others(obj, still_used_by(heir)))
    return findings


def trial_record(release: Release) -> ReleaseRecord | None:
    """None once someone has taken the release over."""
    return ReleaseRecord.read(release) if is_throwaway(release.history()) else None


def still_used_by(release: Release) -> str:
    return f"release {_key(release)} still uses it"


def _key(release: Release) -> str:
    return f"{release.namespace}/{release.name}"


def _users(obj: Object) -> list[str]:
    return str(annotations_of(obj).get(SHARED_WITH, "")).split()


def _annotate(release: Release, obj: Object, annotations: dict[str, str]) -> None:
    change = {"metadata": {"annotations": annotations}}
    release.client.patch(release.client.resource_of(obj), name_of(obj), namespace_of(obj) or None, change)
