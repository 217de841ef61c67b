# SPDX-License-Identifier: GPL-3.0-or-later
"""Backing up an object of someone else's before a step changes it, and restoring it afterwards.

An object can hold secrets, so its backup is a Secret in the cluster, and the record on disk has only field names and
hashes. The Secret's name follows from the object, so it also keeps two runs from changing one object at once.
"""

from __future__ import annotations

import base64
import copy
import hashlib
import json
import uuid
import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any

from .._base.errors import SeatrialError
from .._base.objects import Object, controller_of, dig, each, group_of, is_terminating, mapping, uid_of
from .._base.redact import Redactor
from .._clients.kube.client import FIELD_MANAGER, KubeClient
from .._clients.kube.discovery import SECRETS
from .._clients.kube.errors import ApiError, UnknownKind
from .._judge.messages.refusals import Reason, parse_refusal
from .record import OWNER_ANNOTATION, Address, Change, Record

BACKUP_TYPE = "seatrial.k8s/scenario-backup"
# The metadata that the API server sets. `kubectl get -o yaml` prints it, and a new object must not carry it.
SERVER_FIELDS = ("resourceVersion", "uid", "creationTimestamp", "generation", "managedFields", "selfLink")
_CONFLICT_TRIES = 10

FieldPath = tuple[str, ...]


class BackupExists(SeatrialError):
    """Another run has changed the object and has not restored it yet."""


def back_up(client: KubeClient, redactor: Redactor, record: Record, address: Address, obj: Object) -> Change:
    """Only the first call for an object saves it."""
    if address in record.changes and not record.changes[address].done:
        return record.changes[address]
    backup = zlib.compress(json.dumps({"salt": uuid.uuid4().hex, "object": obj}).encode())
    encoded = base64.b64encode(backup).decode()
    change = Change(address, uid_of(obj), _hash(backup), address.namespace or client.connection.namespace or "default")
    record.update(change)
    record.backups[address] = backup
    metadata = {
        "name": backup_name(address),
        "namespace": change.backup_namespace,
        "annotations": {OWNER_ANNOTATION: record.run_id, "seatrial.k8s/backup-of": str(address.ref)},
    }
    secret = {"apiVersion": "v1", "kind": "Secret", "type": BACKUP_TYPE, "metadata": metadata}
    try:
        client.create({**secret, "data": {"object.json.zlib": encoded}}, resource=SECRETS)
    except ApiError as error:
        text = json.dumps(obj, ensure_ascii=False)
        if error.status in (403, 404) and address.kind != "Secret" and redactor.text(text) == text:
            change.backup, change.backup_namespace = encoded, ""
            record.update(change)
            return change
        change.done = True
        record.update(change)
        if error.reason == "AlreadyExists":
            raise BackupExists(
                f"Another run has changed {address.ref} and has not restored it. Wait for that run, or run again "
                f"from its host. If it is gone for good, delete its backup, Secret {metadata['namespace']}/"
                f"{metadata['name']}."
            ) from error
        raise SeatrialError(
            f"{address.ref} was not changed, because no backup of it could be saved as a Secret ({error.message}). "
            "Allow that, or add `restore: false` to the step."
        ) from error
    return change


def note_written(record: Record, change: Change, before: Object, after: Object, with_status: bool = False) -> None:
    salt = _unpack(record.backups[change.address])["salt"]
    for path in _differing(_content(before, with_status), _content(after, with_status)):
        change.fields[json.dumps(path)] = _hash_value(salt, dig(after, *path))
    change.uid, change.writing = uid_of(after), False
    record.update(change)


def restore(client: KubeClient, record: Record, change: Change, last_try: bool) -> str:
    """Returns why a part was not restored, if no later try can help. Raises where one may."""
    secret = _backup_secret(client, record, change)
    stored = change.backup or dig(secret, "data", "object.json.zlib") or ""
    backup = record.backups.get(change.address) or base64.b64decode(stored)
    if _hash(backup) == change.checksum:
        try:
            problem = _Restoration(client, record, change, **_unpack(backup)).run()
        except ApiError as error:
            is_invalid = error.status == 422 or parse_refusal(error.message).reason is Reason.WEBHOOK_DENIED
            if change.deleted or not (last_try and is_invalid):
                raise
            problem = f"the API server does not allow the earlier values: {error.message}"
    else:
        problem = "its backup is gone" if change.fields or change.deleted or change.writing else ""
    # Emptied first: after a kill between these lines, the next run only deletes the Secret.
    change.fields, change.writing, change.deleted = {}, False, False
    record.update(change)
    if secret:
        client.delete(SECRETS, backup_name(change.address), change.backup_namespace, uid=uid_of(secret))
    change.done = True
    record.update(change)
    return problem


def original_of(record: Record, change: Change) -> Object:
    """Empty for a change that an earlier run made."""
    return dict(_unpack(record.backups[change.address])["object"]) if change.address in record.backups else {}


def backup_name(address: Address) -> str:
    identity = f"{group_of(address.api_version)}/{address.ref}"
    return f"seatrial-backup-{_hash(identity.encode())[:16]}"


class _Restoration:
    def __init__(self, client: KubeClient, record: Record, change: Change, salt: str, object: Object) -> None:
        self._client, self._record, self._change, self._salt, self._original = client, record, change, salt, object
        self._resource, self._name = change.address.resource, change.address.name
        self._namespace = change.address.namespace

    def run(self) -> str:
        for _ in range(_CONFLICT_TRIES):
            try:
                return self._attempt()
            except ApiError as error:
                if error.status != 409:
                    raise
        raise SeatrialError("it keeps changing")

    def _attempt(self) -> str:
        change = self._change
        current = self._client.get(self._resource, self._name, self._namespace)
        if current is None:
            return self._create(self._original) if change.deleted else ""
        if change.deleted and (is_terminating(current) or self._record.owns(current)):
            raise SeatrialError("the object that has its name is not gone yet")
        if uid_of(current) == change.uid:
            if change.deleted and self._awaits_garbage_collection(current):
                return self._replace(current, self._original)
            return self._update(current, *self._fields_to_restore(current))
        # A controller has created it again. It cannot know a generated password, or data that is not its own.
        has_lost_data = self._resource.kind == "Secret" or not controller_of(self._original)
        if change.deleted and has_lost_data and "data" in self._original and not self._record.is_abandoned:
            return self._update(current, [("data",)], [])
        return ""

    def _fields_to_restore(self, current: Object) -> tuple[list[FieldPath], list[FieldPath]]:
        """And those that someone else has written since, which stay."""
        restored, overwritten = [], []
        for key, written in self._change.fields.items():
            path = tuple(json.loads(key))
            value = dig(current, *path)
            # Controllers add to lists such as finalizers and taints, and the step's own entry must still go.
            is_mixed = isinstance(value, (list, dict)) and not self._record.is_abandoned
            if _hash_value(self._salt, value) == written or is_mixed:
                restored.append(path)
            elif value != dig(self._original, *path) and path[0] != "status":
                overwritten.append(path)
        if self._change.writing:
            restored += _differing(_content(self._original), _content(current))
        return restored, overwritten

    def _update(self, current: Object, paths: list[FieldPath], overwritten: list[FieldPath]) -> str:
        wanted = copy.deepcopy(current)
        for path in sorted(paths, key=len):
            _copy_field(self._original, wanted, path)
        if _content(wanted) != _content(current):
            if current.get("immutable") is True and self._resource.kind in ("ConfigMap", "Secret"):
                return self._replace(current, wanted)
            current = self._write(current, wanted)
        if any(path[0] == "status" for path in paths):
            has_subresource = "status" in self._client.resource_of(current).subresources
            with_status = {**current, "status": wanted.get("status", {})}
            current = self._write(current, with_status, "status" if has_subresource else "")
        self._restore_field_managers(current)
        names = ", ".join(".".join(path) for path in overwritten)
        return f"someone else has changed {names} since" if overwritten else ""

    def _awaits_garbage_collection(self, current: Object) -> bool:
        """Its owners are back, but with new UIDs. A new owner reference would not stop a deletion that is under way."""
        links = each(current, "metadata", "ownerReferences")
        living = {uid_of(owner) for link in links if (owner := self._living_owner(link))}
        return bool(living) and living.isdisjoint(link["uid"] for link in links)

    def _replace(self, current: Object, wanted: Object) -> str:
        self._change.deleted = True
        self._record.update(self._change)
        self._client.delete(self._resource, self._name, self._namespace, uid=uid_of(current))
        return self._create(wanted)

    def _create(self, original: Object) -> str:
        obj = _content(original)
        links = each(obj, "metadata", "ownerReferences")
        owners = [{**link, "uid": uid_of(owner)} for link in links if (owner := self._living_owner(link))]
        if links and not owners:
            return ""  # the garbage collector would delete it again
        if owners:
            obj["metadata"]["ownerReferences"] = owners
        try:
            created = self._client.create(obj, resource=self._resource)
        except ApiError as error:
            if error.status != 422 or not dig(obj, "spec", "clusterIP"):
                raise
            del obj["spec"]["clusterIP"], obj["spec"]["clusterIPs"]  # another Service has taken the address
            created = self._client.create(obj, resource=self._resource)
        self._restore_field_managers(created)
        return ""

    def _living_owner(self, link: Object) -> Object | None:
        try:
            owner = self._client.get(self._client.resource_of(link), link["name"], self._namespace)
        except UnknownKind:
            return None
        return None if owner and is_terminating(owner) else owner

    def _restore_field_managers(self, current: Object) -> None:
        """Our writes took the fields from their managers, whose next server-side apply would meet a conflict."""
        now = each(current, "metadata", "managedFields")
        entries = {_manager(entry): entry for entry in now if entry.get("manager") != FIELD_MANAGER}
        entries.update({_manager(entry): entry for entry in each(self._original, "metadata", "managedFields")})
        if now and list(entries.values()) != now:
            change = {"metadata": {"managedFields": list(entries.values()) or [{}]}}
            self._client.patch(self._resource, self._name, self._namespace, change)

    def _write(self, current: Object, wanted: Object, subresource: str = "") -> Object:
        """With the verbs that the step needed: `patch`, and for replicas alone the scale subresource."""
        change = _merge_patch(current, wanted)
        only_replicas = list(_differing(current, wanted)) == [("spec", "replicas")]
        patch = partial(self._client.patch, self._resource, self._name, self._namespace)
        change.setdefault("metadata", {})["resourceVersion"] = current["metadata"]["resourceVersion"]
        try:
            return patch(change, subresource=subresource)
        except ApiError as error:
            if error.status != 403 or not only_replicas:
                raise
            patch(change, subresource="scale")
            return {}


def _backup_secret(client: KubeClient, record: Record, change: Change) -> Object | None:
    if not change.backup_namespace:
        return None
    secret = client.get(SECRETS, backup_name(change.address), change.backup_namespace)
    return secret if secret and record.owns(secret) else None


def _content(obj: Object, with_status: bool = False) -> Object:
    """A copy without what the API server and the object's controller write."""
    content = copy.deepcopy({key: value for key, value in obj.items() if with_status or key != "status"})
    content["metadata"] = {key: value for key, value in content["metadata"].items() if key not in SERVER_FIELDS}
    return content


def _differing(before: Any, after: Any, path: FieldPath = ()) -> Iterator[FieldPath]:
    """A list counts as one field."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in sorted({*before, *after}):
            yield from _differing(before.get(key), after.get(key), (*path, key))
    elif before is None and path[-1] in ("labels", "annotations", "data"):  # others add their own keys to these
        yield from _differing({}, after, path)
    elif before != after:
        yield path


def _merge_patch(before: Object, after: Object) -> Object:
    patch: Object = dict.fromkeys(before.keys() - after.keys())
    for key, value in after.items():
        if value != before.get(key):
            is_nested = isinstance(value, dict) and isinstance(before.get(key), dict)
            patch[key] = _merge_patch(before[key], value) if is_nested else value
    return patch


def _copy_field(source: Object, target: Object, path: FieldPath) -> None:
    value = dig(source, *path)
    if value is None:
        mapping(target, *path[:-1]).pop(path[-1], None)
        return
    for key in path[:-1]:
        target[key] = mapping(target, key)
        target = target[key]
    target[path[-1]] = copy.deepcopy(value)


def _manager(entry: Object) -> tuple[Any, ...]:
    return entry.get("manager"), entry.get("operation"), entry.get("subresource")


def _unpack(backup: bytes) -> dict[str, Any]:
    return dict(json.loads(zlib.decompress(backup)))


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _hash_value(salt: str, value: Any) -> str:
    return _hash(json.dumps([salt, value], sort_keys=True).encode())
