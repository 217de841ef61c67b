# SPDX-License-Identifier: GPL-3.0-or-later
"""Fields that both the chart and a controller would write."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.fields import FieldPath, value_at
from ..._base.objects import dig, mapping
from ..._snapshot.install import Rendered
from ..._snapshot.kinds import CERTIFICATE, Key
from ..facts.creators import flag_values, permitted_workloads
from ..facts.pod_references import keys_of
from ..facts.view import View
from ..facts.webhook_clients import client_configs, likely_patchers
from ..rule import BEFORE_INSTALL, Cause, rule
from ..wording import listed

CODES = {"field-shared": "Both the chart and a controller write a field."}

Shared = tuple[Rendered, FieldPath, str]  # the object, its field, and who else writes it


@rule(BEFORE_INSTALL)
def shared_fields(view: View) -> Iterator[Cause]:
    install = view.install
    outcome = "Each apply resets it."
    if install.is_chart:
        outcome = "Each upgrade resets it on Helm 3, and fails with a conflict on Helm 4."
    for item, field, writer in (*_replicas(view), *_webhooks(view), *_aggregated_rules(view), *_certificates(view)):
        if item.is_ordinary:
            name = ".".join(step for step in field if isinstance(step, str))
            # Helm 3 empties such a field for a moment, and the controller fills it again.
            is_refilled = value_at(item.obj, field) in ("", []) and item.kind != "Secret"
            yield Cause(
                "field-shared",
                item.obj,
                f"{item.title} sets {name}, which {writer} also writes. {outcome}",
                f"Leave {name} out.",
                severity="info" if is_refilled and not install.applies_server_side else "warning",
                identity=("field-shared", item.key),
                field=field,
            )


def _replicas(view: View) -> Iterator[Shared]:
    for scaler in view.install.of_kind("HorizontalPodAutoscaler", "ScaledObject.keda.sh"):
        target = mapping(scaler.obj, "spec", "scaleTargetRef")
        item = view.install.get(Key(str(target.get("kind") or "Deployment"), scaler.namespace, str(target.get("name"))))
        replicas = dig(item.obj, "spec", "replicas") if item else None
        is_fixed = replicas == (dig(scaler.obj, "spec", "minReplicas") or 1) == dig(scaler.obj, "spec", "maxReplicas")
        if item and replicas is not None and not is_fixed:
            yield item, ("spec", "replicas"), scaler.title


def _webhooks(view: View) -> Iterator[Shared]:
    """A real certificate beside a pod that could replace it proves nothing. A placeholder is there to be replaced."""
    for config in client_configs(view.install):
        patchers = likely_patchers(view, config)
        if config.settings.get("caBundle") is not None and (config.injector or (patchers and not config.has_ca)):
            writer = (
                f"the controller behind {config.injector}" if config.injector else listed(p.title for p in patchers)
            )
            yield config.item, (*config.field, "caBundle"), writer
        field = (*config.field[:-1], "failurePolicy")
        policy = value_at(config.item.obj, field)
        for patcher in patchers if policy else ():
            if {*flag_values(patcher, "patch-failure-policy")} - {policy}:
                yield config.item, field, patcher.title


def _aggregated_rules(view: View) -> Iterator[Shared]:
    for role in view.install.of_kind("ClusterRole"):
        if role.obj.get("aggregationRule") and role.obj.get("rules") is not None:
            yield role, ("rules",), "the controller that aggregates roles"


def _certificates(view: View) -> Iterator[Shared]:
    issued = {(c.namespace, str(dig(c.obj, "spec", "secretName"))): c for c in view.install.of_kind(CERTIFICATE)}
    for secret in view.install.of_kind("Secret"):
        keys = [key for key in keys_of(secret.obj) if key.endswith((".crt", ".key", ".pem"))]
        if certificate := keys and issued.get((secret.namespace, secret.name)):
            yield secret, ("data", keys[0]), f"cert-manager, for {certificate.title},"
        elif keys and set(keys) <= set(secret.obj.get("emptyKeys", ())):
            writers = permitted_workloads(view, ("update", "patch"), "", "secrets", secret.namespace, secret.name)
            yield from ((secret, ("data", keys[0]), writer.title) for writer in writers[:1])
