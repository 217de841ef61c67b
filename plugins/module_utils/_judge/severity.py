# SPDX-License-Identifier: GPL-3.0-or-later
"""How much a cause weighs. An error must be a fact about this install, and not one that time will cure."""

from __future__ import annotations

from dataclasses import replace

from .._base.node_autoscalers import STATUS_CONFIG_MAP, serves_autoscaler_api
from .._base.objects import name_of
from .._base.suggest import nearest
from .._snapshot.install import Rendered
from .._snapshot.kinds import CRD, Key, key_of
from .facts.creators import creator_of
from .facts.view import View
from .rule import Cause, still_starting
from .wording import title

_SAME_BUT_FOR_A_TYPO = 0.8
_CURED_BY_A_NEW_NODE = (
    "no-node-matches",
    "taint-not-tolerated",
    "request-exceeds-node",
    "pod-affinity-unmet",
    "host-port-taken",
    "node-cordoned",
    "insufficient-resources",
    "topology-spread-unmet",
    "unschedulable",
)
# By then an autoscaler has written an event on the pod, if it is going to add a node.
_AUTOSCALER_SECONDS = 90


def weigh_before_install(view: View, cause: Cause) -> Cause:
    install = view.install
    touched = [item for item in map(install.rendered_as, (cause.at, *cause.affected)) if item]
    if cause.missing and cause.severity != "info":
        users = [item for item in touched if item.key != cause.missing]
        cause = _allow_for_creator(view, cause, cause.missing, users)
        touched = users
    if cause.code in _CURED_BY_A_NEW_NODE and cause.severity == "error" and _has_node_autoscaler(view):
        summary = f"{cause.summary} The cluster's autoscaler may add a node that fits."
        cause = replace(cause, summary=summary, severity="warning")
    # A fault in a hook that this install does not run is a risk for later.
    runs_now = any(install.runs_now(phase) for item in touched for phase in install.phases_of(item))
    return replace(cause, severity="warning") if cause.severity == "error" and touched and not runs_now else cause


def weigh_on_cluster(view: View, cause: Cause) -> Cause:
    pods = [obj for obj in cause.affected if obj.get("kind") == "Pod"] if cause.code in _CURED_BY_A_NEW_NODE else []
    undecided = [
        pod for pod in pods if view.age(pod) < _AUTOSCALER_SECONDS and not view.events(pod, "NotTriggerScaleUp")
    ]
    if undecided and _has_node_autoscaler(view):
        waiting = still_starting(cause.affected[0], "it waits for the cluster's autoscaler to add a node")
        return replace(waiting, affected=cause.affected)
    return cause


def _has_node_autoscaler(view: View) -> bool:
    name = STATUS_CONFIG_MAP["name"]
    if not view.before_install:
        return bool(view.namespaces_with("ConfigMap", name) or view.namespaces_with(CRD, "nodepools.karpenter.sh"))
    status = Key("ConfigMap", STATUS_CONFIG_MAP["namespace"], name)
    return serves_autoscaler_api(view.install.apis or ()) or view.live(status) is not None


def _allow_for_creator(view: View, cause: Cause, missing: Key, users: list[Rendered]) -> Cause:
    creator = creator_of(view, missing, users)
    if creator is None or (not creator.is_told and _looks_like_a_typo(view, cause, missing)):
        return cause
    doubt = "" if creator.is_told else ", although nothing gives it that name"
    return replace(
        cause,
        summary=f"{cause.summary} That is no fault if {title(creator.obj)} writes it at run time{doubt}.",
        severity="info" if creator.is_told else "warning",
        confidence="likely",
    )


def _looks_like_a_typo(view: View, cause: Cause, missing: Key) -> bool:
    if view.snapshot.get(missing):
        return key_of(cause.at) != missing  # a key is missing, and the rule found one like it
    return bool(nearest(missing.name, map(name_of, view.loaded(missing.kind, missing.namespace)), _SAME_BUT_FOR_A_TYPO))
