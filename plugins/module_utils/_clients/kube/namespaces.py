# SPDX-License-Identifier: GPL-3.0-or-later
"""Creating a namespace whose name may still be in use."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping

from ..._base.errors import SeatrialError
from ..._base.objects import is_terminating
from ..._base.progress import progress
from .client import KubeClient
from .discovery import NAMESPACES, SERVICE_ACCOUNTS
from .errors import ApiError
from .watcher import Watches


def wait_out_terminating(client: KubeClient, name: str, timeout: float = 60) -> None:
    with Watches(client) as watches:
        watch = watches.of(NAMESPACES, field_selector=f"metadata.name={name}")
        progress(f"the earlier namespace {name} to finish terminating")
        if not watches.wait_until(lambda: not is_terminating(watch.get(name) or {}), timeout):
            raise SeatrialError(
                f"The namespace {name} is still terminating after {timeout:.0f} s: "
                "run seatrial.k8s.diagnose on it, or choose another."
            )


def ensure_namespace(
    client: KubeClient,
    name: str,
    labels: Mapping[str, str] | None = None,
    annotations: Mapping[str, str] | None = None,
    timeout: float = 60,
) -> bool:
    """True when this call created it. One that exists is left as it is."""
    existing = client.get(NAMESPACES, name)
    if existing and not is_terminating(existing):
        return False
    if existing:
        wait_out_terminating(client, name, timeout)
    metadata = {"name": name, "labels": dict(labels or {}), "annotations": dict(annotations or {})}
    try:
        client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}, resource=NAMESPACES)
    except ApiError as error:
        if error.reason != "AlreadyExists":
            raise
        return False
    return True


def await_service_account(client: KubeClient, namespace: str, seconds: float = 10) -> None:
    """Pods are refused until a new namespace has its default account."""
    with Watches(client) as watches, contextlib.suppress(ApiError):
        watch = watches.of(SERVICE_ACCOUNTS, namespace, field_selector="metadata.name=default")
        watches.wait_until(watch.objects, seconds)
