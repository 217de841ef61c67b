# SPDX-License-Identifier: GPL-3.0-or-later
"""The imports and expressions of a Python reconciler, which its template puts in place."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from ..._base.errors import present
from .kinds import BUILT_IN
from .model import Api, Config, EnvVar, Field, Project, Volume, Workload
from .names import snake_case
from .python_code import Code, attribute, call, import_lines, kind_literal, literal, module_name

# For each kind of child: its module in the runtime, and its constant there.
_CHILDREN = {
    "Deployment": ("workload", "DEPLOYMENT"),
    "StatefulSet": ("stateful_set", "STATEFUL_SET"),
    "Job": ("job", "JOB"),
    "Service": ("workload", "SERVICE"),
    "ConfigMap": ("attachments", "CONFIG_MAP"),
    "Secret": ("attachments", "SECRET"),
    "PodDisruptionBudget": ("attachments", "DISRUPTION_BUDGET"),
}
_DEFAULT_PROBE = ("readiness", {"tcpSocket": {"port": "main"}, "periodSeconds": 2})


class ReconcilerCode:
    def __init__(self, project: Project, api: Api) -> None:
        self.project, self.api = project, api

    @property
    def workload(self) -> Workload:
        return present(self.api.workload)

    @property
    def workload_class(self) -> str:
        return "Workload" if self.workload.kind == "Deployment" else self.workload.kind

    @property
    def base_class(self) -> str:
        return "ReferringReconciler" if self.api.references else "Reconciler"

    def imports(self) -> str:
        api = self.api
        names = [(f"api.{module_name(self.project, api)}", name) for name in (f"{api.kind}Spec", f"{api.kind}Status")]
        names += [
            (f"api.{module_name(self.project, api)}", "API"),
            *self._referenced_apis(map(self.project.api_of, api.referenced)),
        ]
        runtime = [("conditions", "State"), ("models", "Resource")]
        runtime.append(("references" if api.references else "controller", self.base_class))
        runtime += [("models", "Kind")] if self.other_owned() else []
        runtime += self._workload_imports() if api.workload else [("conditions", "RECONCILED")]
        return import_lines("..", [*names, *((f"runtime.{module}", name) for module, name in runtime)])

    def test_imports(self, package: str) -> str:
        module = module_name(self.project, self.api)
        names = [(f"api.{module}", "API"), (f"controllers.{module}", f"{self.api.kind}Reconciler")]
        names += [("runtime.models", "Body")]
        needed = [self.project.api_of(field.refers_to) for field, _ in self.sample_references()]
        names += self._referenced_apis(needed)
        if self.api.workload:
            tested = [kind for kind in self.workload.children if kind not in ("Service", "PodDisruptionBudget")]
            tested = tested[:1] if self.workload.kind == "Job" else tested
            runtime = [("workload", "POD"), *map(_CHILDREN.__getitem__, tested)]
            names += [(f"runtime.{source}", name) for source, name in runtime]
        return import_lines(f"{package}.", names)

    def sample_references(self) -> list[tuple[Field, str]]:
        named = [(field, self.api.sample.get(field.name, field.default)) for field in self.api.references]
        return [(field, name) for field, name in named if name]

    def kind_of(self, reference: Field) -> str:
        target = self.project.api_of(reference.refers_to)
        return f"{'API' if target is self.api else module_name(self.project, target).upper()}.kind"

    def children(self) -> list[str]:
        return [_CHILDREN[kind][1] for kind in self.workload.children] if self.api.workload else []

    def other_owned(self) -> list[str]:
        made = [BUILT_IN[kind] for kind in self.workload.children] if self.api.workload else []
        return [kind_literal(kind) for kind in self.api.owns if kind not in made]

    def watched(self) -> list[str]:
        return list(dict.fromkeys([*(["POD"] if self.api.workload else []), *map(self.kind_of, self.api.references)]))

    def variable(self, variable: EnvVar) -> dict[str, Any]:
        """Where its field may be unset, the template asks first."""
        entry: dict[str, Any] = {"name": variable.name}
        if field := variable.from_spec:
            value = _value(field)
            if field.builtin:
                source = "secretKeyRef" if field.builtin == "SecretKeySelector" else "configMapKeyRef"
                return {**entry, "valueFrom": {source: Code(f"to_body({value})")}}
            if variable.is_free_text:
                return {**entry, "value": Code(f'{value}.replace("$", "$$")')}
            texts = {"string": value, "duration": value, "boolean": f"str({value}).lower()"}
            return {**entry, "value": Code(texts.get(field.type, f"str({value})"))}
        if variable.service_of:
            return {**entry, "value": Code(self.name_variable(variable.service_of))}
        if variable.secret_of:
            name = Code(f'f"{{{self.name_variable(variable.secret_of)}}}-{variable.secret}"')
            return {**entry, "valueFrom": {"secretKeyRef": {"name": name, "key": variable.secret}}}
        return {**entry, **({"valueFrom": variable.value_from} if variable.value_from else {"value": variable.value})}

    def name_variable(self, reference: Field) -> str:
        return f"{snake_case(reference.name)}_workload"

    def referenced_names(self) -> dict[str, str]:
        """Variables for the names of the referenced resources' workloads."""
        fields = [field for one in self.workload.env for field in (one.service_of, one.secret_of)]
        fields += [volume.volume_of for volume in self.workload.volumes]
        names = {}
        for field in filter(None, fields):
            target = self.project.api_of(field.refers_to)
            longest = ", StatefulSet.longest_name" if present(target.workload).kind == "StatefulSet" else ""
            names[self.name_variable(field)] = f'child_name("{target.singular}", {_value(field)}{longest})'
        return names

    def container(self) -> dict[str, Any]:
        workload = self.workload
        container: dict[str, Any] = {"image": _read(workload.image_from, workload.image)}
        container.update({key: vars(workload)[key] for key in ("command", "args", "resources") if vars(workload)[key]})
        if field := workload.resources_from:
            container["resources"] = _read(field, workload.resources, "to_body({})")
        container.update({"env": Code("env")} if workload.env else {})
        # The runtime gives the main port this probe.
        probes = {key: probe for key, probe in workload.probes.items() if (key, probe) != _DEFAULT_PROBE}
        return {**container, **{f"{key}Probe": probe for key, probe in probes.items()}}

    def options(self) -> dict[str, Any]:
        """The workload's arguments that follow its container."""
        workload = self.workload
        ports = [
            {"name": port.name, "containerPort": port.port, "protocol": port.protocol}
            for port in workload.ports[1 if self.main_port() else 0 :]
        ]
        pod: dict[str, Any] = {}
        if field := workload.tolerations_from:
            pod["tolerations"] = Code(f"[to_body(toleration) for toleration in {_or_empty(field, '()')}]")
        if field := workload.node_selector_from:
            pod["nodeSelector"] = Code(_or_empty(field, "{}"))
        options = {"ports": ports, "pod": pod, "attachments": [call(*entry, " " * 16) for entry in self.attachments()]}
        options = {key: value for key, value in options.items() if value}
        if workload.kind == "Job":
            deadline = {"deadline_seconds": workload.deadline_seconds} if workload.deadline_seconds else {}
            return {**options, "backoff_limit": workload.backoff_limit, **deadline}
        return options if workload.retain else {**options, "retain": False}

    def replicas(self) -> Any:
        return _read(self.workload.replicas_from, self.workload.replicas)

    def main_port(self) -> int | None:
        first = self.workload.ports[:1]
        return next((port.port for port in first if (port.name, port.protocol) == ("main", "TCP")), None)

    def attachments(self) -> Iterator[tuple[str, dict[str, Any]]]:
        workload = self.workload
        yield from map(self._volume, workload.volumes)
        for config in workload.config:
            yield "Config", {"name": config.name, "mount": config.mount, "files": _files(config)}
        for secret in workload.secrets:
            arguments = {**vars(secret), "lives_with_claims": workload.retain and bool(workload.claims)}
            yield "GeneratedSecret", {key: value for key, value in arguments.items() if value}
        if workload.disruption_budget:
            yield "DisruptionBudget", {"limit": workload.disruption_budget}

    def _volume(self, volume: Volume) -> tuple[str, dict[str, Any]]:
        arguments: dict[str, Any] = {"name": volume.name, "mount": volume.mount}
        if volume.volume_of:
            holder = present(self.project.api_of(volume.volume_of.refers_to).workload)
            arguments[snake_case(holder.kind)] = Code(self.name_variable(volume.volume_of))
            return "VolumeOf", arguments if volume.read_only else {**arguments, "read_only": False}
        if not volume.is_claim:
            return "EmptyDir", arguments
        arguments["size"] = _read(volume.size_from, volume.size)
        if volume.storage_class or volume.storage_class_from:
            arguments["storage_class"] = _read(volume.storage_class_from, volume.storage_class)
        if self.workload.kind != "Job":
            return "Volume", arguments
        return "JobVolume", arguments if self.workload.retain else {**arguments, "retain": False}

    def _referenced_apis(self, targets: Iterable[Api]) -> list[tuple[str, str]]:
        modules = [module_name(self.project, target) for target in targets if target is not self.api]
        return [(f"api.{module}", f"API as {module.upper()}") for module in modules]

    def _workload_imports(self) -> list[tuple[str, str]]:
        workload = self.workload
        names = [_CHILDREN[kind] for kind in workload.children]
        names += [(names[0][0], self.workload_class), ("workload", "POD"), ("workload", "owner_of_pod")]
        names += [("job" if name == "JobVolume" else "attachments", name) for name, _ in self.attachments()]
        names += (
            [("models", "Body")] if self.api.resource.namespaced else [("models", "Body"), ("kube", "own_namespace")]
        )
        selectors = any(one.from_spec and one.from_spec.builtin for one in workload.env)
        names += [("models", "to_body")] if selectors or workload.resources_from or workload.tolerations_from else []
        for expression in self.referenced_names().values():
            names.append(("workload", "child_name"))
            names += [("stateful_set", "StatefulSet")] if "StatefulSet." in expression else []
        return names


def _read(field: Field | None, fallback: Any, form: str = "{}") -> Any:
    """A field of the spec, put into `form`, or `fallback` where there is no value."""
    if field is None:
        return fallback
    value = form.format(_value(field))
    if _is_always_set(field) or fallback is None:
        return Code(value)
    return Code(f"{literal(fallback)} if {_value(field)} is None else {value}")


def _value(field: Field) -> str:
    return f"obj.spec.{attribute(field)}"


def _is_always_set(field: Field) -> bool:
    return field.required or field.default is not None


def _or_empty(field: Field, empty: str) -> str:
    return _value(field) if _is_always_set(field) else f"{_value(field)} or {empty}"


def _files(config: Config) -> Any:
    field = config.from_spec
    if field is None:
        return config.files
    if config.file:
        return {**config.files, config.file: Code(_or_empty(field, '""'))}
    given = _or_empty(field, "{}")
    if not config.files:
        return Code(given)
    return Code(f"{literal(config.files)} | {given if _is_always_set(field) else f'({given})'}")
