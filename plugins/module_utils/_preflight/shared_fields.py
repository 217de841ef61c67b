# SPDX-License-Identifier: GPL-3.0-or-later
"""Fields that both the chart and a controller would own. One that the chart leaves out is no fault."""

from __future__ import annotations

from collections.abc import Iterator

from .._base.fields import value_at
from .._base.findings import Finding
from .._base.objects import dig, mapping, secret_text
from .._clients.helm.set_syntax import ValuePath
from .._judge.facts.pod_references import keys_of
from .._snapshot.kinds import Key
from .grants import holders
from .plan import CERTIFICATE, Entry, Plan, flag_values
from .trust import callers, filler_of, writers_of

_ON_UPGRADE = "Each upgrade resets it on Helm 3, and fails with a conflict on Helm 4."


def shared_fields(plan: Plan) -> Iterator[Finding]:
    seen = set()
    for entry, field, rival in (
        *_replicas(plan),
        *_webhook_fields(plan),
        *_aggregated_rules(plan),
        *_certificates(plan),
    ):
        if entry.is_ordinary and entry not in seen:
            seen.add(entry)
            name = ".".join(step for step in field if isinstance(step, str))
            outcome = _ON_UPGRADE if plan.is_chart else "Each apply resets it."
            summary = f"{entry.title} sets {name}, which {rival} also writes. {outcome}"
            # Helm 3 empties it for a moment, and the controller fills it again.
            harmless = (
                value_at(entry.obj, field) in ("", []) and entry.kind != "Secret" and not plan.applies_server_side
            )
            yield plan.finding(
                "field-shared", "info" if harmless else "warning", entry, summary, f"Leave {name} out.", field=field
            )


def _replicas(plan: Plan) -> Iterator[tuple[Entry, ValuePath, str]]:
    for scaler in plan.of_kind("HorizontalPodAutoscaler", "ScaledObject.keda.sh"):
        scaled = mapping(scaler.obj, "spec", "scaleTargetRef")
        entry = plan.planned(Key(str(scaled.get("kind") or "Deployment"), scaler.namespace, str(scaled.get("name"))))
        replicas = dig(entry.obj, "spec", "replicas") if entry else None
        pinned = replicas == (dig(scaler.obj, "spec", "minReplicas") or 1) == dig(scaler.obj, "spec", "maxReplicas")
        if entry and replicas is not None and not pinned:
            yield entry, ("spec", "replicas"), scaler.title


def _webhook_fields(plan: Plan) -> Iterator[tuple[Entry, ValuePath, str]]:
    """A real certificate beside a pod that could replace it proves nothing; a placeholder does."""
    for caller in callers(plan):
        field = (*caller.field, "caBundle")
        is_placeholder = caller.injector or "CERTIFICATE" not in caller.ca_bundle
        if value_at(caller.entry.obj, field) is not None and is_placeholder and (filler := filler_of(plan, caller)):
            yield caller.entry, field, filler
        field = (*caller.field[:-1], "failurePolicy")
        policy = value_at(caller.entry.obj, field)
        for writer in writers_of(plan, caller) if policy else ():
            if {*flag_values(writer, "patch-failure-policy")} - {policy}:
                yield caller.entry, field, writer.title


def _aggregated_rules(plan: Plan) -> Iterator[tuple[Entry, ValuePath, str]]:
    for role in plan.of_kind("ClusterRole"):
        if role.obj.get("aggregationRule") and role.obj.get("rules") is not None:
            yield role, ("rules",), "the controller that aggregates roles"


def _certificates(plan: Plan) -> Iterator[tuple[Entry, ValuePath, str]]:
    issued = {(e.namespace, str(dig(e.obj, "spec", "secretName"))): e for e in plan.of_kind(CERTIFICATE)}
    for secret in plan.of_kind("Secret"):
        keys = [key for key in keys_of(secret.obj) if key.endswith((".crt", ".key", ".pem"))]
        part = "data" if mapping(secret.obj, "data") else "stringData"
        if certificate := keys and issued.get((secret.namespace, secret.name)):
            yield secret, (part, keys[0]), f"cert-manager, for {certificate.title},"
        elif keys and not any(secret_text(secret.obj, key).strip() for key in keys):
            for writer in holders(plan, "update patch", "", "secrets", secret.namespace, secret.name)[:1]:
                yield secret, (part, keys[0]), writer.title
