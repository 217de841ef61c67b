# SPDX-License-Identifier: GPL-3.0-or-later
"""The namespace that a scenario runs in."""

from __future__ import annotations

from .._base.errors import SeatrialError
from .._base.objects import is_terminating
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import NAMESPACES
from .._clients.kube.errors import ApiError
from .._clients.kube.namespaces import await_service_account, ensure_namespace
from .model import Scenario
from .record import OWNER_ANNOTATION, Address, Record

_LABELS = {"app.kubernetes.io/managed-by": "seatrial"}


def prepare_namespace(client: KubeClient, scenario: Scenario, record: Record) -> None:
    name = scenario.namespace
    if scenario.names_its_namespace and _is_usable(client, name):
        return
    entry = Address.of(NAMESPACES, "", name)
    record.will_create(entry)
    try:
        if not ensure_namespace(client, name, _LABELS, {OWNER_ANNOTATION: record.run_id}):
            record.created.remove(entry)  # someone else was quicker
    except ApiError as error:
        if error.status != 403:
            raise
        record.created.remove(entry)
        raise SeatrialError(f"{error}; name a namespace that you may use with the scenario's `namespace`.") from error
    await_service_account(client, name)


def _is_usable(client: KubeClient, name: str) -> bool:
    try:
        existing = client.get(NAMESPACES, name)
    except ApiError as error:
        if error.status != 403:
            raise
        return True  # a user who is confined to a namespace often may not read the object itself
    return existing is not None and not is_terminating(existing)
