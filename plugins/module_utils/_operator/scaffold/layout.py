# SPDX-License-Identifier: GPL-3.0-or-later
"""Which files a project has. Templates are rendered by the caller, since a module cannot carry them."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

from ..._base.yamlio import load_mapping
from . import manifests, python_code, scenarios
from .go_names import GoLayout
from .inputs import inputs_for
from .model import Api, Project
from .moves import ANY_VERSION, Candidates
from .python_layout import python_files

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


def project_files(project: Project, render: Render) -> dict[str, str]:
    variables = {"project": project, "go": GoLayout(project), "package": python_code.package_name(project.name)}
    code = _go_files(project, GoLayout(project)) if project.language == "go" else python_files(project)
    files = {path: render(template, **variables, **more) for path, template, more in (*_common_files(project), *code)}
    standard = load_mapping(render(f"{project.language}/standard_schemas.yaml"), "the standard schemas")
    files.update(_manifests(project, standard))
    files.update(_samples_and_scenarios(project))
    return files


def move_candidates(project: Project) -> Iterator[Candidates]:
    """See moves.py."""
    for index, api in enumerate(project.apis):
        # The module of a Python kind has a suffix if a kind of another group has the same name and version.
        namesakes = [other for other in project.apis if other.kind == api.kind and other.storage == api.storage]
        variants = [_in_any_version(project, apis) for apis in (namesakes, [api])]
        layouts = (project.multigroup, not project.multigroup)
        earlier = [_files_of(variant, variant.apis[index], grouped) for variant in variants for grouped in layouts]
        paths = {
            path: list(dict.fromkeys(files[role] for files in earlier if role in files))
            for role, path in _files_of(project, api, project.multigroup).items()
        }
        if project.language == "go":
            types = "|".join([f"{api.kind}List", api.kind, *_type_names(api)])
            alias = GoLayout(project).api_alias(api)
            renames = {rf"\b{alias.removesuffix(api.version)}{ANY_VERSION}(?=\.(?:{types})\b)": alias}
        else:
            modules = "|".join(python_code.module_name(variant, variant.apis[index]) for variant in variants)
            renames = {rf"\b(?:{modules})\b": python_code.module_name(project, api)}
        marker = earlier[0]["lifecycle"] if api.storage else ""
        yield Candidates(api.crd_name, api.version, paths, marker, renames)


def _in_any_version(project: Project, chosen: list[Api]) -> Project:
    def changed(api: Api) -> Api:
        return dataclasses.replace(api, resource=dataclasses.replace(api.resource, version=ANY_VERSION))

    return dataclasses.replace(project, apis=[changed(api) if api in chosen else api for api in project.apis])


def _files_of(project: Project, api: Api, multigroup: bool) -> dict[str, str]:
    """The paths of an API's own files, by their template."""
    code = _go_files(project, GoLayout(project, multigroup)) if project.language == "go" else python_files(project)
    files = {template: path for path, template, variables in code if variables.get("api") is api}
    files["sample"] = _sample_path(api)
    if api.storage:
        files.update({name: _scenario_path(api, name) for name in ("lifecycle", "admission")})
    return files


def _type_names(api: Api) -> list[str]:
    return [field.type_name for field in (*api.spec.walk(), *api.status.walk()) if field.type_name]


def _sample_path(api: Api) -> str:
    return f"config/samples/{api.file_stem}.yaml"


def _scenario_path(api: Api, name: str) -> str:
    return f"scenarios/{api.file_stem}_{name}.yaml"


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
    documents: dict[str, Any] = {_sample_path(api): scenarios.sample(api) for api in project.apis}
    for api in project.reconciled:
        documents[_scenario_path(api, "lifecycle")] = scenarios.lifecycle(project, api)
        documents[_scenario_path(api, "admission")] = scenarios.admission(project, api)
    for api in project.apis:
        if api.conversion:
            documents[_scenario_path(api, "conversion")] = scenarios.conversion(project, api)
    return {path: manifests.as_yaml(document, sort_keys=False) for path, document in documents.items() if document}


def _common_files(project: Project) -> Iterator[Planned]:
    yield "README.md", "README.md", {}
    for name in ("Makefile", "Dockerfile", ".gitignore", ".dockerignore"):
        yield name, f"{project.language}/{name.lstrip('.')}", {}
    for name in (*_CHART_FILES, *(f"templates/{name}.yaml" for name in _CHART_TEMPLATES)):
        yield f"{project.chart}/{name}", f"chart/{name}", {}


def _go_helpers(project: Project) -> list[str]:
    """The files under internal/ that are the same in every project. Each is written only where it is used."""
    workloads = [api.workload for api in project.apis if api.workload]
    children = {kind for workload in workloads for kind in workload.children}
    mounts = any(one.kind != "Deployment" or one.volumes or one.config or one.secrets for one in workloads)
    needed = {
        "conditions/conditions testkit/testkit children/children children/children_test": True,
        "workload/workload workload/sync workload/observe workload/workload_test": workloads,
        "workload/volumes": mounts,
        "workload/statefulset": "StatefulSet" in children,
        "workload/job": "Job" in children,
        "workload/config": "ConfigMap" in children,
        "workload/secrets": "Secret" in children,
        "workload/disruption": "PodDisruptionBudget" in children,
        "references/references": any(api.references for api in project.reconciled),
        "rules/rules": any("validation" in api.webhooks for api in project.apis),
        "convert/convert convert/convert_test testkit/roundtrip": project.converted,
        "migration/migration": project.migrated,
    }
    return [name for names, is_used in needed.items() if is_used for name in names.split()]


def _go_files(project: Project, go: GoLayout) -> Iterator[Planned]:
    shared = ["PROJECT", "go.mod", "go.sum", "cmd/main.go", "hack/boilerplate.go.txt"]
    kustomize = (*_KUSTOMIZE, *_KUSTOMIZE_WEBHOOKS) if project.serves_webhooks else _KUSTOMIZE
    shared += [f"config/{name}.yaml" for name in kustomize]
    shared += ["test/e2e/e2e_test.go", *(f"internal/{name}.go" for name in _go_helpers(project))]
    yield from ((path, f"go/{path.rpartition('/')[2] if path.endswith('.go') else path}", {}) for path in shared)
    converted = project.converted
    for api in project.apis:
        folder, more = go.api_folder(api), {"api": api, "inputs": inputs_for(api)}
        neighbours = [other for other in project.apis if go.api_folder(other) == folder]
        yield f"{folder}/{api.singular}_types.go", "go/types.go", more
        if api is neighbours[0]:
            yield f"{folder}/groupversion_info.go", "go/groupversion_info.go", more
            yield f"{folder}/zz_generated.deepcopy.go", "go/deepcopy.go", {**more, "apis": neighbours}
        if api.conversion or api in converted:
            hub = {**more, "hub": project.stored_version_of(api)}
            for suffix in (".go", "_test.go") if api.conversion else (".go",):
                yield f"{folder}/{api.singular}_conversion{suffix}", f"go/conversion{suffix}", hub
        if api in converted:
            yield f"config/crd/patches/webhook_in_{api.crd_name}.yaml", "go/config/crd/patches/webhook.yaml", more
        for suffix in (".go", "_test.go") if api.storage else ():
            yield f"{go.controller_folder(api)}/{api.singular}_controller{suffix}", f"go/controller{suffix}", more
            if api.webhooks:
                yield f"{go.webhook_folder(api)}/{api.singular}_webhook{suffix}", f"go/webhook{suffix}", more
