# SPDX-License-Identifier: GPL-3.0-or-later
"""k8s_cluster: from its options to its result."""

from __future__ import annotations

import itertools
import shlex
import time
from typing import Any

from .._base.durations import format_duration, parse_duration
from .._base.errors import SeatrialError
from .._base.module import Request, Result
from .._base.objects import condition, dig, name_of
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import NODES
from .._clients.kube.errors import ApiError
from .._clients.programs.api import ProgramSettings
from .lifecycle import Clusters, InUse, Outcome
from .loading import published_images
from .options import DEFAULT_NAME
from .provider import ClusterSpec
from .records import Record, Records, check_name


def manage(request: Request) -> Result:
    started, params = time.monotonic(), request.params
    result: Result = {
        "name": params["name"],
        "provider": params["provider"],
        "verdict": "passed",
        "state": "absent",
        "nodes": [],
        "images": [],
        **dict.fromkeys(("changed", "created", "throwaway", "runs_pods"), False),
        **dict.fromkeys(("provider_reason", "kubeconfig", "context", "server", "version")),
    }
    try:
        if params["provider"] == "existing":
            result.update(_existing(request))
        else:
            # Never null: a task that is handed a null kubeconfig goes to the user's own cluster.
            folder = Records(ProgramSettings.from_params(params)).likely_folder(params["name"])
            result["kubeconfig"] = str(Record(folder, params["provider"]).kubeconfig)
            result.update(_ours(request))
    except SeatrialError as error:
        result.update(verdict="failed", state="unknown", msg=str(error), failed=params["fail_on"] != "never")
    result["seconds"] = round(time.monotonic() - started, 2)
    return {**result, "text": _text(result, request) if result["verdict"] == "passed" else ""}


def _existing(request: Request) -> Result:
    params = request.params
    if params.get("images") or params.get("image_archives"):
        raise SeatrialError(
            "Images cannot be loaded into an existing cluster; push them to a registry that it reaches."
        )
    path = params.get("kubeconfig") if isinstance(params.get("kubeconfig"), str) else None
    result = {"provider_reason": "it was asked for", "kubeconfig": path, "context": params.get("context")}
    if params["state"] == "absent":
        return {**result, "state": "present"}
    try:
        client = KubeClient.from_params(params, request.redactor)
        facts = {**result, **_inspect(client), "images": published_images(client)}
        # With `host`, the connection's context may be made up, and no other task could use it.
        return {**facts, "context": result["context"]} if params.get("host") else facts
    except SeatrialError as error:
        if not request.check_mode:
            raise
        request.warnings.append(str(error))
        return {**result, "state": "unknown"}


def _ours(request: Request) -> Result:
    params = request.params
    name = check_name(params["name"])
    clusters = Clusters(
        ProgramSettings.from_params(params, request.check_mode), request.check_mode, params["controller"]
    )
    try:
        if params["state"] == "status":
            return {**_status(clusters, clusters.records.find(name)), "clusters": clusters.records.names()}
        timeout = parse_duration(params["timeout"])
        leftovers = clusters.remove_leftovers(sparing=name)
        if params["state"] == "absent":
            outcome = clusters.absent(name, params["provider"])
            result = {"provider": outcome.record.provider} if outcome.record else {}
        else:
            outcome = _present(clusters, ClusterSpec(name, timeout, params))
            result = _status(clusters, outcome.record, planned=request.check_mode and outcome.created)
            request.warnings += [result["no_pods_reason"]] if result.get("no_pods_reason") else []
    finally:
        request.warnings += clusters.warnings
    diff = {"diff": {"before": outcome.before, "after": outcome.after}} if request.diff_mode else {}
    changes = {"created": outcome.created, "removed": outcome.changed and params["state"] == "absent"}
    return {**result, **diff, **changes, "changed": outcome.changed or bool(leftovers), "leftovers": leftovers}


def _present(clusters: Clusters, spec: ClusterSpec) -> Outcome:
    """Runs that each want a cluster of their own, and gave it no name, count up from the default one."""
    name = spec.name
    for number in itertools.count(2):
        try:
            wanted = ClusterSpec(name, spec.timeout, spec.options)
            return clusters.present(wanted, spec.options["provider"], spec.options["lifetime"] == "run")
        except InUse:
            if spec.name != DEFAULT_NAME:
                raise
            name = f"{DEFAULT_NAME}-{number}"
    raise AssertionError


def _status(clusters: Clusters, record: Record | None, planned: bool = False) -> Result:
    if not record:
        return {}
    result = {
        "name": record.name,
        "provider": record.provider,
        "provider_reason": record.provider_reason,
        "lifetime": "run" if record.owner else "kept",
        "throwaway": clusters.belongs_to_this_run(record),
        "kubeconfig": str(record.kubeconfig),
        "images": sorted(record.images),
        "no_pods_reason": record.no_pods_reason,
    }
    if planned:
        return {**result, "runs_pods": not record.no_pods_reason}
    if not clusters.is_usable(record):
        return {**result, "state": "stopped"}
    return {**result, **_inspect(KubeClient.from_params({"kubeconfig": str(record.kubeconfig)}))}


def _inspect(client: KubeClient) -> Result:
    facts = {"context": client.connection.context, "server": client.connection.server, "version": client.version()}
    try:
        nodes = [node_facts(node) for node in client.list(NODES)]
    except ApiError as error:
        if error.status != 403:
            raise
        # A user who is confined to namespaces may not see the nodes, which does not mean that there are none.
        return {**facts, "state": "present", "runs_pods": None}
    return {**facts, "state": "present", "nodes": nodes, "runs_pods": any(node["ready"] for node in nodes)}


def node_facts(node: dict[str, Any]) -> dict[str, Any]:
    return {
        "name": name_of(node),
        "ready": condition(node, "Ready").get("status") == "True",
        "provider_id": dig(node, "spec", "providerID"),
        "kubelet_version": dig(node, "status", "nodeInfo", "kubeletVersion"),
        "runtime": dig(node, "status", "nodeInfo", "containerRuntimeVersion"),
        "architecture": dig(node, "status", "nodeInfo", "architecture"),
    }


def _text(result: Result, request: Request) -> str:
    lines = [_headline(result, request)]
    if result["created"] and request.params["provider"] == "auto":
        lines.append(f"Provider {result['provider']}: {result['provider_reason']}.")
    if result["state"] == "present" and result.get("lifetime") == "kept":
        lines.append(f"Use it with: export KUBECONFIG={shlex.quote(result['kubeconfig'])}")
    if result.get("leftovers"):
        verb = "Would remove" if request.check_mode else "Removed"
        lines.append(f"{verb} what earlier runs left: {', '.join(result['leftovers'])}.")
    if others := [name for name in result.get("clusters", ()) if name != result["name"]]:
        lines.append(f"Other clusters: {', '.join(others)}.")
    return "\n".join(lines)


def _headline(result: Result, request: Request) -> str:
    existing = result["provider"] == "existing"
    subject = "The existing cluster" if existing else f"Cluster {result['name']}"
    if existing and not result["version"]:
        return f"{subject} is left as it is."
    if request.check_mode and (result["created"] or result.get("removed")):
        return f"{subject} would be {'created' if result['created'] else 'removed'}."
    if result["state"] == "absent":
        return f"{subject} {'is removed' if result.get('removed') else 'does not exist'}."
    if result["state"] == "stopped":
        return f"{subject} is not running; bring it up anew, or take it down."
    ready = f"{sum(node['ready'] for node in result['nodes'])} of {len(result['nodes'])} nodes ready"
    nodes = "nodes not visible" if result["runs_pods"] is None else ready if result["nodes"] else "no nodes"
    took = f" after {format_duration(result['seconds'])}" if result["created"] else ""
    return f"{subject} is up{took}: {result['provider']}, Kubernetes {result['version']}, {nodes}, {result['server']}."
