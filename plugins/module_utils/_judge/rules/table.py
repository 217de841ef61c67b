# SPDX-License-Identifier: GPL-3.0-or-later
"""The table of rule files, and the two ways to run their rules."""

from __future__ import annotations

from ..._snapshot.snapshot import Snapshot
from ..engine import Judgement, run_rules
from ..facts.view import View
from ..rule import BEFORE_INSTALL, ON_CLUSTER, Phase, Rule
from . import (
    admission,
    api_versions,
    autoscalers,
    bindings,
    certificates,
    connections,
    container_starts,
    containers,
    crd_upgrades,
    crds,
    dead_ports,
    disruption_budgets,
    dry_runs,
    existing_objects,
    finalizers,
    helm_releases,
    hooks,
    image_pulls,
    ingresses,
    installer_permissions,
    jobs,
    large_numbers,
    monitors,
    namespaces,
    next_upgrade,
    nodes,
    operators,
    permissions,
    pod_templates,
    probes,
    quotas,
    references,
    resource_labels,
    resource_links,
    rollouts,
    scheduling,
    scheduling_conflicts,
    service_addresses,
    service_endpoints,
    services,
    shared_fields,
    size_limits,
    storage,
    unexplained,
    webhook_timing,
    webhooks,
)

# Add a new file at the end. The order matters in two ways: only a limited number of logs is read, so the rules that
# read the logs of failing pods come first; and of two causes with one identity and severity, the earlier is reported.
RULE_FILES = (
    containers,
    operators,
    permissions,
    image_pulls,
    admission,
    quotas,
    scheduling_conflicts,
    container_starts,
    connections,
    service_endpoints,
    bindings,
    crds,
    rollouts,
    jobs,
    helm_releases,
    finalizers,
    nodes,
    unexplained,
    references,
    probes,
    scheduling,
    storage,
    services,
    ingresses,
    webhooks,
    autoscalers,
    disruption_budgets,
    existing_objects,
    namespaces,
    api_versions,
    installer_permissions,
    hooks,
    service_addresses,
    monitors,
    certificates,
    webhook_timing,
    pod_templates,
    size_limits,
    next_upgrade,
    shared_fields,
    dry_runs,
    crd_upgrades,
    dead_ports,
    resource_labels,
    resource_links,
    large_numbers,
)


def rules_for(phase: Phase) -> list[Rule]:
    rules = (value for file in RULE_FILES for value in vars(file).values() if isinstance(value, Rule))
    return [rule for rule in rules if phase in rule.phases]


def judge(snapshot: Snapshot, healthy_logs: bool = True) -> Judgement:
    """What is wrong on a running cluster."""
    return run_rules(View(snapshot, healthy_logs=healthy_logs), rules_for(ON_CLUSTER))


def judge_before_install(snapshot: Snapshot) -> Judgement:
    """What will go wrong with the install that the snapshot plans."""
    return run_rules(View(snapshot), rules_for(BEFORE_INSTALL))
