# SPDX-License-Identifier: GPL-3.0-or-later
"""The table of rule files, and the two ways to run their rules."""

from __future__ import annotations

from ..._snapshot.snapshot import Snapshot
from ..engine import Judgement, run_rules
from ..facts.view import View
from ..rule import BEFORE_INSTALL, ON_CLUSTER, Phase, Rule
from . import (
    admission,
    autoscalers,
    bindings,
    connections,
    container_starts,
    containers,
    crds,
    disruption_budgets,
    finalizers,
    helm_releases,
    image_pulls,
    ingresses,
    jobs,
    nodes,
    operators,
    permissions,
    probes,
    quotas,
    references,
    rollouts,
    scheduling,
    scheduling_conflicts,
    service_endpoints,
    services,
    storage,
    unexplained,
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
)


def rules_for(phase: Phase) -> list[Rule]:
    rules = (value for file in RULE_FILES for value in vars(file).values() if isinstance(value, Rule))
    return [rule for rule in rules if phase in rule.phases]


def judge(snapshot: Snapshot, healthy_logs: bool = True) -> Judgement:
    """What is wrong on a running cluster."""
    return run_rules(View(snapshot, healthy_logs=healthy_logs), rules_for(ON_CLUSTER))


def judge_before_install(snapshot: Snapshot) -> Judgement:
    """What will go wrong with the snapshot's planned objects."""
    return run_rules(View(snapshot, before_install=True), rules_for(BEFORE_INSTALL))
