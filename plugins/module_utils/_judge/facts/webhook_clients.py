# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a release tells the API server to call a Service: webhooks of every sort, and aggregated APIs."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..._base.fields import FieldPath, numbered, value_at
from ..._base.objects import Object, annotations_of, dig, group_of, mapping
from ..._snapshot.install import Install, Rendered
from ..._snapshot.kinds import CRD, KNOWN, Key
from ..._snapshot.trim import HOLDS_CERTIFICATE
from .creators import flag_values, permitted_workloads
from .service_users import WEBHOOK_KINDS
from .view import View

_ASKS_FOR_INJECTION = re.compile(r"inject-(ca|apiserver-ca)|ca-?bundle|ca-inject", re.IGNORECASE)


@dataclass(frozen=True)
class ClientConfig:
    item: Rendered
    field: FieldPath  # of the mapping that holds `service` and `caBundle`
    title: str
    fails_open: bool = False

    @property
    def settings(self) -> Object:
        return mapping(value_at(self.item.obj, self.field))

    @property
    def service(self) -> Key:
        service = mapping(self.settings, "service")
        return Key("Service", str(service.get("namespace")), str(service.get("name")))

    @property
    def host(self) -> str:
        return f"{self.service.name}.{self.service.namespace}.svc"

    @property
    def has_ca(self) -> bool:
        return self.settings.get("caBundle") == HOLDS_CERTIFICATE

    @property
    def injector(self) -> str:
        """The annotation that asks a controller to fill in the caBundle."""
        return next((key for key in annotations_of(self.item.obj) if _ASKS_FOR_INJECTION.search(key)), "")


def client_configs(install: Install) -> list[ClientConfig]:
    """Those that name a Service. One that names a URL may have a certificate from a public CA."""
    found = []
    for item in install.of_kind(*WEBHOOK_KINDS):
        for index, webhook in numbered(item.obj, "webhooks"):
            field, fails_open = ("webhooks", index, "clientConfig"), webhook.get("failurePolicy") == "Ignore"
            found.append(ClientConfig(item, field, f"webhook {webhook.get('name')}", fails_open))
    found += [ClientConfig(item, ("spec",), "the aggregated API") for item in install.of_kind("APIService")]
    for item in install.of_kind(CRD):
        has_versions = len(numbered(item.obj, "spec", "versions")) > 1
        if has_versions and dig(item.obj, "spec", "conversion", "strategy") == "Webhook":
            found.append(
                ClientConfig(item, ("spec", "conversion", "webhook", "clientConfig"), "the conversion webhook")
            )
    return [config for config in found if mapping(config.settings, "service")]


def permitted_patchers(view: View, config: ClientConfig) -> list[Rendered]:
    kind = KNOWN[config.item.kind]
    return permitted_workloads(view, ("update", "patch"), group_of(kind.api_version), kind.plural, "", config.item.name)


def likely_patchers(view: View, config: ClientConfig) -> list[Rendered]:
    """Without those whose flags tell them to patch another object, as the flags of kube-webhook-certgen do."""
    flag = {"APIService": "apiservice-name", CRD: "crds"}.get(config.item.kind, "webhook-name")
    told = {patcher: flag_values(patcher, flag) for patcher in permitted_patchers(view, config)}
    return [patcher for patcher, names in told.items() if config.item.name in names or not names or "$" in str(names)]
