# SPDX-License-Identifier: GPL-3.0-or-later
"""The preflight stage: what would go wrong if a release were installed now. It changes nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Union

from .._base.findings import Finding, Gap, worst_first
from .._base.objects import Object
from .._base.progress import progress
from .._base.redact import Redactor
from .._clients.helm.rendered import RenderedRelease
from .._clients.kube.client import KubeClient
from . import apis, budgets, containers, hooks, limits, links, state, upgrade
from .context import InstallContext
from .custom_resources import invalid_custom_resources, schema_of
from .dialled import wrong_addresses
from .dry_run import DryRun, dry_runs
from .interception import early_interceptions
from .next_release import foresee_upgrade
from .permissions import installer_permissions
from .plan import Plan, guarded
from .pod_security import own_pod_security
from .refusals import judge_dry_runs
from .shared_fields import shared_fields
from .shared_rules import shared_findings
from .survey import survey
from .trust import untrusted_back_ends

Outcome = Union[Finding, Gap]
CHECKS: tuple[Callable[[Plan], Iterable[Outcome]], ...] = (
    state.earlier_release,
    state.foreign_objects,
    state.hooks_in_the_way,
    state.terminating_objects,
    state.namespaces,
    state.namespace_clash,
    apis.missing_apis,
    invalid_custom_resources,
    hooks.references_out_of_order,
    hooks.permissions_out_of_order,
    hooks.services_out_of_order,
    hooks.waits_for_later_hook,
    hooks.faulty_hooks,
    links.monitors,
    links.issuers,
    wrong_addresses,
    links.closed_ports,
    links.node_ports,
    untrusted_back_ends,
    early_interceptions,
    budgets.object_quotas,
    budgets.own_limit_ranges,
    own_pod_security,
    containers.invalid_images,
    containers.root_against_own_rule,
    containers.variables_out_of_order,
    containers.missing_sub_paths,
    limits.release_size,
    limits.object_sizes,
    limits.name_lengths,
    upgrade.changing_immutables,
    upgrade.unstable_values,
    upgrade.vanishing_objects,
    shared_fields,
)
_SEEN_TWICE = ("quota-exceeded", "quota-needs-resources", "limit-range", "pod-security")
_NO_CLUSTER = Gap("dry runs, APIs, permissions, nodes and what is installed already", "there is no cluster to ask")


@dataclass
class PreflightReport:
    summary: str = ""
    findings: list[Finding] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    details: list[Object] = field(default_factory=list)


def preflight(
    release: RenderedRelease, client: KubeClient | None, context: InstallContext, redactor: Redactor
) -> PreflightReport:
    progress("the dry runs")
    plan = Plan(release, context, client.discovery(refresh=True) if client else None)
    outcomes: list[Outcome] = list(survey(client, plan)) if client else [_NO_CLUSTER]
    with ThreadPoolExecutor(1) as beside:
        foreseen = beside.submit(list, foresee_upgrade(plan))
        runs = dry_runs(client, plan) if client else []
        outcomes += judge_dry_runs(plan, runs)
        outcomes += installer_permissions(client, plan) if client else ()
        outcomes += guarded("references, selectors and nodes", shared_findings(client, plan, redactor))
        outcomes += foreseen.result()
    outcomes += [outcome for check in CHECKS for outcome in guarded(check.__name__.replace("_", " "), check(plan))]
    return PreflightReport(
        summary=_summary(plan, runs) if client else f"{len(plan.entries)} objects checked without a cluster",
        findings=_merged([item for item in outcomes if isinstance(item, Finding)]),
        gaps=list(dict.fromkeys(item for item in outcomes if isinstance(item, Gap))),
        details=_hook_table(plan),
    )


def _merged(findings: list[Finding]) -> list[Finding]:
    """A dry run and a rule may both see that a quota or a LimitRange refuses an object. The wider view is kept."""
    kept: list[Finding] = []
    for finding in worst_first(dict.fromkeys(findings)):
        alike = (other for other in kept if finding.code in _SEEN_TWICE and other.code == finding.code)
        if not any(finding.object in (other.object, *other.affected) for other in alike):
            kept.append(finding)
    return kept


def _summary(plan: Plan, runs: list[DryRun]) -> str:
    pods = sum(run.of_pod for run in runs)
    objects = sum(not run.of_pod and not run.as_update for run in runs)
    by_schema = sum(bool(schema_of(plan, entry)) for entry in plan.entries)
    rest = f"; {by_schema} checked against CRDs that are not installed yet" if by_schema else ""
    return f"dry runs of {objects} object{'s' * (objects != 1)} and {pods} pod{'s' * (pods != 1)}{rest}"


def _hook_table(plan: Plan) -> list[Object]:
    phases = [f"{when}-{what}" for what in ("install", "upgrade", "rollback", "delete") for when in ("pre", "post")]
    rows = [
        [phase, item.weight, f"{item.kind} {item.name}", item.template]
        for phase in (*phases, "test")
        for item in plan.release.hooks(phase)
    ]
    return [{"title": "Hooks, in order", "columns": ["Phase", "Weight", "Object", "Template"], "rows": rows}] * bool(
        rows
    )
