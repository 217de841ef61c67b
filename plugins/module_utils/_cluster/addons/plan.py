# SPDX-License-Identifier: GPL-3.0-or-later
"""What a cluster lacks of an add-on. This only reads."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..._base.errors import SeatrialError
from ..._base.objects import Object, dig, labels_of, name_of, namespace_of
from ..._clients.kube import nodes
from ..._clients.kube.client import KubeClient
from ..._clients.kube.discovery import CRDS, NAMESPACES, NODES
from ..._judge.wording import listed, title
from .catalog import Addon

LABEL = "seatrial.k8s/addon"


@dataclass
class Plan:
    addon: Addon
    missing: list[Object] = field(default_factory=list)
    ours: list[Object] = field(default_factory=list)
    """Those that an earlier run created."""
    kept: list[str] = field(default_factory=list)
    """The titles of what was there before, and stays as it is."""
    crds_only: bool = False

    @property
    def objects(self) -> list[Object]:
        return [*self.missing, *self.ours]


def plan_for(client: KubeClient, addon: Addon, objects: list[Object]) -> Plan:
    """Raises if the add-on would have to share an object other than a CRD or its namespace with someone else."""
    signs = [obj for sign in addon.signs for obj in client.list(sign.resource) if sign.matches(obj)]
    if signs and not any(LABEL in labels_of(sign) for sign in signs):
        return Plan(addon, kept=list(map(title, signs)))
    plan, in_the_way = Plan(addon, crds_only=bool(addon.namespace) and not nodes.runs_pods(client)), []
    if plan.crds_only:
        objects = [obj for obj in objects if obj["kind"] == CRDS.kind]
    elif addon.namespace:
        objects = [{"apiVersion": "v1", "kind": NAMESPACES.kind, "metadata": {"name": addon.namespace}}, *objects]
    for obj in objects:
        live = client.get(client.resource_of(obj), name_of(obj), namespace_of(obj))
        if not live:
            plan.missing.append(obj)
        elif LABEL in labels_of(live):
            plan.ours.append(obj)
        elif obj["kind"] == CRDS.kind:
            plan.kept.append(title(obj))
        elif obj["kind"] != NAMESPACES.kind:
            in_the_way.append(title(obj))
    if in_the_way:
        raise SeatrialError(
            f"The add-on {addon.name} was not installed, because the cluster has parts of another installation: "
            f"{listed(in_the_way)}. Repair or remove that one, or leave the add-on out."
        )
    return plan


def is_test_cluster(client: KubeClient) -> bool:
    """Whether we made it, or kind did."""
    if any(nodes.has_config_map(client, mark) for mark in (nodes.IMAGE_LISTING, nodes.LOAD_BALANCER)):
        return True
    return any(str(dig(node, "spec", "providerID")).startswith("kind://") for node in client.list(NODES))
