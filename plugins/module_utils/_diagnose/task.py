# SPDX-License-Identifier: GPL-3.0-or-later
"""What the k8s_diagnose module does with its options."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .._base.errors import SeatrialError
from .._base.findings import Finding, Gap, worst_first
from .._base.module import Request, Result, fail_on_option
from .._base.redact import strings_in
from .._base.selectors import parse_selector
from .._clients.kube.client import KubeClient
from .._clients.kube.connection import CONNECTION_SPEC
from .._clients.kube.errors import NoCluster, Unreachable
from .._judge.health.declared import CUSTOM_HEALTH_SPEC, checked_declarations
from .._judge.messages.explain import explain_error
from .._snapshot.needs import Listing
from .._snapshot.scope import Scope
from .._snapshot.snapshot import Snapshot
from .._snapshot.store import load_snapshot, save_snapshot
from .api import Diagnosis, diagnose_snapshot, no_garbage_collection
from .oc_session import oc_session
from .start_up import diagnose_after_start_up

ARGUMENT_SPEC: dict[str, Any] = {
    **CONNECTION_SPEC,
    **CUSTOM_HEALTH_SPEC,
    **fail_on_option("never"),
    "namespaces": {"type": "list", "elements": "str", "aliases": ["namespace"]},
    "all_namespaces": {"type": "bool", "default": False},
    "label_selector": {"type": "str"},
    "release_name": {"type": "str"},
    "error": {"type": "raw"},
    "save_snapshot": {"type": "path"},
    "snapshot": {"type": "path"},
    "remote_src": {"type": "bool", "default": False},
    "use_oc": {"type": "bool", "default": False},
    "oc_path": {"type": "path"},
}
_SCOPE_OPTIONS = ("namespaces", "all_namespaces", "label_selector", "release_name")
# A message with one of these codes only reports the effect of a fault in the cluster.
_SYMPTOMS = (
    *("wait-timed-out", "error-unexplained", "job-failed"),
    *("node-image-pull", "node-wrong-architecture", "node-port-in-use", "node-unreachable"),
)
_REFUSALS = (
    *("object-invalid", "object-too-large", "kind-not-served", "permission-denied"),
    *("admission-denied", "webhook-unreachable"),
)
_MESSAGE_FIELDS = ("msg", "stderr", "stdout", "module_stderr")


def run_diagnosis(request: Request) -> Result:
    params = request.params
    parse_selector(params["label_selector"] or "")
    message = _message(params["error"])
    with no_garbage_collection():
        diagnosis = _diagnose(request, explaining=bool(message))
        if params["save_snapshot"] and not request.check_mode:
            save_snapshot(diagnosis.snapshot, params["save_snapshot"])
    if message:
        explained = explain_error(request.redactor.text(message))
        diagnosis = replace(diagnosis, findings=combine(diagnosis.findings, explained))
    return {
        "healthy": diagnosis.healthy,
        "verdict": {True: "passed", False: "failed", None: "incomplete"}[diagnosis.healthy],
        "findings": [finding.to_dict() for finding in diagnosis.findings],
        "not_checked": [gap.to_dict() for gap in diagnosis.not_checked],
        "text": "\n\n".join(filter(None, (diagnosis.text, _conclusion(diagnosis)))),
    }


def _message(error: object) -> str:
    """A text, or a whole failed result such as ansible_failed_result."""
    if isinstance(error, dict):
        error = [result.get(field) for result in (error, *_items(error)) for field in _MESSAGE_FIELDS]
    return "\n".join(strings_in(error)).strip()


def _items(result: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [item for item in result.get("results") or () if isinstance(item, dict) and item.get("failed")]


def _diagnose(request: Request, explaining: bool) -> Diagnosis:
    params = request.params
    if params["snapshot"]:
        return diagnose_snapshot(_rescoped(load_snapshot(params["snapshot"]), params))
    if explaining and not any(params[option] for option in (*_SCOPE_OPTIONS, "save_snapshot", "use_oc")):
        return Diagnosis([], [], Snapshot(Scope()))
    try:
        context, project = oc_session(params) if params["use_oc"] else (params["context"], "")
        client = KubeClient.from_params({**params, "context": context}, request.redactor)
        return diagnose_after_start_up(client, _scope(params, project or client.connection.namespace), request.redactor)
    except (NoCluster, Unreachable) as error:
        if not explaining:
            raise
        gaps = [Gap("the cluster", str(error))]
        return Diagnosis([], gaps, Snapshot(Scope(), gaps=gaps))


def _scope(params: Mapping[str, Any], *default: str) -> Scope:
    named = [name.strip() for name in params["namespaces"] or ()]
    if named and params["all_namespaces"]:
        raise SeatrialError("namespaces and all_namespaces exclude each other: give one of them.")
    if not all(named):
        raise SeatrialError("namespaces holds an empty name: remove it, or set all_namespaces.")
    namespaces = () if params["all_namespaces"] else tuple(dict.fromkeys(named)) or default
    declared = checked_declarations(params["custom_health"])
    return Scope(namespaces, params["all_namespaces"], params["label_selector"], params["release_name"], (), declared)


def _rescoped(snapshot: Snapshot, params: Mapping[str, Any]) -> Snapshot:
    declared = (*checked_declarations(params["custom_health"]), *snapshot.scope.custom_health)
    if any(params[option] for option in _SCOPE_OPTIONS):
        scope = _scope(params, *snapshot.scope.namespaces)
        snapshot.scope = scope if scope.namespaces else replace(scope, all_namespaces=True)
        snapshot.gaps += snapshot.unanswered(Listing("Pod", place) for place in snapshot.scope.places)
    snapshot.scope = replace(snapshot.scope, custom_health=declared)
    return snapshot


def combine(observed: list[Finding], explained: list[Finding]) -> list[Finding]:
    """Joins what the cluster shows with what the message says. Of two findings on one fault, the cluster's stays."""
    if any(finding.code in _REFUSALS for finding in explained):
        # The refusal stopped the deployment, so a Service with no likely workload only lacks what was never created.
        observed = [f for f in observed if (f.code, f.confidence) != ("service-selects-nothing", "likely")]
    errors = [finding for finding in observed if finding.severity == "error"]

    def is_covered(finding: Finding) -> bool:
        name = finding.object.name.rpartition(":")[2]  # of the ServiceAccount, if it is a user
        is_same = (error.code == finding.code and name in error.summary for error in errors)
        return bool(errors) and (finding.code in _SYMPTOMS or any(is_same))

    return worst_first([*observed, *(finding for finding in explained if not is_covered(finding))])


def _conclusion(diagnosis: Diagnosis) -> str:
    scope = diagnosis.snapshot.scope
    place = f" in {scope.describe()}" if scope.places else ""
    errors = sum(finding.severity == "error" for finding in diagnosis.findings)
    if errors:
        return f"{errors} root {'cause' if errors == 1 else 'causes'}{place}."
    return f"Nothing is broken{place}" + (" among what could be checked." if diagnosis.not_checked else ".")
