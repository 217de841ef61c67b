# SPDX-License-Identifier: GPL-3.0-or-later
"""The statements of a Go reconciler that describe its pods, from the declared workload."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from .go_literals import int_or_string, quantity, text_block
from .go_names import block, field_name, indented, is_named, is_pointer
from .model import Config, EnvVar, Field, Port, Project, Volume, Workload
from .names import quoted

_PROBE_HANDLERS = {"exec": "Exec", "httpGet": "HTTPGet", "tcpSocket": "TCPSocket"}
_KEY_REFERENCES = {"SecretKeySelector": "SecretKeyRef", "ConfigMapKeySelector": "ConfigMapKeyRef"}


def statements(project: Project, workload: Workload) -> str:
    """They fill in the variable `desired`, from `obj`."""
    start = [*_assign("desired.Replicas", workload.replicas_from), *_runner(workload), *_peers(project, workload)]
    # Secrets come first, because a variable can use only earlier ones as $(NAME).
    start += [f"desired.AddSecret({_texts(one.name, one.env, one.mount)})" for one in workload.secrets]
    paragraphs = [part for part in (list(_container(workload)), list(_surroundings(workload))) if part]
    return "\n".join(indented([*start, *(line for part in paragraphs for line in ("", *part))]))


def main_port(workload: Workload) -> Port | None:
    """The port for which the project's workload package adds a readiness probe by itself."""
    return next((port for port in workload.ports[:1] if (port.name, port.protocol) == ("main", "TCP")), None)


def read(field: Field) -> str:
    return f"{'*' if is_pointer(field) else ''}{_member(field)}"


def _member(field: Field) -> str:
    return f"obj.Spec.{field_name(field)}"


def _when_set(field: Field, lines: list[str]) -> list[str]:
    return block(f"if {_member(field)} != nil", lines) if is_pointer(field) else lines


def _assign(target: str, field: Field | None) -> list[str]:
    return _when_set(field, [f"{target} = {read(field)}"]) if field else []


def _has_named_values(field: Field) -> bool:
    return bool(field.element and is_named(field.element))


def _copy_map(target: str, field: Field) -> list[str]:
    if _has_named_values(field):
        return block(f"for key, value := range {read(field)}", [f"{target}[key] = string(value)"])
    return [f"maps.Copy({target}, {read(field)})"]


def _texts(*texts: str) -> str:
    return ", ".join(map(text_block, texts))


def _aligned(entries: dict[str, str]) -> list[str]:
    """The lines of a composite literal, as gofmt aligns them."""
    width = max(map(len, entries)) + 1
    return [f"\t{key + ':':<{width}} {value}," for key, value in entries.items()]


def _runner(workload: Workload) -> Iterator[str]:
    if workload.kind == "Deployment":
        return
    arguments = [*(["job"] if workload.kind == "Job" else []), f"workload.{'Retain' if workload.retain else 'Delete'}"]
    if workload.claims:
        yield from ("claims := []workload.Claim{", *(f"\t{{{_claim(claim)}}}," for claim in workload.claims), "}")
        arguments.append("claims...")
    for index, claim in enumerate(workload.claims):
        yield from _assign(f"claims[{index}].Size", claim.size_from)
        if field := claim.storage_class_from:
            yield from _when_set(field, [f"claims[{index}].StorageClass = new({read(field)})"])
    yield f"desired.RunAs{workload.kind}({', '.join(arguments)})"


def _claim(claim: Volume) -> str:
    storage_class = f", StorageClass: new({quoted(claim.storage_class)})" if claim.storage_class else ""
    return f"Name: {quoted(claim.name)}, Mount: {quoted(claim.mount)}, Size: {quantity(claim.size)}{storage_class}"


def _peer(field: Field) -> str:
    name = field_name(field)
    return f"{name[0].lower()}{name[1:]}Workload"


def _peers(project: Project, workload: Workload) -> Iterator[str]:
    used = [*(one.service_of or one.secret_of for one in workload.env), *(one.volume_of for one in workload.volumes)]
    for field in {field.name: field for field in used if field}.values():
        target = project.api_of(field.refers_to)
        stateful = json.dumps(bool(target.workload and target.workload.kind == "StatefulSet"))
        yield f"{_peer(field)} := workload.PeerOf({quoted(target.singular)}, {read(field)}, {stateful})"


def _container(workload: Workload) -> Iterator[str]:
    yield "container := &desired.Container"
    if workload.image:
        yield f"container.Image = {quoted(workload.image)}"
    yield from _assign("container.Image", workload.image_from)
    for name, words in (("Command", workload.command), ("Args", workload.args)):
        if words:
            yield f"container.{name} = []string{{{_texts(*words)}}}"
    for variable in workload.env:
        yield from _variable(variable)
    for side, amounts in workload.resources.items():
        entries = {quoted(name): quantity(amount) for name, amount in amounts.items()}
        yield from (f"container.Resources.{side.title()} = corev1.ResourceList{{", *_aligned(entries), "}")
    yield from _assign("container.Resources", workload.resources_from)
    built_in = {"tcpSocket": {"port": "main"}, "periodSeconds": 2} if main_port(workload) else None
    for name, probe in workload.probes.items():
        if (name, probe) != ("readiness", built_in):
            yield from _probe(name, probe)


def _variable(variable: EnvVar) -> list[str]:
    start = f"container.Env = append(container.Env, corev1.EnvVar{{Name: {quoted(variable.name)}"
    if field := variable.from_spec:
        value = f"Value: workload.Verbatim({read(field)})" if variable.is_free_text else _value_of(field)
        return _when_set(field, [f"{start}, {value}}})"])
    if variable.service_of:
        return [f"{start}, Value: {_peer(variable.service_of)}.Name}})"]
    if variable.secret_of:
        return [f"{start}, ValueFrom: {_peer(variable.secret_of)}.Secret({quoted(variable.secret)})}})"]
    if variable.value_from:
        ((source, reference),) = variable.value_from.items()
        return [f"{start}, ValueFrom: &corev1.EnvVarSource{{", *indented(_source(source, reference)), "}})"]
    return [f"{start}, Value: {quoted(variable.value or '')}}})"]


def _value_of(field: Field) -> str:
    if field.builtin:
        pointer = ("" if is_pointer(field) else "&") + _member(field)
        return f"ValueFrom: &corev1.EnvVarSource{{{_KEY_REFERENCES[field.builtin]}: {pointer}}}"
    texts = {
        "string": read(field),
        "quantity": f"{_member(field)}.String()",
        "int-or-string": f"{_member(field)}.String()",
        "duration": f"{_member(field)}.Duration.String()",
    }
    return f"Value: {texts.get(field.type, f'fmt.Sprint({read(field)})')}"


def _source(source: str, reference: dict[str, str]) -> list[str]:
    if source == "fieldRef":
        return [f"FieldRef: &corev1.ObjectFieldSelector{{FieldPath: {quoted(reference['fieldPath'])}}},"]
    kind = "Secret" if source == "secretKeyRef" else "ConfigMap"
    entries = {
        "LocalObjectReference": f"corev1.LocalObjectReference{{Name: {quoted(reference['name'])}}}",
        "Key": quoted(reference["key"]),
    }
    return [f"{kind}KeyRef: &corev1.{kind}KeySelector{{", *_aligned(entries), "},"]


def _probe(name: str, probe: dict[str, Any]) -> Iterator[str]:
    (kind,) = probe.keys() & _PROBE_HANDLERS.keys()
    spellings = {"command": lambda words: f"[]string{{{', '.join(map(quoted, words))}}}", "port": int_or_string}
    members = ", ".join(f"{key.title()}: {spellings.get(key, quoted)(value)}" for key, value in probe[kind].items())
    handler, variable = _PROBE_HANDLERS[kind], f"container.{name.title()}Probe"
    timings = ", ".join(f"{key[0].upper()}{key[1:]}: {value}" for key, value in probe.items() if key != kind)
    yield f"{variable} = &corev1.Probe{{{timings}}}"
    yield f"{variable}.{handler} = &corev1.{handler}Action{{{members}}}"


def _surroundings(workload: Workload) -> Iterator[str]:
    if ports := [port for port in workload.ports if port != main_port(workload)]:
        yield "desired.MorePorts = []corev1.ContainerPort{"
        for port in ports:
            protocol = f"corev1.Protocol{port.protocol}"
            yield f"\t{{Name: {quoted(port.name)}, ContainerPort: {port.port}, Protocol: {protocol}}},"
        yield "}"
    yield from _assign("desired.Pod.Tolerations", workload.tolerations_from)
    if (selector := workload.node_selector_from) and _has_named_values(selector):
        yield "desired.Pod.NodeSelector = map[string]string{}"
        yield from _copy_map("desired.Pod.NodeSelector", selector)
    else:
        yield from _assign("desired.Pod.NodeSelector", selector)
    for volume in workload.volumes:
        place = _texts(volume.name, volume.mount)
        if volume.ephemeral:
            yield f"desired.AddEmptyDir({place})"
        elif volume.volume_of:
            yield f"desired.AddClaimOf({_peer(volume.volume_of)}, {place}, {json.dumps(volume.read_only)})"
    for index, config in enumerate(workload.config):
        yield from _config(config, "=" if index else ":=")
    for key, value in workload.disruption_budget.items():
        limit = f"{key[0].upper()}{key[1:]}: new({int_or_string(value)})"
        yield f"desired.AddDisruptionBudget(policyv1.PodDisruptionBudgetSpec{{{limit}}})"


def _config(config: Config, operator: str) -> Iterator[str]:
    # A file whose field is not set is empty, so that another file can always include it.
    files = {**({config.file: ""} if config.file else {}), **config.files}
    yield f"files {operator} map[string]string{{}}"
    yield from (f"files[{quoted(name)}] = {text_block(text)}" for name, text in files.items())
    if config.file:
        yield from _assign(f"files[{quoted(config.file)}]", config.from_spec)
    elif config.from_spec:
        yield from _copy_map("files", config.from_spec)
    yield f"desired.AddConfig({_texts(config.name, config.mount)}, files)"
