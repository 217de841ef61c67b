# SPDX-License-Identifier: GPL-3.0-or-later
"""What will break the next upgrade: immutable fields that change, random values, and objects that go."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from .._base.fields import parse_field, value_at
from .._base.findings import Finding
from .._base.image_names import parse_image_name
from .._base.objects import Object, containers_of, dig, mapping, secret_text
from .._clients.helm.rendered import is_kept
from .._clients.helm.set_syntax import ValuePath
from .._judge.facts.pod_references import keys_of, references_of
from .._judge.wording import listed
from .next_release import has_opaque_lookup
from .plan import Entry, Plan

_IMMUTABLE = {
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
_SALTED_HASH = re.compile(r"\$2[aby]\$\d\d\$")  # differs each time for the same password
_HOLD_DATA = ("PersistentVolumeClaim", "StatefulSet")
_FIXES = {
    "Job": "Make the Job a hook, put the revision into its name, or set ttlSecondsAfterFinished.",
    "Pod": "Use a Deployment, or make the Pod a hook.",
}


def differences(one: Any, other: Any, field: ValuePath = ()) -> Iterator[ValuePath]:
    if one == other:
        return
    if isinstance(one, dict) and isinstance(other, dict):
        for key in {**one, **other}:
            yield from differences(one.get(key), other.get(key), (*field, key))
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for index, pair in enumerate(zip(one, other)):
            yield from differences(*pair, (*field, index))
    else:
        yield field


def changing_immutables(plan: Plan) -> Iterator[Finding]:
    for entry in plan.entries:
        if not entry.is_ordinary or dig(entry.obj, "spec", "ttlSecondsAfterFinished") is not None:
            continue
        changed = list(dict.fromkeys([*_changed_immutables(plan, entry), *_versions_in_selector(entry)]))
        if changed:
            shown = [_spell(field, None if entry.kind == "Secret" else value_at(entry.obj, field)) for field in changed]
            place = "selector" if "selector" in changed[0] else "field"
            yield plan.finding(
                "immutable-field-changes",
                "warning",
                entry,
                f"{entry.title} has a value that changes with the version or the render in an immutable {place}, "
                f"so the next upgrade will fail: {listed(shown)}.",
                _FIXES.get(entry.kind, "Keep only values that never change there, such as the name and the instance."),
                field=changed[0],
            )


def _changed_immutables(plan: Plan, entry: Entry) -> Iterator[ValuePath]:
    later = plan.following.planned(entry.key) if plan.following else None
    frozen = "data stringData binaryData" if entry.obj.get("immutable") is True else _IMMUTABLE.get(entry.kind, "")
    for root in map(parse_field, frozen.split()) if later else ():
        old, new = (value_at(_comparable(item.obj), root) for item in (entry, later or entry))
        yield from (f for f in differences(old, new, root) if not (entry.kind == "Pod" and f[-1] == "image"))


def _versions_in_selector(entry: Entry) -> Iterator[ValuePath]:
    """Also where the version comes from a value, which no new chart version changes. `version: v1` names a track."""
    images = filter(None, (parse_image_name(container.get("image")) for container in containers_of(entry.pod_spec)))
    tags = {image.tag for image in images if re.search(r"\d\.\d", image.tag)}
    for key, value in mapping(entry.obj, "spec", "selector", "matchLabels").items() if entry.template else ():
        if key in _VERSION_LABELS or str(value) in tags:
            yield "spec", "selector", "matchLabels", key


def _spell(field: ValuePath, value: object) -> str:
    name = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in field)[1:]
    return f"{name}={value}" if isinstance(value, str) and {"labels", "matchLabels"} & set(field) else name


def _comparable(obj: Object) -> Object:
    """A Secret's values, however the template spells them."""
    if obj.get("kind") != "Secret":
        return obj
    return {**obj, "stringData": None, "data": {key: secret_text(obj, key) for key in keys_of(obj)}}


def unstable_values(plan: Plan) -> Iterator[Finding]:
    if not plan.following or not plan.following_again:
        return
    for entry in plan.entries:
        later, again = plan.following.planned(entry.key), plan.following_again.planned(entry.key)
        if not later or not again or not (later.is_ordinary or {"pre-upgrade", "post-upgrade"} & set(later.hooks)):
            continue
        random = [f for f in differences(_comparable(later.obj), _comparable(again.obj)) if _matters(entry, f)]
        if random and has_opaque_lookup(plan, entry):
            continue
        if random and not any(True for _ in _changed_immutables(plan, entry)):
            yield from _random_values(plan, entry, random)
        elif entry.kind == "Secret":
            yield from _encoded_twice(plan, entry, later)


def _matters(entry: Entry, field: ValuePath) -> bool:
    """A changing annotation is how a chart restarts its pods on purpose, and a caBundle follows its Secret."""
    is_passing = bool(entry.hooks) and bool(entry.template)
    return not is_passing and not {"annotations", "labels", "caBundle"} & set(field)


def _random_values(plan: Plan, entry: Entry, fields: list[ValuePath]) -> Iterator[Finding]:
    users = [w for w in plan.workloads if _reads(w, entry)]
    if entry.hooks and users and all(user.hooks for user in users):
        return
    texts = [str(value_at(_comparable(entry.obj), field)) for field in fields]
    # New certificates do no harm when all who hold the old ones are restarted.
    harmless = all("-----BEGIN" in text for text in texts) and bool(users) and all(_restarts(plan, u) for u in users)
    harmless = harmless or all(_SALTED_HASH.search(text) for text in texts)
    written = fields[0] if value_at(entry.obj, fields[0]) is not None else ("stringData", *fields[0][1:])
    yield plan.finding(
        "value-differs-every-render",
        "info" if harmless else "warning",
        entry,
        f"{entry.title} gets a new random {listed(_spell(field, None) for field in fields)} on every render, "
        "so each upgrade replaces what is in use.",
        "Set it in the values, or have the template keep the present one with `lookup`.",
        field=written,
        affected=users,
    )


def _restarts(plan: Plan, workload: Entry) -> bool:
    renders = [later.planned(workload.key) for later in (plan.following, plan.following_again) if later]
    return bool(workload.hooks) or len({str(entry and entry.template) for entry in renders}) > 1


def _reads(workload: Entry, entry: Entry) -> bool:
    named = ((ref.kind, ref.name) for ref in references_of(workload.pod_spec))
    return entry.namespace in ("", workload.namespace) and (entry.kind, entry.name) in named


def _encoded_twice(plan: Plan, entry: Entry, later: Entry) -> Iterator[Finding]:
    stored = mapping(entry.obj, "data")
    if keys := [key for key, value in stored.items() if value and secret_text(later.obj, key) == value]:
        yield plan.finding(
            "value-differs-every-render",
            "warning",
            entry,
            f"{entry.title} reads {listed(keys)} back with `lookup` and encodes it again, so each upgrade changes it.",
            "Pass what `lookup` returns through b64dec first, or leave out the b64enc.",
            field=("data", keys[0]),
        )


def vanishing_objects(plan: Plan) -> Iterator[Finding]:
    """Helm deletes what an upgrade no longer renders."""
    later = plan.following
    for entry in plan.entries if later else ():
        if not later or not entry.is_ordinary or later.providers(entry.key) or is_kept(entry.obj):
            continue
        users = [workload for workload in later.workloads if _reads(workload, entry)]
        if users or entry.kind in _HOLD_DATA:
            still = f", while {users[0].title} still needs it" if users else " and its data is lost to the release"
            yield plan.finding(
                "upgrade-loses-data",
                "warning",
                entry,
                f"{entry.title} is not rendered under that name on an upgrade, so Helm deletes it{still}.",
                "Always render it, with a name that never changes, or annotate it helm.sh/resource-policy: keep.",
                field=("metadata", "name"),
                affected=users,
            )
