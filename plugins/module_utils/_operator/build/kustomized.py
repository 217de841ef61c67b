# SPDX-License-Identifier: GPL-3.0-or-later
"""A kubebuilder project's kustomize config as a chart, so that it is installed and judged like any other."""

from __future__ import annotations

from pathlib import Path

from ..._base.errors import SeatrialError
from ..._base.objects import Object, each, name_of, namespace_of
from ..._base.process import run
from ..._base.yamlio import dump, load_documents
from ..._clients.programs.api import ProgramSettings, find_program
from .source import Source, write_if_changed


def render(folder: Path, shown_as: str, settings: ProgramSettings) -> list[Object]:
    if not folder.is_dir():
        raise SeatrialError(f"The project has no {shown_as}: name its kustomize folder in kustomization.")
    done = run([find_program("kubectl", settings), "kustomize", folder], doing=f"Building {shown_as} with kustomize")
    return load_documents(done.stdout, shown_as)


def write_chart(source: Source, objects: list[Object], image: str) -> str:
    """Returns the namespace that the config puts the manager in."""
    deployments = [obj for obj in objects if obj.get("kind") == "Deployment"]
    managers = [
        (deployment, container)
        for deployment in deployments
        for container in each(deployment, "spec", "template", "spec", "containers")
        if container.get("name") == "manager" or str(container.get("image")).partition(":")[0] == "controller"
    ]
    if not managers:
        found = ", ".join(map(name_of, deployments)) or "none"
        raise SeatrialError(f"No Deployment in the kustomize config (found: {found}) has a container named manager.")
    for _, container in managers:
        container.update(image=image, imagePullPolicy="IfNotPresent")
    files = {
        "Chart.yaml": dump({"apiVersion": "v2", "name": source.name, "version": "0.0.0"}),
        "values.yaml": "{}\n",
        # Read as a file, so that braces in the manifests are never taken for templates.
        "templates/manifests.yaml": '{{ .Files.Get "manifests.yaml" }}\n',
        "manifests.yaml": "---\n".join(map(dump, objects)),
    }
    for path, text in files.items():
        write_if_changed(source.chart / path, text.encode())
    return namespace_of(managers[0][0]) or f"{source.name}-system"
