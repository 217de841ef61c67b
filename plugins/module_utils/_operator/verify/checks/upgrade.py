# SPDX-License-Identifier: GPL-3.0-or-later
"""Upgrades: a resource that the earlier operator made keeps its fields, and the new operator goes on reconciling it."""

from __future__ import annotations

from collections.abc import Callable

from ...._base.fields import format_field, value_at
from ...._base.findings import some_of
from ...._base.objects import Object, mapping, name_of, namespace_of
from ...._clients.kube.discovery import CRDS
from ...._judge.operators.content import Place, pattern_for, replaced_credentials
from ...._judge.operators.family import Family
from ...._judge.operators.samples import leaves
from ...._judge.operators.variants import MISSING_IMAGE, changes
from ..copies import Copy
from ..results import Check
from ..session import Session
from ..teardown import release
from .converge import converges
from .restart import await_leader

_CODE = "operator-upgrade-breaks-resource"
_MOST_CHANGES = 4
_REACTION_SECONDS = 10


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
    for copy, before in live.items():
        copy.steps.taken.append({"upgrade": {}})
        copy.sample.crd = session.client.get(CRDS, name_of(copy.sample.crd)) or {}
        if _keeps_its_fields(copy, before.resource, check):
            _is_reconciled(copy, check)
        for text, secret, _ in replaced_credentials(before, copy.family()):
            summary = f"After the upgrade, {copy.sample.title} {text}."
            note, last = copy.steps.unchanged(secret, ("metadata", "resourceVersion"), 30)
            copy.steps.taken.insert(copy.steps.taken.index({"upgrade": {}}), note)
            check.findings.append(copy.finding(_CODE, summary, [last], "warning"))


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
            witness.wait("a new copy to become ready", witness.problem)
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


def _follows_a_change(live: Copy, witness: Copy, check: Check) -> None:
    sample, wanted = live.sample, changes(mapping(live.family().resource, "spec"), live.sample.schema)
    for change in (one for one in wanted[:_MOST_CHANGES] if one.value != MISSING_IMAGE and witness.admits(one)):
        before = {copy: copy.effects() for copy in (live, witness)}
        witness.patch(change)
        seconds = None if witness is live else _REACTION_SECONDS
        if witness.wait(f"the effect of {change}", lambda: witness.effects() == before[witness], seconds):  # noqa: B023
            continue
        live.patch(change)
        if live.wait(f"the effect of {change}", lambda: live.effects() == before[live]):  # noqa: B023
            summary = f"After the upgrade, {sample.title} is no longer reconciled: {change} changes only a new one."
            moved = (item for item in witness.effects().items() if before[witness].get(item[0]) != item[1])
            check.findings.append(live.finding(_CODE, summary, [live.expecting(*next(moved))]))
        else:
            check.shown.append(f"{sample.title} keeps its fields, and is still reconciled")
        return
    if witness is live and wanted:
        check.cannot_check(sample.title, "no change to its spec had an effect, and no second copy can be compared")
    else:
        check.shown.append(f"{sample.title} keeps its fields, and stays ready")
