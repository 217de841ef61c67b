# SPDX-License-Identifier: GPL-3.0-or-later
"""Which files a Python project has. It gets only the parts of the runtime that its declaration uses."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from . import python_code
from .inputs import inputs_for
from .kubernetes_types import DURATION_PATTERN, QUANTITY_PATTERN
from .model import Project
from .python_reconciler import ReconcilerCode

_PATTERNS = {"quantity": QUANTITY_PATTERN, "duration": DURATION_PATTERN}
# The modules of the runtime.
_ALWAYS = ("conditions", "controller", "kube", "leader", "models", "server")
_OPTIONAL = (
    *("admission", "conversion", "migration", "references", "fields"),
    *("workload", "attachments", "stateful_set", "job"),
)


def python_files(project: Project) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each file's path, its template, and the variables that it gets beside `project`."""
    package = python_code.package_name(project.name)
    yield from ((name, f"python/{name}", {}) for name in ("pyproject.toml", "requirements.txt", "hack/manifests.py"))
    yield "tests/__init__.py", "python/tests_init.py", {}
    needs = _needs(project)
    yield "tests/testkit.py", "python/testkit.py", {"needs": needs}
    yield f"{package}/__main__.py", "python/main.py", {}
    for name in (*_ALWAYS, *(name for name in _OPTIONAL if name in needs)):
        yield f"{package}/runtime/{name}.py", f"python/runtime/{name}.py", {"patterns": _PATTERNS, "needs": needs}
    summaries = {
        "": f"The {project.name} operator.",
        "/api": "The custom resources. The CRDs are made from these models.",
        "/controllers": "A reconciler for each kind. The RBAC rules are made from their markers.",
        "/runtime": "What all controllers and webhooks share.",
        **({"/webhooks": "Admission webhooks."} if project.has_webhooks else {}),
        **({"/conversions": "Conversions between each version and the stored one."} if project.converted else {}),
    }
    for folder, text in summaries.items():
        yield f"{package}{folder}/__init__.py", "python/init.py", {"summary": text}
    for api in project.apis:
        module = python_code.module_name(project, api)
        more = {"api": api, "module": module, "inputs": inputs_for(api), "code": ReconcilerCode(project, api)}
        yield f"{package}/api/{module}.py", "python/types.py", more
        parts = {"controller": api.storage, "webhook": api.webhooks, "conversion": api.conversion}
        for part in filter(parts.get, parts):
            yield f"{package}/{part}s/{module}.py", f"python/{part}.py", more
            yield f"tests/test_{module}_{part}.py", f"python/{part}_test.py", more


def _needs(project: Project) -> set[str]:
    """The optional modules of the runtime, and the parts within its modules, that the declaration uses."""
    workloads = [ReconcilerCode(project, api) for api in project.apis if api.workload]
    kinds = {code.workload.kind for code in workloads}
    attachments = {name for code in workloads for name, _ in code.attachments()}
    if kinds - {"Deployment"}:
        attachments.add("Volume")  # their modules build on it
    used = {
        "admission": project.has_webhooks,
        "conversion": project.converted,
        "migration": project.migrated,
        "references": any(api.references for api in project.reconciled),
        "fields": any(python_code.field_types(api) for api in project.apis),
        "workload": workloads,
        "attachments": attachments,
        "stateful_set": "StatefulSet" in kinds,
        "job": "Job" in kinds,
        "finalizer": any(api.finalizer for api in project.reconciled),
        "cluster_scope": project.has_cluster_scoped_kinds,
        **{option: any(option in code.options() for code in workloads) for option in ("ports", "pod")},
    }
    return {*filter(used.get, used), *attachments, *(webhook for api in project.apis for webhook in api.webhooks)}
