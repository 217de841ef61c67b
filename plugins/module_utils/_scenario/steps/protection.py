# SPDX-License-Identifier: GPL-3.0-or-later
"""What a step must do before it changes or deletes an object that the scenario did not create."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ..._base.errors import SeatrialError
from ..._base.objects import Object, annotations_of, controller_of, dig, each, epoch, name_of, namespace_of, uid_of
from ..._clients.kube.discovery import NAMESPACES
from ..._clients.kube.errors import ApiError
from ..._diagnose.contents import read_contents, why_it_must_stay
from ..._judge.ownership import HOLDERS
from ..._judge.wording import title
from ..cleanup import is_pvc_of_stateful_set
from ..context import Context
from ..model import Observation, passed, unmet
from ..record import OWNER_ANNOTATION, Address, Change
from ..restore import BackupExists, back_up, note_written, original_of

# Their controller replaces them, often under another name.
_REPLACEABLE = ("Pod", "ReplicaSet", "ControllerRevision", "EndpointSlice", "Job")
_DATA_IS_LOST = "the data on its volume would be lost"
_IRREVERSIBLE = {
    "PersistentVolumeClaim": _DATA_IS_LOST,
    "PersistentVolume": _DATA_IS_LOST,
    "VolumeSnapshot": _DATA_IS_LOST,
    "Job": "creating it again would run it again",
    "Namespace": "all that it holds would go with it",
    "CustomResourceDefinition": "its custom resources would go with it",
}


def protected_write(context: Context, obj: Object, send: Callable[[], Object]) -> tuple[Object, Object]:
    """Calls `send`, so that clean-up can undo it. Returns the object before and after."""
    if not _needs_restoring(context, obj):
        after = send()
        is_changed = after["metadata"]["resourceVersion"] != obj["metadata"]["resourceVersion"]
        context.state.changed_existing |= is_changed and not is_ours(context, obj)
        return obj, after
    record = context.state.record
    change, before = _backed_up(context, obj)
    change.writing = True
    record.update(change)
    try:
        after = send()
    except ApiError as error:
        if error.status < 500:  # refused, so nothing was written
            note_written(record, change, before, before)
        raise
    writes_status = context.args.get("subresource") == "status" or "status" not in context.resource_of(obj).subresources
    note_written(record, change, before, after, writes_status)
    return before, after


def protect_from_deletion(context: Context, objects: list[Object]) -> None:
    """Backs up the objects and their dependents, or refuses if one of them could not be brought back."""
    if not context.args.get("restore", True):
        context.state.changed_existing |= not all(is_ours(context, obj) for obj in objects)
        return
    ours = [uid_of(obj) for obj in context.state.written if context.state.record.owns(obj)]
    for obj in objects:
        if is_ours(context, obj) and (reason := why_it_must_stay(context.client, obj, ours)):
            raise _refusal(f"{title(obj)} was not deleted, because {reason}")
    others = [obj for obj in objects if _needs_restoring(context, obj) and not _is_replaceable(obj)]
    going = [*others, *(obj for obj in _dependents(context, others) if not _is_replaceable(obj))]
    for obj in going:
        if obj["kind"] in _IRREVERSIBLE and not _is_disposable(context, obj):
            problem = f"{title(obj)} is not the scenario's own, and {_IRREVERSIBLE[obj['kind']]}"
            raise _refusal(f"Nothing was deleted, because {problem}")
    context.state.changed_existing |= any(not is_ours(context, obj) and obj not in others for obj in objects)
    for obj in going:
        if obj["kind"] in _IRREVERSIBLE:
            context.state.changed_existing = True
        else:
            change, _ = _backed_up(context, obj)
            change.deleted = True
            context.state.record.update(change)


def protect_from_scaling(context: Context, obj: Object) -> None:
    deletes_pvcs = dig(obj, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") == "Delete"
    if deletes_pvcs and _needs_restoring(context, obj) and not _is_disposable(context, obj):
        change = context.state.record.changes.get(_address(context, obj))
        original = original_of(context.state.record, change) if change else obj
        if context.args["replicas"] < original["spec"]["replicas"]:
            raise _refusal(f"{title(obj)} was not scaled down, because that deletes its PersistentVolumeClaims")


def is_ours(context: Context, obj: Object) -> bool:
    """The scenario created it, or the namespace that it is in."""
    record = context.state.record
    return record.owns(obj) or Address.of(NAMESPACES, "", namespace_of(obj)) in record.created


def _needs_restoring(context: Context, obj: Object) -> bool:
    kept_before = context.state.record.keep and OWNER_ANNOTATION in annotations_of(obj)
    return context.args.get("restore", True) and not is_ours(context, obj) and not kept_before


def _is_replaceable(obj: Object) -> bool:
    controller = controller_of(obj)
    return bool(controller) and (obj["kind"] in _REPLACEABLE or controller.get("kind") == "Pod")


def _is_disposable(context: Context, obj: Object) -> bool:
    """It came with the trial's throwaway release, or a StatefulSet created it because of the scenario's steps."""
    state, created = context.state, epoch(dig(obj, "metadata", "creationTimestamp")) or 0
    throwaway = state.run.settings.throwaway
    if throwaway and namespace_of(obj) == throwaway.namespace:
        return created >= int(throwaway.since + state.run.clock_skew)
    is_new = bool(state.written) and created >= int(state.began + state.run.clock_skew)
    return is_new and is_pvc_of_stateful_set(obj)


def _dependents(context: Context, owners: list[Object]) -> Iterator[Object]:
    """What the garbage collector deletes with these objects, owners first. Only their metadata is read."""
    going = set(map(uid_of, owners))
    for namespace in {namespace_of(obj) for obj in owners if obj["kind"] not in HOLDERS} - {""}:
        remaining = read_contents(context.client, {"kind": "Namespace", "metadata": {"name": namespace}}).objects
        while found := [obj for obj in remaining if _has_only_owners_in(obj, going)]:
            going.update(map(uid_of, found))
            yield from found


def _has_only_owners_in(obj: Object, uids: set[str]) -> bool:
    owners = {link["uid"] for link in each(obj, "metadata", "ownerReferences")}
    return bool(owners) and owners <= uids and uid_of(obj) not in uids


def _backed_up(context: Context, obj: Object) -> tuple[Change, Object]:
    """Waits while another run has the object. It is read again, as a watch may be behind."""
    run, address = context.state.run, _address(context, obj)

    def attempt() -> Observation:
        current = run.client.get(address.resource, address.name, address.namespace) or obj
        try:
            return passed("saved", (back_up(run.client, run.redactor, context.state.record, address, current), current))
        except BackupExists as error:
            return unmet(str(error), None, None)

    saved = context.waiter.poll(attempt)
    if not saved.holds:
        raise SeatrialError(saved.observed)
    change, current = saved.value
    return change, current


def _address(context: Context, obj: Object) -> Address:
    return Address.of(context.resource_of(obj), namespace_of(obj), name_of(obj))


def _refusal(problem: str) -> SeatrialError:
    return SeatrialError(f"{problem}. Clean-up could not undo that. If you mean it, add `restore: false` to the step.")
