# SPDX-License-Identifier: GPL-3.0-or-later
"""One copy of a sample on the cluster, with the copies of what it refers to."""

from __future__ import annotations

import contextlib
import math
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ..._base.errors import SeatrialError
from ..._base.findings import Evidence, Finding, Fix, ObjectRef, Severity
from ..._base.objects import Object, dig, is_terminating, name_of, namespace_of, uid_of
from ..._clients.kube.errors import ApiError
from ..._judge.facts.workloads import created
from ..._judge.health.state import Health
from ..._judge.messages.refusals import Reason, parse_refusal
from ..._judge.operators.content import Content, Place, content_of, pattern_for, place_of, unmasked
from ..._judge.operators.family import Family, family_of
from ..._judge.operators.faults import FAULTS
from ..._judge.operators.readiness import without_generations
from ..._judge.operators.samples import patch_to, renamed, with_value
from ..._judge.operators.variants import Change, credentials_of
from ..._judge.wording import cut
from .existing import SHARED_KINDS, strays
from .session import Sample
from .steps import Steps
from .teardown import release

T = TypeVar("T")

_TOKEN_LETTERS = "bcdfghjkmnpqrstvwxz"
_SETTLE_SECONDS, _LONGEST_SETTLING = 1.0, 6.0
_MOST_EXTENSIONS = 6
_RECENT_SECONDS = 8
_DENIALS = (Reason.WEBHOOK_DENIED, Reason.POLICY_DENIED)


class Crowded(SeatrialError):
    """A copy does not work as the first one did, perhaps because other copies are in its way."""


class Copy:
    def __init__(self, sample: Sample, manifest: Object | None = None) -> None:
        """`manifest` is a changed form of the sample. Nothing is created yet."""
        self.sample, self.session, self.client = sample, sample.session, sample.session.client
        self.token = "" if sample.has_fixed_name else "".join(secrets.choice(_TOKEN_LETTERS) for _ in range(5))
        members = [manifest or sample.manifest, *sample.needs]
        self.manifests = renamed(members, f"-{self.token}", sample.named_children) if self.token else members
        credentials = [value for obj in members for value in credentials_of(obj) if value not in map(name_of, members)]
        self.steps = Steps(self.session.namespace, self.session.has_own_namespace, credentials)
        self.created: list[Object] = []  # as the server returned them; the resource itself is last
        self.original: Object = {}
        self.created_at = self.deleted_at = 0.0
        self.is_gone = False
        self.has_adopted = False  # objects of others, so it was deleted without its finalizers
        self.members: set[str] = set()  # the UIDs of descendants that nothing else shows to be its own

    def create(self) -> Copy:
        self.session.copies.append(self)
        self.created_at = time.monotonic()
        self.steps.taken = [self.steps.apply([*self.session.shared, *reversed(self.manifests)])]
        for manifest in reversed(self.manifests):
            self.created.append(self.session.create(manifest))
        self.original = self.created[-1]
        self.wait("the copy to be listed", lambda: not self.family().resource)
        return self

    def family(self, objects: Sequence[Object] | None = None) -> Family:
        companions = [obj for obj in self.created if obj is not self.original]
        objects, session = objects or self.session.observer.objects(), self.session
        fixed = self.sample.fixed_children if not self.is_gone else ()
        named = (obj for obj in objects if fixed and (obj["kind"], name_of(obj)) in fixed)
        members = {*self.members, *(uid_of(obj) for obj in named if namespace_of(obj) == session.namespace)}
        return family_of(self.original, self.token, companions, objects, session.existing, members)

    def taken_over(self) -> list[Object]:
        """The objects of others that it has come to own."""
        session = self.session
        return [
            obj
            for obj in self.family().adopted
            if not session.record.owns(obj) and not (session.made_namespace and namespace_of(obj) == session.namespace)
        ]

    def content(self, with_tasks: bool = False) -> Content:
        return content_of(self.family(), self.token, with_tasks)

    def has_failed(self) -> bool:
        return self.health().state == "failed"

    def health(self) -> Health:
        resource = self.family().resource
        return self.session.run.health.of(without_generations(resource)) if resource else Health("failed", "deleted")

    def problem(self) -> str:
        """Why it does not work now, as a clause. It is empty when it does."""
        health = self.health()
        if health.state not in self.sample.states:
            return f"it {health.message}" if health.state == "unknown" else f'its status says "{cut(health.message)}"'
        return self.family().unready_workload()

    def lacks(self) -> str:
        """As `problem`, for a copy that should also have the kinds of children that the first one has."""
        missing = {place.kind for place in self.sample.content} - {obj["kind"] for obj in self.family().children}
        return self.problem() or (f"it has no {min(missing)}" if missing else "")

    def wait(self, what: str, problem: Callable[[], T], seconds: float | None = None) -> T:
        """Without `seconds`, the timeout starts again while pods still come and go, as a rollout takes its time."""
        pods: object = None
        moved_at = 0.0

        def look() -> T:
            nonlocal pods, moved_at
            family = self.family()
            now = [list(map(uid_of, some)) for some in (family.pods, family.ready_pods)]
            if pods not in (None, now) or any(map(is_terminating, family.pods)):
                moved_at = time.monotonic()
            pods = now
            return problem()

        for _ in range(_MOST_EXTENSIONS if seconds is None else 1):
            found = self.session.wait(f"{self.sample.title}: {what}", look, seconds)
            if not found or time.monotonic() - moved_at > _RECENT_SECONDS:
                break
        if found and seconds is None and self.sample.first and self.family().is_unschedulable:
            raise Crowded("the cluster has no room for the pods of a copy")
        return found

    def rest(self, seconds: float = _SETTLE_SECONDS) -> None:
        """Until the operator has left it alone for some seconds. One in a loop is not waited for."""
        last: object = None
        since = math.inf

        def is_changing() -> bool:
            nonlocal last, since
            family = self.family()
            now = [dig(obj, "metadata", "resourceVersion") for obj in (family.resource, *family.children)]
            if now != last:
                last, since = now, time.monotonic()
            return time.monotonic() - since < seconds - 0.1

        self.wait("the operator to finish", is_changing, seconds + _LONGEST_SETTLING)

    def discover(self) -> bool:
        """Looks for children of every kind, in every namespace. Returns whether there are some in a new place."""
        session, observer = self.session, self.session.observer
        objects = session.everything()
        # First copies start one at a time, so what has appeared in a namespace of ours since then is for this one.
        for obj in strays(session, objects) if session.made_namespace and not self.sample.first else ():
            if namespace_of(obj) and obj["kind"] not in SHARED_KINDS and created(obj) >= created(self.original):
                self.sample.fixed_children.add((obj["kind"], name_of(obj)))
        found = self.family(objects)
        places = {(self.client.resource_of(obj), namespace_of(obj)) for obj in (*found.descendants, *found.adopted)}
        is_new = [observer.follow(*place) for place in places]
        for _, namespace in places:
            observer.follow_usual(namespace)
        return any(is_new)

    def note_working(self) -> None:
        objects = self.family().workloads if "unknown" in self.sample.states else [self.original]
        self.steps.taken += [self.steps.on("ready", obj) for obj in objects]

    def child_at(self, place: Place) -> Object:
        """The child, or the resource itself. For one that does not exist, just its kind and name."""
        family, absent = self.family(), {"name": unmasked(place.name, self.token)}
        found = (obj for obj in (family.resource, *family.children) if place_of(obj, self.token) == place.child)
        return next(found, {"apiVersion": "v1", "kind": place.kind, "metadata": absent})

    def expecting(self, place: Place, value: object) -> Object:
        """The step that expects a value of `Content`. That of a Secret is not told."""
        child = self.child_at(place)
        if not place.path or place.kind == "Secret":
            return self.steps.on("expect" if value or place.path else "absent", child)
        return self.steps.on("expect", child, match=pattern_for(place, unmasked(value, self.token)), fresh=False)

    def patch(self, change: Change, dry_run: bool = False) -> Object:
        """Raises `ApiError` if admission refuses."""
        patch = patch_to(with_value(self.family().resource or self.original, *change), change.path)
        where = self.client.resource_of(self.original), name_of(self.original), namespace_of(self.original)
        answer = self.client.patch(*where, patch, dry_run=dry_run)
        if not dry_run:
            self.steps.taken.append(self.steps.on("patch", self.original, patch=patch))
            generation = answer["metadata"]["generation"]
            self.wait("the change", lambda: (dig(self.family().resource, "metadata", "generation") or 0) < generation)
        return answer

    def patch_when_answered(self, change: Change) -> ApiError | None:
        """For a moment at which the operator, and so its webhook, may be away. Returns the last error of admission."""
        errors: list[ApiError | None] = []

        def is_unanswered() -> bool:
            try:
                self.patch(change)
            except ApiError as error:
                errors.append(error)
                return error.status >= 500 and not is_refusal(error)
            errors.append(None)
            return False

        self.wait("the operator's webhook to answer", is_unanswered)
        if (last := errors[-1]) and not is_refusal(last) and "webhook" not in last.message:
            raise last
        return last

    def nudge(self) -> None:
        """Sets off a reconcile, also in an operator that ignores the metadata of its own resources."""
        for obj in (self.original, *self.family().children[:1]):
            with contextlib.suppress(ApiError):
                where = self.client.resource_of(obj), name_of(obj), namespace_of(obj)
                self.client.patch(*where, {"metadata": {"annotations": {"seatrial.k8s/nudge": "true"}}})
        self.rest(2)

    def admits(self, change: Change) -> bool:
        try:
            return bool(self.patch(change, dry_run=True))
        except ApiError as error:
            if not is_refusal(error):
                raise
            return False

    def finding(
        self,
        code: str,
        summary: str,
        last_steps: Sequence[Object] = (),
        severity: Severity = "error",
        evidence: Sequence[Evidence] = (),
        affected: Sequence[Object] = (),
    ) -> Finding:
        """About the sample, and in its names. `last_steps` are those that fail."""
        goal = f"It fails while the operator has this fault: {FAULTS[code].meaning}"
        return Finding(
            code,
            severity,
            self.sample.ref,
            self.in_sample_names(summary),
            Fix(FAULTS[code].fix),
            "likely" if severity == "warning" else "proven",
            tuple(
                ObjectRef(obj["kind"], self.in_sample_names(name_of(obj)), "", obj["apiVersion"]) for obj in affected
            ),
            tuple(evidence),
            scenario=self.steps.scenario(f"{self.sample.title}: {code}", goal, self.session.timeout, last_steps),
        )

    def in_sample_names(self, text: str) -> str:
        if not self.token:
            return text
        return text.replace(name_of(self.manifests[0]), name_of(self.sample.manifest)).replace(f"-{self.token}", "")


def is_refusal(error: ApiError) -> bool:
    """Whether admission has judged the object. A webhook chooses its own status code, and kopf's is 500."""
    return error.status in (400, 422) or parse_refusal(error.message).reason in _DENIALS


@contextlib.contextmanager
def new_copy(sample: Sample, manifest: Object | None = None) -> Iterator[Copy]:
    copy = Copy(sample, manifest)
    try:
        yield copy.create()
    finally:
        release(copy)


@contextlib.contextmanager
def working_copies(samples: Sequence[Sample]) -> Iterator[list[Copy]]:
    with contextlib.ExitStack() as stack:
        copies = [stack.enter_context(new_copy(sample)) for sample in samples]
        for copy in copies:
            if problem := copy.wait("a copy to become ready", copy.lacks):
                raise Crowded(copy.in_sample_names(f"another copy of it did not become ready: {problem}"))
        for copy in copies:
            copy.rest()
            copy.note_working()
        yield copies


@contextlib.contextmanager
def working_copy(sample: Sample) -> Iterator[Copy]:
    with working_copies([sample]) as (copy,):
        yield copy
