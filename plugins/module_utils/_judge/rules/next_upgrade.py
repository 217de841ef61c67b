# SPDX-License-Identifier: GPL-3.0-or-later
"""What will break the next upgrade: immutable fields that change, random values, and objects that disappear."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from ..._base.fields import FieldPath, format_field, parse_field, value_at
from ..._base.image_names import parse_image_name
from ..._base.objects import containers_of, dig, mapping
from ..._snapshot.install import Rendered
from ..._snapshot.kinds import Key
from ..._snapshot.questions import NextUpgrade, Upgraded
from ..facts.view import View
from ..rule import BEFORE_INSTALL, Cause, rule
from ..wording import cut, listed

CODES = {
    "immutable-field-changes": "An immutable field holds a value that the next upgrade will change.",
    "upgrade-does-not-render": "The chart installs with these values, but refuses to upgrade with them.",
    "upgrade-loses-data": "The next upgrade will delete an object that holds data or is still in use.",
    "value-differs-every-render": "A value is random on every render, so each upgrade replaces it.",
}

IMMUTABLE_FIELDS = {
    "Deployment": "spec.selector",
    "DaemonSet": "spec.selector",
    "ReplicaSet": "spec.selector",
    "StatefulSet": "spec.selector spec.volumeClaimTemplates spec.serviceName spec.podManagementPolicy",
    "Job": "spec.selector spec.template spec.completionMode",
    "PersistentVolumeClaim": "spec.selector spec.storageClassName spec.volumeName spec.accessModes spec.dataSource",
    "Service": "spec.clusterIP",
    "RoleBinding": "roleRef",
    "ClusterRoleBinding": "roleRef",
    "StorageClass": "provisioner parameters reclaimPolicy volumeBindingMode",
    "PriorityClass": "value",
    "Pod": "spec",
}
_VERSION_LABELS = ("app.kubernetes.io/version", "helm.sh/chart")
_FIXES = {
    "Job": "Make the Job a hook, put the revision into its name, or set ttlSecondsAfterFinished.",
    "Pod": "Use a Deployment, or make the Pod a hook.",
}


def _upgraded(view: View) -> Mapping[Key, Upgraded]:
    upgrade = view.answer(NextUpgrade())
    return upgrade.objects if upgrade else {}


@rule(BEFORE_INSTALL)
def refused_upgrade(view: View) -> Iterator[Cause]:
    upgrade = view.answer(NextUpgrade())
    if upgrade and upgrade.refusal:
        yield Cause(
            "upgrade-does-not-render",
            view.install.release,
            f"With these values the chart installs, but refuses to upgrade. {cut(upgrade.refusal)}",
            "Set what the message asks for now, so that the upgrade can be given the same values.",
            severity="warning",
            source=upgrade.source,
        )


@rule(BEFORE_INSTALL)
def changing_immutable_fields(view: View) -> Iterator[Cause]:
    upgraded = _upgraded(view)
    for item in view.install.objects:
        if not item.is_ordinary or dig(item.obj, "spec", "ttlSecondsAfterFinished") is not None:
            continue
        changed = list(dict.fromkeys([*_immutable_changes(item, upgraded.get(item.key)), *_versions_in_selector(item)]))
        if changed:
            place = "selector" if "selector" in changed[0] else "field"
            yield Cause(
                "immutable-field-changes",
                item.obj,
                f"{item.title} has a value that changes with the version or the render in an immutable {place}, "
                f"so the next upgrade will fail: {listed(_describe(item, field) for field in changed)}.",
                _FIXES.get(item.kind, "Keep only values that never change there, such as the name and the instance."),
                severity="warning",
                field=changed[0],
            )


def _immutable_changes(item: Rendered, later: Upgraded | None) -> list[FieldPath]:
    immutable = (
        "data stringData binaryData" if item.obj.get("immutable") is True else IMMUTABLE_FIELDS.get(item.kind, "")
    )
    roots = list(map(parse_field, immutable.split()))
    changed = [field for field in (later.changed if later else ()) if item.kind != "Pod" or field[-1] != "image"]
    return [field for field in changed if any(field[: len(root)] == root for root in roots)]


def _versions_in_selector(item: Rendered) -> Iterator[FieldPath]:
    """Also where the version comes from a value, which no new chart version changes. `version: v1` names a track."""
    images = filter(None, (parse_image_name(container.get("image")) for container in containers_of(item.pod_spec)))
    tags = {image.tag for image in images if re.search(r"\d\.\d", image.tag)}
    for key, value in mapping(item.obj, "spec", "selector", "matchLabels").items() if item.pod_template else ():
        if key in _VERSION_LABELS or str(value) in tags:
            yield "spec", "selector", "matchLabels", key


def _describe(item: Rendered, field: FieldPath) -> str:
    value = value_at(item.obj, field)
    is_label = isinstance(value, str) and {"labels", "matchLabels"} & set(field)
    return f"{format_field(field)}={value}" if is_label else format_field(field)


@rule(BEFORE_INSTALL)
def unstable_values(view: View) -> Iterator[Cause]:
    upgraded = _upgraded(view)
    for item in view.install.objects:
        later = upgraded.get(item.key)
        if later is None or not later.is_applied or (item.hooks and item.pod_template):
            continue
        # A changing annotation is how a chart restarts its pods on purpose, and a caBundle follows its Secret.
        random = [field for field in later.random if not {"annotations", "labels", "caBundle"} & set(field)]
        if random and not _immutable_changes(item, later):
            yield from _random_values(view, item, random, upgraded)
        elif keys := later.encoded_twice:
            yield Cause(
                "value-differs-every-render",
                item.obj,
                f"{item.title} reads {listed(keys)} back with `lookup` and encodes it again, so upgrades change it.",
                "Pass what `lookup` returns through b64dec first, or leave out the b64enc.",
                severity="warning",
                field=("data", keys[0]),
            )


def _random_values(
    view: View, item: Rendered, fields: list[FieldPath], upgraded: Mapping[Key, Upgraded]
) -> Iterator[Cause]:
    users = [w for w in view.install.workloads if w.key in upgraded and item.key in upgraded[w.key].refers_to]
    if item.hooks and users and all(user.hooks for user in users):
        return
    # New certificates do no harm when all pods that hold the old ones restart. A new salt hashes the same password.
    all_restart = bool(users) and all(user.hooks or upgraded[user.key].random for user in users)
    harmless = {"salted hash", "certificate"} if all_restart else {"salted hash"}
    yield Cause(
        "value-differs-every-render",
        item.obj,
        f"{item.title} gets a new random {listed(map(format_field, fields))} on every render, "
        "so each upgrade replaces what is in use.",
        "Set it in the values, or have the template keep the present one with `lookup`.",
        affected=[user.obj for user in users],
        severity="info" if {upgraded[item.key].random[field] for field in fields} <= harmless else "warning",
        field=fields[0],
    )


@rule(BEFORE_INSTALL)
def disappearing_objects(view: View) -> Iterator[Cause]:
    """Helm deletes what an upgrade no longer renders."""
    upgraded = _upgraded(view)
    for item in view.install.objects if upgraded else ():
        if not item.is_ordinary or item.key in upgraded or item.is_kept:
            continue
        users = [key for key, later in upgraded.items() if item.key in later.refers_to]
        if users or item.kind in ("PersistentVolumeClaim", "StatefulSet"):
            loss = (
                f", while {users[0].kind} {users[0].name} still needs it"
                if users
                else ", and the release loses its data"
            )
            yield Cause(
                "upgrade-loses-data",
                item.obj,
                f"{item.title} is not rendered under that name on an upgrade, so Helm deletes it{loss}.",
                "Always render it, with a name that never changes, or annotate it helm.sh/resource-policy: keep.",
                affected=[user.obj for user in map(view.install.get, users) if user],
                severity="warning",
                field=("metadata", "name"),
            )
