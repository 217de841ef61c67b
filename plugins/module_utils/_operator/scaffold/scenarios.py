# SPDX-License-Identifier: GPL-3.0-or-later
"""The sample resource of an API, and the scenarios that prove its operator on a cluster."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from ..._base.errors import present
from .inputs import Inputs, inputs_for, rules_allow
from .model import SCALARS, Api, Field, Project, Workload
from .references import prerequisites

Step = dict[str, Any]

_OPERATOR_NAMESPACE = "${release_namespace}"


def sample(api: Api, name: str = "", spec: dict[str, Any] | None = None) -> dict[str, Any]:
    return {
        "apiVersion": api.resource.api_version,
        "kind": api.kind,
        "metadata": {"name": name or api.sample_name},
        "spec": api.sample if spec is None else spec,
    }


def lifecycle(project: Project, api: Api) -> dict[str, Any]:
    steps = [*_prepare(project, api), *_create(api), {"events": {"target": _target(api), "reason": "Available"}}]
    goal = f"A {api.kind} becomes Available."
    if api.workload and api.workload.kind == "Job":
        goal = f"A {api.kind} runs its Job, reports the end, and takes the Job with it."
        steps += _job_steps(project, api, api.workload)
    elif api.workload:
        goal = f"A {api.kind} gets its pods, follows changes, is repaired, and takes its children with it."
        steps += _server_steps(project, api, api.workload, inputs_for(api))
    elif api.finalizer:
        goal = f"A {api.kind} becomes Available, and its finalizer lets it go."
        steps.append({"delete": _target(api)})
    steps += _delete_data(project, [*prerequisites(project, api), (api, api.sample_name)])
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


def conversion(project: Project, api: Api) -> dict[str, Any]:
    """For a version that is not the stored one."""
    stored, changes = project.stored_version_of(api), present(api.conversion).to_stored
    name = f"{api.singular[:40]}-{api.version}"
    # Go spells a duration in its own way, and an empty map or list may come back as an absent one.
    given = [field for field in api.spec.fields if api.sample.get(field.name) not in (None, {}, [])]
    kept = [field for field in given if all(inner.type != "duration" for inner in field.walk())]
    moved = {changes.get(field.path, field.name): api.sample[field.name] for field in kept if field.type in SCALARS}
    moved.pop("", None)

    def holds(version: Api, spec: dict[str, Any]) -> list[Step]:
        target = f"{api.resource.plural}.{version.version}.{api.resource.group}/{name}"
        match = {key: {"$eq": value} if isinstance(value, str) else value for key, value in spec.items()}
        return [{"expect": {"target": target, "match": {"spec": match}}}]

    steps = [
        {"apply": sample(api, name)},
        *holds(stored, moved),
        *holds(api, {field.name: api.sample[field.name] for field in kept}),
        *_delete_data(project, [(stored, name)]),
    ]
    return {
        "name": f"{api.kind} conversion ({api.resource.api_version})",
        "goal": f"A {api.kind} that is written as {api.version} is read as {stored.version}, and back with no loss.",
        "steps": _without_variables(steps),
    }


def _target(api: Api, name: str = "") -> str:
    return f"{api.crd_name}/{name or api.sample_name}"


def _where(api: Api) -> dict[str, str]:
    return {} if api.resource.namespaced else {"namespace": _OPERATOR_NAMESPACE}


def _prepare(project: Project, api: Api) -> list[Step]:
    """Creates the resources that the sample refers to, each after those that it refers to itself."""
    return [step for target, name in prerequisites(project, api) for step in _create(target, name)]


def _create(api: Api, name: str = "") -> list[Step]:
    is_the_sample = name in ("", api.sample_name)
    return [
        *({"apply": _without_variables(source), **_where(api)} for source in _env_sources(api)),
        {
            "apply": f"../config/samples/{api.file_stem}.yaml"
            if is_the_sample
            else _without_variables(sample(api, name))
        },
        {"expect": {"target": _target(api, name), "condition": ["Available", "Progressing=False", "Degraded=False"]}},
    ]


def _env_sources(api: Api) -> list[dict[str, Any]]:
    """The Secrets and ConfigMaps that the sample names for the environment of its pods."""
    keys: dict[tuple[str, str], dict[str, str]] = {}
    for field in (variable.from_spec for variable in api.workload.env) if api.workload else ():
        if field and field.builtin and (selector := api.sample.get(field.name, {})).get("name"):
            kind = field.builtin.removesuffix("KeySelector")
            keys.setdefault((kind, selector["name"]), {})[selector["key"]] = "example"
    content = {"Secret": "stringData", "ConfigMap": "data"}
    return [
        {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, content[kind]: data}
        for (kind, name), data in keys.items()
    ]


def _job_steps(project: Project, api: Api, workload: Workload) -> list[Step]:
    ended = {"status": {"phase": "Succeeded", "completionTime": {"$exists": True}}}
    return [
        {"expect": {"target": _target(api), "match": ended}},
        *_removal(project, api, workload, [f"job/{api.sample_name}"]),
    ]


def _server_steps(project: Project, api: Api, workload: Workload, inputs: Inputs) -> list[Step]:
    name, target, where = api.sample_name, _target(api), _where(api)
    child = f"{workload.kind.lower()}/{name}"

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
    # Without retention, the PersistentVolumeClaims would go with the StatefulSet.
    if workload.retain:
        steps += [{"delete": {"target": child, **where}}, {"ready": {"target": child, **where}}]
    return [*steps, *_removal(project, api, workload, [child, f"service/{name}"], inputs.replicas)]


def _removal(project: Project, api: Api, workload: Workload, children: list[str], replicas: int = 1) -> list[Step]:
    selector = f"app.kubernetes.io/managed-by={project.name},app.kubernetes.io/instance={api.sample_name}"
    where = _where(api)
    steps: list[Step] = [
        {"delete": _target(api)},
        {"absent": {"target": children, **where}},
        {"expect": {"target": "pods", "selector": selector, "count": 0, **where}},
    ]
    if workload.claims and replicas:
        count = f">= {len(workload.claims)}" if workload.retain else 0
        steps.append({"expect": {"target": "persistentvolumeclaims", "selector": selector, "count": count, **where}})
    return steps


def _delete_data(project: Project, resources: list[tuple[Api, str]]) -> list[Step]:
    """PersistentVolumeClaims that outlive their resource would keep the scenario's namespace from being removed."""
    workloads = [(api, name, api.workload) for api, name in resources if api.workload and api.resource.namespaced]
    if not any(workload.claims and workload.retain for _, _, workload in workloads):
        return []
    selector = f"app.kubernetes.io/managed-by={project.name}"
    claims = {"target": "persistentvolumeclaims", "selector": selector, "ignore_not_found": True, "restore": False}
    kinds = sorted({f"{workload.kind.lower()}s" for _, _, workload in workloads})
    return [
        {"delete": {"target": [_target(api, name) for api, name, _ in workloads], "ignore_not_found": True}},
        {"absent": {"target": kinds, "selector": selector}},
        {"delete": claims},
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


def admission(project: Project, api: Api) -> dict[str, Any] | None:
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
        "steps": [{"apply": sample(api, name, spec)}, *steps, *_delete_data(project, [(api, name)])],
    }
    return dict(_without_variables(scenario))


def _without_variables(data: Any) -> Any:
    """Nothing in it is a variable, whatever the declared values hold."""
    return json.loads(json.dumps(data).replace("${", "$${"))
