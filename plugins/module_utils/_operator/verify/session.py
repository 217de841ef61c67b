# SPDX-License-Identifier: GPL-3.0-or-later
"""What the checks of one run share: the namespace, the samples, and the record of what was created."""

from __future__ import annotations

import secrets
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from ..._base.errors import SeatrialError
from ..._base.findings import Finding, ObjectRef
from ..._base.objects import Object, annotations_of, dig, group_of, mapping, name_of, namespace_of, uid_of
from ..._clients.kube.discovery import CRDS, NAMESPACES
from ..._clients.kube.errors import ApiError
from ..._clients.kube.namespaces import await_service_account, ensure_namespace
from ..._cluster.audit import AuditLog
from ..._judge.messages.log_lines import Line
from ..._judge.operators.content import Content
from ..._judge.operators.reach import Reach
from ..._judge.operators.samples import is_custom, moved, needed_by, shared_objects
from ..._judge.operators.variants import Change, spec_schema, version_of
from ..._judge.operators.writers import operator_finalizers
from ..._judge.wording import title
from ..._scenario.adoption import list_everything
from ..._scenario.model import Observation, passed, unmet
from ..._scenario.record import OWNER_ANNOTATION, Address, Record
from ..._scenario.state import Run
from ..._scenario.waiting import Waiter
from .controller import Controller, NoController, find_controller
from .observer import Observer

if TYPE_CHECKING:
    from .copies import Copy

T = TypeVar("T")

_BETWEEN_LOOKS = 0.05  # an operator in a loop wakes every wait hundreds of times a second


@dataclass(eq=False)
class Sample:
    """One of the user's custom resources, and what its first copy has shown."""

    session: Session
    manifest: Object
    needs: list[Object]
    crd: Object
    controller: Controller | None = None
    why_no_controller: str = ""
    first: Copy | None = None  # set once it has converged
    states: tuple[str, ...] = ("ready",)  # the health of a copy that works
    content: Content = field(default_factory=dict)
    seconds: float = 0  # that it took to become ready
    named_children: list[Object] = field(default_factory=list)  # its spec chooses their names, so copies need others
    fixed_children: set[tuple[str, str]] = field(default_factory=set)  # kinds and names of those without an owner
    avoided: list[Object] = field(default_factory=list)  # existing objects that it names, and its copies do not
    reach: Reach = field(default_factory=Reach)
    runs_once: bool = False
    has_fixed_name: bool = False  # admission allows no other
    honoured: list[tuple[Change, Content]] = field(default_factory=list)  # each with the values that it replaces

    @property
    def title(self) -> str:
        return title(self.manifest)

    @property
    def ref(self) -> ObjectRef:
        return ObjectRef.of(self.manifest)

    @property
    def schema(self) -> Object:
        return spec_schema(self.crd, self.manifest)

    @property
    def has_status_subresource(self) -> bool:
        return dig(version_of(self.crd, self.manifest), "subresources", "status") is not None

    @property
    def declares_status(self) -> bool:
        fields = mapping(version_of(self.crd, self.manifest), "schema", "openAPIV3Schema", "properties")
        return self.has_status_subresource or "status" in fields


class Session:
    def __init__(self, run: Run, objects: Sequence[Object], namespace: str, operator: str) -> None:
        """It only reads the cluster. `namespace` and `operator` may be empty."""
        self.run, self.client, self.timeout = run, run.client, run.settings.timeout
        self.record = Record(secrets.token_hex(6), run.settings.records)
        self.observer = Observer(run.client)
        self.began = time.time()
        self.copies: list[Copy] = []
        self.one_at_a_time = False  # copies get in each other's way
        self.stuck_kinds: set[str] = set()  # their finalizer has been waited for in vain
        self.staying_kinds: set[str] = set()  # we could not remove one in time
        self.existing: dict[str, Object] = {}  # by UID: the metadata of all that was there before the first copy
        self.unread_logs: dict[Controller, str] = {}  # each with the reason
        self.audit_log = AuditLog(run.client)
        self.stray_findings: list[Finding] = []
        self.late_findings: list[Finding] = []  # of removing the copies of other checks
        self.writers: set[str] = set()  # the field managers of the operator
        self.given_up: dict[str, str] = {}  # by title: why not even a copy that was alone worked
        self._lock = threading.Lock()
        custom = [obj for obj in objects if is_custom(obj)]
        crds = {_kind_of(obj): self._crd_of(obj) for obj in custom}
        found = {kind: self._controller_of(crd, namespace, operator) for kind, crd in crds.items()}
        watched = [place for controller, _ in found.values() if controller for place in controller.watches]
        self.has_own_namespace = not (namespace or watched)
        self.namespace = namespace or next(iter(watched), f"verify-{self.record.run_id[:6]}")
        homes = {namespace_of(obj) for obj in objects} - {""}
        placed = {id(obj): moved(obj, self.namespace, homes) for obj in objects}
        self.shared = [placed[id(obj)] for obj in shared_objects(objects)]
        self.samples = [
            Sample(
                self,
                placed[id(obj)],
                [placed[id(other)] for other in needed_by(obj, objects)],
                crds[_kind_of(obj)],
                *found[_kind_of(obj)],
            )
            for obj in custom
        ]

    @property
    def controllers(self) -> list[Controller]:
        return list(dict.fromkeys(sample.controller for sample in self.samples if sample.controller))

    @property
    def made_namespace(self) -> bool:
        return self.record.made_namespace(self.namespace)

    def everything(self) -> list[Object]:
        """The metadata of every object in the cluster, or in the namespace if we may not read more."""
        return list_everything(self.client, "", self.namespace)

    def finalizers_of(self, obj: Object) -> list[str]:
        """Those of the operator."""
        return operator_finalizers(obj, self.writers, {sample.crd["spec"]["group"] for sample in self.samples})

    def log_of(self, controller: Controller, since: float) -> list[Line]:
        try:
            return controller.log(self.client, since)
        except ApiError as error:
            self.unread_logs[controller] = error.message
            return []

    def is_secret(self, text: str) -> bool:
        return self.client.redactor.text(text) != text

    def prepare(self) -> None:
        """A namespace or a shared object that is there already is used as it is."""
        if not self._namespace_exists():
            address = Address.of(NAMESPACES, "", self.namespace)
            self.record.will_create(address)
            labels = {"app.kubernetes.io/managed-by": "seatrial"}
            if not ensure_namespace(self.client, self.namespace, labels, {OWNER_ANNOTATION: self.record.run_id}):
                self.record.created.remove(address)
            await_service_account(self.client, self.namespace)
        self.observer.follow_usual(self.namespace)
        self.existing = {uid_of(obj): obj for obj in self.everything()}
        time.sleep(1)  # creation times are whole seconds, and after a kill only they show what was there before
        for obj in self.shared:
            if not self.client.get(self.client.resource_of(obj), name_of(obj), self.namespace):
                self.create(obj)

    def create(self, manifest: Object, dry_run: bool = False) -> Object:
        resource = self.client.resource_of(manifest)
        annotations = {**annotations_of(manifest), OWNER_ANNOTATION: self.record.run_id}
        place = {"namespace": self.namespace} if resource.namespaced else {}
        if not dry_run:
            self.observer.follow(resource, self.namespace)
            with self._lock:
                self.record.will_create(Address.of(resource, self.namespace, name_of(manifest)))
        metadata = {**manifest["metadata"], **place, "annotations": annotations}
        return self.client.create({**manifest, "metadata": metadata}, dry_run=dry_run)

    def await_admission(self, manifest: Object) -> str:
        """Why the API server would refuse it; empty if it would not. A webhook may answer only after a moment."""
        refusal = ""

        def is_unanswered() -> bool:
            nonlocal refusal
            refusal = ""
            try:
                self.create(manifest, dry_run=True)
            except ApiError as error:
                refusal = error.message
            return "failed calling webhook" in refusal or "conversion webhook" in refusal

        self.wait("the operator's webhook to answer", is_unanswered)
        return refusal

    def wait(
        self,
        what: str,
        problem: Callable[[], T],
        seconds: float | None = None,
        faults: tuple[Sequence[ObjectRef], list[Finding]] | None = None,
    ) -> T:
        """Waits until there is no problem, and returns the last one.

        `faults` has objects in which a lasting fault ends the wait, and a list that then gets the root causes.
        """
        seen: list[T] = []

        def probe() -> Observation:
            time.sleep(_BETWEEN_LOOKS)
            seen[:] = [problem()]
            return unmet("", None, None) if seen[0] else passed("")

        waiter = Waiter(self.run, what, self.timeout if seconds is None else seconds, fail_fast=bool(faults))
        waiter.watched_for_faults = tuple(faults[0]) if faults else ()
        with waiter, self.observer.waking(waiter):
            waiter.until(probe)
        if faults:
            faults[1].extend(waiter.faults)
        return seen[0]

    def _namespace_exists(self) -> bool:
        try:
            return bool(dig(self.client.get(NAMESPACES, self.namespace), "status", "phase") == "Active")
        except ApiError as error:
            if error.status != 403:
                raise
            return not self.has_own_namespace  # a user who is confined to a namespace often may not read it

    def _crd_of(self, obj: Object) -> Object:
        name = str(self.client.resource_of(obj))
        crd = self.client.get(CRDS, name)
        if not crd:
            raise SeatrialError(f"{title(obj)} has no CustomResourceDefinition {name}: give a custom resource.")
        return crd

    def _controller_of(self, crd: Object, namespace: str, operator: str) -> tuple[Controller | None, str]:
        try:
            return find_controller(self.client, crd, namespace, operator), ""
        except NoController as error:
            return None, str(error)


def _kind_of(obj: Object) -> tuple[str, str]:
    return group_of(obj["apiVersion"]), obj["kind"]
