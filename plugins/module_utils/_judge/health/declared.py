# SPDX-License-Identifier: GPL-3.0-or-later
"""Declarations of how to read a kind: the user's `custom_health`, and ours for widely used kinds, in one form."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from fnmatch import fnmatchcase

from ..._base.errors import SeatrialError
from ..._base.jsonpath import follow, parse_path
from ..._base.objects import Object, group_of, mapping
from ..._base.suggest import did_you_mean
from .state import Health, State

CUSTOM_HEALTH_SPEC = {"custom_health": {"type": "list", "elements": "dict"}}
_STATES: tuple[State, ...] = ("failed", "suspended", "ready")
_KEYS = ("kind", "when", "field", *_STATES, "message", "configuration")
# The CRDs of these kinds declare a status, but most installations never write one.
_CONFIGURATION = """
    *Monitor.monitoring.coreos.com PrometheusRule.monitoring.coreos.com Probe.monitoring.coreos.com
    *Config.monitoring.coreos.com *.networking.istio.io *.security.istio.io *.telemetry.istio.io *.extensions.istio.io
    *Policy.cilium.io *.metallb.io *.policy.linkerd.io FrontendConfig.networking.gke.io BackendConfig.cloud.google.com
    IngressClassParams.elbv2.k8s.aws *Class.snapshot.storage.k8s.io AppProject.argoproj.io
    *TriggerAuthentication.keda.sh
"""
WIDELY_USED: tuple[Object, ...] = (
    *({"kind": kind, "configuration": True} for kind in _CONFIGURATION.split()),
    {"kind": "HelmRepository.source.toolkit.fluxcd.io", "when": {"spec.type": "oci"}, "configuration": True},
    {"kind": "OpenTelemetryCollector.opentelemetry.io", "when": {"spec.mode": "sidecar"}, "configuration": True},
)


def checked_declarations(entries: object) -> tuple[Object, ...]:
    if not isinstance(entries or [], (list, tuple)):
        raise SeatrialError("custom_health must be a list, with one entry for each kind.")
    declarations = tuple(entries) if isinstance(entries, (list, tuple)) else ()
    for number, entry in enumerate(declarations, 1):
        try:
            _check(entry)
        except SeatrialError as error:
            raise SeatrialError(f"Entry {number} of custom_health is wrong: {error}") from error
    return declarations


def _check(entry: object) -> None:
    if not isinstance(entry, dict) or not entry.get("kind") or not isinstance(entry["kind"], str):
        raise SeatrialError("it needs a kind, such as Database.example.com.")
    for key in (key for key in entry if key not in _KEYS):
        raise SeatrialError(f"it has no key '{key}'." + (did_you_mean(str(key), _KEYS) or f" Use {', '.join(_KEYS)}."))
    if not isinstance(entry.get("when", {}), dict):
        raise SeatrialError("when must map fields to values, as in {spec.type: oci}.")
    is_configuration = entry.get("configuration") is True and not {"field", *_STATES} & set(entry)
    if not is_configuration and (
        entry.get("configuration") or not entry.get("field") or not _listed(entry.get("ready"))
    ):
        raise SeatrialError("it needs either a field and its ready values, or configuration: true.")
    for path in (*entry.get("when", {}), *(entry[key] for key in ("field", "message") if key in entry)):
        parse_path(str(path))


def declaration_for(obj: Object, declarations: Sequence[Object]) -> Object | None:
    kind, group = str(obj.get("kind")), group_of(obj.get("apiVersion"))
    own = (entry for entry in declarations if _names(entry, kind, group))
    for entry in (*own, *_widely_used(kind, group)):
        if all(_is_among(_value(obj, path), wanted) for path, wanted in mapping(entry, "when").items()):
            return entry
    return None


def read_declared(obj: Object, declaration: Object) -> Health:
    """Any value that the declaration does not list means that the resource is on its way."""
    value = _value(obj, declaration["field"])
    state: State = next((state for state in _STATES if _is_among(value, declaration.get(state))), "progressing")
    detail = _value(obj, declaration["message"]) if "message" in declaration else None
    said = f"{declaration['field']} is {'not set' if value is None else str(value)[:300]}"
    return Health(state, f"{said} ({str(detail)[:300]})" if detail else said)


def how_to_declare(obj: Object) -> str:
    kind = f"{obj.get('kind')}.{group_of(obj.get('apiVersion'))}"
    form = "field: status.FIELD, ready: [VALUE]" if obj.get("status") else "configuration: true"
    return f"declare it in custom_health, as {{kind: {kind}, {form}}}"


@functools.lru_cache(maxsize=1024)
def _widely_used(kind: str, group: str) -> list[Object]:
    return [entry for entry in WIDELY_USED if _names(entry, kind, group)]


def _names(declaration: Object, kind: str, group: str) -> bool:
    return _is_among(kind, declaration["kind"]) or _is_among(f"{kind}.{group}", declaration["kind"])


def _value(obj: Object, path: object) -> object:
    return follow(obj, parse_path(str(path)))


def _listed(values: object) -> list[object]:
    return values if isinstance(values, list) else [] if values is None else [values]


def _is_among(value: object, patterns: object) -> bool:
    is_set = value not in (None, "", [], {})
    return is_set and any(fnmatchcase(str(value).lower(), str(pattern).lower()) for pattern in _listed(patterns))
