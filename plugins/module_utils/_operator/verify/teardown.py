# SPDX-License-Identifier: GPL-3.0-or-later
"""Removing the copies and all that was made for them, within a bound, whatever the operator does."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..._base.errors import SeatrialError
from ..._base.findings import Finding, ObjectRef, Severity
from ..._base.objects import Object, dig, is_terminating, name_of, namespace_of, uid_of
from ..._clients.kube.client import KubeClient
from ..._clients.kube.errors import ApiError
from ..._judge.operators.family import owner_uids
from ..._judge.operators.writers import operator_managers, writers_of
from ..._judge.wording import listed, title
from ..._scenario.adoption import await_gone, delete_if_adopting, list_everything
from ..._scenario.cleanup import clean_up, why_still_there
from ..._scenario.results import cleanup_findings
from .existing import SHARED_KINDS, strays
from .session import Session

if TYPE_CHECKING:
    from .copies import Copy

_QUICK_SECONDS = 2
_LAST_SECONDS, _LONGEST_GRACE = 30, 60


def start_deleting(copy: Copy) -> None:
    if copy.deleted_at:
        return
    if copy.original:
        if not copy.sample.first:
            copy.discover()
        copy.session.writers |= operator_managers(copy.family())
        try:
            copy.has_adopted = delete_if_adopting(copy.client, copy.session.record, *_ours_and_others(copy))
        except SeatrialError:
            copy.has_adopted = copy.is_gone = True  # `clean_up` tries again, and reports it
        if not copy.has_adopted:
            _delete(copy.client, copy.original)
    copy.deleted_at = time.monotonic()


def _ours_and_others(copy: Copy) -> tuple[list[Object], list[Object]]:
    """Only the usual kinds are watched, so wherever others have objects that a copy could own, all are listed."""
    session, namespace = copy.session, namespace_of(copy.original)
    near = [] if session.record.made_namespace(namespace) else list_everything(copy.client, namespace)
    unowned = [obj for obj in copy.family().descendants if not owner_uids(obj)]
    return [*reversed(copy.created), *unowned], [*session.observer.objects(), *near]


def release(copy: Copy) -> None:
    """Frees its room for the next copy. A slow finalizer is left to `tear_down`, unless the next copy must wait."""
    session = copy.session
    if copy.is_gone or session.run.stop.is_set():
        return
    start_deleting(copy)
    if copy.is_gone:
        return
    if session.one_at_a_time:
        remove(session, [copy])
    elif not session.wait("a copy to go", lambda: copy.original and copy.family().resource, _QUICK_SECONDS):
        delete_companions(copy)
        _delete_leftovers(copy)


def delete_companions(copy: Copy) -> None:
    for obj in (obj for obj in reversed(copy.created) if obj is not copy.original):
        _delete(copy.client, obj)


def remove(session: Session, copies: list[Copy]) -> None:
    """What has been waited for in vain is not waited for again, with these copies or with later ones."""
    for copy in copies:
        start_deleting(copy)
    copies = [copy for copy in copies if not copy.is_gone]
    for copy in copies:
        _await_finalizers(copy)
    began = time.monotonic()
    while left := [obj for copy in copies for obj in _delete_leftovers(copy)]:
        waited = time.monotonic() - began
        for obj in (obj for obj in left if is_terminating(obj) and session.finalizers_of(obj)):
            if obj["kind"] in session.stuck_kinds or waited > _LAST_SECONDS / 2:
                session.stuck_kinds.add(obj["kind"])
                _drop_finalizers(session, obj)
        kinds = {obj["kind"] for obj in left}
        # The kubelet does not shorten a grace period that has begun, as after a deletion by the garbage collector.
        grace = min(max(dig(obj, "spec", "terminationGracePeriodSeconds") or 0 for obj in left), _LONGEST_GRACE)
        if waited > (_QUICK_SECONDS if kinds <= session.staying_kinds else _LAST_SECONDS + grace):
            session.staying_kinds |= kinds
            break
        time.sleep(0.2)
    for copy in copies:
        copy.is_gone = True


def stuck_finding(copy: Copy, held: Object, is_expected_to_go: bool = True) -> Finding:
    """A copy that an earlier check has broken may be held for a good reason."""
    finalizers = listed(copy.session.finalizers_of(held))
    owner = "it" if uid_of(held) == uid_of(copy.original) else copy.sample.title
    when = f"{copy.session.timeout:.0f} s after {owner} was deleted"
    summary = f"{held['kind']} {name_of(held)} is still held by the finalizer {finalizers}, {when}."
    steps = [copy.steps.on("delete", copy.original), copy.steps.on("absent", held)]
    return copy.finding("operator-finalizer-stuck", summary, steps, "error" if is_expected_to_go else "warning")


def outliving_finding(copy: Copy, child: Object, severity: Severity, remark: str = "") -> Finding:
    summary = f"{title(child)} outlives {copy.sample.title}{remark}."
    # The fix for a child with a fixed name often gives it another.
    steps = [copy.steps.on("expect", child)] if copy.token in name_of(child) else []
    steps += [copy.steps.on("delete", copy.original), copy.steps.on("absent", child)]
    return copy.finding("operator-leaves-children", summary, steps, severity, affected=[child])


def tear_down(session: Session) -> Iterator[Finding]:
    """Gives what could not be removed. After a kill, the record lets the next run do this."""
    staying: list[Object] = []
    with contextlib.suppress(SeatrialError):  # `clean_up` meets the same error, and reports it
        remove(session, [copy for copy in session.copies if not copy.is_gone])
        staying = [obj for copy in session.copies if copy.original for obj in copy.family().descendants]
        _settle_strays(session)
    session.observer.close()
    cleanup = clean_up(session.client, session.record, _QUICK_SECONDS if session.staying_kinds else _LAST_SECONDS)
    cleanup.left.update({ObjectRef.of(obj): why_still_there(obj) for obj in staying})
    return cleanup_findings(cleanup, "operator_verify", "warning")


def _await_finalizers(copy: Copy) -> None:
    """In turn, because the finalizer of the resource may need its companions."""
    session, is_stopping = copy.session, copy.session.run.stop.is_set()
    for obj in reversed(copy.created):
        if obj is not copy.original:
            _delete(copy.client, obj)
        is_known = obj["kind"] in session.stuck_kinds
        seconds = (
            _QUICK_SECONDS if is_known else min(session.timeout, _LAST_SECONDS) if is_stopping else session.timeout
        )
        since = copy.deleted_at if obj is copy.original else time.monotonic()
        left = await_gone(copy.client, obj, since + seconds)
        if not left:
            continue
        session.stuck_kinds.add(obj["kind"])
        if not session.finalizers_of(left):
            session.staying_kinds.add(obj["kind"])
            continue
        if not is_known and not is_stopping and obj is copy.original:
            session.late_findings.append(stuck_finding(copy, left, is_expected_to_go=False))
        _drop_finalizers(session, left)


def _delete_leftovers(copy: Copy) -> list[Object]:
    """The garbage collector takes up to 30 s to learn of a new CRD, and a pod may ignore SIGTERM for as long."""
    left = copy.family().descendants if copy.original else []
    for obj in sorted(left, key=lambda obj: obj["kind"] == "Pod"):
        if not is_terminating(obj) or (dig(obj, "metadata", "deletionGracePeriodSeconds") or 0) > 1:
            _delete(copy.client, obj)
    return left


def _settle_strays(session: Session) -> None:
    """What the operator has made for no copy in particular. Outside a namespace of ours, it may be for others."""
    copy = next((sample.first for sample in session.samples if sample.first), None)
    for obj in strays(session, session.everything()) if session.writers else ():
        if not writers_of(obj) <= session.writers:
            continue
        is_ours = session.made_namespace and bool(namespace_of(obj))
        if is_ours:
            _delete(session.client, obj)
        if copy:
            remark = ", and may be meant for all its kind" + ("" if is_ours else ", so it was not removed")
            severity: Severity = "info" if obj["kind"] in SHARED_KINDS else "warning"
            session.stray_findings.append(outliving_finding(copy, obj, severity, remark))


def _delete(client: KubeClient, obj: Object) -> None:
    with contextlib.suppress(ApiError):  # such as a webhook that protects it; `tear_down` reports what stays
        where = client.resource_of(obj), name_of(obj), namespace_of(obj)
        client.delete(*where, uid=uid_of(obj), grace_seconds=1 if obj["kind"] == "Pod" else None)


def _drop_finalizers(session: Session, obj: Object) -> None:
    """Only the operator's."""
    kept = [name for name in obj["metadata"]["finalizers"] if name not in session.finalizers_of(obj)]
    with contextlib.suppress(ApiError):
        where = session.client.resource_of(obj), name_of(obj), namespace_of(obj)
        session.client.patch(*where, {"metadata": {"uid": uid_of(obj), "finalizers": kept}})
