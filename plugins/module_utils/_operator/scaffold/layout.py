# SPDX-License-Identifier: GPL-3.0-or-later
"""Which files a project has. Templates are rendered by the caller, since a module cannot carry them."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

from ..._base.yamlio import load_mapping
from . import manifests, python_code, scenarios
from .go_names import GoLayout
from .model import Project
from .probes import probes_for

Render = Callable[..., str]  # (template, **variables) -> text
# A file's path, its template, and the variables that it gets beside `project`.
Planned = tuple[str, str, dict[str, Any]]

_CHART_FILES = ("Chart.yaml", "values.yaml", "templates/_helpers.tpl")
_CHART_TEMPLATES = ("crds", "deployment", "metrics", "rbac", "webhooks")
# Under the names that kubebuilder gives them, so that its commands add to these files and not beside them.
_KUSTOMIZE = (
    *(f"{folder}/kustomization" for folder in ("crd", "default", "manager", "rbac", "samples")),
    *("manager/manager", "rbac/leader_election_role", "rbac/role_binding", "rbac/service_account"),
)
_KUSTOMIZE_WEBHOOKS = (
    *("webhook/kustomization", "webhook/service", "default/manager_webhook_patch"),
    *("certmanager/kustomization", "certmanager/issuer", "certmanager/certificate-webhook"),
)
_PYTHON_RUNTIME = (
    "admission",
    "conditions",
    "controller",
    "kube",
    "leader",
    "manifests",
    "models",
    "server",
    "telemetry",
)


def project_files(project: Project, render: Render) -> dict[str, str]:
    variables = {"project": project, "go": GoLayout(project), "package": python_code.package_name(project.name)}
    code = _go_files(project, GoLayout(project)) if project.language == "go" else _python_files(project)
    files = {path: render(template, **variables, **more) for path, template, more in (*_common_files(project), *code)}
    standard = load_mapping(render(f"{project.language}/standard_schemas.yaml"), "the standard schemas")
    files.update(_manifests(project, standard))
    files.update(_samples_and_scenarios(project))
    return files


def moved_files(project: Project) -> dict[str, tuple[str, str]]:
    """A second group moves Go files into a folder per group. For each: its path in the other layout, and its group."""
    if project.language != "go":
        return {}
    moves = {}
    for group in {api.short_group for api in project.apis}:
        part = dataclasses.replace(project, apis=[api for api in project.apis if api.short_group == group])
        here, there = (
            _go_files(part, GoLayout(part, grouped)) for grouped in (project.multigroup, not project.multigroup)
        )
        for (ours, _, variables), (theirs, _, _) in zip(here, there):
            if ours != theirs:
                moves[ours] = (theirs, variables["api"].resource.group)
    return moves


def chart_copy(path: str) -> str | None:
    """Where a generated manifest is found inside the chart."""
    if path.startswith("config/crd/bases/"):
        return f"generated/crds/{path.rpartition('/')[2]}"
    copies = {
        "config/rbac/role.yaml": "generated/role.yaml",
        "config/webhook/manifests.yaml": "generated/webhooks.yaml",
    }
    return copies.get(path)


def _manifests(project: Project, standard: dict[str, Any]) -> dict[str, str]:
    documents = {
        f"config/crd/bases/{api.resource.group}_{api.resource.plural}.yaml": [manifests.crd(project, api, standard)]
        for api in project.reconciled
    }
    documents["config/rbac/role.yaml"] = [manifests.role(project)]
    documents["config/webhook/manifests.yaml"] = list(manifests.webhook_configurations(project))
    files = {
        path: "".join(f"---\n{manifests.as_yaml(one)}" for one in all_) for path, all_ in documents.items() if all_
    }
    return {**files, **{f"{project.chart}/{chart_copy(path)}": text for path, text in files.items()}}


def _samples_and_scenarios(project: Project) -> dict[str, str]:
    documents: dict[str, Any] = {f"config/samples/{api.file_stem}.yaml": scenarios.sample(api) for api in project.apis}
    for api in project.reconciled:
        documents[f"scenarios/{api.file_stem}_lifecycle.yaml"] = scenarios.lifecycle(project, api)
        documents[f"scenarios/{api.file_stem}_admission.yaml"] = scenarios.admission(api)
    return {path: manifests.as_yaml(document, sort_keys=False) for path, document in documents.items() if document}


def _common_files(project: Project) -> Iterator[Planned]:
    yield "README.md", "README.md", {}
    for name in ("Makefile", "Dockerfile", ".gitignore", ".dockerignore"):
        yield name, f"{project.language}/{name.lstrip('.')}", {}
    for name in (*_CHART_FILES, *(f"templates/{name}.yaml" for name in _CHART_TEMPLATES)):
        yield f"{project.chart}/{name}", f"chart/{name}", {}


def _go_files(project: Project, go: GoLayout) -> Iterator[Planned]:
    shared = ["PROJECT", "go.mod", "go.sum", "cmd/main.go", "hack/boilerplate.go.txt"]
    shared += [f"config/{name}.yaml" for name in (*_KUSTOMIZE, *_KUSTOMIZE_WEBHOOKS * project.has_webhooks)]
    shared += ["internal/conditions/conditions.go", "internal/testkit/testkit.go", "test/e2e/e2e_test.go"]
    if project.has_workloads:
        shared += [
            "internal/workload/workload.go",
            "internal/workload/observe.go",
            "internal/workload/workload_test.go",
        ]
    if any("validation" in api.webhooks for api in project.apis):
        shared.append("internal/rules/rules.go")
    yield from ((path, f"go/{path.rpartition('/')[2] if path.endswith('.go') else path}", {}) for path in shared)
    for api in project.apis:
        folder, more = go.api_folder(api), {"api": api, "probes": probes_for(api)}
        neighbours = [other for other in project.apis if go.api_folder(other) == folder]
        yield f"{folder}/{api.singular}_types.go", "go/types.go", more
        if api is neighbours[0]:
            yield f"{folder}/groupversion_info.go", "go/groupversion_info.go", more
            yield f"{folder}/zz_generated.deepcopy.go", "go/deepcopy.go", {**more, "apis": neighbours}
        for suffix in (".go", "_test.go") if api.storage else ():
            yield f"{go.controller_folder(api)}/{api.singular}_controller{suffix}", f"go/controller{suffix}", more
            if api.webhooks:
                yield f"{go.webhook_folder(api)}/{api.singular}_webhook{suffix}", f"go/webhook{suffix}", more


def _python_files(project: Project) -> Iterator[Planned]:
    package = python_code.package_name(project.name)
    yield from ((name, f"python/{name}", {}) for name in ("pyproject.toml", "requirements.txt"))
    yield "tests/__init__.py", "python/init.py", {"summary": "Unit tests."}
    yield "tests/testkit.py", "python/testkit.py", {}
    yield f"{package}/__main__.py", "python/main.py", {}
    for name in (*_PYTHON_RUNTIME, *["workload"] * project.has_workloads):
        yield f"{package}/runtime/{name}.py", f"python/runtime/{name}.py", {}
    summaries = {
        "": f"The {project.name} operator.",
        "/api": "The custom resources. The CRDs are made from these models.",
        "/controllers": "A reconciler for each kind. The RBAC rules are made from their markers.",
        "/runtime": "What all controllers and webhooks share.",
        **({"/webhooks": "Admission webhooks."} if project.has_webhooks else {}),
    }
    yield from (
        (f"{package}{folder}/__init__.py", "python/init.py", {"summary": text}) for folder, text in summaries.items()
    )
    for api in project.apis:
        module = python_code.module_name(project, api)
        more = {"api": api, "module": module, "probes": probes_for(api)}
        yield f"{package}/api/{module}.py", "python/types.py", more
        for part in ["controller"] * api.storage + ["webhook"] * bool(api.webhooks):
            yield f"{package}/{part}s/{module}.py", f"python/{part}.py", more
            yield f"tests/test_{module}_{part}.py", f"python/{part}_test.py", more
