# SPDX-License-Identifier: GPL-3.0-or-later
"""PodDisruptionBudgets that allow no eviction, or select no pod."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ..._base.findings import Severity
from ..._base.objects import Object, dig, mapping, name_of, namespace_of
from ..._base.selectors import format_selector
from ..facts.view import View
from ..facts.workloads import Workload
from ..rule import BEFORE_INSTALL, ON_CLUSTER, Cause, rule
from ..wording import counted, evidence_of, listed, title

CODES = {
    "disruption-budget-blocks": "A PodDisruptionBudget allows no eviction at all.",
    "disruption-budget-idle": "A PodDisruptionBudget selects no pod.",
}


@rule(BEFORE_INSTALL, ON_CLUSTER)
def blocking_budgets(view: View) -> Iterator[Cause]:
    covered: dict[Workload, list[Object]] = {}
    for budget in view.judged("PodDisruptionBudget"):
        selector = dig(budget, "spec", "selector")
        workloads = view.selected(namespace_of(budget), selector) if isinstance(selector, dict) else []
        for workload in workloads:
            covered.setdefault(workload, []).append(budget)
        if not workloads:
            summary = (
                f"{title(budget)} protects nothing: its selector {format_selector(selector or {})} matches no pod."
            )
            severity: Severity = (
                "warning" if view.workloads_in(namespace_of(budget)) and not view.before_install else "info"
            )
            yield Cause("disruption-budget-idle", budget, summary, "Correct its selector.", severity=severity)
        elif cause := _allows_none(view, budget, [w for w in workloads if not w.is_batch]):
            yield cause
    for workload, budgets in covered.items():
        if len(budgets) > 1 and workload.desired_replicas:
            yield Cause(
                "disruption-budget-blocks",
                budgets[0],
                f"The pods of {workload.title} are covered by more than one PodDisruptionBudget, "
                f"{listed(map(name_of, budgets))}. Such a pod can never be evicted, which blocks a node drain.",
                "Make the selectors disjoint, or keep one budget.",
                affected=budgets,
                severity="warning",
            )


def _allows_none(view: View, budget: Object, workloads: list[Workload]) -> Cause | None:
    spec, total = mapping(budget, "spec"), sum(workload.desired_replicas for workload in workloads)
    field = next((field for field in ("maxUnavailable", "minAvailable") if spec.get(field) is not None), None)
    if not field or not total:
        return None
    text = str(spec[field])
    count = math.ceil(int(text[:-1]) * total / 100) if text.endswith("%") else int(text)
    if (count if field == "maxUnavailable" else total - count) > 0:
        return None
    nodes = {dig(pod, "spec", "nodeName") for workload in workloads for pod in workload.pods}
    draining = [
        name_of(node) for node in view.loaded("Node") if name_of(node) in nodes and dig(node, "spec", "unschedulable")
    ]
    severity: Severity = "error" if draining else "warning"
    if view.before_install:
        severity = "info" if total == 1 else "warning"  # charts guard a single replica on purpose
    return Cause(
        "disruption-budget-blocks",
        budget,
        f"{title(budget)} has {field}: {text} for the {counted(total, 'replica')} of "
        f"{listed(w.title for w in workloads)}, so it "
        f"allows 0 disruptions: no pod can be evicted, which blocks the drain of {listed(draining, 'a node')}.",
        "Allow one disruption, with maxUnavailable: 1 or more replicas.",
        affected=[budget],
        evidence=[evidence_of(budget, "spec", f"{field}: {text}")],
        severity=severity,
    )
