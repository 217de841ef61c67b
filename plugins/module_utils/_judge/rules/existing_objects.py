# SPDX-License-Identifier: GPL-3.0-or-later
"""What is on the cluster before an install and stands in its way: an earlier release, and other owners' objects."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from ..._base.findings import Severity
from ..._base.helm_metadata import HOOK, MANAGED_BY, RELEASE_NAME, RELEASE_NAMESPACE
from ..._base.objects import Object, annotations_of, grouped, is_terminating, labels_of
from ..._snapshot.install import Install, Rendered
from ..._snapshot.kinds import CRD
from ..facts.view import View
from ..rule import BEFORE_INSTALL, Cause, rule
from ..wording import kubectl, listed, target

CODES = {
    "hook-already-exists": "A hook's object exists when Helm comes to create it, and no policy deletes it first.",
    "hook-replaces-object": "Helm will delete an object that is not a hook, because a hook has its name.",
    "object-terminating": "An object of that name is being deleted.",
}

_NO_RELEASE = "belongs to no Helm release"


@rule(BEFORE_INSTALL)
def earlier_release(view: View) -> Iterator[Cause]:
    install, earlier = view.install, view.install.earlier
    if earlier is None or install.repairs_release:
        return
    name, status, deployed = install.name, earlier.status, earlier.deployed_revision
    undo = ["rollback", name, str(deployed)] if deployed else ["uninstall", name]
    command = shlex.join(["helm", *undo, "-n", install.namespace])

    def cause(code: str, severity: Severity, consequence: str, fix: str, *commands: str) -> Cause:
        summary = (
            f"Release {name} is already there, with revision {earlier.revision} in status {status}: {consequence}."
        )
        return Cause(code, install.release, summary, fix, severity=severity, preparation=commands)

    if status.startswith("pending") or status == "uninstalling":
        fix = "Wait for that operation. If nothing is running it any more, undo it."
        yield cause("helm-release-pending", "error", "Helm refuses to start another operation on it", fix, command)
    elif not install.may_upgrade:
        fix = "Choose another release name or namespace, or uninstall that release."
        yield cause("helm-name-in-use", "error", "this run will not take it over", fix)
    elif status == "failed" and not deployed:
        fix = "Uninstall it first, so that the next attempt is a real install."
        consequence = "a retry is an upgrade, which skips the install hooks"
        yield cause("helm-release-failed", "warning", consequence, fix, command)
    elif deployed and earlier.deployed_chart != install.chart_name:
        fix = "Choose another release name if you did not mean to upgrade it."
        consequence = f"it is of chart {earlier.deployed_chart}, which installing will replace"
        yield cause("helm-name-in-use", "warning", consequence, fix)


@rule(BEFORE_INSTALL)
def objects_of_other_owners(view: View) -> Iterator[Cause]:
    install = view.install
    owners = ((_other_owner(view, item), item) for item in install.objects if item.is_ordinary)
    for owner, items in grouped(pair for pair in owners if pair[0]).items():
        outcome = "Helm refuses to install over it" if install.is_chart else "the two would overwrite each other"
        cause = Cause(
            "helm-object-not-owned",
            items[0].obj,
            f"{listed(item.title for item in items)} already exists and {owner}, so {outcome}.",
            "Rename it or switch it off in the chart, or remove the one on the cluster if nothing needs it.",
            affected=[item.obj for item in items],
            severity="error" if install.is_chart else "warning",
        )
        if owner == _NO_RELEASE and len(items) == 1:
            annotations = [f"{key}={value}" for key, value in install.ownership_annotations.items()]
            cause.fix += " The commands hand it over to this release."
            cause.preparation = [
                kubectl(items[0].namespace, "label", "--overwrite", target(cause.at), f"{MANAGED_BY}=Helm"),
                kubectl(items[0].namespace, "annotate", target(cause.at), *annotations),
            ]
        yield cause


def _other_owner(view: View, item: Rendered) -> str:
    if view.install.is_chart and item.key in view.install.prerequisites:
        return "comes from a prerequisite"
    live = view.live(item.key)
    if live is None or _belongs_to(view.install, live) or (item.kind == "Namespace" and is_terminating(live)):
        return ""
    annotations = annotations_of(live)
    if RELEASE_NAME in annotations:
        return f"belongs to release {annotations[RELEASE_NAME]} in namespace {annotations.get(RELEASE_NAMESPACE)}"
    return _NO_RELEASE if view.install.is_chart else ""


def _belongs_to(install: Install, live: Object) -> bool:
    is_annotated = install.ownership_annotations.items() <= annotations_of(live).items()
    return install.is_chart and is_annotated and (labels_of(live).get(MANAGED_BY) == "Helm" or install.is_upgrade)


@rule(BEFORE_INSTALL)
def objects_named_like_hooks(view: View) -> Iterator[Cause]:
    """Helm creates hooks without checking who owns an object of that name. It deletes that object, or fails."""
    install = view.install
    for hook in install.objects:
        live = view.live(hook.key) if any(map(install.runs_now, hook.hooks)) else None
        if live is None or _belongs_to(install, live) or install.starts_afresh:
            continue
        is_replaced = "before-hook-creation" in hook.delete_policies and hook.kind != CRD
        if is_replaced and HOOK not in annotations_of(live):
            yield Cause(
                "hook-replaces-object",
                hook.obj,
                f"{hook.title} already exists and is not a hook, but Helm will delete it to create the hook.",
                "Give the hook a name of its own, or switch it off.",
                severity="warning",
                field=("metadata", "name"),
            )
        elif not is_replaced and not install.applies_server_side:
            yield Cause(
                "hook-already-exists",
                hook.obj,
                f"Hook {hook.title} cannot be created: it already exists, and Helm will not delete it first.",
                "Delete the one on the cluster, and add before-hook-creation to helm.sh/hook-delete-policy.",
                severity="warning" if hook.hooks == ("test",) else "error",
                field=("metadata", "annotations"),
            )


@rule(BEFORE_INSTALL)
def terminating_objects(view: View) -> Iterator[Cause]:
    for item in view.install.objects:
        live = view.live(item.key) if item.is_ordinary and item.kind != "Namespace" else None
        if live and is_terminating(live):
            finalizers = listed(live["metadata"].get("finalizers") or ())
            summary = f"{item.title} is being deleted (finalizers: {finalizers}), so it would vanish after the install."
            yield Cause("object-terminating", item.obj, summary, "Wait until it is gone.", severity="warning")
