# SPDX-License-Identifier: GPL-3.0-or-later
"""Upgrades: a resource that the earlier operator made keeps its fields, and the new operator goes on reconciling it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Optional

from ...._base.fields import format_field, value_at
from ...._base.findings import Gap, some_of
from ...._base.objects import Object, is_terminating, mapping, name_of, namespace_of, uid_of
from ...._clients.kube.discovery import CRDS
from ...._judge.operators.content import Place, differing, pattern_for, place_of, replaced_credentials
from ...._judge.operators.family import Family
from ...._judge.operators.samples import leaves
from ...._judge.operators.variants import MISSING_IMAGE, Change, changes
from ..copies import Copy
from ..results import Check
from ..session import Session
from ..teardown import release
from .converge import converges
from .restart import LEASE_SECONDS, await_leader

_CODE = "operator-upgrade-breaks-resource"
_MOST_CHANGES = 4
_REACTION_SECONDS = 10

Effect = tuple[Place, object]
Probe = Callable[[Copy, Optional[float]], Optional[Effect]]
"""It does something to a copy, and waits up to that long for the operator to react."""


def upgrades(session: Session, check: Check, upgrade: Callable[[], bool]) -> None:
    """The earlier operator is running, and `upgrade` replaces it."""
    live: dict[Copy, Family] = {}
    for sample in session.samples:
        if session.one_at_a_time and any(copy.original["kind"] == sample.manifest["kind"] for copy in live):
            continue
        earlier = Check("converges")
        converges(sample, earlier)
        if sample.first:
            live[sample.first] = sample.first.family()
        else:
            check.cannot_check(sample.title, f"it does not work with the earlier operator: {earlier.summary}")
    if not upgrade():
        check.cannot_check("the samples", "the upgrade failed")
        return
    _await_end_of_earlier(session)
    for copy, before in live.items():
        copy.steps.taken.append({"upgrade": {}})
        copy.sample.crd = session.client.get(CRDS, name_of(copy.sample.crd)) or {}
        if _keeps_its_fields(copy, before.resource, check):
            _is_reconciled(copy, check)
            _keeps_its_fields(copy, before.resource, check)  # a conversion loses a field only with a write
        for text, secret, _ in replaced_credentials(before, copy.family()):
            summary = f"After the upgrade, {copy.sample.title} {text}."
            note, last = copy.steps.unchanged(secret, ("metadata", "resourceVersion"), 30)
            copy.steps.taken.insert(copy.steps.taken.index({"upgrade": {}}), note)
            check.findings.append(copy.finding(_CODE, summary, [last], "warning"))


def _await_end_of_earlier(session: Session) -> None:
    """A pod that is shutting down may still reconcile, in the new operator's place."""

    def ending() -> bool:
        return any(is_terminating(pod) for one in session.controllers for pod in one.pods(session.client))

    session.wait("the pods of the earlier operator to end", ending)


def _keeps_its_fields(copy: Copy, before: Object, check: Check) -> bool:
    """A new schema changes what is read without any write, so the watch would not show it."""
    now = copy.client.get(copy.client.resource_of(before), name_of(before), namespace_of(before))
    lost = {path: value for path, value in leaves(mapping(before, "spec"), ("spec",)) if value_at(now, path) is None}
    if lost or not now:
        fate = f"has lost {some_of(list(map(format_field, lost)))}" if now else "is gone"
        patterns = [pattern_for(Place("", "", path), value) for path, value in lost.items()]
        steps = [copy.steps.on("expect", before, match=pattern) for pattern in patterns[:1] or [{"spec": {}}]]
        check.findings.append(copy.finding(_CODE, f"After the upgrade, {copy.sample.title} {fate}.", steps))
    return bool(now) and not lost


def _is_reconciled(live: Copy, check: Check) -> None:
    """A new copy shows that the new operator leads, and which change should have an effect."""
    sample, session = live.sample, live.session
    witness = live if session.one_at_a_time else Copy(sample)
    try:
        if witness is not live:
            await_leader(witness)
            if problem := witness.wait("a new copy to become ready", partial(_is_unhandled, witness)):
                witness.steps.taken.insert(0, {"upgrade": {}})
                summary = f"After the upgrade, not even a new {sample.title} is reconciled: {problem}."
                check.findings.append(witness.finding(_CODE, summary, [witness.steps.on("ready", witness.original)]))
                return
            witness.rest()
        if problem := live.wait("it to be ready after the upgrade", live.problem):
            summary = f"After the upgrade, {sample.title} does not work: {problem}."
            check.findings.append(live.finding(_CODE, summary, [live.steps.on("ready", live.original)]))
        elif sample.runs_once:
            check.shown.append(f"{sample.title} keeps its fields")
        else:
            _follows_a_change(live, witness, check)
    finally:
        if witness is not live:
            release(witness)


def _is_unhandled(copy: Copy) -> str:
    """The new operator may make other kinds of children than the earlier one."""
    return copy.problem() or ("nothing was made for it" if copy.sample.content and not copy.family().children else "")


def _follows_a_change(live: Copy, witness: Copy, check: Check) -> None:
    """A probe that has an effect on the new copy must have one on the live copy."""
    sample = live.sample
    for what, probe in _probes(live, witness):
        seconds = live.session.timeout + LEASE_SECONDS if witness is live else _REACTION_SECONDS
        if not (expected := probe(witness, seconds)):
            continue
        if witness is live or probe(live, None):
            check.shown.append(f"{sample.title} keeps its fields, and is still reconciled")
        else:
            summary = f"After the upgrade, {sample.title} is no longer reconciled: {what} only for a new one."
            check.findings.append(live.finding(_CODE, summary, [live.expecting(*expected)]))
        return
    reason = "neither a change to its spec nor a deleted child had an effect"
    if witness is live:
        check.cannot_check(sample.title, f"{reason}, and no second copy can be compared")
    else:
        check.shown.append(f"{sample.title} keeps its fields, and a new one works")
        check.not_covered.append(Gap(f"whether {sample.title} is still reconciled", f"{reason} on a new one"))


def _probes(live: Copy, witness: Copy) -> Iterator[tuple[str, Probe]]:
    sample, spec = live.sample, mapping(live.family().resource, "spec")
    wanted = (
        [] if sample.reach.may_act_on_others else changes(spec, sample.schema, sample.reach, live.session.is_secret)
    )
    # Removing a value would look like a field that the upgrade has lost.
    wanted = [one for one in wanted if one.value not in (None, MISSING_IMAGE) and not isinstance(one.value, list)]
    for change in itertools.islice(filter(witness.admits, wanted), 1 if witness is live else _MOST_CHANGES):
        yield f"{change} has an effect", partial(_change, change)
    stateless = [obj for obj in live.family().replaceable(()) if obj["kind"] != "ConfigMap"]
    for child in sorted(stateless, key=lambda obj: obj["kind"] != "Service")[:1]:
        yield f"a deleted {child['kind']} comes back", partial(_delete, place_of(child, live.token))


def _change(change: Change, copy: Copy, seconds: float | None) -> Effect | None:
    before = copy.content()
    copy.patch(change)
    copy.wait(f"the effect of {change}", lambda: copy.content() == before, seconds)
    after = copy.content()
    return next(((place, after.get(place)) for place in differing(before, after)), None)


def _delete(place: Place, copy: Copy, seconds: float | None) -> Effect | None:
    child = copy.child_at(place)
    if not uid_of(child):
        return None
    copy.client.delete(copy.client.resource_of(child), name_of(child), namespace_of(child), uid=uid_of(child))
    copy.steps.taken.append(copy.steps.on("delete", child, restore=False))
    is_missing = copy.wait("a child to come back", lambda: uid_of(copy.child_at(place)) in ("", uid_of(child)), seconds)
    return None if is_missing else (place, True)
