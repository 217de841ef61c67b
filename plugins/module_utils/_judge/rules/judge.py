# SPDX-License-Identifier: GPL-3.0-or-later
"""The tables of rules. A rule is a pure function from a view of a snapshot to causes."""

from __future__ import annotations

from ..._snapshot.snapshot import Snapshot
from . import (
    admission,
    bindings,
    calls,
    containers,
    contention,
    definitions,
    deletions,
    front_ends,
    image_pulls,
    jobs,
    leftovers,
    nodes,
    operators,
    permissions,
    probes,
    quotas,
    references,
    releases,
    rollouts,
    scaling,
    scheduling,
    services,
    starts,
    storage,
    unserved,
    webhooks,
)
from .engine import Judgement, Rule, run_rules
from .view import View

# These need only specs, so they predict a fault before an install and explain it afterwards.
FROM_SPECS: tuple[Rule, ...] = (
    references.missing_references,
    probes.unknown_probe_ports,
    starts.unusable_memory_limits,
    scheduling.unplaceable_pods,
    scheduling.daemon_sets_without_nodes,
    storage.unbound_claims,
    services.broken_services,
    front_ends.broken_backends,
    front_ends.broken_ingresses,
    webhooks.broken_api_extensions,
    scaling.broken_autoscalers,
    scaling.blocking_budgets,
)
BEFORE_INSTALL: tuple[Rule, ...] = (quotas.planned_quotas, quotas.waiting_quotas, bindings.planned_bindings)
# Those that read the logs of failing pods come first, as only so many logs are read.
FROM_STATE: tuple[Rule, ...] = (
    containers.failing_containers,
    operators.neglected_resources,
    permissions.denied_requests,
    image_pulls.invalid_image_names,
    admission.refused_pods,
    admission.waiting_pod_security,
    quotas.waiting_quotas,
    contention.contended_pods,
    storage.unreachable_volumes,
    starts.stuck_pods,
    starts.rejected_pods,
    calls.failing_calls,
    unserved.unserved_services,
    unserved.ungoverned_sets,
    bindings.dangling_bindings,
    calls.blocked_by_policy,
    definitions.skewed_operators,
    definitions.refused_definitions,
    front_ends.rejected_routes,
    rollouts.stuck_rollouts,
    jobs.stuck_jobs,
    releases.stuck_releases,
    deletions.stuck_deletions,
    deletions.terminating_namespaces,
    deletions.absent_namespaces,
    nodes.unhealthy_nodes,
    leftovers.unwell_workloads,
)


def judge(snapshot: Snapshot, healthy_logs: bool = True) -> Judgement:
    return run_rules(View(snapshot, healthy_logs=healthy_logs), (*FROM_STATE, *FROM_SPECS))


def judge_predictive(snapshot: Snapshot) -> Judgement:
    """What will go wrong with the snapshot's planned objects."""
    return run_rules(View(snapshot, predicting=True), (*FROM_SPECS, *BEFORE_INSTALL))
