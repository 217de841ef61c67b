# SPDX-License-Identifier: GPL-3.0-or-later
"""Containers that the API server accepts and the kubelet will not start as meant."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._base.findings import Finding
from .._base.image_names import name_fault
from .._base.objects import Object, dig, each, mapping
from .._judge.facts.pod_references import keys_of, volume_references
from .._judge.wording import listed
from .._snapshot.kinds import Key
from .plan import Entry, Plan, containers_with_fields, numbered
from .timeline import moments_of, severity_at


def invalid_images(plan: Plan) -> Iterator[Finding]:
    for entry in plan.workloads:
        for field, container in containers_with_fields(entry):
            image = container.get("image")
            if isinstance(image, str) and image.strip() and (fault := name_fault(image)):
                yield plan.finding(
                    "image-name-invalid",
                    severity_at(moments_of(plan, entry), plan.is_upgrade),
                    entry,
                    f"Image {image}, in container {container.get('name')} of {entry.title}, "
                    f"is no image reference: {fault}.",
                    "Write the image as host/repository:tag; look for a value that is empty.",
                    field=(*field, "image"),
                )


def root_against_own_rule(plan: Plan) -> Iterator[Finding]:
    for entry in plan.workloads:
        for field, container in containers_with_fields(entry):
            own = {name: value for name, value in mapping(container, "securityContext").items() if value is not None}
            context = {**mapping(entry.pod_spec, "securityContext"), **own}
            if context.get("runAsNonRoot") is True and context.get("runAsUser") == 0:
                yield plan.finding(
                    "run-as-non-root",
                    severity_at(moments_of(plan, entry), plan.is_upgrade),
                    entry,
                    f"Container {container.get('name')} of {entry.title} has runAsUser 0 under runAsNonRoot, "
                    "so the kubelet refuses to start it.",
                    "Give it another user, or set runAsNonRoot: false on that container.",
                    field=(*field, "securityContext"),
                )


def variables_out_of_order(plan: Plan) -> Iterator[Finding]:
    for entry in plan.workloads:
        for field, container in containers_with_fields(entry):
            variables = numbered(container, "env")
            first = {str(variable.get("name")): index for index, variable in reversed(variables)}
            for index, variable in variables if not container.get("envFrom") else ():
                used = re.findall(r"(?<!\$)\$\((\w+)\)", str(variable.get("value")))
                if late := [name for name in used if first.get(name, -1) > index]:
                    yield plan.finding(
                        "variable-not-expanded",
                        "warning",
                        entry,
                        f"Variable {variable.get('name')} of container {container.get('name')} in {entry.title} uses "
                        f"$({late[0]}), which is defined only later in the list and so stays as it is written.",
                        f"Move {late[0]} before {variable.get('name')}.",
                        field=(*field, "env", index),
                    )


def missing_sub_paths(plan: Plan) -> Iterator[Finding]:
    """The kubelet mounts an empty folder where the file was expected."""
    for entry in plan.workloads:
        volumes = {str(volume.get("name")): volume for volume in each(entry.pod_spec, "volumes")}
        for field, container in containers_with_fields(entry):
            for index, mount in numbered(container, "volumeMounts"):
                path = str(mount.get("subPath") or "")
                files = _files_in(plan, entry, volumes.get(str(mount.get("name")), {})) if path else []
                if files and not any(f"{file}/".startswith(f"{path.rstrip('/')}/") for file in files):
                    yield plan.finding(
                        "sub-path-missing",
                        "warning",
                        entry,
                        f"Container {container.get('name')} of {entry.title} mounts subPath {path} of volume "
                        f"{mount.get('name')}, which holds only {listed(files)}, so {mount.get('mountPath')} "
                        "will be an empty folder.",
                        "Name one of those files in subPath, or add the key.",
                        field=(*field, "volumeMounts", index, "subPath"),
                    )


def _files_in(plan: Plan, entry: Entry, volume: Object) -> list[str]:
    """Empty unless the volume is one ConfigMap or Secret of the release."""
    source = dig(volume, "configMap") or dig(volume, "secret")
    reference = next(volume_references(volume), None)
    holder = plan.planned(Key(reference.kind, entry.namespace, reference.name)) if source and reference else None
    return [str(item.get("path")) for item in each(source, "items")] or keys_of(holder.obj) if holder else []
