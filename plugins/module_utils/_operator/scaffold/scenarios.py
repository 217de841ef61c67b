# SPDX-License-Identifier: GPL-3.0-or-later
"""The sample resource of an API, and the scenarios that prove its operator on a cluster."""

from __future__ import annotations

import json
from typing import Any

from .model import Api, Project, Workload
from .probes import Probes, is_under_rule, probes_for

Step = dict[str, Any]

_OPERATOR_NAMESPACE = "${release_namespace}"


def sample(api: Api, name: str = "", spec: dict[str, Any] | None = None) -> dict[str, Any]:
    return {
        "apiVersion": api.resource.api_version,
        "kind": api.kind,
        "metadata": {"name": name or _sample_name(api)},
        "spec": api.sample if spec is None else spec,
    }


def _sample_name(api: Api) -> str:
    return f"{api.singular[:50]}-sample"


def lifecycle(project: Project, api: Api) -> dict[str, Any]:
    name = _sample_name(api)
    target = f"{api.crd_name}/{name}"
    steps: list[Step] = [
        {"apply": f"../config/samples/{api.file_stem}.yaml"},
        {"expect": {"target": target, "condition": ["Available", "Progressing=False", "Degraded=False"]}},
        {"events": {"target": target, "reason": "Available"}},
    ]
    goal = f"A {api.kind} becomes Available."
    if api.workload:
        goal = f"A {api.kind} gets its pods, follows changes, is repaired, and takes its children with it."
        steps += _workload_steps(project, api, api.workload, probes_for(api))
    operator = {"target": "pods", "selector": f"app.kubernetes.io/name={project.name},control-plane=controller-manager"}
    steps.append(
        {"logs": {**operator, "namespace": _OPERATOR_NAMESPACE, "excludes": "is forbidden: User", "since": "all"}}
    )
    variables = {"release_namespace": f"{project.name}-system"}
    return {
        "name": f"{api.kind} lifecycle ({api.resource.api_version})",
        "goal": goal,
        "variables": variables,
        "steps": steps,
    }


def _workload_steps(project: Project, api: Api, workload: Workload, probes: Probes) -> list[Step]:
    name = _sample_name(api)
    target, deployment = f"{api.crd_name}/{name}", f"deployment/{name}"
    where = {} if api.resource.namespaced else {"namespace": _OPERATOR_NAMESPACE}

    def has_pods(count: int) -> Step:
        status = {"readyReplicas": count, workload.pods_field: {"$length": count} if count else []}
        return {"expect": {"target": target, "match": {"status": status}}}

    steps = [has_pods(probes.replicas)]
    if workload.port and probes.replicas:
        steps.append({"ready": {"target": f"service/{name}", **where}})
    if workload.replicas_from and probes.other_replicas is not None:
        for count in (probes.other_replicas, probes.replicas):
            patch = {"patch": {"target": target, "patch": {"spec": {workload.replicas_from.name: count}}}}
            scalable = api.scale.get("specReplicasPath") == f".spec.{workload.replicas_from.name}"
            steps += [{"scale": {"target": target, "replicas": count}} if scalable else patch, has_pods(count)]
    pods = {
        "target": "pods",
        "selector": f"app.kubernetes.io/managed-by={project.name},app.kubernetes.io/instance={name}",
    }
    return [
        *steps,
        {"delete": {"target": deployment, **where}},
        {"ready": {"target": deployment, **where}},
        {"delete": target},
        {"absent": {"target": [deployment, f"service/{name}"], **where}},
        {"expect": {**pods, "count": 0, **where}},
    ]


def admission(api: Api) -> dict[str, Any] | None:
    probes = probes_for(api)
    name = f"{api.singular[:50]}-admission"
    target = f"{api.crd_name}/{name}"
    defaults = {field.name: field.default for field in probes.defaulted if not is_under_rule(api, field)}
    immutable = [entry for entry in probes.immutable if not is_under_rule(api, entry[0])]
    spec = {key: value for key, value in api.sample.items() if key not in defaults}
    spec.update({field.name: first for field, first, _ in immutable})
    expected = {key: {"$eq": value} for key, value in defaults.items() if key not in spec}
    steps: list[Step] = [{"expect": {"target": target, "match": {"spec": expected}}}] if expected else []
    for field, value in probes.invalid:
        steps.append(
            {"refuse": {"apply": sample(api, f"{name}-2", {**spec, field.name: value}), "message": field.name}}
        )
    for field, _, second in immutable:
        patch = {"target": target, "patch": {"spec": {field.name: second}}}
        steps.append({"refuse": {"patch": patch, "message": "immutable"}})
    if not steps:
        return None
    scenario = {
        "name": f"{api.kind} admission ({api.resource.api_version})",
        "goal": "Defaults are filled in, and values outside the declared limits are refused.",
        "steps": [{"apply": sample(api, name, spec)}, *steps],
    }
    # Nothing here is a variable, whatever the declared values hold.
    return dict(json.loads(json.dumps(scenario).replace("${", "$${")))
