# SPDX-License-Identifier: GPL-3.0-or-later
"""k8s_cluster: from its options to its result."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from .._base.durations import parse_duration
from .._base.errors import SeatrialError
from .._base.module import Request, stopped_by
from .._clients.kube.client import KubeClient
from .._clients.kube.connection import CONNECTION_SPEC
from .._clients.programs.cache import ProgramSettings
from .options import ONLY_FOR_NEW_CLUSTERS
from .result import ASKED_FOR, ClusterResult, cluster_result, headline, inspect_cluster, listed_images, usage_hint

if TYPE_CHECKING:
    from .addons.api import Addons
    from .lifecycle import Clusters
    from .records import Record


def manage(request: Request) -> ClusterResult:
    started, params = time.monotonic(), request.params
    result = cluster_result(params["name"], params["provider"])
    try:
        if params["provider"] == "existing":
            addons = _addons(request)
            result.update(_existing(request))
            if addons:
                is_up = result["state"] == "present"
                addons.install(KubeClient.from_params(params, request.redactor) if is_up else None, result)
        else:
            _ours(request, result)
    except SeatrialError as error:
        result.update(verdict="failed", state="unknown", msg=str(error), failed=params["fail_on"] != "never")
        if params["provider"] == "existing":  # the cluster is at fault, but a trial on it has merely checked nothing
            result["not_checked"] = stopped_by(error, request.redactor).get("not_checked", [])
    result["seconds"] = round(time.monotonic() - started, 2)
    return {**result, "text": _text(result, request)} if result["verdict"] == "passed" else result


def _addons(request: Request) -> Addons | None:
    if not (request.params.get("addons") and request.params["state"] == "present"):
        return None
    from .addons.api import Addons

    return Addons(request.params, request.check_mode)


def _existing(request: Request) -> ClusterResult:
    params = request.params
    if params.get("images") or params.get("image_archives"):
        raise SeatrialError(
            "Images cannot be loaded into an existing cluster; push them to a registry that it reaches."
        )
    path = params.get("kubeconfig") if isinstance(params.get("kubeconfig"), str) else None
    result = {"provider_reason": ASKED_FOR, "kubeconfig": path, "context": params.get("context")}
    if params["state"] == "absent":
        return {**result, "state": "present"}
    if unused := [name for name in ONLY_FOR_NEW_CLUSTERS if params.get(name)]:
        request.warnings.append(f"An existing cluster is used as it is, so {', '.join(unused)} has no effect on it.")
    try:
        client = KubeClient.from_params(params, request.redactor)
        facts = {**result, **inspect_cluster(client), "images": listed_images(client)}
        # With `host`, the connection's context may be made up, and no other task could use it.
        return {**facts, "context": result["context"]} if params.get("host") else facts
    except SeatrialError as error:
        if not request.check_mode:
            raise
        request.warnings.append(str(error))
        return {**result, "state": "unknown"}


def _ours(request: Request, result: ClusterResult) -> None:
    """Fills `result` as it goes, so that a failure still has the fields that are known by then."""
    # Imported here, because an existing cluster needs none of the providers' code.
    from .lifecycle import Clusters
    from .provider import ClusterSpec
    from .records import Record, check_name

    params, state = request.params, request.params["state"]
    programs = ProgramSettings.from_params(params, request.check_mode)
    clusters = Clusters(programs, request.check_mode, params["controller"], request.warnings)
    # Never null: a task that is handed a null kubeconfig goes to the user's own cluster.
    result["kubeconfig"] = str(Record(clusters.records.likely_folder(params["name"]), "").kubeconfig)
    name = clusters.name_for_this_run(check_name(params["name"]))
    if state == "status":
        result.update(clusters.status(clusters.records.find(name)), clusters=clusters.records.names())
    else:
        spec = ClusterSpec(name, parse_duration(params["timeout"]), params)
        addons = _addons(request)
        leftovers = clusters.remove_leftovers(sparing=name)
        change = clusters.present(spec) if state == "present" else clusters.absent(spec)
        if change.record and change.action == "removed":
            result.update(name=change.record.name, provider=change.record.provider)
        else:
            result.update(clusters.status(change.record, change.action if request.check_mode else None))
        result.update({action: change.action == action for action in ("created", "restarted", "removed")})
        result.update(changed=bool(change.action or leftovers), leftovers=leftovers)
        if request.diff_mode:
            result["diff"] = {"before": change.before, "after": change.after}
        if state == "present" and result["no_pods_reason"] and not params["control_plane_only"]:
            request.warnings.append(result["no_pods_reason"])
        if addons and change.record:
            _install_on_ours(addons, clusters, change.record, programs, result)
    _warn_of_unused_connection(request, result)


def _install_on_ours(
    addons: Addons, clusters: Clusters, record: Record, programs: ProgramSettings, result: ClusterResult
) -> None:
    from .addons.images import archives_for
    from .readiness import client_for

    def load_images(images: list[str]) -> None:
        archives = archives_for(record, images, result["nodes"][0]["architecture"], programs)
        clusters.load_archives(record.name, archives)
        result.update(images=listed_images(client_for(record)), changed=result["changed"] or bool(archives))

    client = client_for(record) if result["state"] == "present" else None
    addons.install(client, result, load_images if result["nodes"] else None)


def _warn_of_unused_connection(request: Request, result: ClusterResult) -> None:
    """`module_defaults` often hands every task the cluster's own kubeconfig and context, which needs no warning."""
    given = {name: request.params.get(name) for name in CONNECTION_SPEC if name != "redact"}
    if request.params["state"] == "absent" and given["kubeconfig"] == result["kubeconfig"]:
        return
    unused = [name for name, value in given.items() if value not in (None, "", [], True, result.get(name))]
    if unused:
        request.warnings.append(
            f"Cluster {result['name']} is one of ours, so these connection options are not used: {', '.join(unused)}. "
            "Set provider to existing to use the cluster that they name."
        )


def _text(result: ClusterResult, request: Request) -> str:
    lines = [headline(result, request.check_mode)]
    if result["created"] and request.params["provider"] == "auto":
        lines.append(f"Provider {result['provider']}: {result['provider_reason']}.")
    if result["created"] and result["provider"] == "kind" and request.params.get("egress") is False:
        lines.append("The option egress does not apply to kind: its nodes reach whatever their engine reaches.")
    lines += [addon["text"] for addon in result["addons"]]
    if result["state"] == "present" and result.get("lifetime") == "kept":
        lines.append(usage_hint(result))
    if result.get("leftovers"):
        verb = "Would remove" if request.check_mode else "Removed"
        lines.append(f"{verb} what earlier runs left: {', '.join(result['leftovers'])}.")
    if others := [name for name in result.get("clusters", ()) if name != result["name"]]:
        lines.append(f"Other clusters: {', '.join(others)}.")
    return "\n".join(lines)
