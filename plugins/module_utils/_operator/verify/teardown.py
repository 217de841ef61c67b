# SPDX-License-Identifier: GPL-3.0-or-later
"""Removing the copies and all that was made for them, within a bound, whatever the operator does."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..._base.errors import SeatrialError
from ..._base.findings import Finding
from ..._base.objects import Object, dig, each, is_terminating, name_of, namespace_of, uid_of
from ..._clients.kube.client import KubeClient
from ..._clients.kube.discovery import NAMESPACES
from ..._clients.kube.errors import ApiError
from ..._judge.facts.workloads import created
from ..._judge.operators.family import operator_finalizers, writers_of
from ..._judge.operators.samples import is_custom
from ..._judge.wording import listed
from ..._scenario.cleanup import clean_up
from ..._scenario.record import Address
from ..._scenario.results import cleanup_findings
from .session import Session

if TYPE_CHECKING:
    from .copies import Copy

_QUICK_SECONDS = 2
_LAST_SECONDS = 30


def start_deleting(copy: Copy) -> None:
    if copy.deleted_at:
        return
    copy.deleted_at = time.monotonic()
    if copy.original:
        # An operator may adopt an object that was there before, which would then be deleted with the copy.
        for obj in copy.family().adopted:
            owners = [link for link in each(obj, "metadata", "ownerReferences") if link["uid"] != uid_of(copy.original)]
            if obj not in copy.created and not copy.session.record.owns(obj):
                _patch_metadata(copy.client, obj, {"ownerReferences": owners})
        _delete(copy.client, copy.original)


def release(copy: Copy) -> None:
    """Frees its room for the next copy. A slow finalizer is left to `tear_down`, unless the next copy must wait."""
    session = copy.session
    if copy.is_gone or session.run.stop.is_set():
        return
    start_deleting(copy)
    if session.one_at_a_time:
        remove(copy)
    elif not session.wait("a copy to go", lambda: copy.original and copy.family().resource, _QUICK_SECONDS):
        delete_companions(copy)
        _delete_leftovers(copy)


def delete_companions(copy: Copy) -> None:
    for obj in reversed(copy.created):
        _delete(copy.client, obj)


def remove(copy: Copy) -> None:
    """Waits for each finalizer in turn, unless one of that kind has already been waited for in vain."""
    session, is_stopping = copy.session, copy.session.run.stop.is_set()
    start_deleting(copy)
    for obj in reversed(copy.created):
        _delete(copy.client, obj)
        seconds = session.timeout - (time.monotonic() - copy.deleted_at if obj is copy.original else 0)
        is_known = obj["kind"] in session.stuck_kinds
        if left := _await_gone(session, obj, 0 if is_known else min(seconds, 5) if is_stopping else seconds):
            if not is_known and not is_stopping and obj is copy.original:
                session.late_findings.append(stuck_finding(copy, left, is_expected_to_go=False))
            session.stuck_kinds.add(obj["kind"])
            _drop_finalizers(copy.client, left)
    deadline = time.monotonic() + _LAST_SECONDS
    while _delete_leftovers(copy) and time.monotonic() < deadline:
        time.sleep(0.2)
    copy.is_gone = True


def stuck_finding(copy: Copy, held: Object, is_expected_to_go: bool = True) -> Finding:
    """A copy that an earlier check has broken may be held for a good reason."""
    finalizers = listed(dig(held, "metadata", "finalizers") or ())
    owner = "it" if uid_of(held) == uid_of(copy.original) else copy.sample.title
    when = f"{copy.session.timeout:.0f} s after {owner} was deleted"
    summary = f"{held['kind']} {name_of(held)} is still held by the finalizer {finalizers}, {when}."
    steps = [copy.steps.on("delete", copy.original), copy.steps.on("absent", held)]
    return copy.finding("operator-finalizer-stuck", summary, steps, "error" if is_expected_to_go else "warning")


def tear_down(session: Session) -> Iterator[Finding]:
    """Gives what could not be removed. After a kill, the record lets the next run do this."""
    with contextlib.suppress(SeatrialError):  # `clean_up` meets the same error, and reports it
        for copy in session.copies:
            start_deleting(copy)
        for copy in (copy for copy in session.copies if not copy.is_gone):
            remove(copy)
        _delete_shared_children(session)
    session.observer.close()
    return cleanup_findings(clean_up(session.client, session.record, _LAST_SECONDS), "operator_verify", "warning")


def _await_gone(session: Session, obj: Object, seconds: float) -> Object | None:
    """It polls, because this also runs after an interrupt, which ends every other wait."""
    client, deadline = session.client, time.monotonic() + seconds
    while (left := client.get(client.resource_of(obj), name_of(obj), namespace_of(obj))) and uid_of(left) == uid_of(
        obj
    ):
        if time.monotonic() >= deadline:
            return left
        time.sleep(0.2)
    return None


def _delete_leftovers(copy: Copy) -> bool:
    """The garbage collector takes up to 30 s to learn of a new CRD, and a pod may ignore SIGTERM for as long."""
    left = copy.family().descendants if copy.original else []
    for obj in sorted(left, key=lambda obj: obj["kind"] == "Pod"):
        if not is_terminating(obj) or (dig(obj, "metadata", "deletionGracePeriodSeconds") or 0) > 1:
            _delete(copy.client, obj, grace_seconds=1 if obj["kind"] == "Pod" else None)
        elif operator_finalizers(obj) and (
            not is_custom(obj) or time.monotonic() - copy.deleted_at > _LAST_SECONDS / 2
        ):
            _drop_finalizers(copy.client, obj)
    return bool(left)


def _delete_shared_children(session: Session) -> None:
    """What the operator has made for all copies together would keep a namespace of ours from being deleted."""
    if Address.of(NAMESPACES, "", session.namespace) not in session.record.created or not session.writers:
        return
    for obj in session.observer.everything(session.namespace):
        is_new = namespace_of(obj) == session.namespace and created(obj) >= int(session.began + session.run.clock_skew)
        if is_new and writers_of(obj) and writers_of(obj) <= session.writers and not session.record.owns(obj):
            _delete(session.client, obj)


def _delete(client: KubeClient, obj: Object, grace_seconds: int | None = None) -> None:
    with contextlib.suppress(ApiError):  # such as a webhook that protects it; `clean_up` reports what stays
        where = client.resource_of(obj), name_of(obj), namespace_of(obj)
        client.delete(*where, uid=uid_of(obj), grace_seconds=grace_seconds)


def _drop_finalizers(client: KubeClient, obj: Object) -> None:
    kept = [name for name in dig(obj, "metadata", "finalizers") or () if name not in operator_finalizers(obj)]
    _patch_metadata(client, obj, {"finalizers": kept})


def _patch_metadata(client: KubeClient, obj: Object, fields: Object) -> None:
    with contextlib.suppress(ApiError):
        where = client.resource_of(obj), name_of(obj), namespace_of(obj)
        client.patch(*where, {"metadata": {"uid": uid_of(obj), **fields}})
