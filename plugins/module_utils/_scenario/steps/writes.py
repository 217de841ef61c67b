# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps that change the cluster: apply, patch, scale and delete."""

from __future__ import annotations

import uuid
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.findings import ObjectRef
from ..._base.objects import Object, annotations_of, dig, is_terminating, name_of, namespace_of, uid_of
from ..._clients.kube.discovery import CRDS, NAMESPACES, PODS, Resource
from ..._clients.kube.errors import ApiError
from ..._clients.kube.namespaces import await_service_account
from ..._judge.health.assess import is_built_in_group
from ..._judge.wording import title
from ..cleanup import why_still_there
from ..context import Context, describe_all, kind_and_group
from ..model import Observation, passed, unmet
from ..record import OWNER_ANNOTATION, Address
from ..restore import SERVER_FIELDS
from ..targets import Target
from .protection import protect_from_deletion, protect_from_scaling, protected_write

_STRICT = {"fieldValidation": "Strict"}
_FIRST_KINDS = (NAMESPACES.kind, CRDS.kind)


def apply(context: Context) -> Observation:
    ordered = sorted(context.manifests, key=lambda obj: obj["kind"] not in _FIRST_KINDS)
    applied = [_apply_one(context, placed(context, manifest)) for manifest in ordered]
    older = [obj for obj in applied if not context.state.record.owns(obj)]
    note = f" ({describe_all(older)} existed before)" if older else ""
    return passed(f"applied {describe_all(applied)}{note}", applied[ordered.index(context.manifests[0])])


def patch(context: Context) -> Observation:
    return _change_each(context, send_patch, "patched {}")


def scale(context: Context) -> Observation:
    return _change_each(context, send_scale, f"scaled {{}} to {context.args['replicas']}")


def delete(context: Context) -> Observation:
    found = find_targets(context, context.args.get("count"))
    if not found.holds:
        return found
    objects: list[Object] = found.value
    grace = context.args.get("grace_period")
    context.subjects = [ObjectRef.of(obj) for obj in objects]
    protect_from_deletion(context, objects)
    for obj in objects:
        resource, place = context.resource_of(obj), namespace_of(obj)
        seconds = None if grace is None else round(grace)
        context.client.delete(resource, name_of(obj), place, uid=uid_of(obj), grace_seconds=seconds)
        if resource == PODS:
            context.state.changes.deleted_pods.add(uid_of(obj))
    awaited = {uid_of(obj) for obj in objects if context.args.get("wait", obj["kind"] != PODS.kind)}

    def gone() -> Observation:
        present = [obj for target in context.args["target"] for obj in context.select(target)]
        for obj in present:
            if uid_of(obj) in awaited:
                context.subjects = [ObjectRef.of(obj)]
                why = why_still_there(obj)
                return unmet(f"{title(obj)} is not gone: {why}", "gone", why, ObjectRef.of(obj))
        return passed(f"deleted {describe_all(objects)}", objects[0]) if objects else passed("nothing to delete")

    return context.waiter.until(gone)


def find_targets(context: Context, count: int | None = None) -> Observation:
    """Waits until there is something to act on; the objects are the observation's value."""

    def probe() -> Observation:
        chosen: list[Object] = []
        for target in context.args["target"]:
            objects = context.live(target)
            if len(objects) < (count or 1) and not context.args.get("ignore_not_found"):
                context.waits_on(target, objects, needs_health=not objects)
                context.require_operator()
                wanted = f"at least {count or 1} of {target}"
                return unmet(f"{len(objects) or 'none'} of {target} found", wanted, f"{len(objects)} found")
            chosen += objects[:count]
        return passed("found", chosen)

    return context.waiter.until(probe)


def placed(context: Context, manifest: Object) -> Object:
    """With its namespace and a name, which must be on record before the object exists."""
    metadata = {key: value for key, value in manifest["metadata"].items() if key not in SERVER_FIELDS}
    metadata["name"] = str(metadata.get("name") or metadata["generateName"] + uuid.uuid4().hex[:5])
    namespace = metadata.pop("namespace", None) or context.namespace
    if context.resource_of(manifest).namespaced:
        metadata["namespace"] = str(namespace)
    return {**manifest, "metadata": metadata}


def send_apply(context: Context, obj: Object, dry_run: bool = False) -> Object:
    return context.client.apply(obj, dry_run=dry_run, query=_STRICT)


def send_patch(context: Context, obj: Object, dry_run: bool = False) -> Object:
    resource, change = context.resource_of(obj), context.args["patch"]
    send = partial(context.client.patch, resource, name_of(obj), namespace_of(obj), change, dry_run=dry_run)
    subresource = context.args.get("subresource", "")
    return send(
        style=context.args.get("type") or _patch_style(resource, change), subresource=subresource, query=_STRICT
    )


def send_scale(context: Context, obj: Object, dry_run: bool = False) -> Object:
    resource, change = context.resource_of(obj), {"spec": {"replicas": context.args["replicas"]}}
    if "scale" not in resource.subresources:
        raise SeatrialError(f"{resource} has no scale subresource; use a patch step.")
    return context.client.patch(resource, name_of(obj), namespace_of(obj), change, subresource="scale", dry_run=dry_run)


def _patch_style(resource: Resource, change: Any) -> str:
    if isinstance(change, list):
        return "json"
    return "strategic" if is_built_in_group(resource.group) else "merge"


def _change_each(context: Context, send: Callable[[Context, Object], Object], words: str) -> Observation:
    found = find_targets(context)
    if not found.holds:
        return found
    changed = []
    for obj in found.value:
        context.subjects = [ObjectRef.of(obj)]
        if send is send_scale:
            protect_from_scaling(context, obj)
        before, after = protected_write(context, obj, partial(_whole_object_after, context, obj, send))
        _note_write(context, before, after)
        changed.append(after)
    return passed(words.format(describe_all(changed)), changed[0])


def _whole_object_after(context: Context, before: Object, send: Callable[[Context, Object], Object]) -> Object:
    """The whole object as the write left it, although its controller may have been quicker than this read."""
    answer = send(context, before)
    if answer.get("kind") == before["kind"]:
        return answer
    now = context.client.get(context.resource_of(before), name_of(before), namespace_of(before)) or before
    version = dig(answer, "metadata", "resourceVersion")
    if version == dig(now, "metadata", "resourceVersion"):
        return now
    return {**now, "metadata": {**now["metadata"], "resourceVersion": version}, "status": before.get("status")}


def _apply_one(context: Context, obj: Object) -> Object:
    resource, record = context.resource_of(obj), context.state.record
    context.waiter.check_stop()
    context.subjects = [ObjectRef.of(obj)]
    before = context.client.get(resource, name_of(obj), namespace_of(obj))
    if before and is_terminating(before):
        _wait_out(context, resource, before)
        before = None
    if before is None:
        record.will_create(Address.of(resource, namespace_of(obj), name_of(obj)))
    if before is None or record.owns(before):
        obj["metadata"]["annotations"] = {**annotations_of(obj), OWNER_ANNOTATION: record.run_id}
    if before is None:
        after = _apply_when_served(context, obj)
    else:
        before, after = protected_write(context, before, partial(_apply_when_served, context, obj))
    _note_write(context, before, after)
    if before is None and resource == NAMESPACES:
        await_service_account(context.client, name_of(obj))
    return after


def _apply_when_served(context: Context, obj: Object) -> Object:
    """Discovery can list a new CRD's kind a moment before its path answers."""
    refusals: list[ApiError] = []

    def attempt() -> Observation:
        try:
            return passed("applied", send_apply(context, obj))
        except ApiError as error:
            if error.status != 404 or dig(error.body, "details", "kind") == NAMESPACES.plural:
                raise
            refusals.append(error)
            return unmet(error.message, None, None)

    seen = context.waiter.poll(attempt, at_most=5)
    if not seen.holds:
        raise refusals[-1]
    return dict(seen.value)


def _wait_out(context: Context, resource: Resource, old: Object) -> None:
    target = Target(str(resource), name_of(old), namespace_of(old))
    waiting = unmet(f"an earlier {title(old)} is terminating", None, None)
    seen = context.waiter.until(lambda: replace(waiting, holds=not context.select(target)))
    if not seen.holds:
        raise SeatrialError(f"An earlier {title(old)} is in the way, as {why_still_there(old)}; remove it.")


def _note_write(context: Context, before: Object | None, after: Object) -> None:
    state = context.state
    state.changes.note_write(before, after)
    state.written.append(after)
    context.namespaces_read.add(namespace_of(after))
    context.kinds_seen.add(kind_and_group(after))
