# SPDX-License-Identifier: GPL-3.0-or-later
"""The pods behind a target."""

from __future__ import annotations

from dataclasses import replace

from ..._base.errors import SeatrialError
from ..._base.objects import Object, annotations_of, dig, each, mapping, name_of, namespace_of
from ..._base.selectors import format_selector
from ..._base.suggest import did_you_mean
from ..._clients.kube.discovery import ENDPOINT_SLICES, PODS
from ..._judge.wording import title
from ..context import Context
from ..targets import Target

_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"


def pod_target(context: Context) -> Target:
    """As with `kubectl logs`, a bare word is the name of a pod."""
    target = context.target
    if target.name or target.selector or target.field_selector or target.kind.lower() in ("po", "pod", "pods"):
        return target
    return replace(target, kind="pods", name=target.kind)


def pods_behind(context: Context, *, terminating_too: bool = False) -> list[Object]:
    """The target's own pods, or those that its selector selects."""
    context.require_nodes()
    target, select = pod_target(context), context.select if terminating_too else context.live
    objects = select(target)
    context.waits_on(target, objects, needs_health=True)
    if context.resource(target) == PODS:
        return objects
    return [pod for obj in objects for pod in select(Target("pods", "", namespace_of(obj), _selector(context, obj)))]


def service_backends(context: Context, service: Object) -> list[tuple[Object, list[Object]]]:
    """Each ready endpoint, with its ports."""
    selector = f"kubernetes.io/service-name={name_of(service)}"
    slices = context.waiter.of(ENDPOINT_SLICES, namespace_of(service), label_selector=selector).objects()
    return [
        (endpoint, each(item, "ports"))
        for item in slices
        for endpoint in each(item, "endpoints")
        if dig(endpoint, "conditions", "ready") is not False
        and not dig(endpoint, "conditions", "terminating")
        and dig(endpoint, "targetRef", "uid") not in context.state.changes.deleted_pods
    ]


def container_statuses(pod: Object) -> dict[str, Object]:
    entries = each(pod, "status", "initContainerStatuses") + each(pod, "status", "containerStatuses")
    return {entry["name"]: entry for entry in entries}


def chosen_container(pod: Object, wanted: str | None) -> str:
    names = [entry["name"] for entry in each(pod, "spec", "containers") + each(pod, "spec", "initContainers")]
    if wanted and wanted not in names:
        hint = did_you_mean(wanted, names) or f" It has {', '.join(names)}."
        raise SeatrialError(f"{title(pod)} has no container '{wanted}'.{hint}")
    return str(wanted or annotations_of(pod).get(_DEFAULT_CONTAINER) or names[0])


def _selector(context: Context, obj: Object) -> str:
    if selector := format_selector(mapping(obj, "spec", "selector")):
        return selector
    resource = context.resource_of(obj)
    if "scale" in resource.subresources:
        scale = context.client.get(resource, name_of(obj), namespace_of(obj), "scale")
        if selector := dig(scale, "status", "selector"):
            return str(selector)
    raise SeatrialError(f"{title(obj)} selects no pods; target pods with a selector instead.")
