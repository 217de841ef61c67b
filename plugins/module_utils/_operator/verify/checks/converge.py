# SPDX-License-Identifier: GPL-3.0-or-later
"""Converges: the first copy of a sample gets a status and becomes ready. Later copies are compared with it."""

from __future__ import annotations

import time
from dataclasses import replace

from ...._base.findings import Finding, ObjectRef, some_of
from ...._base.objects import dig, each, is_terminating, name_of, uid_of
from ...._clients.kube.errors import ApiError
from ...._diagnose.api import diagnose
from ...._diagnose.exits import Exits
from ...._judge.health.declared import declaration_for, how_to_declare
from ...._judge.health.state import NO_STATUS
from ...._judge.operators.content import with_token_in
from ...._judge.operators.reach import Reach
from ...._judge.operators.readiness import claim_of_readiness
from ...._judge.operators.samples import naming_fields
from ...._judge.operators.writers import operator_managers
from ...._judge.wording import cut, title
from ...._snapshot.scope import Scope
from ..copies import Copy, is_refusal
from ..existing import avoid_existing
from ..results import Check
from ..session import Sample
from ..teardown import release
from .truth import false_ready

# A status that cannot be read may still turn into one that can.
_UNREADABLE_SECONDS = 5
_DISCOVER_SECONDS = 8


def converges(sample: Sample, check: Check) -> None:
    session, copy = sample.session, first_copy(sample, check)
    if not copy:
        return
    causes: list[Finding] = []
    problem = await_first(copy, causes)
    if problem:
        copy.discover()
    family, health = copy.family(), copy.health()
    session.writers |= operator_managers(family)
    if taken := some_of(list(map(title, copy.taken_over()))):
        reason = f"the operator adopts {taken}, which was there before; verify it where there is no such object"
        check.cannot_check(sample.title, reason)
        release(copy)
    elif problem and sample.avoided:
        check.cannot_check(sample.title, _avoiding(sample, copy.in_sample_names(problem)))
    elif problem and session.run.has_no_nodes and family.wants_pods:
        check.cannot_check(sample.title, "the cluster has no nodes, so no pod can run")
    elif health.state == "suspended":
        check.cannot_check(sample.title, f"it is suspended: {health.message}")
    elif problem and health == NO_STATUS and not sample.declares_status and not family.children:
        check.cannot_check(sample.title, "its kind has no status, and nothing was made for it, so nothing shows")
    elif problem:
        summary = f"{sample.title} did not become ready: {problem}."
        steps = [copy.steps.on("ready", obj) for obj in (copy.original, *family.workloads)]
        check.findings += [*root_causes(copy, causes), copy.finding("operator-does-not-converge", summary, steps)]
        if claim_of_readiness(family.resource, health) and family.wants_pods and not family.ready_pods:
            check.findings.append(false_ready(copy, "although none of its pods became ready"))
    else:
        if health.state == "unknown" and health != NO_STATUS:
            check.cannot_check(sample.title, f"{health.message}; {how_to_declare(family.resource)}")
        check.shown.append(f"{sample.title}: " + ("its children work" if health == NO_STATUS else cut(health.message)))
        learn_from(copy)


def first_copy(sample: Sample, check: Check) -> Copy | None:
    """None if the API server refuses it."""
    session = sample.session
    avoid_existing(sample)
    copy = Copy(sample)
    refusal = session.await_admission(copy.manifests[0])
    if (
        refusal
        and "webhook for" not in refusal
        and "failed calling" not in refusal
        and not sample.needs + sample.avoided
    ):
        with_suffix, sample.has_fixed_name = copy, True
        copy = Copy(sample)
        refusal = session.await_admission(copy.manifests[0])
        if "already exists" in refusal:
            check.cannot_check(sample.title, "its name is the only one allowed, and such a resource is there already")
            return None
        session.one_at_a_time |= not refusal
        copy = with_suffix if refusal else copy
    try:
        return copy.create()
    except ApiError as error:
        if error.status == 403 and not is_refusal(error):
            raise
        if sample.avoided:
            check.cannot_check(sample.title, _avoiding(sample, error.message))
        else:
            summary = f"{sample.title} is refused: {error.message}"
            check.findings.append(copy.finding("operator-refuses-sample", summary))
        return None


def _avoiding(sample: Sample, problem: str) -> str:
    names = some_of(list(dict.fromkeys(map(title, sample.avoided))))
    return f"it names {names}, which a copy must leave alone, and then {problem}; add what it needs to the samples"


def await_first(copy: Copy, causes: list[Finding]) -> str:
    """Returns the problem that is left. A lasting fault ends the wait, and is added to `causes`."""
    sample, session = copy.sample, copy.session
    is_configuration = not sample.declares_status or (
        declaration_for(copy.original, session.run.settings.custom_health) or {}
    ).get("configuration")
    began = discovered = unreadable_since = time.monotonic()
    exits = Exits(session.client)

    def problem() -> str:
        nonlocal discovered, unreadable_since
        health, now = copy.health(), time.monotonic()
        if is_configuration and not copy.family().children and now - discovered > _DISCOVER_SECONDS:
            copy.discover()
            discovered = time.monotonic()
        shows = health != NO_STATUS or (is_configuration and bool(copy.family().children))
        if health.state != "unknown" or not shows:
            unreadable_since = now
        sample.states = ("ready", "unknown") if now - unreadable_since > _UNREADABLE_SECONDS else ("ready",)
        return "" if health.state == "suspended" else copy.problem() or _exited_pod(copy, exits)

    what, faults = f"{sample.title} to become ready", ([ObjectRef.of(copy.original)], causes)
    while True:
        if found := session.wait(what, problem, faults=faults):
            has_time = not causes and copy.family().pods != copy.family().ready_pods != []
            if not has_time or (found := copy.wait("its other pods to start", problem)):
                return found
        copy.rest()
        has_more = copy.discover()  # an operator may call a resource ready before it has made its workload
        exits.follow_unprobed(copy.family().pods)
        if not (has_more or problem()) or time.monotonic() - began > 2 * session.timeout:
            return problem()


def _exited_pod(copy: Copy, exits: Exits) -> str:
    """A workload's status follows that of its pods, which follows the exit."""
    for pod in (pod for pod in copy.family().pods if not is_terminating(pod)):
        is_down = any(not dig(status, "state", "running") for status in each(pod, "status", "containerStatuses"))
        must_run = dig(pod, "status", "phase") == "Running" and pod["spec"].get("restartPolicy") == "Always"
        if exits.hidden_in(pod) or (is_down and must_run):
            return f"a container of {title(pod)} has exited"
    return ""


def learn_from(copy: Copy) -> None:
    sample, family = copy.sample, copy.family()
    sample.first, sample.runs_once = copy, family.runs_once(copy.health())
    sample.reach = Reach.of(family, sample.schema)
    sample.seconds = time.monotonic() - copy.created_at
    copy.note_working()
    fixed = [
        obj for obj in family.children if copy.token not in name_of(obj) and not obj["metadata"].get("generateName")
    ]
    chosen = [obj for obj in fixed if naming_fields(sample.manifest, obj)]
    sample.named_children += chosen
    sample.content = with_token_in(copy.content(), map(name_of, chosen))
    copy.members.update(map(uid_of, chosen))
    sample.fixed_children -= {(obj["kind"], name_of(obj)) for obj in chosen}
    if fixed != chosen:
        sample.session.one_at_a_time = True  # two copies would both want that child


def root_causes(copy: Copy, known: list[Finding]) -> list[Finding]:
    """The errors of a diagnosis. Each gets the scenario in which the copy does not become ready."""
    session, family = copy.session, copy.family()
    refs = [ObjectRef.of(obj) for obj in (*copy.created, *family.workloads)]
    refs += [copy.sample.controller.ref] if copy.sample.controller else []
    scope = Scope(objects=tuple(refs), custom_health=session.run.settings.custom_health)
    found = known or diagnose(session.client, scope, session.run.redactor, after_wait=True).findings
    steps = [copy.steps.on("ready", obj) for obj in (copy.original, *family.workloads)]
    scenario = copy.finding("operator-does-not-converge", "", steps).scenario
    # An operator that has handled another copy is not absent. It runs outside the cluster.
    no_causes = ("unexplained", "operator-absent" if copy.sample.first else "")
    errors = [finding for finding in found if finding.severity == "error" and finding.code not in no_causes]
    return [replace(finding, scenario=scenario) for finding in errors]
