# SPDX-License-Identifier: GPL-3.0-or-later
"""Removing what a scenario created, and seeing it gone."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from .._base.errors import SeatrialError
from .._base.findings import ObjectRef
from .._base.objects import Object, annotations_of, controller_of, dig, group_of, name_of, namespace_of, uid_of
from .._base.progress import progress
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import NAMESPACES, PODS
from .._clients.kube.errors import ApiError, UnknownKind
from .._clients.kube.watcher import Watches
from .._judge.health.assess import is_built_in_group
from .ledger import OWNER_ANNOTATION, Ledger, Owned


@dataclass
class Cleanup:
    removed: list[ObjectRef] = field(default_factory=list)
    kept: list[ObjectRef] = field(default_factory=list)
    left: dict[ObjectRef, str] = field(default_factory=dict)  # with the reason


def clean_up(client: KubeClient, ledger: Ledger, timeout: float) -> Cleanup:
    """Never raises for what the cluster does: whatever could not be removed is in `left`."""
    with Watches(client) as watches:
        removal = _Removal(client, watches, ledger, time.monotonic() + timeout)
        removal.run()
    ledger.close(settled=not (removal.result.left or removal.result.kept))
    return removal.result


def still_ours(client: KubeClient, ledger: Ledger, entry: Owned) -> Object | None:
    obj = client.get(entry.resource, entry.name, entry.namespace)
    return obj if obj and annotations_of(obj).get(OWNER_ANNOTATION) == ledger.run_id else None


class _Removal:
    def __init__(self, client: KubeClient, watches: Watches, ledger: Ledger, deadline: float) -> None:
        self.result = Cleanup()
        self._client, self._watches, self._ledger, self._deadline = client, watches, ledger, deadline
        self._objects: dict[Owned, Object] = {}
        self._doomed: dict[str, bool] = {}  # by uid: whether it is ours, or goes with something of ours
        self._children_of_custom: list[Object] = []

    def run(self) -> None:
        for entry in reversed(self._ledger.owned):
            self._try(entry, self._find)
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
        for entry in self._objects:
            if entry.resource == NAMESPACES:
                self._try(entry, self._delete_namespace)
        staying = {*self.result.left, *self.result.kept}
        self.result.removed = [entry.ref for entry in self._objects if entry.ref not in staying]

    def _try(self, entry: Owned, action: Callable[[Owned], None]) -> None:
        try:
            if entry.ref not in self.result.left:
                action(entry)
        except SeatrialError as error:
            self.result.left[entry.ref] = str(error)

    def _find(self, entry: Owned) -> None:
        if obj := still_ours(self._client, self._ledger, entry):
            self._objects[entry] = obj
            self._doomed[uid_of(obj)] = True

    def _delete(self, entry: Owned) -> None:
        obj = self._objects[entry]
        self._client.delete(entry.resource, entry.name, entry.namespace, uid=uid_of(obj))
        # Its controller may be among the objects still to delete.
        if dig(obj, "metadata", "finalizers") and not is_built_in_group(group_of(entry.api_version)):
            self._await(entry)

    def _delete_namespace(self, entry: Owned) -> None:
        if self._ledger.is_used_by_another(entry.name):
            self.result.kept.append(entry.ref)
        else:
            self._delete(entry)

    def _await(self, entry: Owned) -> None:
        if not still_ours(self._client, self._ledger, entry):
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
                pods += [pod for pod in self._watches.of(PODS, namespace).objects() if self._is_doomed(pod)]
            except SeatrialError as error:
                if not (isinstance(error, ApiError) and error.status == 403):
                    self.result.left[ObjectRef("Namespace", namespace, "", "v1")] = str(error)
        return pods

    def _is_doomed(self, obj: Object) -> bool:
        uid, link = uid_of(obj), controller_of(obj)
        if uid not in self._doomed:
            self._doomed[uid] = False  # owner references can form a loop
            if link and link["uid"] not in self._doomed:
                owner = self._owner(link, namespace_of(obj))
                self._doomed[link["uid"]] = uid_of(owner) == link["uid"] and self._is_doomed(owner)
            self._doomed[uid] = bool(link) and self._doomed[link["uid"]]
            if self._doomed[uid] and not is_built_in_group(group_of(link["apiVersion"])):
                self._children_of_custom.append(obj)
        return self._doomed[uid]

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
