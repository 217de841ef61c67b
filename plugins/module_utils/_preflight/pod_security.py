# SPDX-License-Identifier: GPL-3.0-or-later
"""The Pod Security Standards, for a namespace whose level the release itself sets, so that no dry run can meet it."""

from __future__ import annotations

from collections.abc import Iterator

from .._base.findings import Finding
from .._base.objects import labels_of
from .._judge.facts.pod_security import ENFORCE_LABEL, violations
from .._judge.wording import listed
from .plan import Plan, namespace_key
from .timeline import moments_of, severity_at


def planned_level(plan: Plan, namespace: str) -> str:
    key = namespace_key(namespace)
    entry = plan.planned(key)
    return str(labels_of(entry.obj if entry else plan.prerequisites.get(key, {})).get(ENFORCE_LABEL) or "")


def own_pod_security(plan: Plan) -> Iterator[Finding]:
    for entry in plan.workloads:
        level = planned_level(plan, entry.namespace)
        if found := violations(entry.pod_spec, level):
            yield plan.finding(
                "pod-security",
                severity_at(moments_of(plan, entry), plan.is_upgrade),
                entry,
                f"The release gives namespace {entry.namespace} PodSecurity level {level}, which refuses the pods of "
                f"{entry.title}: {listed(found)}.",
                f"Change those fields, or lower the namespace's label {ENFORCE_LABEL}.",
                field=(*entry.template_field, "spec", "containers", 0, "securityContext"),
            )
