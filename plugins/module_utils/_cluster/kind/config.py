# SPDX-License-Identifier: GPL-3.0-or-later
"""The configuration that kind is given: the user's own, if any, merged with our options."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ..._base.objects import each
from ..._base.yamlio import dump
from .. import audit
from .options import CONTROL_PLANE

Config = dict[str, Any]
REGISTRY_FOLDER = "/etc/containerd/certs.d"
AUDIT_POLICY = "/etc/kubernetes/pki/audit-policy.json"  # kubeadm mounts this folder in the API server's pod

_READ_REGISTRY_FOLDER = f'[plugins."io.containerd.grpc.v1.cri".registry]\n  config_path = "{REGISTRY_FOLDER}"\n'


def owner_mark(record_id: str) -> tuple[str, str]:
    """kind cannot label containers for us, so each node of ours has a mount with this source and destination."""
    return "/dev/null", f"/etc/seatrial/{record_id}"


def kind_config(settings: Mapping[str, Any], record_id: str) -> Config:
    """Nodes have an image only where the user's configuration names one."""
    config = {"kind": "Cluster", "apiVersion": "kind.x-k8s.io/v1alpha4", **settings.get("kind_config", {})}
    config = copy.deepcopy(config)
    listed = config.get("nodes") or [{"role": node["role"]} for node in settings.get("nodes", ())] or [{}]
    # New mappings, as a YAML alias in the user's file makes several nodes one object.
    nodes = config["nodes"] = [{**node, "role": node.get("role") or CONTROL_PLANE} for node in listed]
    source, destination = owner_mark(record_id)
    for node in nodes:
        mark = {"hostPath": source, "containerPath": destination, "readOnly": True}
        node["extraMounts"] = [*each(node, "extraMounts"), mark]
    if settings.get("port_mappings"):
        first = next((node for node in nodes if node["role"] == CONTROL_PLANE), nodes[0])
        first["extraPortMappings"] = [*each(first, "extraPortMappings"), *settings["port_mappings"]]
    config["kubeadmConfigPatches"] = [_audit_patch(), *config.get("kubeadmConfigPatches", ())]
    config.setdefault("networking", {})
    if settings.get("api_port"):
        config["networking"]["apiServerPort"] = settings["api_port"]
    if settings.get("registry_mirrors") or settings.get("insecure_registries"):
        config["containerdConfigPatches"] = [*config.get("containerdConfigPatches", ()), _READ_REGISTRY_FOLDER]
    return config


def _audit_patch() -> str:
    """It has no apiVersion, so kind fits extraArgs to the version of kubeadm."""
    volume = {"name": "audit", "hostPath": audit.FOLDER, "mountPath": audit.FOLDER, "pathType": "DirectoryOrCreate"}
    api_server = {"extraArgs": audit.api_server_flags(AUDIT_POLICY), "extraVolumes": [volume]}
    return dump({"kind": "ClusterConfiguration", "apiServer": api_server})


def node_names(cluster: str, config: Config) -> list[str]:
    """In the configuration's order, as kind names them: NAME-worker, NAME-worker2, ..."""
    seen: Counter[str] = Counter()
    names = []
    for node in config["nodes"]:
        seen[node["role"]] += 1
        names.append(f"{cluster}-{node['role']}{seen[node['role']] if seen[node['role']] > 1 else ''}")
    return names


def needs_load_balancer(config: Config) -> bool:
    return sum(node["role"] == CONTROL_PLANE for node in config["nodes"]) > 1


def port_mappings(config: Config) -> list[dict[str, Any]]:
    return [mapping for node in config["nodes"] for mapping in each(node, "extraPortMappings")]


def mounted_paths(config: Config) -> list[str]:
    paths = {str(mount.get("hostPath")) for node in config["nodes"] for mount in node["extraMounts"]}
    return sorted(paths - {"/dev/null"})
