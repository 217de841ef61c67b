# SPDX-License-Identifier: GPL-3.0-or-later
"""Restores its children, and cleans up."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from ...._base.errors import present
from ...._base.fields import format_field, value_at
from ...._base.findings import Severity
from ...._base.objects import Object, is_terminating, name_of, namespace_of, uid_of
from ...._judge.operators.content import Edit, Place, differing, edits, pattern_for, place_of
from ...._judge.operators.family import Family, is_collected, owner_uids, why_kept
from ...._judge.wording import title
from ...._scenario.cleanup import why_still_there
from ..copies import Copy, working_copy
from ..results import Check
from ..session import Sample
from ..teardown import delete_companions, outliving_finding, start_deleting, stuck_finding

_MOST_FAILURES = 2  # each takes the whole timeout
_CODE = "operator-does-not-restore"


def planned(sample: Sample, check: Check) -> Iterator[Callable[[], None]]:
    if sample.runs_once or not present(sample.first).family().replaceable(()):
        check.skipped.append(f"{sample.title} " + ("runs once" if sample.runs_once else "has no child without data"))
    else:
        yield from (partial(part, sample, check) for part in (_delete_children, _edit_children))


def _targets(copy: Copy) -> list[Place]:
    """Workloads are last, because their status keeps waking the operator, which would hide a missing watch."""
    family = copy.family()
    generated = {place.child for place in differing(copy.sample.content, copy.content()) if place.path[:1] == ("data",)}
    children = family.replaceable([uid_of(obj) for obj in family.children if place_of(obj, copy.token) in generated])
    children.sort(key=lambda obj: obj in family.workloads)
    return list(dict.fromkeys(place_of(obj, copy.token) for obj in children))


def _alike(copy: Copy, place: Place) -> list[Object]:
    return [obj for obj in copy.family().children if place_of(obj, copy.token) == place and not is_terminating(obj)]


def _delete_children(sample: Sample, check: Check) -> None:
    with working_copy(sample) as copy:
        failures = 0
        for place in _targets(copy):
            if failures == _MOST_FAILURES or not (siblings := _alike(copy, place)):
                continue
            child, client = siblings[0], copy.client
            grace = 1 if child["kind"] == "Pod" else None
            client.delete(
                client.resource_of(child), name_of(child), namespace_of(child), uid=uid_of(child), grace_seconds=grace
            )
            if copy.wait(f"{title(child)} to come back", partial(_is_missing, copy, place, child, len(siblings))):
                failures += 1
                summary = (
                    f"{title(child)} was deleted, and {sample.title} has none {sample.session.timeout:.0f} s later."
                )
                steps = [
                    copy.steps.on("delete", child, count=1, restore=False),
                    copy.steps.on("expect", child, count=len(siblings)),
                ]
                check.findings.append(copy.finding(_CODE, summary, [*_pause(copy, child), *steps], affected=[child]))
            else:
                check.shown.append(f"deleted {child['kind']}")
                copy.rest()


def _is_missing(copy: Copy, place: Place, deleted: Object, count: int) -> bool:
    return sum(uid_of(obj) != uid_of(deleted) for obj in _alike(copy, place)) < count


def _edit_children(sample: Sample, check: Check) -> None:
    with working_copy(sample) as copy:
        failures = 0
        for place in _targets(copy):
            for child in _alike(copy, place)[:1]:
                for edit in edits(copy.family(), child):
                    if failures < _MOST_FAILURES and not _is_undone(copy, check, child, edit):
                        failures += 1


def _is_undone(copy: Copy, check: Check, child: Object, edit: Edit) -> bool:
    client, place, good = copy.client, place_of(child, copy.token), value_at(child, edit.path)
    pointer = "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in edit.path)
    patch = [{"op": "replace", "path": pointer, "value": edit.value}]
    where = client.resource_of(child), name_of(child), namespace_of(child)
    client.patch(*where, patch, style="json")

    def stays() -> bool:
        """A watch could still show the child as it was before the edit."""
        return not _alike(copy, place) or value_at(client.get(*where), edit.path) in (None, edit.value)

    if not copy.wait(f"the edit of {title(child)} to be undone", stays):
        check.shown.append(f"edited {child['kind']}")
        copy.rest()
        return True
    fault = f"still contradicts the spec of {copy.sample.title}" if edit.contradicts_spec else "is not restored"
    summary = (
        f"{format_field(edit.path)} of {title(child)} was edited, and {copy.session.timeout:.0f} s later it {fault}."
    )
    pattern = pattern_for(place._replace(path=edit.path), good)
    steps = [copy.steps.on("patch", child, patch=patch, restore=False), copy.steps.on("expect", child, match=pattern)]
    severity: Severity = "error" if edit.contradicts_spec else "warning"
    check.findings.append(copy.finding(_CODE, summary, [*_pause(copy, child), *steps], severity, affected=[child]))
    client.patch(*where, [{**patch[0], "value": good}], style="json")
    return False


def _pause(copy: Copy, child: Object) -> list[Object]:
    """So that no reconcile is still under way, which would restore the child by chance."""
    return [copy.steps.on("expect", child, **{"for": "2s"})]


def cleans_up(sample: Sample, check: Check) -> None:
    with working_copy(sample) as copy:
        copy.discover()
        before, session = copy.family(), sample.session
        start_deleting(copy)
        if copy.has_adopted:
            check.cannot_check(sample.title, "the operator has adopted an object that must not be deleted with it")
            return
        if held := session.wait(f"{sample.title} to go", lambda: copy.family().resource):
            session.stuck_kinds.add(held["kind"])
            if session.finalizers_of(held):
                check.findings.append(stuck_finding(copy, held))
            else:
                check.cannot_check(sample.title, f"{why_still_there(held)}, which is not the operator's")
            return
        delete_companions(copy)

        def outliving() -> list[Object]:
            """What has an owner that is gone is only waiting for the garbage collector."""
            family = copy.family()
            held = [obj for obj in family.children if session.finalizers_of(obj)]
            alive = [obj for obj in family.children if not is_terminating(obj) and not is_collected(obj, copy.original)]
            return [*held, *(obj for obj in alive if obj not in held and owner_uids(obj) <= {uid_of(copy.original)})]

        session.wait(
            f"the children of {sample.title} to go", lambda: [obj for obj in outliving() if not why_kept(obj, before)]
        )
        for child in outliving():
            reason = why_kept(child, before)
            if is_terminating(child) and not reason:
                session.stuck_kinds.add(child["kind"])
                check.findings.append(stuck_finding(copy, child))
            elif not is_collected(child, copy.original):
                severity: Severity = "info" if reason else "warning" if _may_be_shared(copy, before, child) else "error"
                remark = f", which may be meant: {reason}" if reason else ""
                check.findings.append(outliving_finding(copy, child, severity, remark))
        check.shown.append(f"{sample.title} goes with its children")


def _may_be_shared(copy: Copy, family: Family, child: Object) -> bool:
    """A credential may be in use elsewhere, and a child with a fixed name may serve all resources of its kind."""
    is_fixed = (child["kind"], name_of(child)) in copy.sample.fixed_children and child not in family.workloads
    return child["kind"] == "Secret" or (is_fixed and not any(edit.contradicts_spec for edit in edits(family, child)))
