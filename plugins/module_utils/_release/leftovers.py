# SPDX-License-Identifier: GPL-3.0-or-later
"""Findings for what an uninstall leaves behind."""

from __future__ import annotations

import shlex

from .._base.findings import Finding, Fix, ObjectRef, Severity, Source
from .._base.objects import Object, dig, group_of, is_terminating, name_of
from .._clients.helm.rendered import RenderedRelease, is_kept
from .objects import backends_of
from .stage import StageReport


def left_behind(content: RenderedRelease, objects: list[Object], report: StageReport) -> list[Finding]:
    """What the chart keeps on purpose is no leftover, and only listed apart."""
    kept = [obj for obj in objects if is_kept(obj)]
    report.add_table("Kept on purpose", ("Object",), ([ObjectRef.of(obj)] for obj in kept))
    findings = [_leftover(obj, content) for obj in objects if obj not in kept]
    report.add_table("Left behind", ("Object", "Why"), ((finding.object, finding.summary) for finding in findings))
    return findings


def stuck(obj: Object) -> Finding:
    ref, finalizers = ObjectRef.of(obj), dig(obj, "metadata", "finalizers")
    if finalizers and is_terminating(obj):
        summary = f"{ref.kind} {ref.name} does not go away: nothing removes its finalizer {', '.join(finalizers)}."
        command = _kubectl(ref, "patch", "--type=merge", "-p", '{"metadata":{"finalizers":null}}')
        advice = "Delete it in a pre-delete hook, while its controller runs. The command skips the finalizer's work."
        return Finding("uninstall-stuck", "error", ref, summary, Fix(advice, (command,)))
    fix = Fix("Look at its events; raise timeout if it is only slow.", (_kubectl(ref, "describe"),))
    return Finding("uninstall-stuck", "error", ref, f"{ref.kind} {ref.name} is still there after the uninstall.", fix)


def _leftover(obj: Object, content: RenderedRelease) -> Finding:
    ref = ObjectRef.of(obj)
    item = next((item for item in content.objects if (item.kind, item.name) == (ref.kind, name_of(obj))), None)
    severity: Severity = "warning"
    if item and item.hooks:
        why, advice = "Helm does not track hooks", "Add hook-succeeded to its helm.sh/hook-delete-policy."
    elif ref.kind == "PersistentVolumeClaim":
        why, advice = "a StatefulSet keeps its claims", "Delete it, or set persistentVolumeClaimRetentionPolicy."
    elif ref.kind == "CustomResourceDefinition":
        severity, why, advice = "info", "Helm never removes what is in crds/", "Delete it once nothing uses it."
    elif backends_of(obj):
        why, advice = "the API server still calls its Service, which is gone", "Remove it in a pre-delete hook."
    else:
        why, advice = "Helm did not remove it", "Delete it."
    summary = f"{ref.kind} {ref.name} is left behind by the uninstall: {why}."
    source = Source(item.template) if item else None
    return Finding("uninstall-leftover", severity, ref, summary, Fix(advice, (_kubectl(ref, "delete"),)), source=source)


def _kubectl(ref: ObjectRef, verb: str, *more: str) -> str:
    kind = ".".join(filter(None, (ref.kind.lower(), group_of(ref.api_version))))
    return shlex.join(["kubectl", *(["-n", ref.namespace] if ref.namespace else []), verb, kind, ref.name, *more])
