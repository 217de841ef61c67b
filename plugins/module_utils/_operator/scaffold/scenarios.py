# SPDX-License-Identifier: GPL-3.0-or-later
"""The sample resource of an API, and the scenarios that prove its operator on a cluster."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from .inputs import Inputs, inputs_for, rules_allow
from .model import Api, Field, Project, Workload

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
        steps += _workload_steps(project, api, api.workload, inputs_for(api))
    operator = {"target": "pods", "selector": f"app.kubernetes.io/name={project.name},control-plane=controller-manager"}
    steps.append(
        {"logs": {**operator, "namespace": _OPERATOR_NAMESPACE, "excludes": "is forbidden: User", "since": "all"}}
    )
    variables = {"release_namespace": f"{project.name}-system"}
    return {
        "name": f"{api.kind} lifecycle ({api.resource.api_version})",
        "goal": goal,
        **({"not_covered": left_out} if (left_out := list(_left_out(api))) else {}),
        "variables": variables,
        "steps": steps,
    }


def _workload_steps(project: Project, api: Api, workload: Workload, inputs: Inputs) -> list[Step]:
    name = _sample_name(api)
    target, deployment = f"{api.crd_name}/{name}", f"deployment/{name}"
    where = {} if api.resource.namespaced else {"namespace": _OPERATOR_NAMESPACE}

    def has_pods(count: int) -> Step:
        status = {"readyReplicas": count, workload.pods_field: {"$length": count} if count else []}
        return {"expect": {"target": target, "match": {"status": status}}}

    steps = [has_pods(inputs.replicas)]
    if workload.port and inputs.replicas:
        steps.append({"ready": {"target": f"service/{name}", **where}})
    if workload.replicas_from:
        for count in _scaling_counts(api, workload.replicas_from, inputs):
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


def _scaling_counts(api: Api, field: Field, inputs: Inputs) -> list[int]:
    other = inputs.other_replicas
    if other is None:
        return []
    return [other, inputs.replicas] if rules_allow(api, field, inputs.replicas, other) else [other]


def omissions(project: Project) -> Iterator[str]:
    for api in project.reconciled:
        yield from (f"The scenarios of {api.kind} leave something out: {reason}" for reason in _left_out(api))


def _left_out(api: Api) -> Iterator[str]:
    """The steps that the declaration calls for, but for which no acceptable value is known."""
    inputs, advice = inputs_for(api), "Add such a step to the scenario."
    counter = api.workload.replicas_from if api.workload else None
    if counter and not counter.immutable and inputs.other_replicas is None:
        yield f"No step scales {counter.path}, because no second value is known to meet its limits and rules. {advice}"
    for field in inputs.defaulted:
        if not rules_allow(api, field, field.default):
            yield f"No step checks the default of {field.path}, because it is not known to meet the rules. {advice}"
    tried = [field for field, first, _ in inputs.immutable if rules_allow(api, field, first)]
    for field in api.spec.walk():
        if field.immutable and field not in tried:
            yield f"No step checks that {field.path} is immutable. {advice}"


def admission(api: Api) -> dict[str, Any] | None:
    inputs = inputs_for(api)
    name = f"{api.singular[:50]}-admission"
    target = f"{api.crd_name}/{name}"
    defaults = {field.name: field.default for field in inputs.defaulted if rules_allow(api, field, field.default)}
    immutable = [entry for entry in inputs.immutable if rules_allow(api, entry[0], entry[1])]
    spec = {key: value for key, value in api.sample.items() if key not in defaults}
    spec.update({field.name: first for field, first, _ in immutable})
    expected = {key: {"$eq": value} for key, value in defaults.items() if key not in spec}
    steps: list[Step] = [{"expect": {"target": target, "match": {"spec": expected}}}] if expected else []
    for field, value in inputs.invalid:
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
