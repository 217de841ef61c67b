# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading what a workload says about its container: environment, resources, ports and probes."""

from __future__ import annotations

import re
from typing import Any

from .kubernetes_types import is_parsed
from .model import SCALARS, TEXT_LIKE, EnvVar, Field, Port
from .names import DNS_LABEL, ENV_NAME
from .section import Section, is_a, refuse
from .spec_fields import required_reference, spec_field

_SOURCES = {"secretKeyRef": ("name", "key"), "configMapKeyRef": ("name", "key"), "fieldRef": ("fieldPath",)}
_ENV_SOURCES = ("value", "from_spec", "valueFrom", "service_of", "secret_of")
_PORT_NAME = r"(?=.*[a-z])(?!.*--)[a-z0-9]([-a-z0-9]{0,13}[a-z0-9])?"
_HANDLERS = {"exec": ("command",), "httpGet": ("path", "port", "scheme"), "tcpSocket": ("port",)}
_TIMINGS = ("initialDelaySeconds", "periodSeconds", "timeoutSeconds", "failureThreshold")


def read_words(section: Section, key: str) -> list[str]:
    return [as_text(word, section.at(key)) for word in section.get(key, list, [])]


def as_text(value: object, place: str) -> str:
    if not (isinstance(value, str) or is_a(value, float)):
        refuse(place, f"holds {value!r}: give text, in quotes")
    return str(value)


def read_env(workload: Section, spec: Field) -> list[EnvVar]:
    declared = workload.data.get("env")
    if isinstance(declared, dict):
        entries = [{"name": name, **(v if isinstance(v, dict) else {"value": v})} for name, v in declared.items()]
        workload = Section({"env": entries}, workload.place)
    variables: dict[str, EnvVar] = {}
    for entry in workload.sections("env", ("name", *_ENV_SOURCES, "secret")):
        name = entry.name("name", ENV_NAME, "the name of an environment variable")
        if sum(entry.data.get(key) is not None for key in _ENV_SOURCES) != 1 or name in variables:
            refuse(entry.place, f"must set {name} once, with one of {', '.join(_ENV_SOURCES)}")
        for key in ("from_spec", "service_of", "secret_of"):
            if entry.data.get(key) == "":
                refuse(entry.at(key), "is empty: name a top-level field of spec")
        if ("secret" in entry.data) != ("secret_of" in entry.data):
            refuse(entry.place, "needs secret_of and secret together")
        variables[name] = EnvVar(
            name,
            None if entry.data.get("value") is None else as_text(entry.data["value"], entry.at("value")),
            spec_field(entry, "from_spec", spec, (*SCALARS, *TEXT_LIKE, "SecretKeySelector", "ConfigMapKeySelector")),
            None if entry.data.get("valueFrom") is None else _read_source(entry),
            required_reference(entry, "service_of", spec),
            required_reference(entry, "secret_of", spec),
            entry.name("secret", DNS_LABEL, "the name of one of its generated secrets", ""),
        )
    return list(variables.values())


def _read_source(entry: Section) -> dict[str, dict[str, str]]:
    source = Section(entry.data["valueFrom"], entry.at("valueFrom"), _SOURCES)
    if len(source.data) != 1:
        refuse(source.place, f"must have one of {', '.join(_SOURCES)}")
    ((kind, data),) = source.data.items()
    reference = Section(data, source.at(kind), _SOURCES[kind])
    return {kind: {key: reference.name(key, r"\S+", f"the {key}") for key in _SOURCES[kind]}}


def read_resources(section: Section) -> dict[str, dict[str, str]]:
    section.allow(("requests", "limits"))
    resources = {}
    for side in sorted(section.data):
        amounts = Section(section.data[side], section.at(side))
        for name, amount in amounts.data.items():
            if not re.fullmatch(r"cpu|memory|ephemeral-storage|hugepages-\w+|[a-z0-9.-]+/[\w.-]+", name):
                refuse(amounts.place, f"has {name!r}: give cpu, memory or another resource of a container")
            if not is_parsed("quantity", str(amount)) or str(amount).startswith("-"):
                refuse(amounts.at(name), f"is {amount!r}: give a quantity such as 100m or 64Mi")
        resources[side] = {name: str(amount) for name, amount in amounts.data.items()}
    return {side: amounts for side, amounts in resources.items() if amounts}


def read_ports(workload: Section) -> list[Port]:
    main = workload.integer("port", 1, 65535)
    ports = [Port("main", main)] if main else []
    for entry in workload.sections("ports", ("name", "port", "protocol")):
        port = Port(
            entry.name("name", _PORT_NAME, "up to 15 lower-case letters, digits and hyphens"),
            entry.integer("port", 1, 65535) or refuse(entry.at("port"), "is missing: give its number"),
            entry.choice("protocol", ("TCP", "UDP", "SCTP"), "TCP"),
        )
        if any(
            port.name == other.name or (port.port, port.protocol) == (other.port, other.protocol) for other in ports
        ):
            refuse(entry.place, "has the name or the number of an earlier port: change it")
        ports.append(port)
    return ports


def read_probes(workload: Section, ports: list[Port]) -> dict[str, dict[str, Any]]:
    section = Section(workload.get("probes", dict, {}), workload.at("probes"), ("readiness", "liveness", "startup"))
    first = next((port for port in ports if port.protocol == "TCP"), None)
    probes: dict[str, dict[str, Any]] = {}
    if first:
        probes["readiness"] = {"tcpSocket": {"port": first.name}, "periodSeconds": 2}
    for name, data in section.data.items():
        probe = Section(data, section.at(name), (*_HANDLERS, *_TIMINGS))
        timings = {key: probe.integer(key, int(key != "initialDelaySeconds"), 2**31 - 1) for key in _TIMINGS}
        probes[name] = {**_read_handler(probe, ports), **{key: value for key, value in timings.items() if value}}
    return probes


def _read_handler(probe: Section, ports: list[Port]) -> dict[str, Any]:
    kinds = [kind for kind in _HANDLERS if kind in probe.data]
    if len(kinds) != 1:
        refuse(probe.place, f"must have one of {', '.join(_HANDLERS)}")
    (kind,) = kinds
    handler = Section(probe.data[kind], probe.at(kind), _HANDLERS[kind])
    if kind == "exec":
        return {
            kind: {"command": read_words(handler, "command") or refuse(handler.at("command"), "is missing: add it")}
        }
    port = handler.data.get("port")
    if port not in [known.name for known in ports]:
        if port is None or (isinstance(port, str) and not port.isdigit()):
            refuse(handler.at("port"), f"is {port!r}: give a number, or the name of a declared port")
        port = handler.integer("port", 1, 65535)
    if kind == "tcpSocket":
        return {kind: {"port": port}}
    path = handler.name("path", r"/\S*", "a path such as /healthz", "/")
    return {kind: {"path": path, "port": port, "scheme": handler.choice("scheme", ("HTTP", "HTTPS"), "HTTP")}}
