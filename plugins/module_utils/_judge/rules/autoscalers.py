# SPDX-License-Identifier: GPL-3.0-or-later
"""HorizontalPodAutoscalers that compete or cannot work."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.objects import Object, condition, dig, each, mapping, name_of, namespace_of
from ..._snapshot.kinds import KNOWN, Key, kind_name
from ..facts.pod_resources import container_amounts
from ..facts.view import View
from ..facts.workloads import Workload
from ..rule import BEFORE_INSTALL, ON_CLUSTER, Cause, rule
from ..wording import addon_hint, evidence_of, listed, quoted, title
from .references import near_misses

CODES = {
    "autoscalers-compete": "Several autoscalers target one workload.",
    "autoscaler-cannot-work": "An autoscaler lacks its target, resource requests or metrics.",
}

AUTOSCALER = "HorizontalPodAutoscaler"
_METRICS_SECONDS = 120


@rule(BEFORE_INSTALL, ON_CLUSTER)
def broken_autoscalers(view: View) -> Iterator[Cause]:
    for autoscaler in view.judged(AUTOSCALER):
        key = _target(autoscaler)
        competitors = [other for other in view.all(AUTOSCALER, key.namespace) if _target(other) == key]
        cause = (
            _missing_target(view, autoscaler, key)
            or _competing(key, competitors)
            or _without_metrics(view, autoscaler, key)
        )
        if cause:
            conditions = (c for c in each(autoscaler, "status", "conditions") if c.get("status") == "False")
            cause.evidence = [
                evidence_of(autoscaler, "status", f"{c.get('reason')}: {c.get('message')}") for c in conditions
            ][:1]
            cause.affected = [autoscaler]
            yield cause


def _target(autoscaler: Object) -> Key:
    ref = mapping(autoscaler, "spec", "scaleTargetRef")
    return Key(kind_name(ref.get("apiVersion"), str(ref.get("kind"))), namespace_of(autoscaler), str(ref.get("name")))


def _missing_target(view: View, autoscaler: Object, key: Key) -> Cause | None:
    able = condition(autoscaler, "AbleToScale")
    absent = key.kind in KNOWN and view.absent(*key)
    if not absent and (
        able.get("reason") != "FailedGetScale" or ("not found" in str(able.get("message")) and view.get(*key))
    ):
        return None
    same_name = [w.title for w in view.workloads_in(key.namespace) if w.name == key.name and w.key != key]
    problem = (
        f"which does not exist.{near_misses(view, *key)}"
        if absent
        else f"which it cannot scale: {quoted(able.get('message'))}"
    )
    return Cause(
        "autoscaler-cannot-work",
        autoscaler,
        f"The scaleTargetRef of {title(autoscaler)} names {key.kind} {key.name}, {problem}"
        + "".join(f" There is a {other}." for other in same_name),
        "Give scaleTargetRef the apiVersion, kind and name of a workload that can be scaled.",
        missing=key if absent else None,
    )


def _competing(key: Key, competitors: list[Object]) -> Cause | None:
    if len(competitors) < 2:
        return None
    return Cause(
        "autoscalers-compete",
        competitors[0],
        f"{len(competitors)} HorizontalPodAutoscalers, {listed(map(name_of, competitors))}, target the same {key.kind} "
        f"{key.name}. They conflict, and Kubernetes stops them with AmbiguousSelector.",
        "Keep one autoscaler, and give it the metrics of all.",
        severity="warning",
    )


def _without_metrics(view: View, autoscaler: Object, key: Key) -> Cause | None:
    workload = view.workload_of(view.snapshot.get(key) or {})
    if not workload or not workload.desired_replicas:
        return None
    if lacking := list(_missing_requests(view, autoscaler, workload)):
        return Cause(
            "autoscaler-cannot-work",
            workload.obj,
            f"{title(autoscaler)} cannot scale {workload.title}: it targets utilization, a percentage of the request, "
            f"but {listed(lacking)}.",
            "Set that resource request in every container of the pod, sidecars too, or use an AverageValue target.",
            severity="warning" if view.before_install else "error",
        )
    active = condition(autoscaler, "ScalingActive")
    message = str(active.get("message"))
    if active.get("status") != "False" or active.get("reason") == "ScalingDisabled":
        return None
    no_api = "could not find the requested resource" in message or "no known available metric" in message
    if not no_api and "FailedGet" in str(active.get("reason")) and view.age(autoscaler) < _METRICS_SECONDS:
        return None
    hint = addon_hint("metrics.k8s.io") if "ResourceMetric" in str(active.get("reason")) else ""
    apis = [api for api in view.loaded("APIService") if "metrics" in name_of(api)]
    return Cause(
        "autoscaler-cannot-work",
        autoscaler,
        f"{title(autoscaler)} cannot scale {workload.title} ({active.get('reason')}): {quoted(message)}",
        "Install metrics-server, or the adapter that serves this metrics API." + hint
        if no_api
        else "Fix the error that it reports.",
        severity="warning",
        identity=("metrics", key.namespace) if no_api else None,
        caused_by=[key, *(Key("APIService", "", name_of(api)) for api in apis)],
    )


def _missing_requests(view: View, autoscaler: Object, workload: Workload) -> Iterator[str]:
    sources = [mapping(m, "resource") or mapping(m, "containerResource") for m in each(autoscaler, "spec", "metrics")]
    if dig(autoscaler, "spec", "targetCPUUtilizationPercentage"):
        sources.append({"name": "cpu", "target": {"type": "Utilization"}})
    spec = mapping(workload.ready_pods[0], "spec") if workload.ready_pods and not view.before_install else workload.spec
    sidecars = [container for container in each(spec, "initContainers") if container.get("restartPolicy") == "Always"]
    ranges = view.all("LimitRange", workload.namespace)
    for source in (source for source in sources if dig(source, "target", "type") == "Utilization"):
        for container in (*each(spec, "containers"), *sidecars):
            concerned = source.get("container") in (None, container.get("name")) and not spec.get("resources")
            if concerned and source.get("name") not in container_amounts(container, "requests", ranges):
                yield f"container {container.get('name')} is missing resources.requests.{source.get('name')}"
