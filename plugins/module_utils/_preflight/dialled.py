# SPDX-License-Identifier: GPL-3.0-or-later
"""Services that a release's containers are set to connect to."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .._base.findings import Finding
from .._base.objects import dig, each, mapping
from .._base.suggest import did_you_mean
from .._clients.helm.set_syntax import ValuePath
from .._judge.facts.addresses import Address, configured_addresses
from .._judge.facts.settings import Setting, command_line
from .._judge.rules.services import format_ports, port_named
from .._snapshot.kinds import Key, is_custom
from .grants import holders
from .plan import Entry, Plan, containers_with_fields, grouped

_QUALIFIED = re.compile(r"(?:[-\w]+\.)?([-\w]+)\.([-\w]+)\.svc(?:\.[-\w.]+)?")


class Call(NamedTuple):
    caller: Entry
    service: Key
    address: Address
    written_in: Entry  # the caller, or the ConfigMap that it takes its environment from
    field: ValuePath


def calls_of(plan: Plan, workload: Entry) -> Iterator[Call]:
    """From commands and the environment. A host without `.svc` counts only if it is a single label."""
    for field, container in containers_with_fields(workload):
        own = {str(variable.get("name")): variable.get("value") for variable in each(container, "env")}
        sources = [(workload, (*field, "env"), own, ""), (workload, field, {}, command_line(container, {}))]
        for source in each(container, "envFrom"):
            if holder := plan.planned(Key("ConfigMap", workload.namespace, str(dig(source, "configMapRef", "name")))):
                unshadowed = {name: value for name, value in mapping(holder.obj, "data").items() if name not in own}
                sources.append((holder, ("data",), unshadowed, ""))
        for written_in, place, values, command in sources:
            settings = {name: Setting(value) for name, value in values.items() if isinstance(value, str)}
            for address in configured_addresses(command, settings):
                if key := _service_of(address.host, workload.namespace):
                    yield Call(workload, key, address, written_in, place)


def _service_of(host: str, namespace: str) -> Key | None:
    if match := _QUALIFIED.fullmatch(host):
        return Key("Service", match[2], match[1])
    name, _, rest = host.partition(".")
    return Key("Service", namespace, name) if rest in ("", namespace) else None


def own_calls(plan: Plan) -> Iterator[Call]:
    """Those meant for the release itself. Any other address is the user's to provide, or is never used."""
    for workload in plan.workloads:
        for call in calls_of(plan, workload):
            is_ours = plan.providers(call.service) or f"{call.service.name}-".startswith(f"{plan.release.name}-")
            if is_ours and call.service.namespace == workload.namespace:
                yield call


def wrong_addresses(plan: Plan) -> Iterator[Finding]:
    has_operator = any(is_custom(entry.kind) and "Monitor" not in entry.kind for entry in plan.entries)
    for calls in grouped(((call.service, call.address.port), call) for call in own_calls(plan)).values():
        call, callers = calls[0], [call.caller for call in calls]
        key, port = call.service, call.address.port
        service = plan.planned(key)
        origin = call.address.origin.partition("=")[0]  # a URL may hold a password
        lead = f"{call.caller.title} is set to connect to {call.address} ({origin}), but"
        if service and port and _has_closed_port(service, port):
            code, summary = "wrong-address", f"{lead} {service.title} has only port {format_ports(service.obj)}."
            fix = "Use one of the Service's ports."
        elif (
            plan.never_exists(key)
            and port
            and not (has_operator or holders(plan, "create", "", "services", key.namespace))
        ):
            code, summary = "service-missing", f"{lead} there will be no Service {key.name}."
            fix = "Correct the host, or create the Service."
            fix += did_you_mean(key.name, (entry.name for entry in plan.of_kind("Service")))
        else:
            continue
        yield plan.finding(
            code, "warning", call.written_in, summary, fix, field=call.field, affected=callers, likely=True
        )


def _has_closed_port(service: Entry, port: int) -> bool:
    direct = dig(service.obj, "spec", "clusterIP") == "None" or dig(service.obj, "spec", "type") == "ExternalName"
    return not direct and not port_named(service.obj, port)
