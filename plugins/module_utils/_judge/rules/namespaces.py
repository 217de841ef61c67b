# SPDX-License-Identifier: GPL-3.0-or-later
"""Namespaces that will not be ready for the objects of a release."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.objects import grouped, is_terminating
from ..._snapshot.kinds import namespace_key
from ..facts.view import View
from ..rule import BEFORE_INSTALL, Cause, rule
from ..wording import kubectl

CODES = {"namespace-clash": "Both Helm and the chart would create the release's namespace."}


@rule(BEFORE_INSTALL)
def unusable_namespaces(view: View) -> Iterator[Cause]:
    install = view.install
    for name, items in grouped((item.namespace, item) for item in install.objects if item.namespace).items():
        key, first, affected = namespace_key(name), items[0], [item.obj for item in items]
        later = install.objects[install.objects.index(first) :]
        # The install creates the release's own namespace, and waits for an old one to go.
        is_created_by_install = install.is_chart and name == install.namespace
        if is_terminating(view.live(key) or {}):
            yield Cause(
                "namespace-terminating",
                first.obj,
                f"Namespace {name} is being deleted, so {first.title} cannot be created in it yet.",
                "Wait until it is gone, or choose another namespace.",
                affected=affected,
                severity="warning" if is_created_by_install else "error",
            )
        elif view.absent(*key) and not is_created_by_install:
            yield Cause(
                "namespace-missing",
                first.obj,
                f"{first.title} goes into namespace {name}, which does not exist and which nothing creates.",
                f"Create namespace {name} first, or put the object into one that exists.",
                affected=affected,
                field=("metadata", "namespace"),
                preparation=[kubectl("", "create", "namespace", name)],
            )
        elif not install.is_chart and view.is_new(key) and install.get(key) in later:
            summary = f"{first.title} is applied before its namespace {name}, so the first kubectl apply fails."
            yield Cause("namespace-missing", first.obj, summary, "Put the Namespace first.", severity="warning")


@rule(BEFORE_INSTALL)
def namespace_created_twice(view: View) -> Iterator[Cause]:
    """Helm stores the release in its namespace before it creates anything, so the chart's own comes too late."""
    install, name = view.install, view.install.namespace
    item = install.get(namespace_key(name))
    if not install.is_chart or item is None or view.live(item.key):
        return
    if "pre-install" in item.hooks and "before-hook-creation" in item.delete_policies:
        summary = f"Namespace {name} is a pre-install hook, so Helm deletes it with the release's record inside."
        yield Cause("namespace-clash", item.obj, summary, "Take the namespace out of the chart.")
    elif item.is_ordinary:
        yield Cause(
            "namespace-clash",
            item.obj,
            f"Both Helm and the chart would create the release's namespace {name}. On Helm 3 a plain install fails "
            'with "already exists" with --create-namespace, and with "not found" without it.',
            "The install stage avoids this by itself. For other users, switch the Namespace off in the chart and "
            "have them create it with the same labels, or install the release into another namespace.",
            severity="info" if install.applies_server_side else "warning",
        )
