# SPDX-License-Identifier: GPL-3.0-or-later
"""Everything that names a Service as its back end."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..._base.objects import Object, dig, each, mapping, namespace_of
from ..._snapshot.kinds import ROUTE, Key
from .view import View

WEBHOOK_KINDS = ("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration")
_GATEWAY_ROUTES = [f"{protocol}Route.gateway.networking.k8s.io" for protocol in ("HTTP", "GRPC", "TLS", "TCP", "UDP")]


class ServiceUse(NamedTuple):
    user: Object
    service: Key
    port: object  # a number, a name or None
    field: str
    essential: bool = True  # whether the user fails with the Service
    webhook: Object | None = None


def service_users(view: View) -> Iterator[ServiceUse]:
    yield from front_ends(view)
    yield from api_extensions(view)


def front_ends(view: View) -> Iterator[ServiceUse]:
    for ingress in view.loaded("Ingress"):
        backends = [("the default backend", mapping(ingress, "spec", "defaultBackend", "service"))]
        for rule in each(ingress, "spec", "rules"):
            for path in each(rule, "http", "paths"):
                where = f"{rule.get('host') or ''}{path.get('path') or '/'}"
                backends.append((f"the backend for {where}", mapping(path, "backend", "service")))
        for field, backend in backends:
            port = dig(backend, "port", "number") or dig(backend, "port", "name")
            if backend and port != "use-annotation":
                yield ServiceUse(ingress, _service(backend, ingress), port, field)
    for route in view.loaded(ROUTE):
        for backend in (mapping(route, "spec", "to"), *each(route, "spec", "alternateBackends")):
            if backend.get("name") and backend.get("weight") != 0:
                yield ServiceUse(route, _service(backend, route), dig(route, "spec", "port", "targetPort"), "spec.to")
    for route in (route for kind in _GATEWAY_ROUTES for route in view.loaded(kind)):
        for backend in (backend for rule in each(route, "spec", "rules") for backend in each(rule, "backendRefs")):
            if backend.get("kind", "Service") == "Service" and not backend.get("group") and backend.get("weight") != 0:
                yield ServiceUse(route, _service(backend, route), backend.get("port"), "backendRefs")


def api_extensions(view: View) -> Iterator[ServiceUse]:
    """Webhooks and aggregated APIs, which the API server itself calls."""
    for configuration in (obj for kind in WEBHOOK_KINDS for obj in view.loaded(kind)):
        for webhook in each(configuration, "webhooks"):
            if backend := mapping(webhook, "clientConfig", "service"):
                field, closed = f"webhook {webhook.get('name')}", webhook.get("failurePolicy") != "Ignore"
                service = _service(backend, configuration)
                yield ServiceUse(configuration, service, backend.get("port", 443), field, closed, webhook)
    for kind, field, path in (
        ("APIService", "the aggregated API", ("service",)),
        ("CustomResourceDefinition", "the conversion webhook", ("conversion", "webhook", "clientConfig", "service")),
    ):
        for obj in view.loaded(kind):
            if backend := mapping(obj, "spec", *path):
                yield ServiceUse(obj, _service(backend, obj), backend.get("port", 443), field)


def _service(backend: Object, user: Object) -> Key:
    return Key("Service", str(backend.get("namespace") or namespace_of(user)), str(backend.get("name")))
