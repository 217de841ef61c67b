# SPDX-License-Identifier: GPL-3.0-or-later
"""Addresses and ports by which the parts of a release should reach its Services."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..._base.fields import FieldPath, numbered
from ..._base.objects import Object, dig, each, grouped, labels_of, mapping
from ..._base.selectors import selects
from ..._snapshot.install import Install, Rendered
from ..._snapshot.kinds import Key
from ..facts.addresses import Address, configured_addresses
from ..facts.creators import operator_resources, permitted_workloads
from ..facts.settings import Setting, command_line
from ..facts.view import View
from ..facts.webhook_clients import client_configs
from ..rule import BEFORE_INSTALL, Cause, rule
from .services import format_ports, meant_service, port_named

CODES = {"node-port-clash": "Two Services ask for the same nodePort."}

_QUALIFIED = re.compile(r"(?:[-\w]+\.)?([-\w]+)\.([-\w]+)\.svc(?:\.[-\w.]+)?")


class Call(NamedTuple):
    caller: Rendered
    service: Key
    address: Address
    written_in: Rendered  # the caller, or the ConfigMap that it takes its environment from
    field: FieldPath


def calls_of(install: Install, workload: Rendered) -> Iterator[Call]:
    """The Services that its commands and environment name."""
    for field, container in workload.containers():
        own = {str(variable.get("name")): variable.get("value") for variable in each(container, "env")}
        sources = [(workload, (*field, "env"), own, ""), (workload, field, {}, command_line(container, {}))]
        for source in each(container, "envFrom"):
            if holder := install.get(Key("ConfigMap", workload.namespace, str(dig(source, "configMapRef", "name")))):
                inherited = {name: value for name, value in mapping(holder.obj, "data").items() if name not in own}
                sources.append((holder, ("data",), inherited, ""))
        for written_in, place, values, command in sources:
            settings = {name: Setting(value) for name, value in values.items() if isinstance(value, str)}
            for address in configured_addresses(command, settings):
                if key := service_of(address.host, workload.namespace):
                    yield Call(workload, key, address, written_in, place)


def service_of(host: str, namespace: str) -> Key | None:
    if match := _QUALIFIED.fullmatch(host):
        return Key("Service", match[2], match[1])
    name, _, rest = host.partition(".")
    return Key("Service", namespace, name) if rest in ("", namespace) else None


@rule(BEFORE_INSTALL)
def wrong_addresses(view: View) -> Iterator[Cause]:
    """Only addresses in the release itself are judged. Any other is the user's to provide, or is never used."""
    install = view.install
    own_calls = (
        ((call.service, call.address.port), call)
        for workload in install.workloads
        for call in calls_of(install, workload)
        if call.service.namespace == workload.namespace and call.address.port
        if install.get(call.service) or _is_meant_for_release(install, call.service.name)
    )
    for (key, port), calls in grouped(own_calls).items():
        call, service = calls[0], install.get(key)
        origin = call.address.origin.partition("=")[0]  # the value may hold a password
        lead = f"{call.caller.title} is set to connect to {call.address} ({origin}), but"
        if service and not _leads_straight_to_pods(service.obj) and not port_named(service.obj, port):
            code, summary = "wrong-address", f"{lead} {service.title} has only port {format_ports(service.obj)}."
            fix = "Use one of the Service's ports."
        elif view.absent(*key) and not _may_get_other_services(view, key.namespace):
            code, summary = "service-missing", f"{lead} there will be no Service {key.name}."
            fix = "Correct the host, or create the Service."
            if meant := meant_service(view, key, port, view.workload_of(call.caller.obj)):
                fix += f" Did you mean '{meant}'?"
        else:
            continue
        cause = Cause(code, call.written_in.obj, summary, fix, severity="warning", confidence="likely")
        cause.affected, cause.identity, cause.field = [call.caller.obj for call in calls], (key, port), call.field
        yield cause


def _is_meant_for_release(install: Install, host: str) -> bool:
    """It starts with the release's name, or is a subchart's Service without that prefix."""
    names = (item.name for item in install.of_kind("Service"))
    return f"{host}-".startswith(f"{install.name}-") or any(f"-{host}-" in f"{name}-" for name in names)


def _leads_straight_to_pods(service: Object) -> bool:
    return bool(dig(service, "spec", "clusterIP") == "None" or dig(service, "spec", "type") == "ExternalName")


def _may_get_other_services(view: View, namespace: str) -> bool:
    return bool(
        operator_resources(view, namespace) or permitted_workloads(view, ("create",), "", "services", namespace)
    )


@rule(BEFORE_INSTALL)
def ports_closed_by_policy(view: View) -> Iterator[Cause]:
    """A NetworkPolicy sees the pod's port and not the Service's, and must let the API server in to a webhook."""
    install = view.install
    policies = install.of_kind("NetworkPolicy")
    policies = [item for item in policies if "Ingress" in (dig(item.obj, "spec", "policyTypes") or ["Ingress"])]
    webhooks = [(config.service, dig(config.settings, "service", "port") or 443) for config in client_configs(install)]
    for service in install.of_kind("Service") if policies else ():
        for workload in view.rendered_backends(service.key):
            labels = labels_of(workload.pod_template)
            nearby = (policy for policy in policies if policy.namespace == workload.namespace)
            guarding = [policy for policy in nearby if selects(mapping(policy.obj, "spec", "podSelector"), labels)]
            declared = [(port.get("name"), port.get("containerPort")) for port in workload.container_ports]
            for port in each(service.obj, "spec", "ports") if guarding else ():
                number, target = port.get("port"), port.get("targetPort") or port.get("port")
                spellings = next((pair for pair in declared if target in pair), (target,))
                is_webhook = (service.key, number) in webhooks
                opens_service_port = _opens(guarding, number) and not any(number in pair for pair in declared)
                if (is_webhook or opens_service_port) and not _opens(guarding, *spellings):
                    yield Cause(
                        "network-policy-blocks",
                        guarding[0].obj,
                        f"{guarding[0].title} does not open port {target} of {workload.title}, to which port "
                        f"{number} of {service.title} leads{' for a webhook' if is_webhook else ''}.",
                        f"Allow ingress to port {target}: a policy names the pod's port, not the Service's.",
                        affected=[service.obj, workload.obj],
                        severity="warning",
                        identity=("closed", workload.key, str(target)),
                        field=("spec", "ingress"),
                    )


def _opens(policies: list[Rendered], *spellings: object) -> bool:
    def covers(allowed: Object, port: object) -> bool:
        first, last = allowed.get("port"), allowed.get("endPort")
        in_range = isinstance(first, int) and isinstance(last, int) and isinstance(port, int) and first <= port <= last
        return first is None or first == port or in_range

    rules = [entry for policy in policies for entry in each(policy.obj, "spec", "ingress")]
    return any(
        covers(allowed, port) for entry in rules for allowed in each(entry, "ports") or [{}] for port in spellings
    )


@rule(BEFORE_INSTALL)
def repeated_node_ports(view: View) -> Iterator[Cause]:
    """Each Service passes its own dry run, because a dry run reserves nothing."""
    taken: dict[str, Rendered] = {}
    for service in (item for item in view.install.of_kind("Service") if item.is_ordinary):
        for index, port in numbered(service.obj, "spec", "ports"):
            other = taken.setdefault(str(port.get("nodePort")), service)
            if port.get("nodePort") and other.key != service.key:
                summary = f"{service.title} and {other.title} both ask for nodePort {port['nodePort']}."
                fix, field = "Give each its own, or let the cluster choose.", ("spec", "ports", index, "nodePort")
                yield Cause("node-port-clash", service.obj, summary, fix, affected=[other.obj], field=field)
