# SPDX-License-Identifier: GPL-3.0-or-later
"""Quotas on objects and storage, summed over the release, and LimitRanges that the release itself brings."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from .._base.findings import Finding
from .._base.objects import Object, dig, each, mapping, namespace_of
from .._base.quantities import format_quantity, parse_quantity
from .._judge.facts.pod_resources import amounts, container_amounts, container_limits
from .._judge.wording import listed, title
from .plan import Entry, Plan, containers_with_fields, grouped

_COUNTED_BY_NAME = ("configmaps", "secrets", "services", "persistentvolumeclaims", "replicationcontrollers")


def object_quotas(plan: Plan) -> Iterator[Finding]:
    """Each object may pass its own dry run while all together do not fit."""
    quotas = {key: obj for key, obj in plan.live.items() if obj and key.kind == "ResourceQuota"}
    for key, quota in quotas.items():
        new = [e for e in plan.entries if e.is_ordinary and e.namespace == key.namespace and not plan.live.get(e.key)]
        shares = grouped((item, (entry, amount)) for entry in new for item, amount in _usage(entry))
        used = amounts(mapping(quota, "status", "used"))
        for item, hard in amounts(mapping(quota, "spec", "hard")).items():
            record = plan.is_chart and item in ("secrets", "count/secrets") and key.namespace == plan.release.namespace
            needed = sum((amount for _, amount in shares.get(item, ())), Fraction(record))
            if item in shares and needed + used.get(item, 0) > hard:
                entries = [entry for entry, _ in shares[item]]
                yield plan.finding(
                    "quota-exceeded",
                    "error",
                    entries[-1],
                    f"The release needs {format_quantity(needed)} of {item} ({listed(e.title for e in entries)}"
                    f"{', and its own record' * record}), but {title(quota)} in {namespace_of(quota)} allows "
                    f"{format_quantity(hard)}, of which {format_quantity(used.get(item, Fraction()))} is used.",
                    f"Raise {item} in {title(quota)}, or ask for less.",
                    affected=entries,
                )


def _usage(entry: Entry) -> Iterator[tuple[str, Fraction]]:
    if entry.resource and entry.kind != "Pod":
        yield f"count/{entry.resource}", Fraction(1)
        yield from [(entry.resource.plural, Fraction(1))] * (str(entry.resource) in _COUNTED_BY_NAME)
    if entry.kind == "Service" and dig(entry.obj, "spec", "type") in ("NodePort", "LoadBalancer"):
        yield "services.nodeports", Fraction(len(each(entry.obj, "spec", "ports")))
        yield from [("services.loadbalancers", Fraction(1))] * (entry.obj["spec"]["type"] == "LoadBalancer")
    if entry.kind == "PersistentVolumeClaim":
        yield "requests.storage", _storage(entry.obj)
    replicas = parse_quantity(dig(entry.obj, "spec", "replicas"))
    for claim in each(entry.obj, "spec", "volumeClaimTemplates") if entry.kind == "StatefulSet" else ():
        count = Fraction(1) if replicas is None else replicas
        yield from ((item, count) for item in ("persistentvolumeclaims", "count/persistentvolumeclaims"))
        yield "requests.storage", _storage(claim) * count


def _storage(claim: Object) -> Fraction:
    return parse_quantity(dig(claim, "spec", "resources", "requests", "storage")) or Fraction()


def own_limit_ranges(plan: Plan) -> Iterator[Finding]:
    """No dry run meets a LimitRange that is not there yet."""
    for limit_range in plan.of_kind("LimitRange"):
        for entry in (w for w in plan.workloads if w.namespace == limit_range.namespace and w.is_ordinary):
            for field, container in containers_with_fields(entry):
                if breach := listed(_breaches(container, limit_range.obj), ""):
                    yield plan.finding(
                        "limit-range",
                        "error",
                        entry,
                        f"{limit_range.title} refuses container {container.get('name')} of {entry.title}: {breach}.",
                        f"Bring its resources within {limit_range.title}, or widen that.",
                        field=(*field, "resources"),
                    )


def _breaches(container: Object, limit_range: Object) -> Iterator[str]:
    for side in ("requests", "limits"):
        for name, amount in container_amounts(container, side, [limit_range]).items():
            for bounds in container_limits([limit_range]):
                if amount > amounts(mapping(bounds, "max")).get(name, amount):
                    yield f"{side}.{name} of {format_quantity(amount)} is above the maximum of {bounds['max'][name]}"
                if amount < amounts(mapping(bounds, "min")).get(name, amount):
                    yield f"{side}.{name} of {format_quantity(amount)} is below the minimum of {bounds['min'][name]}"
