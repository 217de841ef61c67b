# SPDX-License-Identifier: GPL-3.0-or-later
"""Restoring what a scenario changed, and removing what it created."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from .._base.errors import SeatrialError
from .._base.findings import ObjectRef
from .._base.objects import (
    Object,
    controller_of,
    dig,
    each,
    group_of,
    is_terminating,
    name_of,
    namespace_of,
    pod_template,
    uid_of,
)
from .._base.progress import progress
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import NAMESPACES, PODS, Resource
from .._clients.kube.errors import ApiError, UnknownKind, Unreachable
from .._clients.kube.watcher import Watches
from .._diagnose.contents import read_contents, why_it_must_stay
from .._judge.health.assess import assess, is_built_in_group
from .adoption import delete_if_adopting, list_everything
from .record import Address, Change, Record
from .restore import backup_name, original_of, restore

_PVCS = Resource("v1", "PersistentVolumeClaim", "persistentvolumeclaims")


@dataclass
class Cleanup:
    """The maps give the reason for each object."""

    removed: list[ObjectRef] = field(default_factory=list)
    restored: list[ObjectRef] = field(default_factory=list)
    kept: list[ObjectRef] = field(default_factory=list)
    shared: dict[ObjectRef, str] = field(default_factory=dict)  # kept, as others' objects would go with them
    not_restored: dict[ObjectRef, str] = field(default_factory=dict)  # for good
    left: dict[ObjectRef, str] = field(default_factory=dict)  # the next run tries again
    unreachable: bool = False  # the cluster stopped answering


def clean_up(client: KubeClient, record: Record, timeout: float) -> Cleanup:
    """Never raises for what the cluster does: whatever is not done is in `left`."""
    with Watches(client) as watches:
        cleaner = _Cleaner(client, watches, record, time.monotonic() + timeout)
        cleaner.run()
    record.close(settled=not (cleaner.result.left or cleaner.waits_for_another_run))
    return cleaner.result


def is_pvc_of_stateful_set(obj: Object) -> bool:
    """Such a PersistentVolumeClaim has no owner reference; only its field manager shows who created it."""
    return obj["kind"] == _PVCS.kind and any(
        entry.get("manager") == "kube-controller-manager"
        and dig(entry, "fieldsV1", "f:spec", "f:accessModes") is not None
        for entry in each(obj, "metadata", "managedFields")
    )


class _Cleaner:
    def __init__(self, client: KubeClient, watches: Watches, record: Record, deadline: float) -> None:
        self.result = Cleanup()
        self.waits_for_another_run = False
        self._client, self._watches, self._record, self._deadline = client, watches, record, deadline
        self._objects: dict[Address, Object] = {}
        self._going: dict[str, bool] = {}  # by uid: whether it is ours, or goes with something of ours
        self._children_of_custom: list[Object] = []
        self._everything = functools.cache(functools.partial(list_everything, client))

    def run(self) -> None:
        # Restoring comes first: a step may have stopped the controller that removes our finalizers, or have made one
        # of our objects the owner of someone else's. What fails here may work once our objects are gone.
        for change in sorted(self._pending_changes(), key=lambda change: change.deleted):
            try:
                self._restore(change, last_try=False)
            except SeatrialError as error:
                if change.deleted or isinstance(error, Unreachable):  # an owner must be back before its dependents
                    break
        for address in reversed(self._record.created):
            self._try(address, self._find)
        if self._record.keep:
            self.result.kept = [address.ref for address in reversed(self._objects)]
        else:
            self._remove_test_namespaces()
            self._remove_contents()
        for change in self._pending_changes():
            self._try(change.address, self._finish_restoring)
        for address in self._objects:
            if address.resource == NAMESPACES and not self._record.keep:
                self._try(address, self._delete_namespace)
        for change in self._record.changes.values():
            self._await_recovery(change)
        staying = {*self.result.left, *self.result.kept}
        self.result.removed = [address.ref for address in self._objects if address.ref not in staying]

    def _try(self, address: Address, action: Callable[[Address], None]) -> None:
        if address.ref in self.result.left or address.ref in self.result.kept:
            return
        try:
            if self.result.unreachable:
                raise Unreachable("the cluster did not answer")
            action(address)
        except SeatrialError as error:
            self.result.left[address.ref] = str(error)
            self.result.unreachable |= isinstance(error, Unreachable)

    def _pending_changes(self) -> list[Change]:
        return [change for change in self._record.changes.values() if not change.done]

    def _restore(self, change: Change, last_try: bool) -> None:
        was_changed = change.fields or change.deleted or change.writing
        if problem := restore(self._client, self._record, change, last_try):
            self.result.not_restored[change.address.ref] = problem
        elif was_changed:
            self.result.restored.append(change.address.ref)

    def _finish_restoring(self, address: Address) -> None:
        change = self._record.changes[address]
        if change.deleted:
            self._wait_for(address, lambda obj: not is_terminating(obj))
        try:
            self._restore(change, last_try=True)
        except Unreachable:
            raise
        except SeatrialError as error:
            backup = (
                f"Secret {change.backup_namespace}/{backup_name(address)}" if change.backup_namespace else "cache_dir"
            )
            raise SeatrialError(f"it is not restored ({str(error).rstrip('.')}); its backup is in {backup}") from error

    def _await_recovery(self, change: Change) -> None:
        """The next scenario should find a workload as ready as this one found it."""
        ref, original = change.address.ref, original_of(self._record, change)
        if ref in self.result.restored and pod_template(original) and assess(original).ready:
            progress(f"{ref} to be ready again")
            with contextlib.suppress(SeatrialError):
                if not self._wait_for(change.address, lambda obj: not obj or assess(obj).ready):
                    self.result.not_restored[ref] = "it has its earlier spec, but has not become ready again"

    def _wait_for(self, address: Address, holds: Callable[[Object], bool]) -> bool:
        """`holds` gets an empty object for one that is gone."""
        with Watches(self._client) as watches:
            watch = watches.of(address.resource, address.namespace, field_selector=f"metadata.name={address.name}")
            return watches.wait_until(lambda: holds(watch.get(address.name) or {}), self._deadline - time.monotonic())

    def _find(self, address: Address) -> None:
        if obj := self._still_ours(address):
            self._objects[address] = obj
            self._going[uid_of(obj)] = True

    def _still_ours(self, address: Address) -> Object | None:
        obj = self._client.get(address.resource, address.name, address.namespace)
        return obj if obj and self._record.owns(obj) else None

    def _remove_test_namespaces(self) -> None:
        """Those that a tool named and made for one test. They go first, while the suite's operator is still there."""
        whole = [entry for entry, obj in self._objects.items() if self._record.adopted.get(uid_of(obj))]
        for action in (self._delete, self._await):
            for entry in whole:
                self._try(entry, action)

    def _remove_contents(self) -> None:
        contents = [entry for entry in self._objects if entry.resource != NAMESPACES]
        # A cluster-scoped object may have pods too, and then they are most likely in a namespace of ours.
        places = {entry.namespace or entry.name for entry in self._objects if entry.namespace or entry not in contents}
        places = places if contents else set()
        self._pods_in(places)  # now, while their owners can still be read
        for entry in contents:
            self._try(entry, self._delete)
        for entry in contents:
            self._try(entry, self._await)
        self._await_pods(places)

    def _delete(self, entry: Address) -> None:
        obj = self._objects[entry]
        ours = [uid for uid, is_going in self._going.items() if is_going]
        if not self._record.adopted.get(uid_of(obj)) and (reason := why_it_must_stay(self._client, obj, ours)):
            self._keep(entry, reason)
            return
        is_custom = not is_built_in_group(group_of(entry.api_version))
        if is_custom and not self._record.made_namespace(entry.namespace):
            delete_if_adopting(self._client, self._record, [obj], self._everything(entry.namespace))
        self._client.delete(entry.resource, entry.name, entry.namespace, uid=uid_of(obj))
        # Its controller may be among the objects still to delete.
        if dig(obj, "metadata", "finalizers") and is_custom:
            self._await(entry)

    def _delete_namespace(self, entry: Address) -> None:
        namespace = self._objects[entry]
        if self._record.adopted.get(uid_of(namespace)):
            return
        if self._record.is_used_by_another(entry.name):
            self._keep(entry, "another run has objects in it")
            self.waits_for_another_run = True
            return
        if not self._record.is_abandoned:  # long after the scenario, such a PVC may be of someone else's StatefulSet
            with contextlib.suppress(ApiError):
                pvcs = self._client.list(_PVCS, entry.name, metadata_only=True)
                self._going.update({uid_of(pvc): True for pvc in pvcs if is_pvc_of_stateful_set(pvc)})
            if uid_of(namespace) in self._record.adopted:  # a suite's scripts create objects that no record names
                self._going.update(dict.fromkeys(map(uid_of, read_contents(self._client, namespace).objects), True))
        self._delete(entry)

    def _keep(self, entry: Address, reason: str) -> None:
        self.result.kept.append(entry.ref)
        self.result.shared[entry.ref] = reason

    def _await(self, entry: Address) -> None:
        if not self._still_ours(entry):
            return
        progress(f"{entry.ref} to be removed")
        try:
            watch = self._watches.of(entry.resource, entry.namespace, field_selector=f"metadata.name={entry.name}")
        except ApiError as error:
            if error.status == 404:  # its CRD went meanwhile
                return
            raise
        uid = uid_of(self._objects[entry])
        if not self._wait(lambda: uid not in map(uid_of, watch.objects())):
            self.result.left[entry.ref] = why_still_there(watch.get(entry.name) or {})

    def _await_pods(self, places: set[str]) -> None:
        if self.result.left:
            return
        try:
            # The garbage collector takes up to 30 s to learn of a new CRD, and so of these orphans.
            for child in self._children_of_custom:
                resource = self._client.resource_of(child)
                self._client.delete(resource, name_of(child), namespace_of(child), uid=uid_of(child))
        except SeatrialError:
            pass  # the collector will get there, and the wait below still checks that it does
        progress("the scenario's pods to stop")
        self._wait(lambda: not self._pods_in(places))
        self.result.left.update({ObjectRef.of(pod): why_still_there(pod) for pod in self._pods_in(places)})

    def _pods_in(self, places: set[str]) -> list[Object]:
        pods = []
        for namespace in places:
            try:
                pods += [pod for pod in self._watches.of(PODS, namespace).objects() if self._is_going(pod)]
            except SeatrialError as error:
                if not (isinstance(error, ApiError) and error.status == 403):
                    self.result.left[ObjectRef("Namespace", namespace, "", "v1")] = str(error)
        return pods

    def _is_going(self, obj: Object) -> bool:
        uid, link = uid_of(obj), controller_of(obj)
        if uid not in self._going:
            self._going[uid] = False  # owner references can form a loop
            if link and link["uid"] not in self._going:
                owner = self._owner(link, namespace_of(obj))
                self._going[link["uid"]] = uid_of(owner) == link["uid"] and self._is_going(owner)
            self._going[uid] = bool(link) and self._going[link["uid"]]
            if self._going[uid] and not is_built_in_group(group_of(link["apiVersion"])):
                self._children_of_custom.append(obj)
        return self._going[uid]

    def _owner(self, link: Object, namespace: str) -> Object:
        try:
            return self._client.get(self._client.resource_of(link), link["name"], namespace) or {}
        except (ApiError, UnknownKind):
            return {}

    def _wait(self, answer: Callable[[], bool]) -> bool:
        return self._watches.wait_until(answer, self._deadline - time.monotonic())


def why_still_there(obj: Object) -> str:
    finalizers = dig(obj, "metadata", "finalizers")
    return f"it is held by the finalizer {', '.join(finalizers)}" if finalizers else "it is still terminating"
