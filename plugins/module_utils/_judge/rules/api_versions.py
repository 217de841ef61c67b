# SPDX-License-Identifier: GPL-3.0-or-later
"""Kinds that the cluster will not serve when the release needs them."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.findings import Gap
from ..._base.objects import Object, each, group_of, grouped
from ..._base.suggest import did_you_mean
from ..._snapshot.install import Rendered
from ..._snapshot.kinds import BUILT_IN_GROUPS
from ..facts.crd_schemas import served_version
from ..facts.creators import permitted_workloads
from ..facts.hook_order import exists_in_time
from ..facts.view import View
from ..rule import BEFORE_INSTALL, Cause, rule
from ..wording import addon_hint, listed

CODES = {"crd-too-late": "A custom resource is created in the same step as its CRD, or before it."}

_PROVIDERS = {
    "monitoring.coreos.com": "the Prometheus operator",
    "cert-manager.io": "cert-manager",
    "gateway.networking.k8s.io": "the Gateway API",
    "networking.istio.io": "Istio",
    "keda.sh": "KEDA",
    "external-secrets.io": "the External Secrets operator",
    "autoscaling.k8s.io": "the Vertical Pod Autoscaler",
}


@rule(BEFORE_INSTALL)
def unserved_kinds(view: View) -> Iterator[Cause]:
    install = view.install
    unserved = [item for item in install.objects if not item.is_served and install.apis is not None]
    for (api_version, kind), items in grouped(
        ((item.api_version, item.obj["kind"]), item) for item in unserved
    ).items():
        key = items[0].crd
        own_crd = install.get(key) if key else None
        crd = install.prerequisites.get(key) if key else None
        if api_version in install.unavailable_apis:
            view.gaps.append(Gap(f"{kind} objects", f"API {api_version} is registered but does not answer"))
        elif not served_version(crd or (own_crd.obj if own_crd else None), api_version):
            yield _not_served(view, items, crd or (own_crd.obj if own_crd else None))
        elif own_crd and not crd:
            yield from _defined_too_late(view, items, own_crd)


def _defined_too_late(view: View, items: list[Rendered], crd: Rendered) -> Iterator[Cause]:
    install, first = view.install, items[0]
    if crd.is_in_crds_folder:
        if view.live(crd.key):
            yield Cause(
                "kind-not-served",
                first.obj,
                f"{first.title} uses {first.api_version}, which the cluster's older CRD {crd.name} does not serve. "
                "Helm does not update a CRD from crds/ once it exists.",
                f"Apply {crd.file} with kubectl before the install.",
                affected=[item.obj for item in items],
                field=("apiVersion",),
            )
        return
    # Helm resolves the kinds of all ordinary objects before it creates the first one, or runs any hook.
    late = [
        item
        for item in items
        if not item.hooks or not all(exists_in_time(view, crd.key, item, phase) for phase in install.phases_of(item))
    ]
    if late:
        tool, fix = "The first kubectl apply", "Apply the CRD first."
        if install.is_chart:
            tool, fix = "Helm", f"Move {crd.file} into crds/, or make {late[0].title} a post-install hook."
        yield Cause(
            "crd-too-late",
            late[0].obj,
            f"{late[0].title} needs CRD {crd.name}, which is created in the same step or later. "
            f'{tool} fails with "no matches for kind".',
            fix,
            affected=[item.obj for item in (*late, crd)],
            severity="error" if install.is_chart else "warning",
        )


def _not_served(view: View, items: list[Rendered], crd: Object | None) -> Cause:
    first, apis = items[0], view.install.apis or {}
    api_version, kind, group = first.api_version, first.obj["kind"], group_of(first.api_version)
    is_built_in = group in BUILT_IN_GROUPS
    groups = BUILT_IN_GROUPS if is_built_in else {group}
    others = [version for version, kinds in apis.items() if kind in kinds and group_of(version) in groups]
    others += [f"{group}/{version.get('name')}" for version in each(crd, "spec", "versions") if version.get("served")]
    if others:
        problem = f"serves {kind} only as {listed(others)}"
        fix = f"Change apiVersion to {others[0]}, and adapt the fields."
    elif is_built_in:
        problem = "has no such kind"
        fix = "Remove it, or render it only where .Capabilities.APIVersions has it."
        fix += did_you_mean(kind, apis.get(api_version, ()))
    else:
        problem = f"has no CRD for {kind} in {group}"
        fix = (
            f"Install {_PROVIDERS.get(group, 'its CRD')} first, as a prerequisite, or switch the {kind} off. "
            f'A chart can test for it with .Capabilities.APIVersions.Has "{api_version}".{addon_hint(group)}'
        )
    summary = f"{first.title} cannot be created as {api_version}: the cluster {problem}."
    cause = Cause("kind-not-served", first.obj, summary, fix, affected=[item.obj for item in items])
    cause.field = ("apiVersion",) if others else ()
    only_hooks_need_it = all(item.hooks for item in items) and not others and not is_built_in
    if only_hooks_need_it and permitted_workloads(
        view, ("create",), "apiextensions.k8s.io", "customresourcedefinitions"
    ):
        cause.summary += " The chart's own pods may create the CRD in time."
        cause.severity, cause.confidence = "info", "likely"
    return cause
