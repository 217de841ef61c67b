# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the rules, and turns their causes into one finding for each root cause.

Causes with the same identity are merged. A cause whose `caused_by` names an object that another cause affects is then
folded into that other cause, as its symptom. What is left becomes the findings.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from .._base.findings import SEVERITIES, Finding, Fix, Gap, ObjectRef, worst_first
from .._base.objects import Object
from .._snapshot.kinds import Key, key_of
from .._snapshot.needs import Need
from .facts.changes import what_changed
from .facts.service_users import service_users
from .facts.view import View
from .facts.workloads import Workload
from .rule import STARTING, UNEXPLAINED, Cause, Rule
from .severity import weigh_before_install, weigh_on_cluster
from .wording import listed, title

MOST_FINDINGS = 200
MOST_STARTING = 20
MOST_AFFECTED = 50
MOST_EVIDENCE = 6
RULE_FAILED = "an object has a shape that the rule cannot read"


@dataclass
class Judgement:
    findings: list[Finding] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    needs: dict[Need, bool] = field(default_factory=dict)  # what was not read; true when that leaves a gap
    fail_after: dict[Finding, float] = field(default_factory=dict)  # how long each must last to end a wait
    causes: dict[Finding, Cause] = field(default_factory=dict)  # what each finding was made from


@dataclass(eq=False)
class _Root:
    """A merged cause, which is a root cause until it is folded into another."""

    cause: Cause
    affected: dict[Key, Object]
    other_places: list[Object] = field(default_factory=list)  # where the causes that were merged into it are
    folded_into: _Root | None = None

    def top(self) -> _Root:
        return self.folded_into.top() if self.folded_into else self


def run_rules(view: View, rules: Iterable[Rule]) -> Judgement:
    judgement, causes, starting = Judgement(needs=view.needs), list[Cause](), list[Gap]()
    for rule in rules:
        try:
            for cause in rule.check(view):
                causes.append((weigh_before_install if view.before_install else weigh_on_cluster)(view, cause))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            # Rendered and custom objects may hold anything, and one of them must not cost the other findings.
            what = rule.check.__name__.replace("_", " ")
            judgement.gaps.append(Gap(what, f"{RULE_FAILED} ({type(error).__name__}: {error})"))
    for root in _fold(_merge(causes, _Impact(view))):
        cause = root.cause
        if cause.is_only_symptom or not any(map(view.in_scope, (cause.at, *root.affected.values()))):
            continue
        if cause.code == STARTING:
            starting.append(Gap(str(ObjectRef.of(cause.at)), cause.summary))
        else:
            if history := _history(view, cause):
                cause.summary += history
                cause.fix += " Check the change that came before the fault, and undo it if it is the cause."
            finding = _finding(view, root)
            judgement.fail_after[finding], judgement.causes[finding] = cause.fail_after, cause
    findings = worst_first(judgement.fail_after)
    judgement.findings = findings[:MOST_FINDINGS]
    if findings[MOST_FINDINGS:]:
        reason = f"only the worst {MOST_FINDINGS} are listed; narrow the scope"
        judgement.gaps.append(Gap(f"{len(findings) - MOST_FINDINGS} more findings", reason))
    judgement.gaps += starting[:MOST_STARTING]
    if starting[MOST_STARTING:]:
        judgement.gaps.append(Gap(f"{len(starting) - MOST_STARTING} more objects", "they are still starting"))
    judgement.gaps += view.snapshot.unanswered(need for need, essential in view.needs.items() if essential)
    judgement.gaps = sorted({*judgement.gaps, *view.gaps, *view.snapshot.gaps})
    return judgement


def _history(view: View, cause: Cause) -> str:
    """What changed in the workload that an error breaks first."""
    workload = next(filter(None, map(view.workload_of, (cause.at, *cause.affected))), None)
    return what_changed(view, workload) if workload and cause.severity == "error" and not view.before_install else ""


def _precedence(cause: Cause) -> tuple[int, ...]:
    """Of the causes with one identity, the one that sorts first is reported."""
    return SEVERITIES.index(cause.severity), cause.is_only_symptom, bool(cause.caused_by), cause.confidence != "proven"


def _merge(causes: list[Cause], impact: _Impact) -> list[_Root]:
    roots: dict[Hashable, _Root] = {}
    for cause in sorted(causes, key=_precedence):
        root = roots.setdefault(cause.identity or (cause.code, key_of(cause.at), *cause.field), _Root(cause, {}))
        if cause.severity == root.cause.severity:
            root.affected.update(impact.of(cause))
            root.other_places.append(cause.at)
    return list(roots.values())


def _fold(roots: list[_Root]) -> list[_Root]:
    """The fallbacks, still starting and unexplained, are folded first, so that none hides a more specific cause."""
    fallbacks = [root for root in roots if root.cause.code in (STARTING, UNEXPLAINED)]
    named = [root for root in roots if root.cause.code not in (STARTING, UNEXPLAINED)]
    by_affected: dict[Key, list[_Root]] = {}
    for root in (*named, *fallbacks):
        if root.cause.severity == "error" or root.cause.code == STARTING:
            for key in root.affected:
                by_affected.setdefault(key, []).append(root)
    left = [root for root in (*fallbacks, *named) if root.cause.caused_by]
    while any([_fold_one(root, by_affected) for root in left]):  # noqa: C419 (a whole round, as one fold enables another)
        left = [root for root in left if root.folded_into is None]
    return [root for root in roots if root.folded_into is None]


def _fold_one(root: _Root, by_affected: dict[Key, list[_Root]]) -> bool:
    candidates = (other.top() for key in root.cause.caused_by for other in by_affected.get(key, ()))
    usable = [other for other in candidates if other is not root and not other.cause.is_only_symptom]
    if usable:
        into = root.folded_into = min(usable, key=lambda other: other.cause.code == STARTING)
        into.affected.update({**root.affected, key_of(root.cause.at): root.cause.at})
        if root.cause.code not in (STARTING, UNEXPLAINED):
            into.cause.evidence = [*into.cause.evidence, *root.cause.evidence[:1]]
    return bool(usable)


def _finding(view: View, root: _Root) -> Finding:
    cause, at = root.cause, key_of(root.cause.at)
    others = [title(obj) for obj in root.other_places if key_of(obj) != at]
    affected = [obj for key, obj in root.affected.items() if key != at and obj["kind"] != "ReplicaSet"]
    affected.sort(key=lambda obj: obj["kind"] == "Pod")
    evidence = list(dict.fromkeys(cause.evidence))[:MOST_EVIDENCE]
    summary = cause.summary + (f" The same is true of {listed(others)}." if others else "")
    if len(affected) > MOST_AFFECTED:
        summary += f" It affects {len(affected)} objects, of which {MOST_AFFECTED} are listed."
    return Finding(
        code=cause.code,
        severity=cause.severity,
        confidence=cause.confidence,
        object=ObjectRef.of(cause.at),
        summary=summary,
        fix=Fix(cause.fix, () if others else tuple(cause.preparation if view.before_install else cause.commands)),
        affected=tuple(map(ObjectRef.of, affected[:MOST_AFFECTED])),
        evidence=tuple(evidence),
        field_path=cause.field,
        field_value=cause.field_value,
    )


class _Impact:
    """Finds all that a cause affects: its pods' owners, the Services left without a Ready pod, and their users."""

    def __init__(self, view: View) -> None:
        self._view = view

    def of(self, cause: Cause) -> dict[Key, Object]:
        affected = {key_of(obj): obj for obj in cause.affected}
        if cause.severity != "error" and cause.code != STARTING:
            return affected
        for obj in cause.affected:
            affected.update((key_of(owner), owner) for owner in self._view.owners(obj))
        for workload in dict.fromkeys(filter(None, map(self._view.workload_of, cause.affected))):
            affected.update((key_of(pod), pod) for pod in workload.identical_pods)
            for member in filter(None, map(self._view.workload_of, (workload.obj, *workload.identical_pods))):
                affected.update((key_of(service), service) for service in self._services_without_pods(member))
        for key in [key for key in affected if key.kind == "Service"]:
            affected.update((key_of(user), user) for user in self._users.get(key, ()))
        return affected

    def _services_without_pods(self, workload: Workload) -> Iterator[Object]:
        for service, backends in self._services.get(workload, ()):
            if not any(backend.ready_pods for backend in backends):
                yield service

    @cached_property
    def _services(self) -> dict[Workload, list[tuple[Object, list[Workload]]]]:
        index: dict[Workload, list[tuple[Object, list[Workload]]]] = {}
        for service in self._view.loaded("Service"):
            backends = self._view.backends(service) if self._view.is_namespace_loaded(service) else []
            for backend in backends:
                index.setdefault(backend, []).append((service, backends))
        return index

    @cached_property
    def _users(self) -> dict[Key, list[Object]]:
        index: dict[Key, list[Object]] = {}
        for use in service_users(self._view):
            if use.essential:
                index.setdefault(use.service, []).append(use.user)
        return index
