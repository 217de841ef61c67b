# SPDX-License-Identifier: GPL-3.0-or-later
"""The state before install: earlier releases, objects that are someone else's, and namespaces."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from .._base.findings import Finding, Fix, Severity
from .._base.objects import Object, annotations_of, is_terminating, labels_of
from .._clients.helm.history import last_deployed
from .._judge.wording import kubectl, listed, target
from .plan import CRD, Entry, Plan, grouped, namespace_key

_RELEASE_NAME = "meta.helm.sh/release-name"
_RELEASE_NAMESPACE = "meta.helm.sh/release-namespace"
MANAGED_BY = "app.kubernetes.io/managed-by"


def ownership_marks(plan: Plan) -> dict[str, str]:
    return {_RELEASE_NAME: plan.release.name, _RELEASE_NAMESPACE: plan.release.namespace}


def earlier_release(plan: Plan) -> Iterator[Finding]:
    if not plan.history or plan.context.repairs_release:
        return
    name, last = plan.release.name, plan.history[-1]
    status = last.status
    stands = f"Release {name} is already there, with revision {last.number} in status {status}"
    deployed = last_deployed(plan.history)
    undo = ["rollback", name, str(deployed.number)] if deployed else ["uninstall", name]
    command = (shlex.join(["helm", *undo, "-n", plan.release.namespace]),)

    def finding(code: str, severity: Severity, consequence: str, fix: Fix) -> Finding:
        return Finding(code, severity, plan.ref, f"{stands}: {consequence}.", fix, source=plan.whole_chart)

    if status.startswith("pending") or status == "uninstalling":
        fix = Fix("Wait for that operation. If nothing is running it any more, undo it.", command)
        yield finding("helm-release-pending", "error", "Helm refuses to start another operation on it", fix)
    elif not plan.context.may_upgrade:
        fix = Fix("Choose another release name or namespace, or uninstall that release.")
        yield finding("helm-name-in-use", "error", "this run will not take it over", fix)
    elif status == "failed" and not deployed:
        fix = Fix("Uninstall it first, so that the next attempt is a real install.", command)
        yield finding("helm-release-failed", "warning", "a retry is an upgrade, which skips the install hooks", fix)
    elif deployed:
        fix = Fix("Choose another release name if you did not mean to upgrade it.")
        chart = deployed.content.chart.get("name")
        if chart == plan.release.chart.get("name"):
            yield finding("helm-name-in-use", "info", "installing will upgrade it", fix)
        else:
            yield finding("helm-name-in-use", "warning", f"it is of chart {chart}, which installing will replace", fix)


def foreign_objects(plan: Plan) -> Iterator[Finding]:
    taken = ((_owner_of(plan, entry), entry) for entry in plan.entries if entry.is_ordinary)
    for owner, entries in grouped(pair for pair in taken if pair[0]).items():
        first, names = entries[0], listed(entry.title for entry in entries)
        if plan.is_chart:
            outcome, adopt = "Helm refuses to install over it", _adoption(plan, first) if len(entries) == 1 else []
        else:
            outcome, adopt = "the two would overwrite each other", []
        yield plan.finding(
            "helm-object-not-owned",
            "error" if plan.is_chart else "warning",
            first,
            f"{names} already exists and {owner}, so {outcome}.",
            "Rename it or switch it off in the chart, or remove the one on the cluster if nothing needs it."
            + " The commands hand it to this release." * bool(adopt and "no Helm" in owner),
            affected=entries,
            commands=adopt if "no Helm" in owner else (),
        )


def _owner_of(plan: Plan, entry: Entry) -> str:
    if plan.is_chart and entry.key in plan.prerequisites:
        return "comes from a prerequisite"
    live = plan.live.get(entry.key)
    if live is None or _is_ours(plan, live) or (entry.kind == "Namespace" and is_terminating(live)):
        return ""
    marks = annotations_of(live)
    if _RELEASE_NAME in marks:
        return f"belongs to release {marks[_RELEASE_NAME]} in namespace {marks.get(_RELEASE_NAMESPACE)}"
    return "belongs to no Helm release" if plan.is_chart else ""


def _is_ours(plan: Plan, live: Object) -> bool:
    marked = ownership_marks(plan).items() <= annotations_of(live).items()
    return plan.is_chart and marked and (labels_of(live).get(MANAGED_BY) == "Helm" or plan.is_upgrade)


def _adoption(plan: Plan, entry: Entry) -> list[str]:
    marks = [f"{key}={value}" for key, value in ownership_marks(plan).items()]
    return [
        kubectl(entry.namespace, "label", "--overwrite", target(entry.obj), f"{MANAGED_BY}=Helm"),
        kubectl(entry.namespace, "annotate", target(entry.obj), *marks),
    ]


def hooks_in_the_way(plan: Plan) -> Iterator[Finding]:
    """Helm asks nobody's leave for a hook: it deletes the object of that name, or fails to create it."""
    phases = {"pre-upgrade", "post-upgrade"} if plan.is_upgrade else {"pre-install", "post-install"}
    for entry in plan.entries:
        live = plan.live.get(entry.key)
        if live is None or not phases & set(entry.hooks) or _is_ours(plan, live) or plan.starts_afresh:
            continue
        replaced = "before-hook-creation" in entry.item.delete_policies and entry.kind != CRD
        if replaced and "helm.sh/hook" not in annotations_of(live):
            yield plan.finding(
                "hook-replaces-object",
                "warning",
                entry,
                f"{entry.title} already exists and is no hook, but Helm will delete it to make way for the hook.",
                "Give the hook a name of its own, or switch it off.",
                field=("metadata", "name"),
            )
        elif not replaced and not plan.applies_server_side:
            yield plan.finding(
                "hook-already-exists",
                "error",
                entry,
                f"Hook {entry.title} cannot be created: it already exists, and Helm will not delete it first.",
                "Delete the one on the cluster, and add before-hook-creation to helm.sh/hook-delete-policy.",
                field=("metadata", "annotations"),
            )


def terminating_objects(plan: Plan) -> Iterator[Finding]:
    """The install waits for the release's own namespace to go, so that one is no error."""
    for entry in plan.entries:
        live = plan.live.get(entry.key)
        if live and is_terminating(live) and entry.is_ordinary and entry.kind != "Namespace":
            held = listed(live["metadata"].get("finalizers") or ())
            summary = f"{entry.title} is being deleted (finalizers: {held}), so it would vanish after the install."
            yield plan.finding("object-terminating", "warning", entry, summary, "Wait until it is gone.")


def namespaces(plan: Plan) -> Iterator[Finding]:
    for name, entries in grouped((entry.namespace, entry) for entry in plan.entries if entry.namespace).items():
        key, first = namespace_key(name), entries[0]
        made_for_us = plan.is_chart and name == plan.release.namespace
        if is_terminating(plan.live.get(key) or {}):
            summary = f"Namespace {name} is being deleted, so {first.title} cannot be created in it yet."
            fix = "Wait until it is gone, or choose another namespace."
            severity: Severity = "warning" if made_for_us else "error"
            yield plan.finding("namespace-terminating", severity, first, summary, fix, affected=entries)
        elif plan.never_exists(key) and not made_for_us:
            yield plan.finding(
                "namespace-missing",
                "error",
                first,
                f"{first.title} goes into namespace {name}, which does not exist and which nothing creates.",
                f"Create namespace {name} first, or put the object into one that exists.",
                field=("metadata", "namespace"),
                affected=entries,
                commands=[kubectl("", "create", "namespace", name)],
            )
        elif (
            not plan.is_chart and plan.is_absent(key) and plan.planned(key) in plan.entries[plan.entries.index(first) :]
        ):
            summary = f"{first.title} is applied before its namespace {name}, so the first kubectl apply fails."
            yield plan.finding("namespace-missing", "warning", first, summary, "Put the Namespace first.")


def namespace_clash(plan: Plan) -> Iterator[Finding]:
    """Helm stores the release in its namespace before it creates anything, so the chart's own comes too late."""
    name = plan.release.namespace
    entry = plan.planned(namespace_key(name))
    if not plan.is_chart or entry is None or plan.live.get(entry.key):
        return
    if "pre-install" in entry.hooks and "before-hook-creation" in entry.item.delete_policies:
        summary = f"Namespace {name} is a pre-install hook, so Helm deletes it with the release's record inside."
        yield plan.finding("namespace-clash", "error", entry, summary, "Take the namespace out of the chart.")
    elif entry.is_ordinary:
        on_helm_4 = plan.applies_server_side
        yield plan.finding(
            "namespace-clash",
            "info" if on_helm_4 else "warning",
            entry,
            f"Both Helm and the chart would create the release's namespace {name}. On Helm 3 a plain install fails "
            'with "already exists" with --create-namespace, and with "not found" without it.',
            "The install stage avoids this by itself. For other users, switch the Namespace off in the chart and "
            "have them create it with the same labels, or install the release into another namespace.",
        )
