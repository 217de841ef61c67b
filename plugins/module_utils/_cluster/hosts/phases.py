# SPDX-License-Identifier: GPL-3.0-or-later
"""What each phase has to do on each host, given all that has happened so far."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ..._base.findings import has_errors
from ..packaged_images import BASE_IMAGE
from ..result import image_listing
from .failures import failed_hosts, findings_so_far
from .layout import Layout, lay_out
from .model import CONTROL_PLANE, PHASES, PULLED, WORKER, Data, HostTask, InstallPlan, Node, Settings
from .options import DNS_NAME
from .ports import API, routes
from .preflight.network import opens_a_firewall, target_of
from .run import Run
from .sources import cluster_version, programs_not_in_folder, sources_for

_LISTEN_SECONDS_PER_HOST = 60
_LISTEN_SECONDS_AFTER_INSTALL = 3600
_LOG_MARGIN_SECONDS = 60


def task_for(run: Run, phase: str, host: str) -> HostTask | None:
    """None where the phase has nothing to do on that host."""
    if phase == "inspect":
        return _inspection(run, host)
    layout = lay_out(run)
    node = next((node for node in layout.nodes if node.host == host), None)
    if not node or (phase not in ("probe", "close") and has_errors(findings_so_far(layout, before=phase))):
        return None
    details = _DETAILS[phase](layout, node) if run.state in _STATES.get(phase, ["present"]) else None
    if details is None or (run.check_mode and phase not in ("probe", "prove", "close")):
        return None
    plan = sources_for(layout, node).plan if phase == "install" else InstallPlan()
    settings = replace(layout.settings, packages=run.member(host).packages)
    return HostTask(settings, node, layout.nodes, layout.id, plan, details)


def phases_after_preflight(run: Run) -> list[str]:
    """Even a task with nothing to do takes a moment, so those that cannot have any are left out."""
    several = sum(member.role == CONTROL_PLANE for member in run.members) > 1
    idle = {"recheck": not run.given.get("open_firewall"), "join_control_plane": not several}
    return [phase for phase in PHASES[2:] if run.state in _STATES.get(phase, ["present"]) and not idle.get(phase)]


def loaded_images(run: Run) -> list[str]:
    """Those that every node has, and no registry may."""
    held = [
        (run.outcome("install", member.host) or run.facts(member.host).get("record") or {}).get("images", {})
        for member in run.members
    ]
    return sorted(name for name in held[0] if all(images.get(name) not in (None, "", PULLED) for images in held))


def _inspection(run: Run, host: str) -> HostTask:
    member = run.member(host)
    settings = Settings(**run.given, packages=member.packages)
    nodes = {one.host: Node(one.host, one.role, address=one.node_address) for one in run.members}
    probes = len(nodes) > 1 or settings.endpoint
    details = {
        "state": run.state,
        "given": [*run.given, "packages"],
        "reached_at": member.reached_at,
        "lacking": {
            name: programs_not_in_folder(member.role, name, settings, local) for name, local in run.local_files.items()
        },
        "listen_seconds": _LISTEN_SECONDS_PER_HOST * len(nodes) if probes else 0,
    }
    return HostTask(settings, nodes[host], list(nodes.values()), details=details)


def _targets(layout: Layout, node: Node, after: str) -> Data | None:
    """The ports on which the temporary listener, or the real program, should answer."""

    def answers(target: Node, port: str) -> bool:
        running = layout.has_joined(target) and port.endswith("tcp") and port in layout.facts(target)["ports_in_use"]
        return bool(target.address) and (running or port in layout.run.outcome(after, target.host).get("listening", ()))

    own = [route for route in routes(layout.nodes, layout.settings) if route.source == node]
    targets = [target_of(route) for route in own if answers(route.target, route.port)]
    if layout.settings.endpoint and answers(layout.leader, API):
        targets.append(f"{layout.settings.endpoint}/tcp")
    return {"targets": targets} if targets else None


def _install(layout: Layout, node: Node) -> Data:
    return {
        "inspected_id": layout.record(node).get("id", ""),
        "run": layout.run.id,
        "is_throwaway": layout.is_throwaway,
        "takes_over_from": layout.record(node).get("built_for_run") if layout.is_throwaway else None,
        "peers": layout.peers,
        "version": cluster_version(layout),
        "listen_seconds": _LISTEN_SECONDS_AFTER_INSTALL if opens_a_firewall(layout) else 0,
    }


def _joining(layout: Layout) -> list[Node]:
    return [node for node in layout.nodes if not layout.has_joined(node)]


def _secrets(run: Run) -> Data:
    return {"token": run.token, "certificate_key": run.certificate_key}


def _init(layout: Layout, node: Node) -> Data | None:
    if node != layout.leader or not _joining(layout):
        return None
    others = [one for one in _joining(layout) if one != node]
    planes = [member.reached_at.lower() for member in layout.run.members if member.role == CONTROL_PLANE]
    return {
        **_secrets(layout.run),
        "api_names": list(filter(DNS_NAME.fullmatch, planes)),
        "control_planes_join": any(one.role == CONTROL_PLANE for one in others),
        "half_joined": [one.name for one in others if layout.record(one).get("started")],
        "network_manifest": layout.run.network_manifest,
    }


def _join(layout: Layout, node: Node, role: str) -> Data | None:
    # etcd takes one new member at a time, and none after one that failed.
    blocked = role == CONTROL_PLANE and failed_hosts(layout.run, "join_control_plane")
    if node.role != role or node == layout.leader or layout.has_joined(node) or blocked or layout.run.check_mode:
        return None
    authority = layout.run.outcome("init", layout.leader.host)["authority"]
    return {**_secrets(layout.run), "server": layout.server, "authority": authority}


def _prove(layout: Layout, node: Node) -> Data | None:
    run = layout.run
    read_only = run.check_mode or run.state == "status"
    if node != layout.leader or (read_only and not layout.built):
        return None

    def image(host: str) -> str:
        has_own = BASE_IMAGE in run.outcome("install", host).get("images", ())
        return BASE_IMAGE if has_own and "proof_image" not in run.given else layout.settings.proof_image

    return {
        "read_only": read_only,
        "images": {one.host: image(one.host) for one in layout.nodes},
        "listing": image_listing(loaded_images(run), pullable=False),
        "token_id": run.token.partition(".")[0] if _joining(layout) else "",
    }


def _close(layout: Layout, node: Node) -> Data | None:
    """Reads the logs of a host that failed, stops a temporary listener, and records a network plugin's files."""
    run = layout.run
    done = {phase: outcome for phase in run.outcomes if (outcome := run.outcome(phase, node.host))}
    if any("unreachable" in outcome for outcome in done.values()):
        return None
    ends_joining = "install" in done and not layout.has_joined(node) and not layout.settings.has_built_in_network
    if any(node.host in failed_hosts(run, phase) for phase in run.outcomes):
        clocks = [outcome["clock"][0] for phase, outcome in done.items() if "clock" in outcome and phase != "prove"]
        since = max(clocks) - (_LOG_MARGIN_SECONDS if layout.has_joined(node) else 0)
        return {"logs_since": since, "ends_joining": ends_joining}
    last = max(done.keys() - {"probe", "recheck"}, key=lambda phase: done[phase]["asked"])
    return {"logs_since": 0, "ends_joining": ends_joining} if ends_joining or done[last].get("listening") else None


_STATES = {"prove": ["present", "status"], "remove": ["absent"]}
_DETAILS: dict[str, Callable[[Layout, Node], Data | None]] = {
    "probe": lambda layout, node: _targets(layout, node, "inspect"),
    "install": _install,
    "recheck": lambda layout, node: _targets(layout, node, "install") if opens_a_firewall(layout) else None,
    "init": _init,
    "join_control_plane": lambda layout, node: _join(layout, node, CONTROL_PLANE),
    "join": lambda layout, node: _join(layout, node, WORKER),
    "prove": _prove,
    "remove": lambda layout, node: {} if layout.record(node) and not layout.why_it_stays else None,
    "close": _close,
}
