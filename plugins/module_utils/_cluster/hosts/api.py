# SPDX-License-Identifier: GPL-3.0-or-later
"""hosts_cluster: the controller's steps between the phases on the hosts."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator

from ..._base.findings import Finding, has_errors
from ..._base.image_names import ImageName
from ..._base.redact import Redactor
from ..._clients.registry.credentials import UserCredentials
from ..._clients.registry.lookup import Answer, Question, ask_registries
from ..._clients.registry.options import ImageSettings
from ..result import ASKED_FOR, cluster_result, node_facts
from . import kubeconfig, reporting
from .codes import about, joined
from .failures import findings_so_far
from .layout import Layout, lay_out
from .model import Data, InstallPlan, Settings
from .phases import loaded_images
from .preflight.api import judge
from .preflight.network import opens_a_firewall
from .run import Run
from .sources import sources_for

_REGISTRY_SECONDS = 3


def preflight(run: Run) -> None:
    layout = lay_out(run)
    findings, gaps = judge(layout, lambda images: _ask(images, layout.settings))
    run.judgement = {
        "findings": [finding.to_dict() for finding in findings],
        "gaps": [gap.to_dict() for gap in gaps],
        "ended": time.time(),
    }


def _ask(images: Iterable[ImageName], settings: Settings) -> dict[ImageName, Answer]:
    # As in containerd, a registry itself comes after its mirrors.
    mirrors = {name: [*urls, name] for name, urls in settings.registry_mirrors.items()}
    options = {"registry_mirrors": mirrors, "insecure_registries": settings.insecure_registries}
    reaching = ImageSettings.from_params({**options, "registry_timeout": _REGISTRY_SECONDS})
    answers = ask_registries(map(Question, images), reaching, UserCredentials(None, Redactor()))
    return {question.image: answer for question, answer in answers.items()}


def finish(run: Run) -> Data:
    """The result, in the form of k8s_cluster's. Writes or removes the kubeconfig."""
    layout = lay_out(run)
    findings = findings_so_far(layout)
    seen = next(iter(run.outcomes.get("prove", {}).values()), {})
    nodes = [node_facts(node) for node in seen.get("nodes", ())]
    ready = {node["name"]: node["ready"] for node in nodes}
    if not has_errors(findings):
        findings += _final_findings(layout, ready)
    access, remarks = _access(layout, seen, has_errors(findings))
    findings += remarks
    failed, rows = has_errors(findings), reporting.host_rows(layout, findings, ready)
    # A cluster that has passed its proof has answered what preflight left open.
    gaps = [] if seen.get("proof") else run.judgement["gaps"]
    changed = any(row["changed"] for row in rows) or (run.check_mode and not failed and _would_change(layout))
    created = run.state == "present" and not failed and (not layout.built or layout.is_throwaway)
    fields = {
        "provider_reason": ASKED_FOR,
        "verdict": "failed" if failed else "incomplete" if gaps else "passed",
        "state": "unknown" if failed else "present" if nodes or layout.why_it_stays else "absent",
        "changed": changed,
        "created": created,
        "removed": run.state == "absent" and changed and not failed,
        "lifetime": "kept",
        "throwaway": created and layout.is_throwaway,
        "runs_pods": any(ready.values()) or created,
        "version": seen.get("version"),
        **access,
        "nodes": nodes,
        "images": loaded_images(run) if nodes else [],
        "hosts": rows,
        "stages": reporting.stages(run, rows, findings),
        "findings": [finding.to_dict() for finding in findings],
        "not_checked": gaps,
        "seconds": round(time.time() - run.started, 2),
    }
    result = cluster_result(layout.settings.name, "hosts", **fields)
    return dict(Redactor(run.secrets).data({**result, "text": reporting.text(run, result)}))


def refusal(name: str, message: str) -> Data:
    """The result of a run that bad input stopped before it reached a host."""
    empty: Data = {key: [] for key in ("hosts", "stages", "findings", "not_checked")}
    return cluster_result(name, "hosts", verdict="failed", state="unknown", msg=message, kubeconfig=os.devnull, **empty)


def difference(run: Run) -> Data:
    """The cluster's nodes before and after, as a diff shows them."""
    layout = lay_out(run)
    described = {node: f"{node.role} {node.name} at {node.address}" for node in layout.nodes}
    return {
        "before": {node.host: line for node, line in described.items() if layout.has_joined(node)},
        "after": {node.host: line for node, line in described.items() if run.state == "present"},
    }


def _final_findings(layout: Layout, ready: dict[str, bool]) -> Iterator[Finding]:
    run = layout.run
    unlisted = sorted(set(layout.peers.values()) - {node.address for node in layout.nodes})
    if layout.why_it_stays:
        summary = f"Cluster {layout.settings.name} stays, because {layout.why_it_stays}."
        fix = "Remove it with cluster_action=down when it is no longer needed."
        yield about(layout.leader.host, "host-cluster-in-use", summary, fix, severity="warning")
    elif run.state == "absent" and unlisted:
        summary = f"The cluster also has nodes that are not in the inventory, and so not cleaned: {joined(unlisted)}."
        fix = "List those hosts in the inventory, and run with cluster_action=down again."
        yield about(layout.leader.host, "host-partial-cluster", summary, fix, severity="warning")
    for node in layout.nodes:
        if kept := run.outcome("remove", node.host).get("packages_kept"):
            summary = f"{node.host} keeps {joined(kept)}, which we installed and other packages now depend on."
            yield about(
                node.host, "host-package-kept", summary, "Remove them once nothing needs them.", severity="warning"
            )
        if run.state == "status" and any(map(layout.record, layout.nodes)) and not ready.get(node.name):
            summary = f"{node.host} {'is not Ready' if node.name in ready else 'has not joined the cluster'}."
            yield about(
                node.host, "host-partial-cluster", summary, "Run with cluster_action=up, which continues or says why."
            )


def _access(layout: Layout, seen: Data, failed: bool) -> tuple[Data, list[Finding]]:
    run, name = layout.run, layout.settings.name
    # Never null: a task that is handed a null kubeconfig goes to the user's own cluster.
    path = kubeconfig.kubeconfig_path(layout, to_write="kubeconfig" in seen and not run.check_mode)
    if run.state == "absent" and not (failed or run.check_mode or layout.why_it_stays):
        kubeconfig.forget(path)
    if "kubeconfig" not in seen:
        return {"kubeconfig": str(path), "context": None, "server": None}, []
    server, fault = kubeconfig.reachable_server(layout)
    if not run.check_mode:
        kubeconfig.save(path, seen["kubeconfig"], name, server)
    summary = f"The controller cannot reach the API server at {server}: {fault}."
    fix = "Open that port to the controller or tunnel to it, or use the kubeconfig from a host that can."
    remarks = [about(layout.leader.host, "host-api-out-of-reach", summary, fix, severity="warning")] if fault else []
    return {"kubeconfig": str(path), "context": name, "server": f"https://{server}"}, remarks


def _would_change(layout: Layout) -> bool:
    if layout.run.state != "present":
        return layout.run.state == "absent" and not layout.why_it_stays and any(map(layout.record, layout.nodes))
    wanted = {name: value for name, value in layout.run.given.items() if name not in ("timeout", "open_firewall")}
    return opens_a_firewall(layout) or any(
        not layout.has_joined(node)
        or sources_for(layout, node).plan != InstallPlan()
        or any(layout.record(node)["settings"][name] != value for name, value in wanted.items())
        for node in layout.nodes
    )
