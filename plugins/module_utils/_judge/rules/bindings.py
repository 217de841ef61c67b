# SPDX-License-Identifier: GPL-3.0-or-later
"""Bindings that name a role or an account which is not there."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._base.objects import Object, namespace_of
from ..._base.suggest import nearest
from ..facts.creators import bindings_by_account
from ..facts.rbac import Grant, role_of
from ..facts.view import View
from ..rule import BEFORE_INSTALL, ON_CLUSTER, Cause, rule
from ..wording import title

CODES = {
    "binding-wrong": "A RoleBinding or ClusterRoleBinding has the wrong subject, role or namespace.",
}


@rule(ON_CLUSTER)
def dangling_bindings(view: View) -> Iterator[Cause]:
    """A running workload's binding to a role that does not exist, before any request is logged as denied."""
    accounts = {
        (c.namespace, c.workload.account): c.workload
        for c in view.healthy_containers
        if c.workload.account != "default"
    }
    for (namespace, name), workload in accounts.items():
        for binding in view.all("RoleBinding", namespace):
            if (namespace, name) in Grant(binding, None).accounts and view.absent(*role_of(binding)):
                cause = replace(dangling_role(view, binding), severity="warning", affected=[workload.obj])
                yield replace(cause, identity=("permissions", (namespace, name)))


@rule(BEFORE_INSTALL)
def planned_bindings(view: View) -> Iterator[Cause]:
    for binding in (*view.judged("RoleBinding"), *view.judged("ClusterRoleBinding")):
        if view.absent(*role_of(binding)):
            yield replace(dangling_role(view, binding), severity="warning", affected=[binding])
        accounts = Grant(binding, None).accounts
        for place, name in accounts:
            meant = [w for w in view.active if w.account == name != "default" and (w.namespace, name) not in accounts]
            planned_there = any(w.account == name and w.namespace == place for w in view.active)
            if meant and not planned_there and view.get("ServiceAccount", place, name) is None:
                yield Cause(
                    "binding-wrong",
                    binding,
                    f"The subject of {title(binding)} is ServiceAccount {name} in namespace {place}, but "
                    f"{meant[0].title} runs as {name} in namespace {meant[0].namespace}, so it lacks the permissions.",
                    f"Set the subject's namespace to {meant[0].namespace}, the release's namespace.",
                    affected=[meant[0].obj],
                )
            elif name != "default" and view.absent("ServiceAccount", place, name):
                summary = f"The subject of {title(binding)} is ServiceAccount {place}/{name}, which does not exist."
                cause = Cause(
                    "binding-wrong", binding, summary, "Correct the subject, or create it.", severity="warning"
                )
                # Charts bind accounts that the user may create later. That matters only if a pod has no binding.
                bound = bindings_by_account(view)
                if all(w.hooks or (w.namespace, w.account) in bound for w in view.install.workloads):
                    cause.summary += " Every workload of the release has a binding of its own."
                    cause.severity, cause.confidence = "info", "likely"
                yield cause


def dangling_role(view: View, binding: Object) -> Cause:
    kind, namespace, name = role_of(binding)
    near = nearest(name, view.names(kind, namespace), 0.7)
    other = "Role" if kind == "ClusterRole" else "ClusterRole"
    twin = namespace_of(binding) and view.get(other, namespace_of(binding), name)
    return Cause(
        "binding-wrong",
        binding,
        f"The roleRef of {title(binding)} names {kind} {name}, which does not exist."
        + (f" There is a {other} of that name." if twin else f" The nearest is {near}." if near else ""),
        f"Create {kind} {name}, or create the binding again with the right roleRef, which cannot be edited.",
    )
