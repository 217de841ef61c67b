# SPDX-License-Identifier: GPL-3.0-or-later
"""Renders an operator project on the controller, with plain Jinja2: the user's text is never a template."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from ..module_utils._operator.scaffold import (
    go_deepcopy,
    go_literals,
    go_names,
    go_types,
    go_webhooks,
    go_workload,
    manifests,
    names,
    python_code,
    references,
)
from ..module_utils._operator.scaffold.bundle import Release, base_path, bundle_files
from ..module_utils._operator.scaffold.compatibility import served_fields
from ..module_utils._operator.scaffold.declaration_file import DECLARATION_FILE, declaration_text
from ..module_utils._operator.scaffold.layout import project_files
from ..module_utils._operator.scaffold.model import Project
from ..module_utils._operator.scaffold.state import State


def generate(project: Project, options: Mapping[str, Any]) -> State:
    """`options` is the declaration that `project` was read from."""
    files = {
        **project_files(project, _render),
        DECLARATION_FILE: declaration_text(options),
        ".github/workflows/prove.yml": _render("workflow.yml", project=project),
        base_path(project.name): _render("clusterserviceversion.yaml", project=project),
    }
    files.update(bundle_files(Release(project.name), files))
    return State(project.name, project.language, files, served_fields(project))


def _render(template: str, **variables: Any) -> str:
    return _environment().get_template(f"{template}.j2").render(variables)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("operator_templates")),
        # Braces belong to Helm and Go in these files.
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals.update(
        go_deepcopy=go_deepcopy,
        go_literals=go_literals,
        go_names=go_names,
        go_types=go_types,
        go_webhooks=go_webhooks,
        go_workload=go_workload,
        manifests=manifests,
        python=python_code,
        references=references,
    )
    environment.filters.update(quoted=names.quoted, py=python_code.literal, scalar=_yaml_scalar)
    return environment


def _yaml_scalar(name: str) -> str:
    return manifests.as_yaml(name).splitlines()[0]
