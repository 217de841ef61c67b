# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of helm_verify, checked."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .._base.durations import parse_duration
from .._base.errors import SeatrialError
from .._base.findings import Severity
from .._base.module import fail_on_option
from .._base.suggest import did_you_mean
from .._clients.helm.flags import HelmFlags
from .._clients.helm.repositories import Access
from .._clients.helm.sources import ChartSource
from .._clients.kube.connection import CONNECTION_SPEC
from .._clients.programs.api import PROGRAMS_SPEC
from .._clients.registry.options import ARGUMENT_SPEC as IMAGES_SPEC
from .._judge.health.declared import CUSTOM_HEALTH_SPEC, checked_declarations
from .waivers import Waivers

_SET_VALUE = {
    "value": {"type": "str", "required": True},
    "value_type": {"type": "str", "default": "raw", "choices": ["raw", "string", "json", "file"]},
}
_CHART_SPEC: dict[str, Any] = {
    "chart_ref": {"type": "str"},
    "chart_version": {"type": "str"},
    "chart_repo_url": {"type": "str"},
    "chart_username": {"type": "str"},
    "chart_password": {"type": "str", "no_log": True},
    "chart_ca_cert": {"type": "path"},
    "insecure_skip_tls_verify": {"type": "bool", "default": False, "aliases": ["skip_tls_certs_check"]},
    "dependency_update": {"type": "bool", "default": False, "aliases": ["dep_up"]},
    "plain_http": {"type": "bool", "default": False},
    "release_name": {"type": "str", "aliases": ["name"]},
    "release_namespace": {"type": "str", "aliases": ["namespace"]},
    "release_values": {"type": "dict", "aliases": ["values"]},
    "values_files": {"type": "list", "elements": "raw"},
    "set_values": {"type": "list", "elements": "dict", "options": _SET_VALUE},
}
_SWITCHES = (
    *("disable_hook", "force", "reset_then_reuse_values", "reuse_values", "skip_crds", "skip_schema_validation"),
    *("atomic", "take_ownership", "replace", "update_repo_cache"),  # the last two ask for what always happens
)
ARGUMENT_SPEC: dict[str, Any] = {
    **CONNECTION_SPEC,
    **PROGRAMS_SPEC,
    **IMAGES_SPEC,
    **CUSTOM_HEALTH_SPEC,
    **fail_on_option("error"),
    **_CHART_SPEC,
    "stages": {"type": "list", "elements": "str", "default": ["lint", "render", "images", "preflight"]},
    "binary_path": {"type": "path"},
    "timeout": {"type": "str", "default": "5m", "aliases": ["wait_timeout"]},
    "settle": {"type": "str", "default": "0"},
    "explore_timeout": {"type": "str", "default": "2m"},
    "explore_severity": {"type": "str", "default": "warning", "choices": ["warning", "error"]},
    "fail_fast": {"type": "bool", "default": True},
    "kube_version": {"type": "str"},
    "api_versions": {"type": "list", "elements": "str"},
    "prerequisites": {"type": "list", "elements": "raw"},
    "upgrade_from": {"type": "raw"},
    "rollback_on_failure": {"type": "bool", "default": False},
    "force_conflicts": {"type": "bool", "default": False},
    "drift": {"type": "str", "default": "report", "choices": ["report", "repair", "ignore"]},
    "release_state": {"type": "str", "choices": ["present", "absent", "rollback"], "aliases": ["state"]},
    "rollback_revision": {"type": "int"},
    "history_max": {"type": "int"},
    "post_renderer": {"type": "str"},
    "reset_values": {"type": "bool"},
    **{name: {"type": "bool", "default": True} for name in ("create_namespace", "purge", "wait")},
    **{name: {"type": "bool", "default": False} for name in _SWITCHES},
    "throwaway": {"type": "bool", "default": False},
    "keep": {"type": "bool", "default": False},
    "show_values": {"type": "bool", "default": False},
    "waivers": {"type": "list", "elements": "dict"},
    "scenarios": {"type": "list", "elements": "raw"},
    "scenario_options": {"type": "dict"},
    "samples": {"type": "list", "elements": "raw"},
    "operator_options": {"type": "dict"},
    "cluster_is_throwaway": {"type": "bool", "default": False},
    "show_cluster": {"type": "bool", "default": False},
    "remote_src": {"type": "bool", "default": False},
}

_VALUE_OPTIONS = ("release_values", "values_files", "set_values")
_VERSION = re.compile(r"[v^~<>= ]*\d+(\.(\d+|x|\*)){0,2}([-+ ,][^/]*)?(?<!\.tgz)")
_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"


@dataclass(frozen=True)
class ChartOptions:
    """One chart, with its values and the release that it is to be."""

    source: ChartSource
    name: str
    namespace: str
    namespace_given: bool
    value_sources: dict[str, Any] = field(repr=False)
    flags: HelmFlags = field(default_factory=HelmFlags)

    @classmethod
    def from_params(cls, params: Mapping[str, Any]) -> ChartOptions:
        if not params.get("chart_ref") and not params.get("release_name"):
            raise SeatrialError("No chart is named: set chart_ref to a folder, a .tgz, a chart's name or an address.")
        access = Access(
            params.get("chart_username"),
            params.get("chart_password"),
            params.get("chart_ca_cert"),
            bool(params.get("insecure_skip_tls_verify")),
            bool(params.get("plain_http")),
        )
        version = str(params.get("chart_version") or "") or None
        source = ChartSource(
            str(params.get("chart_ref") or ""),
            version,
            params.get("chart_repo_url") or None,
            access,
            bool(params.get("dependency_update")),
        )
        default = _as_label(source.chart_name() if source.ref else params["release_name"])
        name, namespace = str(params.get("release_name") or default), str(params.get("release_namespace") or default)
        _check_name("release_name", name, rf"{_LABEL}(\.{_LABEL})*", 53)
        _check_name("release_namespace", namespace, _LABEL, 63)
        sources = {option: params.get(option) for option in _VALUE_OPTIONS}
        return cls(
            source, name, namespace, bool(params.get("release_namespace")), sources, HelmFlags.from_params(params)
        )


@dataclass(frozen=True)
class Options:
    chart: ChartOptions
    stages: tuple[str, ...]
    timeout: float
    settle: float
    explore_timeout: float
    explore_severity: Severity
    fail_fast: bool
    kube_version: str | None
    api_versions: tuple[str, ...]
    prerequisites: tuple[ChartOptions, ...]
    upgrade_from: ChartOptions | None
    rollback_on_failure: bool
    force_conflicts: bool
    drift: str
    rolls_back: bool  # the install stage then needs no chart
    throwaway: bool
    keep: bool
    cluster_is_throwaway: bool  # it is removed right after this run, so nothing need wait for pods to stop
    waivers: Waivers
    custom_health: tuple[dict[str, Any], ...]

    @classmethod
    def from_params(cls, params: Mapping[str, Any], stages: tuple[str, ...]) -> Options:
        chart = ChartOptions.from_params(params)
        timeout = parse_duration(params["timeout"])
        # One call that installs and then removes must not do so to a release that was there before.
        is_throwaway = params["throwaway"] or ("uninstall" in stages and bool({"install", "upgrade"} & set(stages)))
        if is_throwaway and (not chart.flags.purge or params.get("release_state") == "rollback"):
            raise SeatrialError("purge: false and the state rollback are for a release that stays: remove them here.")
        if not timeout:
            raise SeatrialError("timeout is 0, which leaves no time for anything: give seconds (300) or 5m.")
        return cls(
            chart=chart,
            stages=stages,
            timeout=timeout,
            settle=parse_duration(params["settle"], "settle"),
            explore_timeout=parse_duration(params["explore_timeout"], "explore_timeout"),
            explore_severity=params["explore_severity"],
            fail_fast=params["fail_fast"],
            kube_version=_kube_version(params.get("kube_version")),
            api_versions=tuple(params.get("api_versions") or ()),
            prerequisites=tuple(_nested(entry, "prerequisites", {}) for entry in params.get("prerequisites") or ()),
            upgrade_from=_earlier_chart(params, chart),
            rollback_on_failure=params["rollback_on_failure"] or params["atomic"],
            force_conflicts=params["force_conflicts"] or params["drift"] == "repair" or chart.flags.take_ownership,
            drift=params["drift"],
            rolls_back=params.get("release_state") == "rollback",
            throwaway=is_throwaway,
            keep=params["keep"],
            cluster_is_throwaway=params["cluster_is_throwaway"],
            waivers=Waivers.from_params(params.get("waivers") or ()),
            custom_health=checked_declarations(params.get("custom_health")),
        )

    def wants(self, *stages: str) -> bool:
        return any(stage in self.stages for stage in stages)


def stages_for_state(params: Mapping[str, Any]) -> list[str]:
    """`release_state` adds to the stages, or replaces them."""
    state, health = params.get("release_state"), ["health"] if params["wait"] else []
    if state == "present":
        return [*(name for name in params["stages"] if name != "uninstall"), "install", *health]
    return {"absent": ["uninstall"], "rollback": ["install", *health]}.get(state or "", params["stages"])


def _kube_version(stated: str | None) -> str | None:
    """Unquoted, YAML makes 1.3 of 1.30."""
    if stated and not re.fullmatch(r"v?\d+\.\d\d+(\.\d+([-+][-+.\w]+)?)?", stated):
        raise SeatrialError(f"kube_version is '{stated}', which is not a version: write it in quotes, like '1.30'.")
    return stated or None


def _earlier_chart(params: Mapping[str, Any], chart: ChartOptions) -> ChartOptions | None:
    entry = params.get("upgrade_from")
    if not entry:
        return None
    if not isinstance(entry, dict) and _VERSION.fullmatch(str(entry)) and not ChartSource(str(entry)).path:
        if chart.source.path:
            raise SeatrialError("upgrade_from is a version, and a local chart has only one: name the earlier chart.")
        entry = {"chart_version": str(entry)}
    inherited = {option: params.get(option) for option in _CHART_SPEC}
    if not isinstance(entry, dict) or entry.get("chart_ref"):
        kept = (*_VALUE_OPTIONS, "chart_ca_cert", "insecure_skip_tls_verify", "plain_http")
        inherited = {option: params.get(option) for option in kept}
    return replace(
        _nested(entry, "upgrade_from", inherited), name=chart.name, namespace=chart.namespace, flags=chart.flags
    )


def _nested(entry: object, option: str, inherited: Mapping[str, Any]) -> ChartOptions:
    given = dict(entry) if isinstance(entry, dict) else {"chart_ref": entry}
    for key in given:
        if key not in _CHART_SPEC:
            hint = did_you_mean(str(key), _CHART_SPEC) or " Name the chart or manifests in chart_ref."
            raise SeatrialError(f"{option} has no key '{key}'.{hint}")
    params = {**inherited, **given}
    if not params.get("chart_ref"):
        raise SeatrialError(f"An entry of {option} names nothing: give it a chart_ref.")
    for key, kind in (("release_values", dict), ("values_files", list), ("set_values", list)):
        if not isinstance(params.get(key) or kind(), kind):
            raise SeatrialError(f"{key} in {option} must be a {kind.__name__}: correct it.")
    if not all(isinstance(item, dict) and "value" in item for item in params.get("set_values") or ()):
        raise SeatrialError(f"An entry of set_values in {option} has no value: write it as {{value: a.b=c}}.")
    return ChartOptions.from_params(params)


def _as_label(name: str) -> str:
    return re.sub("[^a-z0-9]+", "-", name.lower())[:53].strip("-") or "release"


def _check_name(option: str, name: str, pattern: str, longest: int) -> None:
    if len(name) > longest or not re.fullmatch(pattern, name):
        raise SeatrialError(
            f"{option} '{name}' is not valid: use at most {longest} lower-case letters, digits and '-'."
        )
