# SPDX-License-Identifier: GPL-3.0-or-later
"""ResourceQuotas and LimitRanges that refuse pods and other objects."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fractions import Fraction

from ..._base.objects import Object, containers_of, dig, each, group_of, grouped, mapping, name_of
from ..._base.quantities import format_quantity, parse_quantity
from ..._snapshot.install import Rendered
from ..facts.pod_resources import amounts, container_amounts, container_limits, pod_amounts
from ..facts.view import View
from ..facts.workloads import Workload
from ..messages.refusals import Reason, Refusal
from ..rule import AT_ONCE, BEFORE_INSTALL, LONG_WAIT, ON_CLUSTER, Cause, rule
from ..wording import cut, listed, title

CODES = {
    "quota-exceeded": "A ResourceQuota has no room for the pods.",
    "quota-needs-resources": "A ResourceQuota counts a request or limit that a container does not set.",
    "limit-range": "A LimitRange refuses the pods, or fills in a limit below their request.",
}

_COUNTED_BY_NAME = ("configmaps", "secrets", "services", "persistentvolumeclaims", "replicationcontrollers")
_MUST_BE_SET = re.compile(r"(?:(requests|limits)\.)?(cpu|memory)")
_COUNTED = re.compile(r"(?:(requests|limits)\.)?(cpu|memory|ephemeral-storage|(?<=\.).+/.+)")


def quota_refusal(view: View, workload: Workload, refusal: Refusal) -> Cause | None:
    name, detail = refusal["by"], refusal.why
    if view.absent("ResourceQuota", workload.namespace, name):
        return None
    quota = view.get("ResourceQuota", workload.namespace, name) or workload.obj
    if refusal.reason is Reason.QUOTA_NEEDS_RESOURCES:
        return _unset(workload, name, detail)
    limited = dict(re.findall(r"([^\s,=]+)=([^\s,]+)", detail.partition("limited: ")[2]))
    hard = amounts(mapping(quota, "spec", "hard"))
    if hard and any(hard.get(item, amount + 1) > amount for item, amount in amounts(limited).items()):
        return None  # it has been raised since
    summary = (
        f"{workload.title} cannot create all of its {workload.desired_replicas} pods because ResourceQuota {name} "
        f"would be exceeded: {cut(detail)}."
    )
    fix = (
        f"Raise {listed(limited)} in ResourceQuota {name}, lower the requests, limits or replicas, "
        "or remove what else uses it up."
    )
    if workload.is_surging:
        summary += " Its rollout is stuck, as the surge pod must fit beside the old ones."
        fix += " Or roll out with maxSurge: 0 and maxUnavailable: 1."
    return Cause(
        "quota-exceeded",
        quota,
        summary,
        fix,
        fail_after=LONG_WAIT if workload.pods else LONG_WAIT / 3,
        identity=("quota", workload.namespace, name),
    )


def _unset(workload: Workload, quota: str, detail: str) -> Cause:
    return Cause(
        "quota-needs-resources",
        workload.obj,
        f"{workload.title} cannot create pods because ResourceQuota {quota} makes every container, init containers "
        f"too, set the requests and limits that it counts: {cut(detail)}.",
        "Set them in the resources of those containers, or add a LimitRange with defaults to the namespace.",
        identity=("unset", workload.namespace, quota),
        affected=[workload.obj],
        fail_after=AT_ONCE,
    )


def limit_range_refusal(view: View, workload: Workload, refusal: Refusal) -> Cause | None:
    ranges = view.all("LimitRange", workload.namespace)
    if not ranges and view.covers("LimitRange", workload.namespace):
        return None
    names = listed(map(name_of, ranges), "of the namespace")
    return next(_defaults_below_requests(workload, ranges), None) or Cause(
        "limit-range",
        workload.obj,
        f"{workload.title} cannot create pods because LimitRange {names} refuses them: {cut(refusal.complaint)}",
        f"Bring the containers' requests and limits within LimitRange {names}, or widen it.",
        fail_after=AT_ONCE,
    )


def _defaults_below_requests(workload: Workload, ranges: list[Object]) -> Iterator[Cause]:
    for container in containers_of(workload.spec):
        for limit_range in ranges:
            limits = container_amounts(container, "limits", [limit_range])
            for name, request in amounts(mapping(container, "resources", "requests")).items():
                if request > limits.get(name, request) and not dig(container, "resources", "limits", name):
                    asked = container["resources"]["requests"][name]
                    yield Cause(
                        "limit-range",
                        workload.obj,
                        f"{workload.title} cannot create pods: container {container.get('name')} requests {asked} of "
                        f"{name} and sets no limit, so {title(limit_range)} fills in its default limit of "
                        f"{format_quantity(limits[name])}, which is below the request.",
                        f"Set resources.limits.{name} to at least {asked}, or raise that of {title(limit_range)}.",
                        affected=[workload.obj],
                        commands=workload.patch_pods(_with_limit(workload, container, name, asked)),
                        fail_after=AT_ONCE,
                    )


def _with_limit(workload: Workload, container: Object, name: str, amount: object) -> Object:
    group = "containers" if container in each(workload.spec, "containers") else "initContainers"
    return {group: [{"name": container.get("name"), "resources": {"limits": {name: amount}}}]}


@rule(BEFORE_INSTALL, ON_CLUSTER)
def waiting_quotas(view: View) -> Iterator[Cause]:
    """What a quota or LimitRange will refuse once an earlier refusal is out of the way."""
    for workload in (
        workload
        for workload in view.active
        if view.before_install or (workload.owners_missing_pods and not workload.pods)
    ):
        ranges = view.all("LimitRange", workload.namespace)
        yield from list(_defaults_below_requests(workload, ranges))[:1]
        for quota in _unscoped_quotas(view, workload.namespace):
            unset = [
                f"must specify {match[0]} for: {container.get('name')}"
                for match in filter(None, map(_MUST_BE_SET.fullmatch, mapping(quota, "spec", "hard")))
                for container in containers_of(workload.spec)
                if match[2] not in container_amounts(container, match[1] or "requests", ranges)
            ]
            if unset:
                yield _unset(workload, name_of(quota), "; ".join(unset))


@rule(BEFORE_INSTALL)
def planned_quotas(view: View) -> Iterator[Cause]:
    """A dry run tries one pod. This adds up every replica, less what the workloads being replaced use now."""
    for namespace in sorted({workload.namespace for workload in view.active}):
        workloads = [w for w in view.active if w.namespace == namespace and w.kind not in ("CronJob", "Job", "Pod")]
        ranges = view.all("LimitRange", namespace)
        for quota in _unscoped_quotas(view, namespace):
            used = amounts(mapping(quota, "status", "used"))
            for item, hard in amounts(mapping(quota, "spec", "hard")).items():
                shares = {w: _usage(w.spec, item, ranges) * _replicas(view, w) for w in workloads}
                freed = sum(_usage(mapping(pod, "spec"), item, []) for w in workloads for pod in w.pods)
                others = max(used.get(item, Fraction()) - freed, Fraction())
                if any(shares.values()) and sum(shares.values()) + others > hard:
                    yield _over_quota(quota, item, shares, others)


def _unscoped_quotas(view: View, namespace: str) -> list[Object]:
    quotas = view.all("ResourceQuota", namespace)
    return [quota for quota in quotas if not {"scopes", "scopeSelector"} & set(mapping(quota, "spec"))]


def _replicas(view: View, workload: Workload) -> int:
    return max(1, len(view.loaded("Node"))) if workload.kind == "DaemonSet" else workload.desired_replicas


def _usage(spec: Object, item: str, ranges: list[Object]) -> Fraction:
    if item in ("pods", "count/pods"):
        return Fraction(1)
    match = _COUNTED.fullmatch(item)
    return pod_amounts(spec, match[1] or "requests", ranges).get(match[2], Fraction()) if match else Fraction()


def _over_quota(quota: Object, item: str, shares: dict[Workload, Fraction], others: Fraction) -> Cause:
    users = sorted((workload for workload in shares if shares[workload]), key=lambda workload: -shares[workload])
    parts = listed(
        f"{format_quantity(shares[user])} for {user.desired_replicas} replicas of {user.title}" for user in users
    )
    return Cause(
        "quota-exceeded",
        users[0].obj,
        f"All replicas together need {format_quantity(sum(shares.values(), Fraction()))} of {item} ({parts}), but "
        f"{title(quota)} allows {quota['spec']['hard'][item]}, of which others use {format_quantity(others)}.",
        f"Lower the replicas or their resources, or raise {item} in {title(quota)}.",
        affected=[user.obj for user in users],
        identity=("quota", users[0].namespace, name_of(quota)),
    )


@rule(BEFORE_INSTALL)
def planned_object_quotas(view: View) -> Iterator[Cause]:
    """Each object may pass its own dry run while all together do not fit."""
    install = view.install
    for namespace, items in grouped((item.namespace, item) for item in install.objects if item.namespace).items():
        for quota in _unscoped_quotas(view, namespace):
            new = [item for item in items if item.is_ordinary and not view.live(item.key)]
            shares = grouped((name, (item, amount)) for item in new for name, amount in _object_usage(item))
            used = amounts(mapping(quota, "status", "used"))
            for name, hard in amounts(mapping(quota, "spec", "hard")).items():
                has_record = namespace == install.namespace and name.removeprefix("count/") == install.record_resource
                needed = sum((amount for _, amount in shares.get(name, ())), Fraction(has_record))
                if name in shares and needed + used.get(name, 0) > hard:
                    users = [item.title for item, _ in shares[name]] + (["Helm's record"] if has_record else [])
                    yield Cause(
                        "quota-exceeded",
                        shares[name][-1][0].obj,
                        f"The release needs {format_quantity(needed)} of {name} ({listed(users)}), but {title(quota)} "
                        f"in {namespace} allows {format_quantity(hard)}, of which "
                        f"{format_quantity(used.get(name, Fraction()))} is used.",
                        f"Raise {name} in {title(quota)}, or ask for less.",
                        affected=[item.obj for item, _ in shares[name]],
                        identity=("quota", namespace, name_of(quota)),
                    )


def _object_usage(item: Rendered) -> Iterator[tuple[str, Fraction]]:
    group, spec = group_of(item.api_version), mapping(item.obj, "spec")
    if item.plural and item.kind != "Pod":
        yield f"count/{item.plural}.{group}".rstrip("."), Fraction(1)
    if item.plural in _COUNTED_BY_NAME and not group:
        yield item.plural, Fraction(1)
    if item.kind == "Service" and spec.get("type") in ("NodePort", "LoadBalancer"):
        yield "services.nodeports", Fraction(len(each(spec, "ports")))
        if spec["type"] == "LoadBalancer":
            yield "services.loadbalancers", Fraction(1)
    if item.kind == "PersistentVolumeClaim":
        yield "requests.storage", _storage(item.obj)
    replicas = parse_quantity(spec.get("replicas"))
    for pvc in each(spec, "volumeClaimTemplates") if item.kind == "StatefulSet" else ():
        count = Fraction(1) if replicas is None else replicas
        yield from ((name, count) for name in ("persistentvolumeclaims", "count/persistentvolumeclaims"))
        yield "requests.storage", _storage(pvc) * count


def _storage(pvc: Object) -> Fraction:
    return parse_quantity(dig(pvc, "spec", "resources", "requests", "storage")) or Fraction()


@rule(BEFORE_INSTALL)
def own_limit_ranges(view: View) -> Iterator[Cause]:
    """No dry run meets a LimitRange that is not there yet."""
    for limit_range in view.install.of_kind("LimitRange"):
        for workload in (w for w in view.install.workloads if w.namespace == limit_range.namespace and w.is_ordinary):
            for field, container in workload.containers():
                if breach := listed(_breaches(container, limit_range.obj), ""):
                    yield Cause(
                        "limit-range",
                        workload.obj,
                        f"{limit_range.title} refuses container {container.get('name')} of {workload.title}: {breach}.",
                        f"Bring its resources within {limit_range.title}, or widen that.",
                        identity=("limit-range", workload.key),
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
