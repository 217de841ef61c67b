# SPDX-License-Identifier: GPL-3.0-or-later
"""Kinds that the cluster will not serve when they are needed."""

from __future__ import annotations

from collections.abc import Iterator

from .._base.findings import Finding, Gap
from .._base.objects import Object, each, group_of, name_of
from .._base.suggest import did_you_mean
from .._clients.kube.discovery import Discovery
from .._judge.wording import listed
from .._snapshot.kinds import BUILT_IN_GROUPS, Key
from .grants import holders
from .plan import CRD, Entry, Plan, grouped
from .timeline import is_in_time, moments_of, severity_at

_PROVIDERS = {
    "monitoring.coreos.com": "the Prometheus operator",
    "cert-manager.io": "cert-manager",
    "gateway.networking.k8s.io": "the Gateway API",
    "networking.istio.io": "Istio",
    "keda.sh": "KEDA",
    "external-secrets.io": "the External Secrets operator",
    "autoscaling.k8s.io": "the Vertical Pod Autoscaler",
}


def served_version(definition: Object, api_version: str) -> Object | None:
    versions = each(definition, "spec", "versions")
    return next((v for v in versions if v.get("name") == api_version.rpartition("/")[2] and v.get("served")), None)


def missing_apis(plan: Plan) -> Iterator[Finding | Gap]:
    if plan.discovery is None:
        return
    unserved = (entry for entry in plan.entries if entry.resource is None)
    for (api_version, kind), entries in grouped(((e.item.api_version, e.item.kind), e) for e in unserved).items():
        definition = plan.definition_of(entries[0].item)
        if api_version in plan.discovery.unavailable:
            yield Gap(f"{kind} objects", f"API {api_version} is registered but does not answer")
        elif definition and served_version(definition, api_version):
            yield from _defined_too_late(plan, entries, Key(CRD, "", name_of(definition)))
        else:
            yield _not_served(plan, plan.discovery, entries, definition)


def _defined_too_late(plan: Plan, entries: list[Entry], key: Key) -> Iterator[Finding]:
    definition = plan.planned(key)
    if definition is None or key in plan.prerequisites:
        return
    if definition.goes_first and plan.live.get(key):
        first = entries[0]
        yield plan.finding(
            "kind-not-served",
            "error",
            first,
            f"{first.title} uses {first.item.api_version}, which the cluster's older CRD {key.name} does not serve. "
            "Helm leaves a CRD from crds/ alone once it exists.",
            f"Apply {definition.item.template} with kubectl before the install.",
            field=("apiVersion",),
            affected=entries,
        )
        return
    # Helm resolves the kinds of all ordinary objects before it creates the first, or runs any hook.
    late = [
        entry
        for entry in entries
        if not definition.goes_first
        and (not entry.hooks or not all(is_in_time(plan, key, entry, moment) for moment in moments_of(plan, entry)))
    ]
    if late:
        tool = "Helm" if plan.is_chart else "The first kubectl apply"
        yield plan.finding(
            "crd-too-late",
            "error" if plan.is_chart else "warning",
            late[0],
            f"{late[0].title} needs CRD {key.name}, which is created in the same step or later. "
            f'{tool} fails with "no matches for kind".',
            f"Move {definition.item.template} into crds/, or make the {late[0].item.kind} a post-install hook."
            if plan.is_chart
            else "Apply the CRD first.",
            affected=[*late, definition],
        )


def _not_served(plan: Plan, discovery: Discovery, entries: list[Entry], definition: Object | None) -> Finding:
    first = entries[0]
    api_version, kind, group = first.item.api_version, first.item.kind, group_of(first.item.api_version)
    built_in = group in BUILT_IN_GROUPS
    same_kind = [item for item in discovery.resources if item.kind == kind]
    others = [
        item.api_version for item in same_kind if item.group == group or (built_in and item.group in BUILT_IN_GROUPS)
    ]
    others += [f"{group}/{v.get('name')}" for v in each(definition, "spec", "versions") if v.get("served")]
    if others:
        cause, fix = (
            f"serves {kind} only as {listed(others)}",
            f"Change apiVersion to {others[0]}, and adapt the fields.",
        )
    elif built_in:
        slip = did_you_mean(kind, (item.kind for item in discovery.resources if item.api_version == api_version))
        cause, fix = "has no such kind", f"Remove it, or render it only where .Capabilities.APIVersions has it.{slip}"
    else:
        cause = f"has no CRD for {kind} in {group}"
        fix = (
            f"Install {_PROVIDERS.get(group, 'its CRD')} first, as a prerequisite, or switch the {kind} off. "
            f'A chart can test for it with .Capabilities.APIVersions.Has "{api_version}".'
        )
    moments = [moment for entry in entries for moment in moments_of(plan, entry)]
    # An operator or a hook may register the CRD before a later hook needs it.
    maybe_in_time = all(entry.hooks for entry in entries) and not others and not built_in
    doubt = maybe_in_time and bool(holders(plan, "create", "apiextensions.k8s.io", "customresourcedefinitions"))
    return plan.finding(
        "kind-not-served",
        "info" if doubt else severity_at(moments),
        first,
        f"{first.title} cannot be created as {api_version}: the cluster {cause}."
        + " The chart's own pods may create the CRD in time." * doubt,
        fix,
        field=("apiVersion",) if others else (),
        affected=entries,
        likely=doubt,
    )
