# SPDX-License-Identifier: GPL-3.0-or-later
"""Pod templates that the API server accepts, but whose pods will not be scheduled or started as they are meant to."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base.fields import numbered
from ..._base.image_names import name_fault
from ..._base.objects import Object, dig, each, labels_of, mapping
from ..._base.redact import MASK
from ..._base.selectors import selects
from ..._snapshot.install import Rendered
from ..._snapshot.kinds import Key
from ..facts.node_fit import nodes_for, required_terms
from ..facts.pod_references import keys_of, volume_references
from ..facts.view import View
from ..rule import BEFORE_INSTALL, Cause, rule
from ..wording import listed

CODES = {"sub-path-missing": "A subPath names no file of its ConfigMap or Secret."}


@rule(BEFORE_INSTALL)
def invalid_images(view: View) -> Iterator[Cause]:
    for workload in view.install.workloads:
        for field, container in workload.containers():
            image = container.get("image")
            if isinstance(image, str) and image.strip() and MASK not in image and (fault := name_fault(image)):
                yield Cause(
                    "image-name-invalid",
                    workload.obj,
                    f"Image {image}, in container {container.get('name')} of {workload.title}, "
                    f"is not a valid image reference: {fault}.",
                    "Write the image as host/repository:tag; look for a value that is empty.",
                    field=(*field, "image"),
                )


@rule(BEFORE_INSTALL)
def root_under_run_as_non_root(view: View) -> Iterator[Cause]:
    for workload in view.install.workloads:
        for field, container in workload.containers():
            own = {name: value for name, value in mapping(container, "securityContext").items() if value is not None}
            context = {**mapping(workload.pod_spec, "securityContext"), **own}
            if context.get("runAsNonRoot") is True and context.get("runAsUser") == 0:
                yield Cause(
                    "run-as-non-root",
                    workload.obj,
                    f"Container {container.get('name')} of {workload.title} has runAsUser 0 under runAsNonRoot, "
                    "so the kubelet refuses to start it.",
                    "Give it another user, or set runAsNonRoot: false on that container.",
                    field=(*field, "securityContext"),
                )


@rule(BEFORE_INSTALL)
def variables_out_of_order(view: View) -> Iterator[Cause]:
    for workload in view.install.workloads:
        for field, container in workload.containers():
            variables = numbered(container, "env")
            first = {str(variable.get("name")): index for index, variable in reversed(variables)}
            for index, variable in variables if not container.get("envFrom") else ():
                used = re.findall(r"(?<!\$)\$\((\w+)\)", str(variable.get("value")))
                if late := [name for name in used if first.get(name, -1) > index]:
                    yield Cause(
                        "variable-not-expanded",
                        workload.obj,
                        f"Variable {variable.get('name')} of container {container.get('name')} in {workload.title} "
                        f"uses $({late[0]}), which is defined only later in the list and so stays as it is written.",
                        f"Move {late[0]} before {variable.get('name')}.",
                        severity="warning",
                        field=(*field, "env", index),
                    )


@rule(BEFORE_INSTALL)
def missing_sub_paths(view: View) -> Iterator[Cause]:
    """The kubelet mounts an empty folder where the file was expected."""
    for workload in view.install.workloads:
        volumes = {str(volume.get("name")): volume for volume in each(workload.pod_spec, "volumes")}
        for field, container in workload.containers():
            for index, mount in numbered(container, "volumeMounts"):
                path = str(mount.get("subPath") or "")
                files = _files_in(view, workload, volumes.get(str(mount.get("name")), {})) if path else []
                if files and not any(f"{file}/".startswith(f"{path.rstrip('/')}/") for file in files):
                    yield Cause(
                        "sub-path-missing",
                        workload.obj,
                        f"Container {container.get('name')} of {workload.title} mounts subPath {path} of volume "
                        f"{mount.get('name')}, which holds only {listed(files)}, so {mount.get('mountPath')} "
                        "will be an empty folder.",
                        "Name one of those files in subPath, or add the key.",
                        severity="warning",
                        field=(*field, "volumeMounts", index, "subPath"),
                    )


def _files_in(view: View, workload: Rendered, volume: Object) -> list[str]:
    """Empty unless the volume is one ConfigMap or Secret of the release."""
    source = dig(volume, "configMap") or dig(volume, "secret")
    reference = next(volume_references(volume), None)
    holder = view.install.get(Key(reference.kind, workload.namespace, reference.name)) if source and reference else None
    if holder is None:
        return []
    return [str(item.get("path")) for item in each(source, "items")] or keys_of(holder.obj)


@rule(BEFORE_INSTALL)
def more_replicas_than_nodes(view: View) -> Iterator[Cause]:
    for workload in view.install.of_kind("Deployment", "StatefulSet", "ReplicaSet"):
        replicas = dig(workload.obj, "spec", "replicas")
        nodes = nodes_for(workload.pod_spec, view.loaded("Node")) if isinstance(replicas, int) and replicas > 1 else []
        for code, field, reason, room in _pods_per_cluster(workload, nodes) if nodes else ():
            if room < replicas:
                yield Cause(
                    code,
                    workload.obj,
                    f"{workload.title} has {replicas} replicas, but {reason} leaves room for {room} on this cluster's "
                    "nodes, so the rest will stay Pending.",
                    "Lower the replicas, add nodes, or let the pods share a node.",
                    confidence="likely",
                    field=(*workload.pod_spec_field, field),
                )
                break


def _pods_per_cluster(workload: Rendered, nodes: list[Object]) -> Iterator[tuple[str, str, str, int]]:
    """For each limit: the code, the field of the pod spec, the reason, and how many pods it admits."""
    for term in required_terms(workload.pod_spec, "podAntiAffinity"):
        selector, key = mapping(term, "labelSelector"), str(term.get("topologyKey"))
        is_own = selector and workload.namespace in (term.get("namespaces") or [workload.namespace])
        if is_own and selects(selector, labels_of(workload.pod_template)) and all(key in labels_of(n) for n in nodes):
            domains = {labels_of(node)[key] for node in nodes}
            yield "pod-affinity-unmet", "affinity", f"its required podAntiAffinity on {key}", len(domains)
    for port in workload.container_ports:
        if number := port.get("hostPort") or (workload.pod_spec.get("hostNetwork") and port.get("containerPort")):
            yield "host-port-taken", "containers", f"its host port {number}", len(nodes)
